package grpclimit

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/gates"
)

// A stream charges the messages that a client sends.
type stream[K any] struct {
	grpc.ServerStream
	guard *guard[K]
	ctx   context.Context
	key   K
	info  *grpc.StreamServerInfo
	// refusal is final. A message has been lost, and each trailer would add to the last.
	refusal error
}

func (s *stream[K]) Context() context.Context { return s.ctx }

func (s *stream[K]) RecvMsg(m any) error {
	if s.refusal != nil {
		return s.refusal
	}
	if err := s.ServerStream.RecvMsg(m); err != nil || s.guard.Messages == FreeMessages || !s.info.IsClientStream {
		return err
	}
	message, _ := m.(proto.Message)
	s.refusal = s.charge(s.guard.cost(s.ctx, s.info.FullMethod, message))
	return s.refusal
}

func (s *stream[K]) charge(cost int64) (err error) {
	var ticket engine.Ticket
	if s.guard.Messages == PaceMessages {
		ticket, err = gates.Wait(s.ctx, s.guard.gate, s.key, cost)
	} else {
		ticket, err = s.guard.gate.Acquire(s.ctx, s.key, cost)
	}
	switch {
	case ticket.Allowed:
		return nil
	case err != nil && (s.ctx.Err() != nil || ticket.Reason == engine.NotDenied || ticket.Reason == engine.Canceled):
		return status.FromContextError(err).Err()
	}
	s.SetTrailer(pushback(&ticket.Decision))
	return denial(&ticket.Decision)
}
