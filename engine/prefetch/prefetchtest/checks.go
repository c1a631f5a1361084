package prefetchtest

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/prefetch"
)

var algorithms = []prefetch.Algorithm{
	prefetch.TokenBucket, prefetch.LeakyBucket, prefetch.FixedWindow, prefetch.SlidingWindow, prefetch.SlidingLog, prefetch.SlidingCounter,
}

var checks = []struct {
	name string
	run  func(*rig)
}{
	{"NamesAndKeysAreApart", namesAndKeysAreApart},
	{"ABatchIsDecidedInOrder", aBatchIsDecidedInOrder},
	{"RacingRequestsGetExactlyTheLimit", racingRequestsGetExactlyTheLimit},
	{"MoreComesOutOfAPartOfTheRoom", moreComesOutOfAPartOfTheRoom},
	{"ABookingClosesTheKeyUntilItsTime", aBookingClosesTheKeyUntilItsTime},
	{"ARefundGoesOnlyToItsWindow", aRefundGoesOnlyToItsWindow},
	{"ANewLimitKeepsTheUsage", aNewLimitKeepsTheUsage},
	{"TwoLimitsCanTakeTurns", twoLimitsCanTakeTurns},
	{"DebtIsChargedInFull", checkDebtIsChargedInFull},
	{"DebtSaturates", checkDebtSaturates},
	{"CalendarDebtEndsAtMidnight", checkCalendarDebtEndsAtMidnight},
	{"RefundPaysDebt", checkRefundPaysDebt},
	{"RaisedCountPaysDebt", checkRaisedCountPaysDebt},
	{"DebtSurvivesAChangeOfAlgorithm", checkDebtSurvivesAChangeOfAlgorithm},
	{"CancelledReservationLeavesTheDebt", checkCancelledReservationLeavesTheDebt},
	{"ZeroCostIsDeniedOverCapacity", checkZeroCostIsDeniedOverCapacity},
	{"SettledCostsStayWithinTheLimit", checkSettledCostsStayWithinTheLimit},
	{"RefundsCreateNoCapacity", checkRefundsCreateNoCapacity},
	{"PartialRefundsCreateNoCapacity", checkPartialRefundsCreateNoCapacity},
	{"ResetInvalidatesReceipts", checkResetInvalidatesReceipts},
	{"ChangesOfLimitCreateNoCapacity", checkChangesOfLimitCreateNoCapacity},
	{"AClockThatGoesBackGivesNothing", aClockThatGoesBackGivesNothing},
	{"HeartbeatsCountNodes", heartbeatsCountNodes},
	{"AContextThatHasEndedChargesNothing", aContextThatHasEndedChargesNothing},
}

func namesAndKeysAreApart(r *rig) {
	for _, name := range []string{"a", "A", "a:", "a%3A", "{a}", "a b", "a+b", "\x00é"} {
		for _, key := range []string{"one", "two"} {
			request := hourly(prefetch.TokenBucket, 5, key, 5)
			request.Name = name
			equal(r, fmt.Sprintf("granted to %q of %q", key, name), r.exchange(request)[0].Granted, 5)
			equal(r, "granted again", r.exchange(request)[0].Granted, 0)
		}
	}
}

func aBatchIsDecidedInOrder(r *rig) {
	const keys = 60
	var batch []prefetch.Request
	for _, cost := range []int64{7, 4, 3} {
		for _, algorithm := range algorithms {
			for key := range keys {
				batch = append(batch, hourly(algorithm, 10, string(algorithm)+strconv.Itoa(key), cost))
			}
		}
	}
	for i, reply := range r.exchange(batch...) {
		want := [][2]int64{{7, 3}, {0, 3}, {3, 0}}[i/keys/len(algorithms)]
		equal(r, fmt.Sprint("granted and remaining of request ", i), [2]int64{reply.Granted, reply.Remaining}, want)
		equal(r, "whether it has a RetryAfter", reply.RetryAfter > 0, want[0] == 0)
	}
}

func racingRequestsGetExactlyTheLimit(r *rig) {
	for _, algorithm := range algorithms {
		var granted atomic.Int64
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() {
				var reply [1]prefetch.Reply
				if err := r.authority.Exchange(r.Context(), []prefetch.Request{hourly(algorithm, 25, string(algorithm), 1)}, reply[:]); err != nil || reply[0].Err != nil {
					r.Error(err, reply[0].Err)
				}
				granted.Add(reply[0].Granted)
			})
		}
		callers.Wait()
		equal(r, "granted under "+string(algorithm), granted.Load(), 25)
	}
}

func moreComesOutOfAPartOfTheRoom(r *rig) {
	for _, algorithm := range []prefetch.Algorithm{prefetch.TokenBucket, prefetch.FixedWindow} {
		left := int64(1000)
		for _, step := range []struct{ cost, more, parts, granted int64 }{
			{10, 5, 4, 60}, {40, 100, 4, 240}, {100, 3, 7, 100}, {7, 1000, 1, 595}, {6, 9, 1, 0}, {5, 9, 1, 5},
		} {
			request := hourly(algorithm, 1000, string(algorithm), step.cost)
			request.More, request.Parts = step.more, step.parts
			reply := r.exchange(request)[0]
			left -= step.granted
			equal(r, fmt.Sprintf("granted and remaining under %s, for %+v", algorithm, step), [2]int64{reply.Granted, reply.Remaining}, [2]int64{step.granted, left})
		}
	}
}

func aBookingClosesTheKeyUntilItsTime(r *rig) {
	for _, algorithm := range []string{"token-bucket", "fixed-window", "sliding-window", "sliding-log", "sliding-counter"} {
		lim := r.limiter("10/m "+algorithm, true)
		lim.Take(algorithm, 8)
		wait := lim.Peek(algorithm, 10).RetryAfter
		booking := lim.Reserve(algorithm, 10)
		equal(r, "the booking's delay under "+algorithm, booking.Delay, wait)
		equal(r, "passed behind it", passes(lim, algorithm, 1), 0)
		equal(r, "cancelled", booking.Cancel(), true)
		r.clock.Advance(wait)
		equal(r, "passed in its place", passes(lim, algorithm, 11), 10)
	}

	lim := r.limiter("1/s leaky-bucket queue=9", true)
	lim.Take("leaky", 1)
	middle, last := lim.Reserve("leaky", 1), lim.Reserve("leaky", 1)
	equal(r, "the middle of a queue cancelled", middle.Cancel(), false)
	equal(r, "the end of a queue cancelled", last.Cancel(), true)
	equal(r, "the next one's delay", lim.Take("leaky", 1).Delay, 2*time.Second)
}

func aRefundGoesOnlyToItsWindow(r *rig) {
	lim := r.limiter("5/m fixed-window", true)
	r.clock.Advance(59 * time.Second)
	ticket := lim.Reserve("key", 1)
	r.clock.Advance(2 * time.Second)
	equal(r, "passed", passes(lim, "key", 2), 2)
	equal(r, "refunded", ticket.Cancel(), false)
	equal(r, "passed then", passes(lim, "key", 6), 3)
}

func aNewLimitKeepsTheUsage(r *rig) {
	for _, from := range algorithms {
		for _, to := range algorithms {
			for count, room := range map[int64]int64{2: 0, 5: 2, 20: 17} {
				key := fmt.Sprint(from, to, count)
				r.exchange(hourly(from, 10, key, 3))
				look := hourly(to, count, key, 0)
				look.Verb = prefetch.Peek
				equal(r, fmt.Sprintf("room from 3 of 10 under %s, to %d under %s", from, count, to), r.exchange(look)[0].Remaining, room)
			}
		}
	}

	equal(r, "passed under 100/h", passes(r.limiter("100/h", true), "lowered", 100), 100)
	equal(r, "wait under 10/h", r.limiter("10/h", true).Take("lowered", 1).RetryAfter, 6*time.Minute)
	equal(r, "passed under 1/h", passes(r.limiter("1/h", true), "raised", 1), 1)
	equal(r, "passed under 10/s", passes(r.limiter("10/s", true), "raised", 10), 9)
}

// twoLimitsCanTakeTurns is a rolling deploy. Converting a key's usage back and forth would
// mint tokens under the first pair, and never let it expire under the others.
func twoLimitsCanTakeTurns(r *rig) {
	for _, pair := range [][2]string{{"10/s burst=100", "10/s"}, {"10/s sliding-log", "20/2s sliding-log"}, {"10/s", "10/s fixed-window"}} {
		const seconds = 10
		old, next := r.limiter(pair[0], true), r.limiter(pair[1], true)
		passed := 0
		for range seconds * 20 {
			passed += passes(old, pair[0], 2) + passes(next, pair[0], 2)
			r.clock.Advance(time.Second / 20)
		}
		least, most := 10*(seconds-1), 2*10*seconds+int(old.Limit().Burst())
		if passed < least || passed > most {
			r.Errorf("%q and %q passed %d in %d s, want %d to %d", pair[0], pair[1], passed, seconds, least, most)
		}
	}
}

func aClockThatGoesBackGivesNothing(r *rig) {
	for _, algorithm := range algorithms {
		passed := 0
		for i := range 20 {
			r.clock.Set(start.Add(time.Duration(10-i%2) * time.Hour))
			passed += int(r.exchange(hourly(algorithm, 5, string(algorithm), 1))[0].Granted)
		}
		equal(r, "passed under "+string(algorithm), passed, 5)
	}
}

func heartbeatsCountNodes(r *rig) {
	for _, beat := range []struct {
		after      time.Duration
		name, node string
		nodes      int
	}{{0, "a", "x", 1}, {0, "a", "x", 1}, {0, "b", "y", 1}, {40 * time.Second, "a", "y", 2}, {0, "a", "z", 3}, {30 * time.Second, "a", "y", 2}} {
		r.clock.Advance(beat.after)
		nodes, err := r.authority.Heartbeat(r.Context(), beat.name, beat.node, time.Minute)
		equal(r, "error", err, nil)
		equal(r, fmt.Sprintf("nodes at %+v", beat), nodes, beat.nodes)
	}
}

func aContextThatHasEndedChargesNothing(r *rig) {
	ctx, cancel := context.WithCancel(r.Context())
	cancel()
	request, replies := hourly(prefetch.TokenBucket, 5, "key", 5), make([]prefetch.Reply, 1)
	err := r.authority.Exchange(ctx, []prefetch.Request{request}, replies)
	equal(r, "failed", err != nil || replies[0].Err != nil, true)
	equal(r, "granted afterwards", r.exchange(request)[0].Granted, 5)
}
