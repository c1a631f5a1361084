package engine

import (
	"context"
	"hash/maphash"
	"time"

	"github.com/weir/weir/engine/internal/cpu"
	"github.com/weir/weir/shard"
)

// Acquire implements [Gate]. It is [Limiter.Take] with a receipt, and it waits out a
// leaky bucket's delay. It denies a request whose delay would outlast the context. A cost of 0
// is denied while the key is in debt, so a request can be admitted first and paid for afterwards.
func (l *Limiter[K]) Acquire(ctx context.Context, key K, n int64) (t Ticket, err error) {
	err = l.await(ctx, key, request{cost: uint64(n), verb: take}, &t)
	return t, err
}

// Wait charges the key a cost of n at the first time that it fits, and sleeps until
// then. Waiters on a key go in the order that they came, and before any later
// request. If the context ends first, Wait takes the charge back and returns its error.
//
// It fails at once, having charged nothing, with [ErrDeadline], [ErrQueueFull],
// [ErrNeverFits] or [ErrNegativeCost]. A key that cannot be booked, because it is in
// the sketch or the table is full, asks again after each RetryAfter.
func (l *Limiter[K]) Wait(ctx context.Context, key K, n int64) (t Ticket, err error) {
	err = l.await(ctx, key, request{cost: uint64(n), verb: book}, &t)
	return t, err
}

// Reserve is [Limiter.Wait] for a caller who sleeps by itself, for [Decision.Delay],
// or else cancels the ticket. It is denied if it cannot be booked. Nothing moves it,
// and only a Reset moves the waiters before it.
func (l *Limiter[K]) Reserve(key K, n int64) (t Ticket) {
	req := request{uint64(n), forever, reserve}
	if l.core.shadow.Load() {
		_ = l.takeInShadow(context.Background(), key, req, &t) // that context never ends
		return t
	}
	var res sharedResult
	_ = l.decideShared(context.Background(), key, req, &res)
	t.holdShared(&res, uint64(n))
	l.core.countDecision(&t.Decision)
	return t
}

// await first asks with no patience, which spares most calls a look at the deadline.
func (l *Limiter[K]) await(ctx context.Context, key K, req request, t *Ticket) (err error) {
	if err = ctx.Err(); err != nil {
		return t.setCanceled(err)
	}
	if l.core.shadow.Load() {
		return l.takeInShadow(ctx, key, req, t)
	}
	if l.digester != nil {
		return l.awaitShared(ctx, key, req, t)
	}
	if l.plain {
		_, err = l.core.awaitKey(ctx, maphash.Comparable(l.hasher.Seed, key), nil, req, t)
		return err
	}
	fingerprint, selected := l.hasher.Sum(key), (*selection)(nil)
	if l.core.selects {
		selected = new(selection)
		l.selectLimit(key, selected)
	}
	now, err := l.core.awaitKey(ctx, fingerprint, selected, req, t)
	if l.top != nil {
		l.observe(key, fingerprint, t.Allowed, now)
	}
	return err
}

// awaitKey decides and counts a request, and returns the time at which it came. The selection is
// nil if every key is under the default rule.
func (c *core) awaitKey(ctx context.Context, fingerprint uint64, s *selection, req request, t *Ticket) (now int64, err error) {
	probe, isWord := c.table.Locate(fingerprint), true
	early := c.clock.Early()
	if s != nil {
		if probe.Tagged() {
			probe.PrefetchTag()
		}
		probe, isWord = c.resolve(probe, s)
	}
	r := ruleOf(probe)
	if q := r.bid(probe, early.Now, req.cost); q.price != 0 && isWord && req.verb == take && !r.queues && c.clock.Counted() {
		cell := probe.ReadQuickly(false)
		if r.plainBucket.takeAt(cell, q, c.counts.Stripe(early.Processor).Share(), &t.Decision) {
			t.Name, t.speaker = c.name, r
			t.hold(early.Processor, r.receipt(probe, q.paid(cell.State()), early.Now), req.cost)
			return early.Now, nil
		}
	}
	var a answer
	var state uint64
	if isWord {
		a, state, now, isWord = r.decidePlainly(probe, early.Now, req.cost, 0)
	}
	if isWord && (state != 0 || req.verb == take) {
		t.report(r, a, exactly)
		t.hold(early.Processor, r.receipt(probe, state, now), req.cost)
	} else {
		if req.verb == take && a.delay > 0 { // it has had its draw
			req.verb = rejoin
		}
		now, err = await(ctx, probe, req, t)
	}
	if t.Reason > OverLimit || t.Approximate {
		c.countCause(t.Reason, t.Approximate)
	}
	c.countOn(early.Processor, t.Allowed)
	return now, err
}

func await(ctx context.Context, probe shard.Probe, req request, t *Ticket) (now int64, err error) {
	var res result
	decide(probe, req, &res)
	if now = res.now; !res.allowed() && (req.verb == book || res.outcome == tooSlow) {
		res, err = res.rule.core.waiters.wait(ctx, req, res)
	}
	t.report(res.rule, res.answer, res.outcome)
	t.hold(cpu.Current(), res.receipt, req.cost)
	return now, t.setCanceled(err)
}

// patienceOf returns how long a context has left.
func patienceOf(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return max(time.Until(deadline)-1, 0) // at the deadline itself it has ended
	}
	return forever
}

// alarm sends on woken, which has room for one, once the clock reaches a time.
func (c *core) alarm(until int64, woken chan struct{}) (stop func() bool) {
	stop = func() bool { return false }
	if left := time.Duration(until - c.clock.Exact()); left > 0 {
		stop = c.timers.AfterFunc(lengthen(left, time.Duration(c.clock.Behind())), func() { wake(woken) })
	}
	if c.clock.Exact() >= until { // a fake clock may have jumped before the timer was set
		wake(woken)
	}
	return stop
}

// sleep returns 0 once the clock reaches a time, or what is left if the context ends first.
func (c *core) sleep(ctx context.Context, until int64) (left time.Duration) {
	return c.sleepUnless(ctx, until, nil)
}

// sleepUnless is a sleep that a channel's closing ends too.
func (c *core) sleepUnless(ctx context.Context, until int64, closed chan struct{}) (left time.Duration) {
	interrupted := false
	for woken := make(chan struct{}, 1); ; {
		if left = time.Duration(max(until-c.clock.Exact(), 0)); left == 0 || interrupted || ctx.Err() != nil {
			return left
		}
		stop := c.alarm(until, woken)
		select {
		case <-woken:
		case <-closed:
			interrupted = true
		case <-ctx.Done():
		}
		stop()
	}
}

func wake(woken chan struct{}) {
	select {
	case woken <- struct{}{}:
	default:
	}
}
