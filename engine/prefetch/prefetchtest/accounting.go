package prefetchtest

import (
	"fmt"
	"math"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/prefetch"
)

const maxDebt = 1_000_000_000_000_000

// send makes one request with another verb and cost.
func (r *rig) send(request prefetch.Request, verb prefetch.Verb, cost int64) prefetch.Reply {
	r.Helper()
	request.Verb, request.Cost = verb, cost
	return r.exchange(request)[0]
}

// refundCharge refunds units of the charge that a reply granted.
func (r *rig) refundCharge(request prefetch.Request, charge prefetch.Reply, units int64) prefetch.Reply {
	r.Helper()
	request.Receipt = charge.Receipt
	return r.send(request, prefetch.Refund, units)
}

// getRetryAfter returns the time until the key is within its capacity.
func (r *rig) getRetryAfter(request prefetch.Request) time.Duration {
	r.Helper()
	request.Patience = 0
	return roundUp(r.send(request, prefetch.Peek, 0).RetryAfter)
}

func checkDebtIsChargedInFull(r *rig) {
	// The time until a key with 10 of 10 an hour, and a debt of 1,000, is within its capacity.
	expected := map[prefetch.Algorithm]time.Duration{prefetch.SlidingWindow: 100 * 61 * time.Minute, prefetch.SlidingCounter: 101 * time.Hour}
	for _, algorithm := range algorithms {
		r.clock.Set(r.clock.Now().Truncate(time.Hour).Add(time.Hour))
		request := hourly(algorithm, 10, string(algorithm), 10)
		r.exchange(request)
		r.send(request, prefetch.Owe, 400)
		r.send(request, prefetch.Owe, 600)
		wait := max(expected[algorithm], 100*time.Hour)
		equal(r, "RetryAfter under "+string(algorithm), r.getRetryAfter(request), wait)
		r.clock.Advance(wait - time.Microsecond)
		equal(r, "RetryAfter just before the debt is paid", r.getRetryAfter(request), time.Microsecond)
		r.clock.Advance(time.Microsecond)
		equal(r, "RetryAfter once the debt is paid", r.getRetryAfter(request), 0)
	}
}

func checkDebtSaturates(r *rig) {
	for _, algorithm := range algorithms {
		request := hourly(algorithm, 1, string(algorithm), 1)
		for range 12 {
			r.send(request, prefetch.Owe, maxDebt)
			r.clock.Advance(1000 * time.Hour)
		}
		equal(r, "RetryAfter under "+string(algorithm), r.send(request, prefetch.Take, 1).RetryAfter, math.MaxInt64)

		request = hourly(algorithm, 1e9, "large "+string(algorithm), 0)
		request.Limit.Period = time.Minute
		for range 3 {
			r.send(request, prefetch.Owe, maxDebt)
		}
		if wait := r.getRetryAfter(request); wait < 999_999*time.Minute || wait > 1_020_000*time.Minute {
			r.Errorf("RetryAfter under %s is %v, expected about 1e6 minutes", algorithm, wait)
		}
	}
}

func checkCalendarDebtEndsAtMidnight(r *rig) {
	zone, err := time.LoadLocation("America/New_York")
	equal(r, "error", err, nil)
	for _, test := range []struct {
		limit string
		end   time.Time
	}{
		{"10/d fixed-window tz=America/New_York", time.Date(2026, time.April, 10, 0, 0, 0, 0, zone)},
		{"10/month fixed-window tz=America/New_York", time.Date(2034, time.August, 1, 0, 0, 0, 0, zone)},
	} {
		lim := r.limiter(test.limit, true)
		ticket := lim.Reserve(test.limit, 1)
		equal(r, "error", ticket.Settle(1000), nil)
		equal(r, "whether RetryAfter covers the debt", lim.Peek(test.limit, 1).RetryAfter >= test.end.Sub(r.clock.Now()), true)
		r.clock.Set(test.end.Add(-time.Second))
		equal(r, "RetryAfter under "+test.limit, lim.Peek(test.limit, 1).RetryAfter, time.Second)
		r.clock.Set(test.end)
		equal(r, "passed", passes(lim, test.limit, 11), 10)
	}
}

func checkRefundPaysDebt(r *rig) {
	for _, algorithm := range algorithms {
		request := hourly(algorithm, 10, string(algorithm), 10)
		if algorithm == prefetch.LeakyBucket { // it refunds only its last charge
			continue
		}
		charge := r.exchange(request)[0]
		r.send(request, prefetch.Owe, 7)
		equal(r, "remaining under "+string(algorithm), r.refundCharge(request, charge, 10).Remaining, 3)
		equal(r, "granted", r.send(request, prefetch.Take, 3).Granted, 3)
	}
}

func checkRaisedCountPaysDebt(r *rig) {
	for _, algorithm := range algorithms {
		request := hourly(algorithm, 10, string(algorithm), 10)
		r.exchange(request)
		r.send(request, prefetch.Owe, 55)
		raised := hourly(algorithm, 100, string(algorithm), 0)
		equal(r, "remaining under "+string(algorithm), r.send(raised, prefetch.Peek, 0).Remaining, 35)
	}
}

func checkDebtSurvivesAChangeOfAlgorithm(r *rig) {
	for _, from := range algorithms {
		for _, to := range algorithms {
			key := fmt.Sprint(from, to)
			request := hourly(from, 10, key, 10)
			r.exchange(request)
			r.send(request, prefetch.Owe, 1000)
			if wait := r.getRetryAfter(hourly(to, 20, key, 0)); wait < 49*time.Hour || wait > 52*time.Hour {
				r.Errorf("RetryAfter from %s to %s is %v, expected about 50h", from, to, wait)
			}
		}
	}
}

func checkCancelledReservationLeavesTheDebt(r *rig) {
	for _, algorithm := range algorithms {
		if algorithm == prefetch.LeakyBucket { // it makes no reservations
			continue
		}
		request := hourly(algorithm, 10, string(algorithm), 10)
		charge := r.exchange(request)[0]
		r.send(request, prefetch.Owe, 7)
		wait := r.getRetryAfter(request)
		request.Patience = 24 * time.Hour
		for _, cost := range []int64{2, 10} {
			reservation := r.send(request, prefetch.Take, cost)
			equal(r, "granted under "+string(algorithm), reservation.Granted, cost)
			r.refundCharge(request, reservation, cost)
			equal(r, "RetryAfter under "+string(algorithm), r.getRetryAfter(request), wait)
		}
		if algorithm != prefetch.TokenBucket { // it refunds only its last charge until the reservation's time
			equal(r, "remaining under "+string(algorithm), r.refundCharge(request, charge, 10).Remaining, 3)
		}
	}
}

func checkZeroCostIsDeniedOverCapacity(r *rig) {
	for _, algorithm := range algorithms {
		request := hourly(algorithm, 10, string(algorithm), 10)
		r.exchange(request)
		equal(r, "RetryAfter at capacity under "+string(algorithm), r.getRetryAfter(request), 0)
		r.send(request, prefetch.Owe, 5)
		wait := r.getRetryAfter(request)
		equal(r, "whether Peek is denied", wait > 0, true)
		request.Patience = 0
		equal(r, "RetryAfter of Take", r.send(request, prefetch.Take, 0).RetryAfter, wait)
		if algorithm != prefetch.LeakyBucket {
			request.Patience = wait
			reply := r.send(request, prefetch.Take, 0)
			equal(r, "RetryAfter and Delay within the timeout", [2]time.Duration{reply.RetryAfter, reply.Delay}, [2]time.Duration{0, wait})
		}
		equal(r, "RetryAfter afterwards", r.getRetryAfter(request), wait)
	}
}

func checkSettledCostsStayWithinTheLimit(r *rig) {
	lim, spent := r.limiter("1000/m", true), 0
	for range 50 {
		ticket, err := lim.Acquire(r.Context(), "zero estimate", 0)
		equal(r, "error", err, nil)
		if ticket.Settle(300) == nil {
			spent += 300
		}
	}
	equal(r, "spent with an estimate of 0", spent, 1200)

	lim, spent = r.limiter("2000/m fixed-window", true), 0
	for range 60 {
		var tickets [20]engine.Ticket
		for i := range tickets {
			tickets[i], _ = lim.Acquire(r.Context(), "low estimate", 100) // the context does not end
		}
		for i := range tickets {
			if tickets[i].Settle(1000) == nil {
				spent += 1000
			}
		}
		r.clock.Advance(time.Minute)
	}
	equal(r, "spent in an hour with a low estimate", spent, 120_000)
}

func checkRefundsCreateNoCapacity(r *rig) {
	request := hourly(prefetch.TokenBucket, 1000, "key", 500)
	first, second := r.exchange(request)[0], r.exchange(request)[0]
	equal(r, "remaining after the first refund", r.refundCharge(request, first, 500).Remaining, 500)
	r.clock.Advance(30 * time.Minute)
	equal(r, "granted", r.send(request, prefetch.Take, 1000).Granted, 1000)
	equal(r, "remaining after the second refund", r.refundCharge(request, second, 500).Remaining, 0)

	// Without a refund in between, the bucket has not regained the second charge.
	request = hourly(prefetch.TokenBucket, 1000, "other key", 500)
	r.exchange(request)
	second = r.exchange(request)[0]
	r.clock.Advance(30 * time.Minute)
	r.exchange(request)
	equal(r, "remaining after the only refund", r.refundCharge(request, second, 500).Remaining, 500)
}

func checkPartialRefundsCreateNoCapacity(r *rig) {
	request := hourly(prefetch.TokenBucket, 1000, "key", 500)
	first := r.exchange(request)[0]
	r.refundCharge(request, first, 250)
	second, rest := r.send(request, prefetch.Take, 250), request
	rest.Refunded = 250
	r.refundCharge(rest, first, 250)
	r.clock.Advance(15 * time.Minute)
	equal(r, "granted", r.send(request, prefetch.Take, 1000).Granted, 1000)
	equal(r, "remaining after the last refund", r.refundCharge(request, second, 250).Remaining, 0)
}

func checkResetInvalidatesReceipts(r *rig) {
	for _, algorithm := range algorithms {
		request := hourly(algorithm, 1000, string(algorithm), 900)
		for range 2 {
			stale := r.exchange(request)[0]
			r.send(request, prefetch.Reset, 0)
			r.send(request, prefetch.Reset, 0)
			fresh := r.exchange(request)[0]
			reply := r.refundCharge(request, stale, 900)
			equal(r, "granted and remaining under "+string(algorithm), [2]int64{reply.Granted, reply.Remaining}, [2]int64{0, 100})
			equal(r, "remaining after a valid refund", r.refundCharge(request, fresh, 900).Remaining, 1000)
		}
	}
}

func checkChangesOfLimitCreateNoCapacity(r *rig) {
	for _, test := range []struct {
		limits           []string
		rounds, expected int
	}{
		{[]string{"1000/h", "100/h"}, 10, 1000},
		{[]string{"50/d", "0/s", "50/d"}, 1, 50},
		{[]string{"50/d", "20/d"}, 1, 50},
		{[]string{"1000/month fixed-window", "1100/month fixed-window", "100/month fixed-window"}, 1, 1100},
	} {
		key, passed := fmt.Sprint(test.limits), 0
		for range test.rounds {
			for _, limit := range test.limits {
				for lim := r.limiter(limit, true); lim.Take(key, 10).Allowed; {
					passed += 10
				}
			}
		}
		equal(r, "passed under "+key, passed, test.expected)
	}
}
