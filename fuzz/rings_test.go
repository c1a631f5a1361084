package fuzz

import (
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// These put a ring in states that random scripts seldom reach.

func TestRingReopensAfterItsLastBookingIsCancelled(t *testing.T) {
	inControl(t, scenario{start: start}, engine.SlidingWindow(10, time.Minute).WithSlots(6), func(c *control) {
		var last *ticket
		for _, cost := range []int64{3, 3, 4} {
			last = c.reserve(0, cost)
			c.advance(10 * time.Second)
		}
		booking := c.reserve(0, 3)
		c.wallet.settle(last, 2)
		c.wallet.cancel(booking)
		if d := c.peek(0, 1); d.Remaining != 2 {
			t.Errorf("Remaining = %d, expected the 2 units that were refunded", d.Remaining)
		}
	})
}

func TestRingTakesBackBookingsThatOutlastEachOther(t *testing.T) {
	inControl(t, scenario{start: start}, engine.SlidingLog(10, time.Minute), func(c *control) {
		c.take(0, 5)
		c.advance(10 * time.Second)
		c.take(0, 5)
		for _, cost := range []int64{5, 10} {
			c.startWaiter(waiter{cost: cost, books: true, patience: patient})
		}
		c.setLimit(engine.SlidingLog(40, time.Minute))
		c.collectWaiters()
	})
}

func TestRingIsConvertedJustAsAChargeLeaves(t *testing.T) {
	inControl(t, scenario{start: start}, engine.SlidingLog(10, time.Minute), func(c *control) {
		for range 2 {
			c.take(0, 3)
			c.advance(30 * time.Second)
		}
		c.setLimit(engine.TokenBucket(10, time.Minute))
	})
}

func TestRingBookedPastTheReachOfAHigherCountStaysClosed(t *testing.T) {
	const count, period = 1<<39 - 1, 1 << 22
	limiter, _ := scenario{limit: engine.SlidingLog(count, period), start: start}.newLimiter(t, engine.Config[int64]{})
	for key := range int64(4) {
		for range key + 1 {
			limiter.Reserve(key, count)
		}
	}
	if err := limiter.SetLimit(engine.SlidingLog(count+1, period)); err != nil {
		t.Fatal(err)
	}
	for key := range int64(4) {
		if d := limiter.Take(key, 2); d.Allowed || d.ResetAfter < period*time.Duration(min(key+1, 2)) {
			t.Errorf("with %d periods spent or booked, Take = %+v", key+1, d)
		}
	}
}
