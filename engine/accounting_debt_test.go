package engine_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
)

func TestDebt_DeniesRequestsOfCostZero(t *testing.T) {
	methods := map[string]func(*engine.Limiter[string], context.Context, string, int64) (engine.Ticket, error){
		"Acquire": (*engine.Limiter[string]).Acquire,
		"Wait":    (*engine.Limiter[string]).Wait,
	}
	for name, method := range methods {
		t.Run(name, func(t *testing.T) {
			runPerAlgorithm(t, func(t *testing.T, algorithm string, buildLimit limitBuilder) {
				synctest.Test(t, func(t *testing.T) {
					limiter := open(t, engine.Config[string]{Limit: buildLimit(1000, "m")})
					ctx, cancel := context.WithTimeout(t.Context(), time.Second)
					defer cancel()
					var spent int64
					for range 50 {
						if ticket, _ := method(limiter, ctx, "key", 0); ticket.Allowed {
							requireErrorIs(t, "Settle", ticket.Settle(300), nil)
							spent += 300
						}
					}
					if algorithm == "leaky-bucket" { // the queue's delay can exceed the timeout first
						requireInRange(t, "units spent", spent, 300, 1200)
					} else {
						equal(t, "units spent", spent, 1200)
					}
				})
			})
		})
	}
}

func TestDebt_StartsAboveTheCapacity(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, algorithm string, buildLimit limitBuilder) {
		if algorithm == "leaky-bucket" {
			t.Skip("Acquire would block for the queue's delay")
		}
		limiter, clock := openWithFakeClock(t, engine.Config[string]{Limit: buildLimit(1000, "m")})
		drainCapacity(limiter, "key")
		ticket := acquireWithoutBlocking(t, limiter, "key", 0)
		requireErrorIs(t, "Settle of a ticket from a full key", ticket.Settle(1), nil)
		denial := acquireWithoutBlocking(t, limiter, "key", 0)
		equal(t, "reason in debt", denial.Reason, engine.OverLimit)
		clock.Advance(denial.RetryAfter)
		equal(t, "allowed after RetryAfter", acquireWithoutBlocking(t, limiter, "key", 0).Allowed, true)

		requireErrorIs(t, "SetLimit", limiter.SetLimit(buildLimit(0, "m")), nil)
		equal(t, "allowed under a count of 0", acquireWithoutBlocking(t, limiter, "key", 0).Allowed, false)
	})
}

func TestDebt_IsPaidInFull(t *testing.T) {
	const roundSize, estimate, actualCost = 20, 100, 1000
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limiter, clock := openWithFakeClock(t, engine.Config[string]{Limit: buildLimit(2000, "m")})
		var spent int64
		for range time.Hour / time.Second {
			var tickets []engine.Ticket
			for len(tickets) < roundSize && limiter.Peek("key", estimate).Allowed {
				tickets = append(tickets, acquireWithoutBlocking(t, limiter, "key", estimate))
			}
			for i := range tickets {
				requireErrorIs(t, "Settle", tickets[i].Settle(actualCost), nil)
				spent += actualCost
			}
			clock.Advance(time.Second)
		}
		// A sliding counter weighs the last payment of a debt for a second window.
		requireInRange(t, "units spent in an hour", spent, 60_000, 122_000+roundSize*actualCost)
	})
}

func TestDebt_OfAHundredCapacitiesLastsAHundredPeriods(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limiter, clock := openWithFakeClock(t, engine.Config[string]{Limit: buildLimit(100, "m")})
		ticket := acquireWithoutBlocking(t, limiter, "key", 100)
		requireErrorIs(t, "Settle", ticket.Settle(10_100), nil)
		clock.Advance(100*time.Minute - 1)
		equal(t, "units admitted just before 100 periods", drainCapacity(limiter, "key"), 0)
		clock.Advance(4 * time.Minute)
		equal(t, "units admitted after 104 periods", drainCapacity(limiter, "key"), 100)
	})
}

func TestDebt_CountsAgainstARaisedLimitAtOnce(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limiter, _ := openWithFakeClock(t, engine.Config[string]{Limit: buildLimit(1000, "d")})
		ticket := acquireWithoutBlocking(t, limiter, "key", 500)
		requireErrorIs(t, "Settle", ticket.Settle(3500), nil)
		requireErrorIs(t, "SetLimit", limiter.SetLimit(buildLimit(10_000, "d")), nil)
		equal(t, "units admitted", drainCapacity(limiter, "key"), 6500)
	})
}

func TestDebt_IsChargedOnceAroundAReservation(t *testing.T) {
	limiter, _ := openWithFakeClock(t, engine.Config[int]{Limit: engine.SlidingLog(10, time.Minute)})
	first, second := limiter.Reserve(0, 9), limiter.Reserve(0, 1)
	requireErrorIs(t, "Settle", first.Settle(109), nil)
	equal(t, "the reservation's delay", limiter.Reserve(0, 10).Delay, 11*time.Minute)
	requireErrorIs(t, "Settle", second.Settle(2), nil)
	equal(t, "RetryAfter", limiter.Take(0, 1).RetryAfter, 12*time.Minute)
}
