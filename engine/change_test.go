package engine_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

func setLimit[K comparable](t *testing.T, lim *engine.Limiter[K], limit string) {
	t.Helper()
	matches(t, lim.SetLimit(parse(t, limit)), nil)
}

func TestSettingALimitAgainAndAgainMintsNothing(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, _ := onFakeClock[int](t, limit(10, "h"))
		lim.Take(0, 10)
		for i := range 100 {
			setLimit(t, lim, limit(10, "h"))
			equal(t, "passed", takes(lim, 0, 1), 0)
			setLimit(t, lim, limit(10, []string{"h", "m"}[i%2]))
		}
	})
}

func TestALimitThatFollowsUnlimitedHolds(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, _ := onFakeClock[int](t, "unlimited")
		passes(lim, 0, 100)
		setLimit(t, lim, limit(1, "s"))
		equal(t, "passed", passes(lim, 0, 5), 1)
		equal(t, "Limit", lim.Limit(), parse(t, limit(1, "s")))
		setLimit(t, lim, limit(0, "s"))
		equal(t, "passed under 0", passes(lim, 1, 5), 0)
		setLimit(t, lim, "unlimited")
		equal(t, "passed", passes(lim, 0, 5), 5)
	})
}

func TestRoomIsTheNewCapacityLessWhatWasUsed(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, from func(int64, string) string) {
		eachAlgorithm(t, func(t *testing.T, to func(int64, string) string) {
			for _, period := range []string{"s", "h"} {
				for count, room := range map[int64]int{2: 0, 5: 2, 10: 7, 1000: 997} {
					lim, _ := onFakeClock[int](t, from(10, "s"))
					lim.Take(0, 3)
					setLimit(t, lim, to(count, period))
					equal(t, "passed under "+to(count, period), takes(lim, 0, 1000), room)
				}
			}
		})
	})
}

func TestADrainedBucketThatIsRaisedHasTheDifference(t *testing.T) {
	lim, _ := onFakeClock[int](t, "1/h")
	lim.Allow(0)
	setLimit(t, lim, "10/s")
	equal(t, "passed", passes(lim, 0, 20), 9)
}

func TestLoweringALimitLocksNobodyOut(t *testing.T) {
	for limit, wait := range map[string]time.Duration{
		"":                     6 * time.Minute,
		"fixed-window":         time.Hour,
		"sliding-log":          time.Hour,
		"sliding-window":       61 * time.Minute,
		"sliding-counter":      time.Hour + time.Hour*91/100,
		"leaky-bucket queue=9": 6 * time.Minute,
	} {
		lim, _ := onFakeClock[int](t, "100/h "+strings.Replace(limit, "=9", "=99", 1))
		lim.Take(0, 100)
		setLimit(t, lim, "10/h "+limit)
		equal(t, "wait under "+limit, lim.Take(0, 1).RetryAfter, wait)
	}
}

func TestADebtFollowsAChangeOfLimit(t *testing.T) {
	for _, tc := range []struct {
		from, to  string
		remaining int64
		wait      time.Duration
	}{
		{"10/s", "1000/s", 985, 0},
		{"10/s", "1/s", 0, 6 * time.Second},
		{"10/h fixed-window", "1000/h fixed-window", 985, 0},
		{"10/h fixed-window", "11/h fixed-window", 0, time.Hour},
		{"10/h sliding-log", "1000/h sliding-log", 985, 0},
	} {
		lim, _ := onFakeClock[int](t, tc.from)
		matches(t, acquire(t, lim, 0, 1).Settle(15), nil)
		setLimit(t, lim, tc.to)
		equal(t, "remaining under "+tc.to, remaining(lim, 0), tc.remaining)
		equal(t, "wait under "+tc.to, lim.Peek(0, 1).RetryAfter, tc.wait)
	}
}

func TestAWindowThatIsRaisedKeepsItsReservations(t *testing.T) {
	lim, clock := onFakeClock[int](t, "10/m fixed-window")
	lim.Take(0, 10)
	lim.Reserve(0, 10)
	setLimit(t, lim, "25/m fixed-window")
	clock.Advance(time.Minute)
	equal(t, "remaining", remaining(lim, 0), 15)
}

func TestSetLimit_ReturnIgnoresRefillUnderFasterLimit(t *testing.T) {
	lim, clock := onFakeClock[int](t, "1/h burst=10")
	ticket := acquire(t, lim, 0, 10)
	setLimit(t, lim, "10/s")
	clock.Advance(700 * time.Millisecond)
	equal(t, "remaining under the faster limit", remaining(lim, 0), 7)
	setLimit(t, lim, "1/h burst=10")
	equal(t, "remaining after the return", remaining(lim, 0), 0)
	ticket.Cancel()
	equal(t, "remaining after the refund", remaining(lim, 0), 10)
}

func TestARingKeepsItsTimesThroughChangesOfCount(t *testing.T) {
	lim, clock := onFakeClock[int](t, "30/m sliding-log")
	var tickets []*engine.Ticket
	for range 30 {
		tickets = append(tickets, acquire(t, lim, 0, 1))
		clock.Advance(time.Second)
	}
	setLimit(t, lim, "5/m sliding-log")
	equal(t, "wait when lowered", lim.Peek(0, 1).RetryAfter, 55*time.Second)
	setLimit(t, lim, "1000/m sliding-log")
	equal(t, "wait when raised", lim.Peek(0, 980).RetryAfter, 39*time.Second)
	equal(t, "refunded", tickets[0].Cancel(), true)
	equal(t, "remaining", remaining(lim, 0), 971)
}

func TestUsageCountsAsSpentAtAChangeOfPeriod(t *testing.T) {
	lim, clock := onFakeClock[int](t, "10/m sliding-log")
	lim.Take(0, 4)
	clock.Advance(50 * time.Second)
	ticket := acquire(t, lim, 0, 5)
	clock.Advance(20 * time.Second)
	setLimit(t, lim, "10/h sliding-log")
	ticket.Cancel() // only the former limit knows when it was charged
	equal(t, "decision", lim.Peek(0, 6), denied(engine.OverLimit, 5, time.Hour, time.Hour))
}

func TestKeysInTheSketchKeepTheirUsageThroughAChange(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, from func(int64, string) string) {
		eachAlgorithm(t, func(t *testing.T, to func(int64, string) string) {
			lim := open(t, engine.Config[int]{Limit: parse(t, from(10, "m")), SketchOnly: true, MaxBytes: 64 << 10, Clock: engine.NewFakeClock(start)})
			lim.Take(0, 7)
			setLimit(t, lim, to(20, "h"))
			equal(t, "passed", takes(lim, 0, 20), 13)
			equal(t, "passed for a new key", takes(lim, 1, 30), 20)
		})
	})
}

func TestNoChargeIsLostOrMintedWhileTheLimitChanges(t *testing.T) {
	const keys, rounds = 3000, 10
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, _ := onFakeClock[int](t, limit(100, "h"))
		others := []engine.Limit{parse(t, limit(5000, "h")), parse(t, "70/d"), parse(t, "90/m sliding-log"), parse(t, limit(100, "h"))}
		var changer sync.WaitGroup
		changer.Go(func() {
			for i := range 10 * len(others) {
				if err := lim.SetLimit(others[i%len(others)]); err != nil {
					t.Error(err)
				}
			}
		})
		equal(t, "passed", sumOver(3, func() (passed int) {
			for i := range keys * rounds {
				passed += takes(lim, i%keys, 1)
			}
			return passed
		}), 3*keys*rounds)
		changer.Wait()
		for key := range keys {
			equal(t, "remaining", remaining(lim, key), 100-3*rounds)
		}
	})
}

func TestSetLimit_KeepsBoundedHistory(t *testing.T) {
	lim, clock := onFakeClock[int](t, "1/h")
	passingKeys(lim, 0, 100)
	before := liveHeap()
	for i := range int64(2000) {
		matches(t, lim.SetLimit(engine.SlidingLog(2+i, time.Hour+time.Duration(i/2))), nil)
	}
	const maxRecordBytes = 2 << 10 // with as many former limits as a key remembers
	atMost(t, "heap", liveHeap()-before, 100*maxRecordBytes)
	clock.Advance(3 * time.Hour)
	atMost(t, "heap when idle", liveHeap()-before, heapNoise)
}

func TestABadLimitChangesNothing(t *testing.T) {
	lim, _ := onFakeClock[int](t, "2/h")
	err := lim.SetLimit(engine.TokenBucket(-1, time.Second))
	if err == nil || !strings.Contains(err.Error(), "SetLimit: count -1 is out of range") {
		t.Fatalf("got the error %v", err)
	}
	equal(t, "passed", passes(lim, 0, 5), 2)
}
