package engine_test

import (
	"math"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

func TestTimelines(t *testing.T) {
	const s, ms = time.Second, time.Millisecond
	runTimelines(t, []timeline{
		{"starts full and refills evenly", "2/s", []step{
			{0, 1, allowed(1, 500*ms)},
			{0, 1, allowed(0, s)},
			{100 * ms, 1, denied(engine.OverLimit, 0, 400*ms, 900*ms)},
			{500 * ms, 1, allowed(0, s)},
		}},
		{"a zero count never admits", "0/s", []step{
			{0, 1, denied(engine.NeverFits, 0, 0, 0)},
			{year, 1, denied(engine.NeverFits, 0, 0, 0)},
			{year, 0, allowed(0, 0)},
		}},
		{"a cost above the capacity never fits and charges nothing", "5/s", []step{
			{0, 6, denied(engine.NeverFits, 5, 0, 0)},
			{0, 5, allowed(0, s)},
		}},
		{"a denial charges nothing", "5/s", []step{
			{0, 3, allowed(2, 600*ms)},
			{0, 5, denied(engine.OverLimit, 2, 600*ms, 600*ms)},
			{0, 2, allowed(0, s)},
		}},
		{"absurd costs leave the balance alone", "5/s", []step{
			{0, 1, allowed(4, 200*ms)},
			{0, -100, denied(engine.NegativeCost, 4, 0, 200*ms)},
			{0, math.MinInt64, denied(engine.NegativeCost, 4, 0, 200*ms)},
			{0, math.MaxInt64, denied(engine.NeverFits, 4, 0, 200*ms)},
			{0, 0, allowed(4, 200*ms)},
		}},
		{"a token shorter than a nanosecond's multiple is not rounded", "300000000/s burst=1000000000", []step{
			{0, 1e9, allowed(0, 3333333334)},
			{s, 3e8 + 1, denied(engine.OverLimit, 3e8, 4, 2333333334)},
			{s, 3e8, allowed(0, 3333333334)},
		}},
		{"a wait too long for a Duration saturates", "1/1000d burst=1000000", []step{
			{0, 1e6, allowed(0, math.MaxInt64)},
			{s, 1e6, denied(engine.OverLimit, 0, math.MaxInt64, math.MaxInt64)},
			{-year, 1e6, denied(engine.OverLimit, 0, math.MaxInt64, math.MaxInt64)},
		}},
		{"a clock behind the limiter's start lengthens the wait", "1/s", []step{
			{0, 1, allowed(0, s)},
			{-5 * s, 1, denied(engine.OverLimit, 0, 6*s, 6*s)},
			{s, 1, allowed(0, s)},
		}},
		{"unlimited refuses only a negative cost", "unlimited", []step{
			{0, math.MaxInt64, allowed(math.MaxInt64, 0)},
			{0, math.MaxInt64, allowed(math.MaxInt64, 0)},
			{0, -1, denied(engine.NegativeCost, math.MaxInt64, 0, 0)},
		}},
	})
}

func TestAllowAtTheExtremes(t *testing.T) {
	none, _ := onFakeClock[string](t, "0/s")
	equal(t, "passed under 0/s", passes(none, "key", 10), 0)
	all, _ := onFakeClock[string](t, "unlimited")
	equal(t, "passed under unlimited", passes(all, "key", 10), 10)
}

func TestRoundingDoesNotAccumulate(t *testing.T) {
	lim, clock := onFakeClock[string](t, "1/3s burst=1")
	passed := 0
	for range 1000 {
		clock.Advance(3 * time.Second)
		passed += passes(lim, "key", 1)
	}
	equal(t, "passed", passed, 1000)
	clock.Advance(3*time.Second - 1)
	equal(t, "a nanosecond early", lim.Take("key", 1), denied(engine.OverLimit, 0, 1, 1))
}

func TestFrequentDenialsLoseNoRefill(t *testing.T) {
	lim, clock := onFakeClock[string](t, "2500/s burst=1")
	passed := 0
	for range 10_000 {
		passed += passes(lim, "key", 1)
		clock.Advance(100 * time.Microsecond)
	}
	equal(t, "passed", passed, 2500)
}

func TestABucketAdmitsItsBurstAndItsRefillAndALogOnlyItsCount(t *testing.T) {
	for limit, want := range map[string]int{"17/30s": 33, "17/30s sliding-log": 17} {
		lim, clock := onFakeClock[string](t, limit)
		passed := 0
		for i := range 30 {
			for _, offset := range []time.Duration{0, 250 * time.Millisecond} {
				clock.Set(start.Add(time.Duration(i)*time.Second + offset))
				passed += passes(lim, "key", 1)
			}
		}
		equal(t, "passed under "+limit, passed, want)
	}
}

func TestRoundedLimitsKeepTheirCapacityAndErrStrict(t *testing.T) {
	for _, text := range []string{"7777/30d", "999999999989/s", "999999999989/365d", "3/7d burst=1e6"} {
		t.Run(text, func(t *testing.T) {
			lim, clock := onFakeClock[string](t, text)
			limit := parse(t, text)
			clock.Advance(12345)
			equal(t, "the whole burst passes", lim.Take("key", limit.Burst()).Allowed, true)

			wait := lim.Take("key", limit.Count()).RetryAfter
			if wait < limit.Period() || wait > limit.Period()+limit.Period()/1e6 {
				t.Fatalf("a period's worth of tokens takes %v, want %v and at most a millionth more", wait, limit.Period())
			}
			clock.Advance(wait - 1)
			equal(t, "passes before RetryAfter", lim.Take("key", limit.Count()).Allowed, false)
			clock.Advance(1)
			equal(t, "passes at RetryAfter", lim.Take("key", limit.Count()).Allowed, true)
		})
	}
}
