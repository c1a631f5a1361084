package engine_test

import (
	"context"
	"testing"
	"time"

	"github.com/weir/weir/engine/prefetch"
)

func TestAWaiterWhoBooksDuringAResetIsChargedOnce(t *testing.T) {
	for name, c := range map[string]struct{ waitAt, resetAt, bookingThere, bookingBack, resetThere, resetBack time.Duration }{
		"the reset's reply is slow":       {waitAt: slow / 2, resetBack: slow},
		"the reset overtakes the booking": {resetAt: slow / 2, bookingThere: slow},
		"the booking overtakes the reset": {waitAt: slow / 2, resetThere: slow},
		"the booking's reply is slow":     {resetAt: slow / 2, bookingBack: slow},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(n *network) {
				other := n.node("1/h")
				lim := detour{n, func(r prefetch.Request) (there, back time.Duration) {
					switch {
					case r.Verb == prefetch.Reset:
						return c.resetThere, c.resetBack
					case isBooking(r):
						return c.bookingThere, c.bookingBack
					}
					return 0, 0
				}}.hourly()
				lim.Allow("key")
				time.AfterFunc(c.resetAt, func() { equal(n.T, "Reset", lim.Reset("key"), true) })
				time.Sleep(c.waitAt)
				between(n.T, "the wait", timed(func() { must(lim.Wait(n.Context(), "key", 1)) }), time.Hour-time.Second, time.Hour+time.Second)
				between(n.T, "the next one's", other.Peek("key", 1).RetryAfter, time.Hour-time.Second, time.Hour)
			})
		})
	}
}

func TestAResetBehindAStalledBookingWaitsOutBothTimeouts(t *testing.T) {
	simulate(t, func(n *network) {
		lim := detour{n, func(r prefetch.Request) (there, back time.Duration) {
			n.stalls.Store(isBooking(r) || r.Verb == prefetch.Reset)
			return 0, 0
		}}.hourly()
		lim.Allow("key")
		ctx, cancel := context.WithCancel(n.Context())
		defer cancel()
		go lim.Wait(ctx, "key", 1) //nolint:errcheck // it only keeps a booking on its way
		time.Sleep(timeout / 2)
		between(n.T, "the time", timed(func() { equal(n.T, "Reset", lim.Reset("key"), false) }), timeout, timeout/2+timeout+roundTrip)
	})
}

func TestAResetBehindASlowBookingBlamesNobody(t *testing.T) {
	simulate(t, func(n *network) {
		lim := detour{n, func(r prefetch.Request) (there, back time.Duration) {
			if isBooking(r) || r.Verb == prefetch.Reset {
				return timeout / 3, timeout / 3
			}
			return 0, 0
		}}.hourly()
		lim.Allow("key")
		time.AfterFunc(2*roundTrip, func() { equal(n.T, "Reset", lim.Reset("key"), true) })
		must(lim.Wait(n.Context(), "key", 1))
		equal(n.T, "failures", lim.Stats().Authority.Failures, 0)
	})
}

func TestResetsOfOneKeyDoNotWaitForEachOther(t *testing.T) {
	simulate(t, func(n *network) {
		lim := n.node("1/h")
		between(n.T, "the time", timed(func() { equal(n.T, "answered", together(100, func(int) bool { return lim.Reset("key") }), 100) }), roundTrip, 3*roundTrip)
	})
}

func TestAResetThatFailsLeavesAWaiterItsBooking(t *testing.T) {
	simulate(t, func(n *network) {
		lim := n.node("1/h")
		lim.Allow("key")
		time.AfterFunc(time.Minute, func() {
			n.refuses.Store(true)
			equal(n.T, "Reset", lim.Reset("key"), false)
			n.refuses.Store(false)
		})
		between(n.T, "the wait", timed(func() { must(lim.Wait(n.Context(), "key", 1)) }), time.Hour-time.Second, time.Hour+time.Second)
	})
}
