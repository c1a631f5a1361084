package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// flooded returns a limiter in which the keys from 0 have used up the table.
func flooded(t *testing.T, cfg engine.Config[int]) (*engine.Limiter[int], *countingClock) {
	t.Helper()
	clock := newCountingClock()
	cfg.Clock, cfg.MaxBytes = clock, 256<<10
	lim := open(t, cfg)
	for key := range 20_000 {
		lim.Take(key, 1)
	}
	return lim, clock
}

func TestAFloodStaysWithinTheCapAndForgivesNobody(t *testing.T) {
	skipIfShort(t)
	const maxBytes, flood = 1 << 20, 300_000
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		before := liveHeap()
		clock := engine.NewFakeClock(start)
		lim := open(t, engine.Config[int]{Limit: parse(t, limit(100, "h")), MaxBytes: maxBytes, TopKeys: true, Clock: clock})
		lim.Take(-1, 100)
		lim.Take(-2, 60)
		for key := range flood {
			lim.Take(key, 1)
		}
		atMost(t, "heap", liveHeap()-before, maxBytes)
		equal(t, "passed for the drained key", takes(lim, -1, 10), 0)
		equal(t, "passed for the other", takes(lim, -2, 100), 40)
	})
}

func TestANewKeyIsLimitedInTheSketchAndTakesItsUsageToTheTable(t *testing.T) {
	skipIfShort(t)
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, clock := flooded(t, engine.Config[int]{Limit: parse(t, limit(1000, "h"))})
		d := lim.Take(-1, 600)
		equal(t, "allowed, approximately", d.Allowed && d.Approximate, true)
		if spent := 600 + takes(lim, -1, 1000); spent > 1000 || spent < 950 {
			t.Fatalf("the key spent %d", spent)
		}

		d = lim.Take(-1, 1000)
		equal(t, "denied, approximately", d.Reason == engine.OverLimit && d.Approximate, true)
		clock.Advance(d.RetryAfter - 1)
		equal(t, "passes before RetryAfter", lim.Take(-1, 1000).Allowed, false)
		clock.Advance(1)
		equal(t, "passes at RetryAfter", lim.Take(-1, 1000).Allowed, true)
	})
}

func TestAKeyThatGetsASlotStartsFromItsEstimate(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, clock := flooded(t, engine.Config[int]{Limit: parse(t, limit(1000, "h"))})
		lim.Close()
		clock.Advance(lim.Take(0, 0).ResetAfter - 1) // the table is full for a nanosecond more
		equal(t, "in the sketch", lim.Take(-1, 900).Approximate, true)
		clock.Advance(1)
		sketched := lim.Take(-1, 0)
		if !sketched.Approximate { // a fixed window ends for every key at once
			equal(t, "the algorithm", limit(1, "h"), "1/h fixed-window")
			return
		}
		lim.Take(-1, 1)
		tracked := lim.Take(-1, 0)
		equal(t, "in the table", tracked.Approximate, false)
		var queueLoss int64
		if strings.Contains(limit(1, "h"), "leaky") { // it keeps the delays of the sketch's slower rate
			queueLoss = 9
		}
		between(t, "remaining", tracked.Remaining, sketched.Remaining-1-queueLoss, sketched.Remaining-1)
		atMost(t, "remaining", tracked.Remaining, 100)
	})
}

func TestTheSketchIsGivenBackAfterAFlood(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		before := liveHeap()
		lim, clock := flooded(t, engine.Config[int]{Limit: parse(t, limit(5, "s"))})
		clock.Advance(time.Minute)
		atMost(t, "heap", liveHeap()-before, heapNoise/2)
		equal(t, "timers", clock.timers, 0)
		equal(t, "approximate", lim.Take(-1, 1).Approximate, false)
	})
}

func TestAllowNewKeysLimitsOnlyThoseThatAreTracked(t *testing.T) {
	lim, _ := flooded(t, engine.Config[int]{Limit: parse(t, "2/h"), WhenFull: engine.AllowNewKeys})
	equal(t, "passed for a tracked key", passes(lim, 0, 10), 1)
	equal(t, "passed for a new key", passes(lim, -1, 10), 10)
	equal(t, "decision", lim.Take(-1, 2), engine.Decision{Allowed: true, Approximate: true, ResetAfter: time.Hour})
	equal(t, "a cost that never fits", lim.Take(-1, 3).Reason, engine.NeverFits)
}

func TestDenyNewKeysSaysWhenThereIsRoom(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, clock := flooded(t, engine.Config[int]{Limit: parse(t, limit(2, "h")), WhenFull: engine.DenyNewKeys})
		lim.Close()
		wait := lim.Take(0, 0).ResetAfter
		equal(t, "a new key", lim.Take(-1, 1), denied(engine.TableFull, 0, wait, wait))
		clock.Advance(wait)
		equal(t, "passes at RetryAfter", lim.Allow(-1), true)
	})
}

func TestSketchOnlyHoldsAnyNumberOfKeysToTheLimit(t *testing.T) {
	skipIfShort(t)
	const maxBytes = 512 << 10
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		before, clock := liveHeap(), newCountingClock()
		lim := open(t, engine.Config[int]{Limit: parse(t, limit(25, "h")), MaxBytes: maxBytes, SketchOnly: true, Clock: clock})
		equal(t, "passed of 50 racing", sumOver(50, func() int { return takes(lim, -1, 1) }), 25)
		for key := range 100_000 {
			lim.Take(key, 1)
		}
		atMost(t, "heap", liveHeap()-before, maxBytes+heapNoise)
		equal(t, "passed for the drained key", takes(lim, -1, 10), 0)
		equal(t, "allocations", testing.AllocsPerRun(100, func() { lim.Allow(0) }), 0)
		clock.Advance(3 * time.Hour)
		atMost(t, "heap when idle", liveHeap()-before, heapNoise)
		equal(t, "timers", clock.timers, 0)
	})
}

func TestAFloodDoesNotCostTrackedKeysTheirPrecision(t *testing.T) {
	skipIfShort(t)
	lim, clock := flooded(t, engine.Config[int]{Limit: parse(t, "10/m sliding-log")})
	for call := range 100 { // just within the limit
		clock.Advance(6 * time.Second)
		passingKeys(lim, (call+10)*3000, (call+11)*3000)
		equal(t, "passed", passingKeys(lim, 0, 100), 100)
	}
}

func TestALogThatCannotGrowErrsStrict(t *testing.T) {
	const count, maxBytes, gap = 5000, 16 << 10, 100 * time.Microsecond
	before, clock := liveHeap(), engine.NewFakeClock(start)
	lim := open(t, engine.Config[int]{Limit: parse(t, "5000/s sliding-log"), MaxBytes: maxBytes, Clock: clock})
	var lastSecond [time.Second / gap]int8
	inWindow, passed := 0, 0
	for call := range 10 * len(lastSecond) {
		slot := &lastSecond[call%len(lastSecond)]
		inWindow -= int(*slot)
		*slot = int8(passes(lim, 0, 1))
		inWindow, passed = inWindow+int(*slot), passed+int(*slot)
		if inWindow > count {
			t.Fatalf("%d passed in one second", inWindow)
		}
		clock.Advance(gap)
	}
	atMost(t, "heap", liveHeap()-before, maxBytes+heapNoise/2)
	if passed >= 10*count || passed < 5*count {
		t.Errorf("%d passed in ten seconds, want fewer than an exact log's %d, but half as many", passed, 10*count)
	}
}

func TestAKeyThatIsForgottenWhileItWaitsOutlastsTheSketch(t *testing.T) {
	for _, limit := range []string{"1/m", "5/m sliding-window", "5/m sliding-log"} {
		clock := engine.NewFakeClock(start)
		lim := open(t, engine.Config[int]{Limit: parse(t, limit), MaxBytes: 256 << 10, Clock: clock})
		passes(lim, -1, 5)
		passingKeys(lim, 0, 8000)
		clock.Advance(45 * time.Second)
		passingKeys(lim, 1e6, 1e6+40_000)
		clock.Advance(lim.Take(-1, 1).RetryAfter + 10*time.Second)
		equal(t, "passes after RetryAfter under "+limit, lim.Allow(-1), true)
	}
}

func TestAKeyThatGetsASlotIsToldWhenThatWillExpire(t *testing.T) {
	skipIfShort(t)
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		clock := engine.NewFakeClock(start)
		lim := open(t, engine.Config[int]{Limit: parse(t, limit(100, "h")), MaxBytes: 1 << 20, Clock: clock})
		key := 0
		for !lim.Take(key, 1).Approximate {
			key++
		}
		clock.Advance(time.Second)
		d := lim.Take(-key, 1)
		for ; d.Approximate; d = lim.Take(-key, 1) {
			key++
		}
		equal(t, "ResetAfter", d.ResetAfter, lim.Take(-key, 0).ResetAfter)
	})
}

func TestTheRingsOfKeysThatHaveLeftDoNotHoldTheBudget(t *testing.T) {
	const quiet, steady, gone = 5000, 50, 1750
	clock := engine.NewFakeClock(start)
	lim := open(t, engine.Config[int]{Limit: parse(t, "100/m sliding-window"), MaxBytes: 1 << 20, Clock: clock})
	for second := range 900 {
		if second%30 == 0 {
			passingKeys(lim, 0, quiet)
		}
		if second < 70 {
			passingKeys(lim, 1e6, 1e6+gone)
		}
		if second%50 == 0 || second >= 100 && second%2 == 0 {
			if passed := passingKeys(lim, 2e6, 2e6+steady); second > 500 {
				equal(t, "steady keys passed", passed, steady)
			}
		}
		clock.Advance(time.Second)
	}
}

func TestAFullTableTakesBackTheSlotsOfKeysThatWereReset(t *testing.T) {
	lim, _ := flooded(t, engine.Config[int]{Limit: parse(t, "2/h"), WhenFull: engine.DenyNewKeys})
	lim.Close()
	for key := range 20_000 {
		lim.Reset(key)
	}
	equal(t, "new keys passed", passingKeys(lim, -1000, 0), 1000)
}
