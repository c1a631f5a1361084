package engine

import (
	"context"
	"time"

	"github.com/weir/weir/engine/internal/lease"
	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/shard"
)

const (
	// bookingReach is how much of a limit's rate a node's waiters may have booked for a key.
	bookingReach = 100 * time.Millisecond
	// outagePoll is how often a waiter tries the authority again.
	outagePoll = 250 * time.Millisecond
)

// await is [await] for a key that may have an authority.
func (out *sharedResult) await(ctx context.Context, probe shard.Probe, digest digest, req request) error {
	r := ruleOf(probe)
	if req.verb != book {
		if r.queues {
			req.patience = patienceOf(ctx)
		}
		if err := out.decide(&lease.Caller{Context: ctx}, probe, digest, req); err != nil || out.delay == 0 {
			return err
		}
		_, err := out.sleep(ctx, req.cost, nil)
		return err
	}

	all, fingerprint := &r.core.fleet.turnstiles, probe.Fingerprint()
	t := all.enter(fingerprint, false)
	if t == nil {
		if err := out.decide(&lease.Caller{Context: ctx}, probe, digest, request{cost: req.cost}); err != nil || out.allowed() {
			return err
		}
		if t = all.enter(fingerprint, true); out.outcome == exactly && r.sharedLimit() != nil {
			t.due.CompareAndSwap(0, saturate.After(out.now, max(out.retryAfter-r.timeFor(req.cost), 0)))
		}
	}
	defer all.leave(fingerprint, t)
	return out.waitInLine(ctx, probe, digest, req, t)
}

func (out *sharedResult) waitInLine(ctx context.Context, probe shard.Probe, digest digest, req request, t *turnstile) error {
	r := ruleOf(probe)
	began := r.clock.Exact()
	var unbooked uint64
	defer func() { t.unbooked.Sub(unbooked) }()
	if weight := r.bookingWeight(req.cost); weight > 0 {
		unbooked = req.cost
		wait, err := r.leastWait(t.due.Load()-began, t.unbooked.Add(req.cost), req.cost), ErrDeadline
		if wait-bookingReach <= patienceOf(ctx) { // a closer call is left to the authority
			err = t.places.Acquire(ctx, weight)
		}
		if err != nil {
			out.refuse(r, probe, began)
			out.retryAfter, out.outcome = max(wait-time.Duration(r.clock.Exact()-began), 1), exactly
			return err
		}
		defer t.places.Release(weight)
	}
	for {
		endBooking := r.core.fleet.beginBooking(ctx, probe.Fingerprint())
		recall := t.recall.Load()
		probe, req.patience = r.locateLatest(probe.Fingerprint()), patienceOf(ctx)
		err := out.decide(&lease.Caller{Context: ctx}, probe, digest, req)
		if endBooking(); err != nil {
			return err
		}
		if err := out.refusal(req); err != nil {
			return err
		}
		due := saturate.After(out.now, out.delay)
		if out.allowed() {
			t.unbooked.Sub(unbooked)
			unbooked = 0
			t.due.Store(due)
		}
		if goes, err := out.sleep(ctx, req.cost, recall); goes || err != nil {
			if goes {
				out.resetAfter, out.delay = max(out.resetAfter-out.delay, 0), time.Duration(due-began)
			}
			t.due.CompareAndSwap(due, 0)
			return err
		}
	}
}

// bookingWeight returns a waiter's part of the turnstile. One that is sure of its answer
// needs none, and neither does one in a leaky bucket, whose queue bounds its bookings.
func (r *rule) bookingWeight(cost uint64) int64 {
	if r.sharedLimit() == nil || r.queues || cost == 0 || cost > uint64(r.sharedLimit().Burst) {
		return 0
	}
	return 1 + int64(min(r.timeFor(cost), bookingReach))*(turnstileWidth-1)/int64(bookingReach)
}

// timeFor returns how long the fleet's limit takes for that many units, on average.
func (r *rule) timeFor(units uint64) time.Duration {
	return time.Duration(saturate.ScaleUp(units, uint64(r.sharedLimit().Period), uint64(r.sharedLimit().Count)))
}

// leastWait returns the least that a cost waits at the end of those that are yet to be
// booked, if the last booking is due in so long. A key that has none ahead may have room,
// and a window frees its own in lumps.
func (r *rule) leastWait(untilDue int64, unbooked, cost uint64) time.Duration {
	atOnce := uint64(r.sharedLimit().Burst)
	switch {
	case untilDue < -int64(bookingReach):
		atOnce *= 2
	case r.configured.isRefillingBucket():
		atOnce = 0
	default:
		atOnce -= cost
	}
	return time.Duration(saturate.After(max(untilDue, 0), r.timeFor(unbooked-min(atOnce, unbooked))))
}

// sleep waits out a delay, or the time until it is worth asking again. It reports whether
// the request may go, and if not, takes back its charge. The recall may be nil.
func (out *sharedResult) sleep(ctx context.Context, cost uint64, recall *recall) (goes bool, err error) {
	var sounded chan struct{}
	if recall != nil {
		sounded = recall.sounded
	}
	c, admitted, wait := out.rule.core, out.allowed(), max(out.delay, out.retryAfter)
	if !admitted && out.outcome != exactly {
		wait = min(wait, outagePoll)
	}
	due := saturate.After(out.now, wait)
	left := c.sleepUnless(ctx, due, sounded)
	reset := left > 0 && ctx.Err() == nil && recall.reset
	if left > 0 && admitted && !reset && (left < bookingReach || out.rule.latest(out.now).configured == out.rule.configured) {
		left = c.sleep(ctx, due) // its place is worth more than what has changed
	}
	if left == 0 {
		return admitted, nil
	}
	if admitted {
		var t Ticket
		t.holdShared(out, cost)
		t.cancel(&lease.Caller{Context: ctx}) // after a reset, the authority refunds nothing
		out.answer = answer{retryAfter: left}
	}
	return false, ctx.Err()
}
