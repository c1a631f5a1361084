package engine

import (
	"context"
	"errors"
	"fmt"
)

// Match these with [errors.Is].
var (
	// ErrOverLimit is the error of the reason [OverLimit].
	ErrOverLimit = errors.New("engine: the key is over its limit")
	// ErrTableFull is the error of the reason [TableFull].
	ErrTableFull = errors.New("engine: no memory is left for the key")
	// ErrUnavailable is the error of the reason [Unavailable].
	ErrUnavailable = errors.New("engine: the authority is unavailable")
	// ErrShed is the error of the reason [Shed].
	ErrShed = errors.New("engine: the request was shed")
	// ErrCanceled is the error of the reason [Canceled].
	ErrCanceled = errors.New("engine: the context ended before the request was admitted")
	// ErrInvalidLimit is the error of the reason [InvalidLimit].
	ErrInvalidLimit = errors.New("engine: Config.LimitFunc returned an invalid limit")
	// ErrNoMemory means that [Ticket.Settle] could not record all of a debt within [Config.MaxBytes].
	ErrNoMemory = errors.New("engine: no memory is left to record the debt")
	// ErrDeadline means that a wait would outlast its context. It matches
	// [context.DeadlineExceeded] too.
	ErrDeadline = fmt.Errorf("engine: the limit has no room in time: %w", context.DeadlineExceeded)
	// ErrQueueFull means that a leaky bucket's queue has no room.
	ErrQueueFull = errors.New("engine: the leaky bucket's queue is full")
	// ErrNeverFits means that a cost is more than [Limit.Burst].
	ErrNeverFits = errors.New("engine: the cost is more than the limit ever admits at once")
	// ErrNegativeCost means that a cost is below 0.
	ErrNegativeCost = errors.New("engine: the cost is negative")
	// ErrBadSnapshot means that a snapshot is damaged, or is another limiter's.
	ErrBadSnapshot = errors.New("engine: the snapshot cannot be restored")
	// ErrNotHeld means that a ticket was denied, or has been settled or cancelled.
	ErrNotHeld = errors.New("engine: the ticket was denied, or has been settled or cancelled")
)

var (
	errContextCanceled = fmt.Errorf("%w: %w", ErrCanceled, context.Canceled)
	errContextTimedOut = fmt.Errorf("%w: %w", ErrCanceled, context.DeadlineExceeded)

	reasonErrors = [reasonCount]error{
		OverLimit: ErrOverLimit, NeverFits: ErrNeverFits, NegativeCost: ErrNegativeCost, TableFull: ErrTableFull,
		Unavailable: ErrUnavailable, Shed: ErrShed, InvalidLimit: ErrInvalidLimit,
	}
)
