package fuzz

import (
	"math"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// A limiter whose clock wanders decides like one whose clock stays at the latest
// time shown, and its waits are longer by the difference.
func FuzzClockGoingBack(f *testing.F) {
	fuzzScenarios(f, 20, func(t *testing.T, sc scenario, s *script) {
		limit := sc.limit
		limiter, clock := sc.newLimiter(t, engine.Config[int64]{})
		steady, steadyClock := sc.newLimiter(t, engine.Config[int64]{})
		now, latest := time.Duration(0), time.Duration(math.MinInt64)
		for s.more() {
			step := min(oneOf(s, 0, time.Second, unitTime(limit), limit.Period()/3, s.duration()), 100*year)
			now = clamp(oneOf(s, now+step, now-step, max(now, latest)), -140*year, 140*year)
			latest = max(latest, now)
			clock.Set(sc.start.Add(now))
			steadyClock.Set(sc.start.Add(latest))

			key := s.below(4)
			cost := oneOf(s, 1, limit.Burst(), steady.Take(key, 0).Remaining)
			want := steady.Take(key, cost)
			for _, wait := range []*time.Duration{&want.RetryAfter, &want.ResetAfter, &want.Delay} {
				if *wait > 0 {
					*wait += min(latest-now, math.MaxInt64-*wait)
				}
			}
			if got := limiter.Take(key, cost); got != want {
				t.Fatalf("at %v, after %v, Take(%d, %d) = %+v, want %+v", now, latest, key, cost, got, want)
			}
		}
	}, families...)
}
