package fuzz

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

func FuzzTokenBucket(f *testing.F)    { fuzzAgainstModel(f, tokenBuckets) }
func FuzzLeakyBucket(f *testing.F)    { fuzzAgainstModel(f, leakyBuckets) }
func FuzzFixedWindow(f *testing.F)    { fuzzAgainstModel(f, fixedWindows) }
func FuzzCalendar(f *testing.F)       { fuzzAgainstModel(f, calendars) }
func FuzzSlidingWindow(f *testing.F)  { fuzzAgainstModel(f, slidingWindows) }
func FuzzSlidingLog(f *testing.F)     { fuzzAgainstModel(f, slidingLogs) }
func FuzzSlidingCounter(f *testing.F) { fuzzAgainstModel(f, slidingCounters) }

func fuzzAgainstModel(f *testing.F, from family) {
	fuzzScenarios(f, 40, func(t *testing.T, sc scenario, s *script) {
		c := newComparison(sc)
		tr := newTraffic(t, sc, engine.Config[int64]{}, c)
		for s.more() {
			tr.play(s)
		}
		for _, key := range slices.Sorted(maps.Keys(c.keys)) {
			tr.take(key, 0)
		}
	}, from)
}

func newComparedTraffic(t *testing.T, sc scenario) *traffic {
	return newTraffic(t, sc, engine.Config[int64]{}, newComparison(sc))
}

// The fuzz targets' keys are too few to split a segment of the default size.
func TestKeysKeepTheirUsageThroughSplits(t *testing.T) {
	const keys, keysWithRings = 14_000, 50
	for _, f := range []family{tokenBuckets, slidingLogs} {
		t.Run(f.name, func(t *testing.T) {
			tr := newComparedTraffic(t, scenario{limit: f.limit(numbers{7, time.Minute, 2}), start: start})
			for key := range int64(keysWithRings) {
				tr.trickle(key, 6, 1, time.Millisecond)
			}
			for range 3 {
				tr.allowBatch(0, keys, keys)
				tr.advance(3 * time.Second)
			}
		})
	}
}

// A limiter must find its window from any moment of an odd day, and the next ones.
func TestWindowsAroundOddDays(t *testing.T) {
	const step = 90*time.Minute + 30*time.Second
	for _, odd := range oddDays {
		for _, limit := range []engine.Limit{engine.Daily(1, odd.zone), engine.Monthly(1, odd.zone)} {
			t.Run(fmt.Sprint(limit, " ", odd.date), func(t *testing.T) {
				for offset := -day; offset < day+day/2; offset += step {
					tr := newComparedTraffic(t, scenario{limit: limit, start: parseDate(t, odd.date).Add(offset)})
					for range 4 {
						tr.retry(0, 1)
					}
				}
			})
		}
	}
}
