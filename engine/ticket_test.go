package engine_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

var (
	_ engine.Gate[string] = (*engine.Limiter[string])(nil)
	_ engine.Gate[string] = (*engine.Layers[string])(nil)
)

// acquire returns a ticket that is allowed with no delay.
func acquire[R any](t *testing.T, gate engine.Gate[R], req R, n int64) *engine.Ticket {
	t.Helper()
	ticket, err := gate.Acquire(t.Context(), req, n)
	if err != nil || !ticket.Allowed {
		t.Fatalf("Acquire(%v, %d) = %+v, %v", req, n, ticket.Decision, err)
	}
	return &ticket
}

func remaining[K comparable](lim *engine.Limiter[K], key K) int64 { return lim.Peek(key, 0).Remaining }

func matches(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got the error %v, want %v", got, want)
	}
}

func TestSettlingReplacesTheCost(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, _ := onFakeClock[int64](t, limit(100, "h"))
		for _, cost := range []int64{0, 1, 39, 40, 41, 100} {
			matches(t, acquire(t, lim, cost, 40).Settle(cost), nil)
			equal(t, "remaining", remaining(lim, cost), 100-cost)
		}
	})
}

func TestATicketOfNoCostCanBeSettled(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, _ := onFakeClock[int](t, limit(100, "h"))
		matches(t, acquire(t, lim, 0, 0).Settle(30), nil)
		equal(t, "remaining", remaining(lim, 0), 70)
	})
}

func TestATicketIsUsedOnce(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, _ := onFakeClock[int](t, limit(10, "h"))
		lim.Take(0, 4)
		ticket := lim.Reserve(0, 3)
		matches(t, ticket.Settle(-1), engine.ErrNegativeCost)
		equal(t, "cancels of 20 racing", sumOver(20, func() int { return map[bool]int{true: 1}[ticket.Cancel()] }), 1)
		matches(t, ticket.Settle(0), engine.ErrNotHeld)
		equal(t, "remaining", remaining(lim, 0), 6)

		refused, err := lim.Acquire(t.Context(), 0, 7)
		matches(t, err, nil)
		equal(t, "reason", refused.Reason, engine.OverLimit)
		equal(t, "a denial is refunded", refused.Cancel(), false)
		matches(t, refused.Settle(9), engine.ErrNotHeld)
		equal(t, "remaining", remaining(lim, 0), 6)
	})
}

func TestARefundGoesOnlyToTheWindowThatItCameFrom(t *testing.T) {
	lim, clock := onFakeClock[int](t, "5/m fixed-window")
	clock.Advance(59 * time.Second)
	ticket := acquire(t, lim, 0, 1)
	clock.Advance(2 * time.Second)
	lim.Allow(0)
	equal(t, "refunded", ticket.Cancel(), false)
	equal(t, "passed in the new window", 1+passes(lim, 0, 10), 5)
}

func TestAChargeThatNoLongerCountsIsNotRefunded(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, clock := onFakeClock[int](t, limit(10, "m"))
		ticket := acquire(t, lim, 0, 10)
		clock.Advance(lim.Peek(0, 0).ResetAfter)
		lim.Take(0, 10)
		equal(t, "refunded", ticket.Cancel(), false)
		equal(t, "remaining", remaining(lim, 0), 0)
	})
}

func TestARefundLeavesARingsOtherChargesTheirTimes(t *testing.T) {
	lim, clock := onFakeClock[int](t, "60/m sliding-log")
	var tickets []*engine.Ticket
	for range 30 {
		tickets = append(tickets, acquire(t, lim, 0, 2))
		clock.Advance(time.Second)
	}
	passingKeys(lim, 1, 20_000) // the table grows meanwhile
	tickets[0].Cancel()
	matches(t, tickets[10].Settle(1), nil)
	equal(t, "remaining", remaining(lim, 0), 3)
	equal(t, "wait for the second charge", lim.Peek(0, 4).RetryAfter, 31*time.Second)
	equal(t, "wait for the eleventh", lim.Peek(0, 22).RetryAfter, 40*time.Second)
	equal(t, "wait for the twelfth", lim.Peek(0, 23).RetryAfter, 41*time.Second)
}

func TestADebtIsPaidOffBeforeAnythingPasses(t *testing.T) {
	for limit, wait := range map[string]time.Duration{
		"10/m":                         36 * time.Second,
		"10/m leaky-bucket queue=9":    36 * time.Second,
		"10/m fixed-window":            time.Minute,
		"10/m sliding-window slots=10": 66 * time.Second,
		"10/m sliding-log":             time.Minute,
		"10/m sliding-counter":         96 * time.Second,
	} {
		lim, clock := onFakeClock[int](t, limit)
		matches(t, acquire(t, lim, 0, 1).Settle(15), nil)
		equal(t, "wait under "+limit, lim.Take(0, 1).RetryAfter, wait)
		clock.Advance(wait)
		atMost(t, "passed under "+limit, int64(takes(lim, 0, 10)), 5)
	}
}

func TestSettle_DebtSaturatesWithoutOverflow(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, clock := onFakeClock[int](t, limit(10, "m"))
		var tickets []*engine.Ticket
		for range 10 {
			tickets = append(tickets, new(lim.Reserve(0, 0)))
		}
		for _, ticket := range tickets {
			matches(t, ticket.Settle(math.MaxInt64), nil)
		}
		clock.Advance(100 * year)
		equal(t, "decision", lim.Peek(0, 1), denied(engine.OverLimit, 0, math.MaxInt64, math.MaxInt64))
		setLimit(t, lim, "1e12/s")
		equal(t, "seconds to pay 1e15 at 1e12/s", lim.Peek(0, 1).RetryAfter.Round(10*time.Second), 1000*time.Second)
	})
}

func TestAChargeInTheSketchIsSettledUpButNotDown(t *testing.T) {
	lim := open(t, engine.Config[int]{Limit: parse(t, "10/h"), SketchOnly: true, Clock: engine.NewFakeClock(start)})
	equal(t, "refunded", acquire(t, lim, 0, 2).Cancel(), false)
	matches(t, acquire(t, lim, 0, 2).Settle(5), nil)
	equal(t, "remaining", remaining(lim, 0), 3)
	equal(t, "Reset makes it new", lim.Reset(0), false)
}

func TestAcquireChargesNothingOnceItsContextHasEnded(t *testing.T) {
	lim, _ := onFakeClock[int](t, "1/h")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	ticket, err := lim.Acquire(ctx, 0, 1)
	matches(t, err, context.Canceled)
	equal(t, "allowed", ticket.Allowed, false)
	equal(t, "remaining", remaining(lim, 0), 1)
}

func TestTicketsDoNotAllocate(t *testing.T) {
	for _, algorithm := range []string{"token-bucket", "fixed-window", "sliding-counter"} {
		lim, _ := onFakeClock[string](t, "1e6/h "+algorithm)
		var gate engine.Gate[string] = lim
		equal(t, "allocations under "+algorithm, testing.AllocsPerRun(100, func() {
			ticket, _ := gate.Acquire(t.Context(), "key", 5)
			matches(t, ticket.Settle(3), nil)
			ticket, _ = lim.Wait(t.Context(), "key", 5)
			matches(t, ticket.Settle(8), nil)
			ticket = lim.Reserve("key", 5)
			ticket.Cancel()
			lim.Peek("key", 1)
		}), 0)
	}
}

func TestPeekAnswersAsTakeWouldAndStoresNothing(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		clock := newCountingClock()
		lim := open(t, engine.Config[int]{Limit: parse(t, limit(10, "m")), Clock: clock})
		equal(t, "a new key", lim.Peek(0, 10), allowed(10, 0))
		equal(t, "timers", clock.timers, 0)
		lim.Take(0, 6)
		for _, cost := range []int64{5, 11, -1, 0} {
			equal(t, "decision", lim.Peek(0, cost), lim.Take(0, cost))
		}
		peeked, taken := lim.Peek(0, 4), lim.Take(0, 4)
		equal(t, "allowed, with the balance before", peeked.Allowed && peeked.Remaining == 4, true)
		equal(t, "delay", peeked.Delay, taken.Delay)
	})
}

func TestResetForgetsOneKey(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, clock := onFakeClock[int](t, limit(20, "h"))
		for range 20 {
			lim.Take(0, 1)
			lim.Take(1, 1)
			clock.Advance(time.Minute)
		}
		lim.Reserve(0, 15)
		other := lim.Peek(1, 20)
		equal(t, "as new", lim.Reset(0) && lim.Reset(2), true)
		equal(t, "the key", lim.Peek(0, 0), allowed(20, 0))
		equal(t, "passed", takes(lim, 0, 30), 20)
		equal(t, "the other key", lim.Peek(1, 20), other)
	})
}

func TestATicketRefundsNothingToAKeyThatIsAsNewAfterAReset(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, _ := onFakeClock[int](t, limit(10, "h"))
		ticket := acquire(t, lim, 0, 10)
		lim.Reset(0)
		equal(t, "refunded", ticket.Cancel(), false)
		equal(t, "passed", takes(lim, 0, 30), 10)
	})
}
