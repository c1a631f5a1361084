package engine_test

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/prefetch"
)

const slow = 40 * roundTrip

// A detour delays some exchanges further, on the way there and on the way back. Some other
// node takes a unit just after each reset.
type detour struct {
	*network
	delays func(first prefetch.Request) (there, back time.Duration)
}

func (d detour) Exchange(ctx context.Context, requests []prefetch.Request, replies []prefetch.Reply) error {
	there, back := d.delays(requests[0])
	time.Sleep(there)
	defer time.Sleep(back)
	return d.carry(ctx, func() error {
		err := d.authority.Exchange(ctx, requests, replies)
		if r := requests[0]; err == nil && r.Verb == prefetch.Reset {
			r.Verb, r.Cost = prefetch.Take, 1
			err = d.authority.Exchange(ctx, []prefetch.Request{r}, make([]prefetch.Reply, 1))
		}
		return err
	})
}

func (d detour) hourly() *engine.Limiter[string] {
	quiet := prefetch.Options{Logger: slog.New(slog.DiscardHandler)}
	return open(d.T, engine.Config[string]{Name: "api", Limit: parse(d.T, "1/h"), Authority: d, Prefetch: quiet})
}

func isBooking(r prefetch.Request) bool { return r.Verb == prefetch.Take && r.Patience > 0 }

func TestAWaiterWhoseBookingIsOnItsWayWakesForARaise(t *testing.T) {
	simulate(t, func(n *network) {
		lim := detour{n, func(r prefetch.Request) (there, back time.Duration) {
			if isBooking(r) {
				back = slow
			}
			return 0, back
		}}.hourly()
		lim.Allow("key")
		time.AfterFunc(slow/2, func() { equal(n.T, "SetLimit", lim.SetLimit(parse(t, "10/s")), nil) })
		between(n.T, "the wait", timed(func() { must(lim.Wait(n.Context(), "key", 1)) }), slow, time.Second)
	})
}

// shed returns how long a waiter takes to learn that it cannot make its deadline.
func (n *network) shed(lim *engine.Limiter[string], deadline time.Duration) time.Duration {
	ctx, cancel := context.WithTimeout(n.Context(), deadline)
	defer cancel()
	return timed(func() {
		_, err := lim.Wait(ctx, "key", 1)
		equal(n.T, "the error", err, engine.ErrDeadline)
	})
}

func TestAWaiterWhoseDenialIsOvertakenCountsTheBookingAhead(t *testing.T) {
	simulate(t, func(n *network) {
		var slowly atomic.Bool
		lim := detour{n, func(prefetch.Request) (there, back time.Duration) {
			if slowly.Swap(false) {
				back = slow
			}
			return 0, back
		}}.hourly()
		lim.Allow("key")
		slowly.Store(true)
		time.AfterFunc(slow/2, func() { _, _ = lim.Wait(n.Context(), "key", 1) })
		equal(n.T, "the time", n.shed(lim, 90*time.Minute), slow+roundTrip)
	})
}

func TestAWaiterWhoLeavesKeepsTheTimeOfTheBookingBehind(t *testing.T) {
	simulate(t, func(n *network) {
		lim := n.node("100/s")
		for range 5 {
			lim.Reserve("key", 100)
		}
		first, leave := context.WithCancel(n.Context())
		var waiters sync.WaitGroup
		defer waiters.Wait()
		for _, ctx := range []context.Context{first, n.Context()} {
			waiters.Go(func() { _, _ = lim.Wait(ctx, "key", 1) })
			time.Sleep(slow)
		}
		leave()
		time.Sleep(slow)
		equal(n.T, "the time", n.shed(lim, time.Second), 0)
	})
}

func TestADebtCanFollowTheEndOfItsLimit(t *testing.T) {
	simulate(t, func(n *network) {
		lim := n.node("5/h")
		ticket := lim.Reserve("key", 1)
		equal(n.T, "SetLimit", lim.SetLimit(engine.Unlimited()), nil)
		equal(n.T, "Settle", ticket.Settle(3), nil)
		equal(n.T, "SetLimit", lim.SetLimit(engine.TokenBucket(5, time.Hour)), nil)
		equal(n.T, "remaining", remaining(lim, "key"), 2)
	})
}
