package fuzz

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

const patient time.Duration = math.MaxInt64

// A call is one that may sleep, on a goroutine of a [synctest] bubble. Limiters have a
// fake clock, so the bubble's own stands still, and a deadline is always as far off.
type call struct {
	cancel context.CancelFunc
	done   chan struct{}
	ticket engine.Ticket
	err    error
}

// startCall returns once the call has, or is asleep. It may wait as long as patience.
func startCall(t *testing.T, patience time.Duration, f func(context.Context) (engine.Ticket, error)) *call {
	c := &call{done: make(chan struct{})}
	var ctx context.Context
	if patience == patient {
		ctx, c.cancel = context.WithCancel(t.Context())
	} else {
		ctx, c.cancel = context.WithTimeout(t.Context(), patience+1)
	}
	go func() {
		defer close(c.done)
		defer c.cancel()
		c.ticket, c.err = f(ctx)
	}()
	synctest.Wait()
	return c
}

func (c *call) returned() bool {
	synctest.Wait()
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// abandon ends the context of a call that is asleep.
func (c *call) abandon(t *testing.T) {
	if c.cancel(); !c.returned() || !errors.Is(c.err, context.Canceled) || c.ticket.Allowed || c.ticket.Reason != engine.Canceled || c.ticket.Cancel() {
		t.Fatalf("with its context cancelled, the call gives %+v, %v", c.ticket.Decision, c.err)
	}
}

// A waiter is the model of a call to Wait or Acquire.
type waiter struct {
	*call
	key, cost int64
	books     bool // it is Wait
	patience  time.Duration
	since     time.Duration
	abandoned bool

	// The rest is from the last time that it asked.
	charge  model.Ticket
	want    engine.Decision
	wantErr error
	due     time.Duration
}

// ask makes the waiter's request, and charges the key unless that fails.
func (w *waiter) ask(k *model.Key) {
	request := k.Acquire
	if w.books {
		request = k.Reserve
	}
	next, charge, d := request(w.cost)
	w.charge, w.want, w.wantErr, w.due = charge, d, nil, k.Now()
	if d.Delay <= w.patience {
		*k, w.due = next, k.Now()+d.Delay
		w.want.Delay, w.want.ResetAfter = w.due-w.since, d.ResetAfter-d.Delay
	} else {
		if _, w.want = k.Follow(w.cost, false); queues(k.Limit()) { // the queue will be short enough later
			w.want.RetryAfter = d.Delay - w.patience
		}
	}
	if !w.want.Allowed {
		if w.want.Delay = 0; w.books {
			w.wantErr = waitErrors[d.Reason]
		}
	}
}

// waitErrors are those of a Wait that fails, by the reason that Reserve would give.
var waitErrors = map[engine.Reason]error{
	engine.NotDenied:    engine.ErrDeadline,
	engine.OverLimit:    engine.ErrQueueFull,
	engine.NeverFits:    engine.ErrNeverFits,
	engine.NegativeCost: engine.ErrNegativeCost,
}

// A keyChange returns false if the model cannot predict its result.
type keyChange func(model.Key) (_ model.Key, ok bool)

// beforeWaiters takes back the bookings of a key's waiters, makes a change, and has them
// ask again in order. If it resets the key, none has to stay. If it returns false, the model
// cannot predict the step, and the state must be discarded.
func (s *twinState) beforeWaiters(key int64, resets bool, change keyChange) (ok bool) {
	var line []*waiter
	var charges []model.Ticket
	for i, w := range s.waiters {
		if w.key == key {
			line, charges = append(line, &s.waiters[i]), append(charges, w.charge)
		}
	}
	k, kept := s.keys[key].Unbook(charges...)
	if kept > 0 && k.IsConverted(charges[kept-1]) { // the limiter may still find that it is the last charge
		return false
	}
	for _, w := range line[:kept] {
		switch refund := (model.Settlement{Ticket: w.charge, Pinned: true}); {
		case !w.abandoned:
			s.reservedUntil = max(s.reservedUntil, w.due)
		case !k.CanPredict(refund):
			return false
		default:
			k, _ = k.Settle(refund)
		}
	}
	if k, ok = change(k); !ok || !isInRange(k) {
		return false
	}
	if resets {
		kept = 0
	}
	for _, w := range line[kept:] {
		if w.abandoned {
			continue
		}
		if booked, _, _ := k.Reserve(w.cost); !isInRange(booked) {
			return false
		}
		w.ask(&k)
	}
	s.keys[key], s.waiters = k, slices.DeleteFunc(s.waiters, func(w waiter) bool { return w.abandoned })
	return true
}

// startWaiter does nothing if the booking would be out of range.
func (m *twin) startWaiter(w waiter) {
	k := m.key(w.key)
	if booked, _, _ := k.Reserve(w.cost); !isInRange(booked) {
		return
	}
	verb, name := m.limiter.Acquire, "Acquire"
	if w.books {
		verb, name = m.limiter.Wait, "Wait"
	}
	m.t.Logf("at %d, %s(%d, %d) for up to %d", m.now(), name, w.key, w.cost, w.patience)
	w.since = m.now()
	w.ask(k)
	w.call = startCall(m.t, w.patience, func(ctx context.Context) (engine.Ticket, error) { return verb(ctx, w.key, w.cost) })
	m.waiters = append(m.waiters, w)
}

// collectWaiters checks that just the waiters that are due have returned.
func (m *twin) collectWaiters() {
	m.waiters = slices.DeleteFunc(m.waiters, func(w waiter) bool {
		due := w.due <= m.now()
		if w.returned() != due {
			m.t.Fatalf("at %d, key %d's waiter for %d is due at %d: returned is %t", m.now(), w.key, w.cost, w.due, !due)
		}
		if !due {
			return false
		}
		if !errors.Is(w.err, w.wantErr) {
			m.t.Fatalf("key %d's waiter for %d returned %v, want %v", w.key, w.cost, w.err, w.wantErr)
		}
		m.logf("key %d's waiter for %d returns", w.key, w.cost)
		m.expect(w.ticket.Decision, w.want)
		m.wallet.keep(&ticket{real: &w.ticket, cost: w.cost, held: w.want.Allowed, claims: []claim{m.newClaim(w.key, w.charge)}})
		return true
	})
}

func (m *twin) abandon(index int) {
	next, w := m.copyState(), m.waiters[index]
	next.waiters[index].abandoned = true
	if next.beforeWaiters(w.key, false, func(k model.Key) (model.Key, bool) { return k, true }) {
		m.logf("key %d's waiter for %d gives up", w.key, w.cost)
		w.abandon(m.t)
		m.twinState = next
	}
}
