// Package iolimit limits readers and writers in bytes, for exports, uploads and backups.
//
// A byte costs 1, so the limit "1000000/s" is a megabyte a second. Streams that have one key
// share its limit. They wait for room, and fail only when their context ends or would end first,
// or with [engine.ErrNeverFits] under a limit of 0.
package iolimit

import (
	"context"
	"errors"
	"io"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/gates"
)

const (
	maxPieceBytes = 64 << 10
	// piecesInBurst bounds what a window leaves unused because the next piece does not fit.
	piecesInBurst = 16
)

// A meter charges a stream's bytes a piece at a time, so that any length fits any limit, and
// streams take turns.
type meter[K any] struct {
	ctx  context.Context
	gate engine.Gate[K]
	key  K
	// piece follows the limit of the last ticket, and is 0 until there has been one.
	piece int
}

// pieceBytes asks for the limit, if it has not seen one yet.
func (m *meter[K]) pieceBytes() int {
	if m.piece == 0 {
		ticket, _ := m.gate.Acquire(m.ctx, m.key, 0) // a context that has ended fails the charge too
		m.follow(ticket.Limit())
	}
	return m.piece
}

func (m *meter[K]) follow(limit engine.Limit) {
	if m.piece = maxPieceBytes; limit.Period() > 0 {
		m.piece = int(min(max(limit.Burst()/piecesInBurst, 1), maxPieceBytes))
	}
}

// charge waits until the limit has room for the next piece of that many bytes.
func (m *meter[K]) charge(bytes int) (int, engine.Ticket, error) {
	for {
		n := min(bytes, m.pieceBytes())
		ticket, err := gates.Wait(m.ctx, m.gate, m.key, int64(n))
		if m.follow(ticket.Limit()); n == 1 || !errors.Is(err, engine.ErrNeverFits) {
			return n, ticket, err
		}
		m.piece = min(m.piece, n/2) // a gate need not name its limit
	}
}

type writer[K any] struct {
	meter[K]
	to io.Writer
}

// NewWriter returns a writer that charges bytes to a key before it passes them on. What w does
// not accept is refunded. It is not safe for concurrent use.
func NewWriter[K any](ctx context.Context, w io.Writer, gate engine.Gate[K], key K) io.Writer {
	return &writer[K]{meter[K]{ctx: ctx, gate: gate, key: key}, w}
}

func (w *writer[K]) Write(p []byte) (written int, err error) {
	for written < len(p) {
		paid, ticket, err := w.charge(len(p) - written)
		if err != nil {
			return written, err
		}
		n, err := w.to.Write(p[written : written+paid])
		if written += n; n < paid {
			_ = ticket.Settle(int64(n)) // it is held, and n is not negative
			if err == nil {
				err = io.ErrShortWrite
			}
		}
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

type reader[K any] struct {
	meter[K]
	from io.Reader
	err  error // of the charge that failed
}

// NewReader returns a reader that charges bytes to a key after it has read them, so that one
// that is blocked holds no room. If that charge fails, it returns the bytes with the error, and
// reads no more. It is not safe for concurrent use.
func NewReader[K any](ctx context.Context, r io.Reader, gate engine.Gate[K], key K) io.Reader {
	return &reader[K]{meter: meter[K]{ctx: ctx, gate: gate, key: key}, from: r}
}

func (r *reader[K]) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.from.Read(p[:min(len(p), r.pieceBytes())])
	for owed, paid := n, 0; owed > 0; owed -= paid {
		if paid, _, r.err = r.charge(owed); r.err != nil {
			return n, r.err
		}
	}
	return n, err
}
