package grpclimit

import (
	"context"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/gates"
)

// Options are an interceptor's settings. The zero value charges 1 for each call.
type Options struct {
	// Cost returns what a call or a message is charged. The message is nil when a stream opens,
	// or if it is not a protocol buffer. A call's handler can then [Settle] the call's cost.
	Cost func(ctx context.Context, method string, message proto.Message) int64
	// Messages says what becomes of the messages that a client streams.
	Messages Messages
}

// Messages is a way to limit what a client streams, once the stream has been admitted.
type Messages uint8

const (
	// FreeMessages is the default, and charges only for opening the stream.
	FreeMessages Messages = iota
	// PaceMessages charges each, and holds it until there is room. Flow control slows the client.
	PaceMessages
	// DenyMessages charges each, and fails the stream's receiving at the first that has no room.
	DenyMessages
)

// Unary returns an interceptor that charges each call to its key at a gate. It panics if the
// gate or the key is nil.
func Unary[K any](gate engine.Gate[K], key KeyFunc[K], options Options) grpc.UnaryServerInterceptor {
	g := newGuard(gate, key, options)
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		message, _ := request.(proto.Message)
		inner, trailer, err := g.admit(ctx, key(ctx, info.FullMethod), info.FullMethod, message)
		if err != nil {
			_ = grpc.SetTrailer(ctx, trailer) // it fails only for a call that has ended
			return nil, err
		}
		return handler(inner, request)
	}
}

// Stream is [Unary] for streams, and for their messages as [Options.Messages] says.
func Stream[K any](gate engine.Gate[K], key KeyFunc[K], options Options) grpc.StreamServerInterceptor {
	g := newGuard(gate, key, options)
	return func(server any, ss grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		s := &stream[K]{ServerStream: ss, guard: g, key: key(ss.Context(), info.FullMethod), info: info}
		inner, trailer, err := g.admit(ss.Context(), s.key, info.FullMethod, nil)
		if err != nil {
			ss.SetTrailer(trailer)
			return err
		}
		s.ctx = inner
		return handler(server, s)
	}
}

// Settle replaces the cost of the call that has this context, as [engine.Ticket.Settle] does.
// It needs [Options.Cost].
func Settle(ctx context.Context, cost int64) error { return gates.Settle(ctx, cost) }

type guard[K any] struct {
	gate engine.Gate[K]
	Options
}

func newGuard[K any](gate engine.Gate[K], key KeyFunc[K], options Options) *guard[K] {
	switch {
	case gate == nil || key == nil:
		panic("grpclimit: an interceptor needs a gate and a key function")
	case options.Messages > DenyMessages:
		panic(fmt.Sprintf("grpclimit: Options.Messages is %d: use one of the package's constants", options.Messages))
	}
	return &guard[K]{gate, options}
}

func (g *guard[K]) cost(ctx context.Context, method string, message proto.Message) int64 {
	if g.Cost == nil {
		return 1
	}
	return g.Cost(ctx, method, message)
}

// admit returns the handler's context, or a denial and its trailer.
func (g *guard[K]) admit(ctx context.Context, key K, method string, message proto.Message) (context.Context, metadata.MD, error) {
	ticket, err := g.gate.Acquire(ctx, key, g.cost(ctx, method, message))
	switch {
	case err != nil:
		return nil, nil, status.FromContextError(err).Err()
	case !ticket.Allowed:
		return nil, pushback(&ticket.Decision), denial(&ticket.Decision)
	case g.Cost != nil:
		ctx = gates.Hold(ctx, ticket)
	}
	return ctx, nil, nil
}
