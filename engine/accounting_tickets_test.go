package engine_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

func TestTicket_CopiesShareOneUse(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limiter, _ := openWithFakeClock(t, engine.Config[string]{Limit: buildLimit(1000, "h")})
		settleCopy := func(copied engine.Ticket) { requireErrorIs(t, "Settle", copied.Settle(80), nil) }
		var spent int64
		for range 100 {
			if ticket := acquireWithoutBlocking(t, limiter, "key", 100); ticket.Allowed {
				settleCopy(ticket)
				spent += 80
				ticket.Cancel()
			}
		}
		requireInRange(t, "units spent", spent, 800, 1000)
	})
}

func TestTicket_OneOfManyConcurrentCopiesSettles(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limiter, _ := openWithFakeClock(t, engine.Config[string]{Limit: buildLimit(1000, "h")})
		ticket := acquireWithoutBlocking(t, limiter, "key", 100)
		var successCount atomic.Int64
		var group sync.WaitGroup
		for range 8 {
			copied := ticket
			group.Go(func() {
				if copied.Settle(150) == nil {
					successCount.Add(1)
				}
			})
		}
		group.Wait()
		equal(t, "successful Settle calls", successCount.Load(), 1)
		equal(t, "units admitted", drainCapacity(limiter, "key"), 850)
	})
}

// The state that marks a ticket as used may be recycled for later tickets.
func TestTicket_UsedCopyStaysUsedAfterManyLaterTickets(t *testing.T) {
	limiter, _ := openWithFakeClock(t, engine.Config[string]{Limit: engine.TokenBucket(1e6, time.Hour)})
	original := acquireWithoutBlocking(t, limiter, "key", 1)
	stale := original
	original.Cancel()
	for range 10_000 {
		later, copied := acquireWithoutBlocking(t, limiter, "key", 1), stale
		requireErrorIs(t, "Settle of the stale copy", copied.Settle(0), engine.ErrNotHeld)
		requireErrorIs(t, "Settle of a later ticket", later.Settle(1), nil)
	}
}

func TestTicket_RefundsCreateNoCapacity(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, algorithm string, buildLimit limitBuilder) {
		limiter, clock := openWithFakeClock(t, engine.Config[string]{Limit: buildLimit(1000, "m")})
		first, second := acquireWithoutBlocking(t, limiter, "key", 500), acquireWithoutBlocking(t, limiter, "key", 500)
		requireErrorIs(t, "first Settle", first.Settle(0), nil)
		clock.Advance(30 * time.Second)
		admitted := drainCapacity(limiter, "key")
		if algorithm == "token-bucket" {
			equal(t, "units admitted before the second refund", admitted, 1000)
		}
		requireErrorIs(t, "second Settle", second.Settle(0), nil)
		requireInRange(t, "units admitted at one instant", admitted+drainCapacity(limiter, "key"), 500, 1000)
	})
}

func TestTicket_FromBeforeResetRefundsNothing(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		// A later charge of 900 restores the very state that the ticket left.
		for _, laterCost := range []int64{900, 1000} {
			limiter, _ := openWithFakeClock(t, engine.Config[string]{Limit: buildLimit(1000, "h")})
			ticket := acquireWithoutBlocking(t, limiter, "key", 900)
			limiter.Reset("key")
			equal(t, "Take after Reset is allowed", limiter.Take("key", laterCost).Allowed, true)
			ticket.Cancel()
			equal(t, "units admitted after Cancel", drainCapacity(limiter, "key"), 1000-laterCost)
		}
	})
}

func TestTicket_FromBeforeResetChargesItsOverage(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limiter, _ := openWithFakeClock(t, engine.Config[string]{Limit: buildLimit(1000, "h")})
		ticket := acquireWithoutBlocking(t, limiter, "key", 100)
		limiter.Reset("key")
		requireErrorIs(t, "Settle", ticket.Settle(400), nil)
		equal(t, "units admitted", drainCapacity(limiter, "key"), 700)
	})
}

func TestTicket_RefundsKeepASaturatingClientNearTheLimit(t *testing.T) {
	const (
		estimate, actualCost = 4000, 500
		tick                 = 100 * time.Millisecond
		latencyTicks         = int(3 * time.Second / tick)
		minuteTicks          = int(time.Minute / tick)
		measuredMinutes      = 10
	)
	limiter, clock := onFakeClock[string](t, "100000/m")
	var inFlight [latencyTicks][]engine.Ticket
	var spent int64
	for tickIndex := range (1 + measuredMinutes) * minuteTicks {
		if tickIndex == minuteTicks { // the initial burst would hide a shortfall
			spent = 0
		}
		tickets := &inFlight[tickIndex%latencyTicks]
		for i := range *tickets {
			requireErrorIs(t, "Settle", (*tickets)[i].Settle(actualCost), nil)
		}
		for *tickets = nil; limiter.Peek("key", estimate).Allowed; spent += actualCost {
			*tickets = append(*tickets, acquireWithoutBlocking(t, limiter, "key", estimate))
		}
		clock.Advance(tick)
	}
	t.Logf("%.1f%% of the limit", float64(spent)/measuredMinutes/1000)
	requireInRange(t, "units spent", spent, 95_000*measuredMinutes, 100_000*(measuredMinutes+1))
}
