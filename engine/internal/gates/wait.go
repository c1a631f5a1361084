// Package gates is what the adapters do alike with an [engine.Gate].
package gates

import (
	"context"
	"errors"
	"time"

	"github.com/weir/weir/engine"
)

// leastPause keeps a gate that names no wait from being asked in a spin.
const leastPause = time.Millisecond

// A Waiter is a gate that can book a turn, as [engine.Limiter] does.
type Waiter[R any] interface {
	Wait(ctx context.Context, req R, n int64) (engine.Ticket, error)
}

// Wait returns once the gate has admitted a cost. A gate that books turns serves its callers
// in order. Any other, and a queue that is full, is asked again after each RetryAfter.
func Wait[R any](ctx context.Context, gate engine.Gate[R], req R, n int64) (t engine.Ticket, err error) {
	for {
		if w, books := gate.(Waiter[R]); books {
			t, err = w.Wait(ctx, req, n)
		} else {
			t, err = gate.Acquire(ctx, req, n)
		}
		switch {
		case t.Allowed || err != nil && !errors.Is(err, engine.ErrQueueFull):
			return t, err
		case t.Reason == engine.NeverFits, t.Reason == engine.NegativeCost, t.Reason == engine.InvalidLimit:
			return t, t.Err()
		}
		if err := Sleep(ctx, max(t.RetryAfter, leastPause)); err != nil {
			return t, err
		}
	}
}

// Sleep fails at once with [engine.ErrDeadline] if the context would end first.
func Sleep(ctx context.Context, d time.Duration) error {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= d {
		return engine.ErrDeadline
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
