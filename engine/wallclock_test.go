package engine_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// openOnMonotonicClock returns a limiter whose clock is at start+offset, and has a monotonic part.
func openOnMonotonicClock(t *testing.T, limit string, offset time.Duration) (*engine.Limiter[string], *engine.FakeClock) {
	now := time.Now()
	clock := engine.NewFakeClock(stepWall(t, now, start.Add(offset).Sub(now)))
	return open(t, engine.Config[string]{Limit: parse(t, limit), Clock: clock, Snapshots: true}), clock
}

func correctClock(t *testing.T, clock *engine.FakeClock, step time.Duration) {
	clock.Set(stepWall(t, clock.Now(), step))
}

func TestFixedWindow_DailyQuotaResetsAtMidnightAfterACorrection(t *testing.T) {
	const h = time.Hour
	for _, limit := range []string{"3/d fixed-window", "3/d fixed-window tz=UTC"} {
		for _, c := range []struct {
			timeOfDay, step time.Duration
			passCount       int
			retryAfter      time.Duration
		}{
			{2 * h, 20 * h, 0, 2 * h},
			{10 * h, 20 * h, 3, 18 * h},
			{22 * h, -20 * h, 0, 22 * h},
			{10 * h, -20 * h, 0, 34 * h}, // the date that it had reached is not granted again
		} {
			lim, clock := openOnMonotonicClock(t, limit, c.timeOfDay)
			equal(t, "passed before the step", passes(lim, "key", 5), 3)
			correctClock(t, clock, c.step)
			equal(t, "passed after the step", passes(lim, "key", 5), c.passCount)
			equal(t, "RetryAfter", lim.Take("key", 1).RetryAfter, c.retryAfter)
			clock.Advance(c.retryAfter - 1)
			equal(t, "passed before midnight", passes(lim, "key", 5), 0)
			clock.Advance(1)
			equal(t, "passed at midnight", passes(lim, "key", 5), 3)
			equal(t, "RetryAfter at midnight", lim.Take("key", 1).RetryAfter, 24*h)
		}
	}
}

func TestFixedWindow_BackwardStepCausesNoLockout(t *testing.T) {
	for _, steps := range [][]time.Duration{{-time.Hour}, {74 * year, -74 * year}} {
		lim, clock := openOnMonotonicClock(t, "10/s fixed-window", 0)
		passes(lim, "key", 20)
		for _, step := range steps {
			correctClock(t, clock, step)
			passes(lim, "key", 20)
		}
		for range 3 {
			clock.Advance(time.Second)
			equal(t, "passed a second later", passes(lim, "key", 20), 10)
		}
	}
}

func TestFixedWindow_AlternatingStepsGrantOneWindow(t *testing.T) {
	lim, clock := openOnMonotonicClock(t, "10/m fixed-window", 0)
	passCount := passes(lim, "key", 20)
	for range 50 {
		for _, step := range []time.Duration{time.Hour, -time.Hour} {
			correctClock(t, clock, step)
			clock.Advance(time.Millisecond)
			passCount += passes(lim, "key", 20)
		}
	}
	equal(t, "passed", passCount, 20)
}

func TestFixedWindow_SetLimitAfterACorrectionKeepsUsage(t *testing.T) {
	lim, clock := openOnMonotonicClock(t, "3/h fixed-window", 0)
	passes(lim, "key", 5)
	correctClock(t, clock, 330*time.Minute)
	equal(t, "passed after the step", passes(lim, "key", 5), 3)
	equal(t, "SetLimit", lim.SetLimit(parse(t, "4/h fixed-window")), nil)
	equal(t, "passed after SetLimit", passes(lim, "key", 5), 1)
	equal(t, "RetryAfter", lim.Take("key", 1).RetryAfter, 30*time.Minute)
}

func TestSnapshot_UsesTheCorrectedDate(t *testing.T) {
	for _, limit := range []string{"3/d fixed-window", "3/d fixed-window tz=UTC"} {
		for downtime, expected := range map[time.Duration]int{17 * time.Hour: 1, 18 * time.Hour: 3} {
			lim, clock := openOnMonotonicClock(t, limit, 10*time.Hour)
			passes(lim, "key", 5)
			correctClock(t, clock, 20*time.Hour)
			equal(t, "passed after the step", passes(lim, "key", 2), 2)
			var snapshot bytes.Buffer
			equal(t, "Snapshot", lim.Snapshot(&snapshot), nil)
			correctClock(t, clock, downtime)
			restored := must(engine.Restore(engine.Config[string]{Limit: parse(t, limit), Clock: clock}, &snapshot))
			equal(t, "passed after Restore", passes(restored, "key", 5), expected)
			restored.Close()
		}
	}
}
