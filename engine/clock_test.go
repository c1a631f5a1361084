package engine_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/weir/weir/engine"
)

func TestAClockThatJittersEarnsNothing(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, clock := onFakeClock[string](t, limit(5, "5s"))
		passed := 0
		for i := range 100 {
			clock.Set(start.Add(time.Duration(10-i%2) * time.Second))
			passed += takes(lim, "key", 1)
		}
		equal(t, "passed", passed, 5)
	})
}

func TestADroppedKeyDoesNotLookNewInThePast(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, clock := onFakeClock[string](t, limit(1, "s"))
		equal(t, "passed at first", passes(lim, "key", 2), 1)
		clock.Advance(time.Minute) // the sweep drops the key
		clock.Set(start)
		equal(t, "passed back in the past", passes(lim, "key", 2), 1)
		clock.Set(start.Add(time.Minute))
		equal(t, "passed at the time that was charged", passes(lim, "key", 2), 0)
	})
}

func TestAClockThatStepsBackNeitherTakesNorGives(t *testing.T) {
	lim, clock := onFakeClock[string](t, "1/s burst=5")
	lim.Allow("other")
	clock.Advance(2 * time.Hour)
	lim.Allow("old")
	clock.Advance(-time.Hour)
	equal(t, "passed for a known key", passes(lim, "old", 10), 4)
	equal(t, "passed for a new key", passes(lim, "new", 10), 5)
	equal(t, "the wait", lim.Take("new", 1).RetryAfter, time.Hour+time.Second)
	clock.Advance(time.Hour)
	equal(t, "passed once the clock is back", passes(lim, "new", 10), 0)
	clock.Set(time.Time{})
	equal(t, "the wait from the year 1", lim.Take("new", 1).RetryAfter, math.MaxInt64)
}

func TestAFakeClockMayBeSetAfterNew(t *testing.T) {
	clock := engine.NewFakeClock(time.Time{})
	lim := open(t, engine.Config[string]{Limit: parse(t, "1/s"), Clock: clock})
	for second := range time.Duration(3) {
		clock.Set(start.Add(second * time.Second))
		equal(t, "passed", passes(lim, "key", 2), 1)
	}
}

// stepWall returns what time.Now would after a step of the wall clock: a new
// date with the same monotonic reading. Package time offers no way to make one.
func stepWall(t *testing.T, now time.Time, step time.Duration) time.Time {
	t.Helper()
	type layout struct {
		_         uint64
		monotonic int64
	}
	stepped := now.Add(step)
	(*layout)(unsafe.Pointer(&stepped)).monotonic -= int64(step)
	if stepped.Sub(now) != 0 || stepped.Round(0).Sub(now.Round(0)) != step {
		t.Fatal("the layout of time.Time has changed")
	}
	return stepped
}

func TestWallClockSteps_ChangeOnlyFixedWindows(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		if strings.Contains(limit(10, "h"), "fixed-window") {
			return // see wallclock_test.go
		}
		for _, step := range []time.Duration{time.Hour, -time.Hour} {
			clock := engine.NewFakeClock(time.Now())
			lim := open(t, engine.Config[string]{Limit: parse(t, limit(10, "h")), Clock: clock})
			lim.Take("key", 4)
			before := lim.Take("key", 0)
			clock.Set(stepWall(t, clock.Now(), step))
			equal(t, "balance after a step of "+step.String(), lim.Take("key", 0), before)
		}
	})
}

func TestYearsOfUptimeChangeNothing(t *testing.T) {
	for _, limit := range []string{
		"7/m", "3e8/s", "999999937/s", "7777/30d",
		"7/m leaky-bucket", "7/s fixed-window", "7/s sliding-window", "7/s sliding-log", "1e12/s sliding-log", "1e9/s sliding-counter",
	} {
		t.Run(limit, func(t *testing.T) {
			lim, clock := onFakeClock[string](t, limit)
			lim.Close() // so that only the calls themselves move the epoch
			burst := parse(t, limit).Burst()
			day := func() (decisions []engine.Decision) {
				for range 20 {
					decisions = append(decisions, lim.Take("key", burst/2), lim.Take("key", burst/3))
					clock.Advance(333_333_337)
				}
				return decisions
			}
			first := day()
			for years := 1; years <= 50; years++ {
				clock.Set(start.Add(time.Duration(years) * 5 * year))
				if later := day(); !slices.Equal(later, first) {
					t.Fatalf("after %d years:\n got %+v\nwant %+v", 5*years, later, first)
				}
			}
		})
	}
}

func TestTheDefaultClockFollowsASynctestBubble(t *testing.T) {
	open(t, engine.Config[string]{Limit: engine.Unlimited()}) // the cycle counter now exists, outside
	for _, clock := range []engine.Clock{nil, engine.PortableClock{}} {
		synctest.Test(t, func(t *testing.T) {
			lim := open(t, engine.Config[string]{Limit: parse(t, "1/h"), Clock: clock})
			lim.Allow("key")
			time.Sleep(time.Hour - 1)
			equal(t, "a nanosecond early", lim.Take("key", 1), denied(engine.OverLimit, 0, 1, 1))
			time.Sleep(time.Nanosecond)
			equal(t, "on time", lim.Take("key", 1), allowed(0, time.Hour))
		})
	}
}

func TestFakeClockRunsDueTimersInOrder(t *testing.T) {
	clock := engine.NewFakeClock(start)
	var ran string
	after := func(d time.Duration, name string) func() bool {
		return clock.AfterFunc(d, func() { ran += name })
	}
	after(2*time.Second, "b")
	stopA := after(time.Second, "a")
	after(2*time.Second, "c")
	stopX := after(time.Second, "x")
	clock.AfterFunc(2*time.Second, func() { after(time.Second, "d") })

	equal(t, "stopped in time", stopX(), true)
	clock.Advance(time.Second - 1)
	equal(t, "ran early", ran, "")
	clock.Set(start.Add(time.Hour))
	equal(t, "ran after the jump", ran, "abc")
	equal(t, "stopped too late", stopA(), false)
	clock.Advance(time.Second)
	equal(t, "ran in the end", ran, "abcd")
}
