package engine_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/weir/weir/engine"
)

func TestCalendarWindows(t *testing.T) {
	const day = 24 * time.Hour
	for _, tc := range []struct {
		name, limit, at string
		windows         []time.Duration // what is left of the first, then the next ones' lengths
	}{
		{"months", "100/month fixed-window tz=UTC", "2026-01-31T23:59:59Z", []time.Duration{time.Second, 28 * day, 31 * day, 30 * day}},
		{"a leap year, in UTC by default", "100/month fixed-window", "2027-12-31T23:59:59.25Z", []time.Duration{750 * time.Millisecond, 31 * day, 29 * day}},
		{"a month with a change of clocks", "1/month fixed-window tz=Europe/Paris", "2026-03-01T00:00:00+01:00", []time.Duration{31*day - time.Hour, 30 * day}},
		{"a short day", "1/d fixed-window tz=America/New_York", "2026-03-08T00:00:00-05:00", []time.Duration{23 * time.Hour, day}},
		{"a long day", "1/d fixed-window tz=America/New_York", "2026-10-31T23:00:00-04:00", []time.Duration{time.Hour, 25 * time.Hour, day}},
		{"a day with no midnight", "1/d fixed-window tz=America/Sao_Paulo", "2018-11-03T00:00:00-03:00", []time.Duration{day, 23 * time.Hour, day}},
		{"a day with two midnights", "1/d fixed-window tz=America/Havana", "2025-11-01T00:00:00-04:00", []time.Duration{day, 25 * time.Hour, day}},
		{"a day that never was", "1/d fixed-window tz=Pacific/Apia", "2011-12-29T00:00:00-10:00", []time.Duration{day, day, day}},
		{"before 1970", "1/d fixed-window tz=Asia/Kolkata", "1969-12-30T23:59:59.5+05:30", []time.Duration{time.Second / 2, day, day}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			at, err := time.Parse(time.RFC3339, tc.at)
			equal(t, "Parse", err, nil)
			clock, limit := engine.NewFakeClock(at), parse(t, tc.limit)
			lim := open(t, engine.Config[string]{Limit: limit, Clock: clock})
			for _, left := range tc.windows {
				equal(t, "the whole count", lim.Take("key", limit.Count()), allowed(0, left))
				equal(t, "one more", lim.Take("key", 1), denied(engine.OverLimit, 0, left, left))
				clock.Advance(left - 1)
				equal(t, "passed a nanosecond early", lim.Allow("key"), false)
				clock.Advance(1)
			}
		})
	}
}

// The system's clock counts from the start of the process, and has to be lined up.
func TestWindowsOnTheRealClockEndWhereTheWallClockSays(t *testing.T) {
	for _, clock := range []engine.Clock{nil, engine.PortableClock{}} {
		for _, limit := range []engine.Limit{engine.FixedWindow(1, 24*time.Hour), engine.Daily(1, "UTC")} {
			lim := open(t, engine.Config[string]{Limit: limit, Clock: clock})
			before := time.Now()
			left := lim.Take("key", 1).ResetAfter
			const slack = time.Second // for the wall clock's own adjustments
			if midnight := time.Now().Add(left + slack).Truncate(24 * time.Hour); midnight.Before(before.Add(left - slack)) {
				t.Errorf("%v: the window ends at %v", limit, before.Add(left).UTC())
			}
		}
	}
}
