package engine

import (
	"context"
	"strconv"
	"time"
)

// A Decision is the answer to one request. Its durations assume no other
// traffic, and stop at the longest [time.Duration] instead of overflowing.
type Decision struct {
	// Allowed reports whether the request may go. A denial charges nothing.
	Allowed bool
	// Reason says why the request was denied.
	Reason Reason
	// Approximate reports that the answer rests on the sketch, which errs strict,
	// that [AllowNewKeys] let the request pass uncounted, or that the outage policy
	// decided in place of the authority.
	Approximate bool
	// Shadow reports that the limiter is in shadow mode. A request that it would have
	// denied is then Allowed, uncharged, and keeps its Reason and RetryAfter.
	Shadow bool
	// timedOut is set if the reason is [Canceled], and the context's deadline was the cause.
	timedOut bool
	// Name is the [Config.Name] of the limiter that decided. Under [Layers] that is
	// the one that refused, or else the one with the least remaining.
	Name string
	// Remaining is the largest cost that would pass now, after this request.
	// Under [Unlimited] it is math.MaxInt64.
	Remaining int64
	// RetryAfter is how long until the same request would pass. It is 0 if the
	// request was allowed, or if no wait would help: see [NeverFits] and
	// [NegativeCost].
	RetryAfter time.Duration
	// ResetAfter is how long until the key is as new: its bucket full, its queue
	// or its window empty.
	ResetAfter time.Duration
	// Delay is how long an allowed request must wait before it goes. Only a
	// leaky bucket, or a booking, delays. Acquire and Wait have waited it out.
	Delay time.Duration
}

// Err returns nil if the request was allowed, and otherwise the error of its [Reason]:
// [ErrOverLimit], [ErrNeverFits] and so on. That of [Canceled] matches the context's too.
func (d Decision) Err() error {
	switch {
	case d.Allowed:
		return nil
	case d.Reason == Canceled && d.timedOut:
		return errContextTimedOut
	case d.Reason == Canceled:
		return errContextCanceled
	case d.Reason == NotDenied || d.Reason >= reasonCount:
		return ErrOverLimit
	}
	return reasonErrors[d.Reason]
}

// setCanceled makes the decision a denial if err is a context's error, and returns err.
func (d *Decision) setCanceled(err error) error {
	if err == context.Canceled || err == context.DeadlineExceeded { //nolint:errorlint // ErrDeadline wraps one, and is no cancellation
		d.Allowed, d.Reason, d.timedOut = false, Canceled, err == context.DeadlineExceeded //nolint:errorlint // as above
	}
	return err
}

// A Reason says why a request was denied.
type Reason uint8

const (
	// NotDenied is the reason of a request that was allowed.
	NotDenied Reason = iota
	// OverLimit means that the key has too little room for now.
	OverLimit
	// NeverFits means that the cost is more than [Limit.Burst].
	NeverFits
	// NegativeCost means that the cost was below 0.
	NegativeCost
	// TableFull means that [Config.MaxBytes] is used up, and that the key is new under
	// [DenyNewKeys], or that there is no memory for its sketch or record.
	TableFull
	// Unavailable means that [Config.Authority] did not answer, and that the outage
	// policy denies all, or the cost is more than this node's share of the burst.
	Unavailable
	// Shed means that the key has room, and is past [Config.ShedAbove].
	Shed
	// Canceled means that the context ended before the request was admitted.
	Canceled
	// InvalidLimit means that [Config.LimitFunc] returned a limit that fails [Limit.Validate].
	InvalidLimit

	reasonCount = iota
)

var reasonNames = [...]string{"not-denied", "over-limit", "never-fits", "negative-cost", "table-full", "unavailable", "shed", "canceled", "invalid-limit"}

// String returns the reason's name, such as "over-limit".
func (r Reason) String() string {
	if int(r) >= len(reasonNames) {
		return "Reason(" + strconv.Itoa(int(r)) + ")"
	}
	return reasonNames[r]
}
