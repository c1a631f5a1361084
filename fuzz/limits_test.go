package fuzz

import (
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

const (
	maxCount        = 1_000_000_000_000
	maxCounterCount = 1_000_000_000
	maxSlots        = 1_000_000
	day             = 24 * time.Hour
	month           = 30 * day
	year            = 365 * day
)

// numbers are what a fuzzer varies in a limit. The option is its burst, queue,
// slots or zone.
type numbers struct {
	count  int64
	period time.Duration
	option int64
}

// A family makes a valid limit of any numbers.
type family struct {
	name  string
	build func(numbers) engine.Limit
	// edges lie at the ends of the valid range, and on both sides of each
	// condition for exactness.
	edges []numbers
}

func (f family) limit(n numbers) engine.Limit {
	return f.build(numbers{clamp(n.count, 0, maxCount), max(n.period, time.Microsecond), clamp(n.option, 0, maxCount)})
}

var families = []family{tokenBuckets, leakyBuckets, fixedWindows, calendars, slidingWindows, slidingLogs, slidingCounters}

var tokenBuckets = family{"token-bucket", func(n numbers) engine.Limit {
	if n.count == 0 {
		return engine.TokenBucket(0, n.period)
	}
	return engine.TokenBucket(n.count, n.period).WithBurst(max(n.option, 1))
}, bucketEdges}

var leakyBuckets = family{"leaky-bucket", func(n numbers) engine.Limit {
	if n.count == 0 {
		return engine.LeakyBucket(0, n.period)
	}
	return engine.LeakyBucket(n.count, n.period).WithQueue(max(n.option, 1) - 1)
}, bucketEdges}

var fixedWindows = family{"fixed-window", func(n numbers) engine.Limit {
	return engine.FixedWindow(n.count, n.period)
}, windowEdges}

var calendars = family{"calendar", func(n numbers) engine.Limit {
	zone := oddDays[n.option%int64(len(oddDays))].zone
	if n.period > day {
		return engine.Monthly(n.count, zone)
	}
	return engine.Daily(n.count, zone)
}, calendarEdges()}

var slidingWindows = family{"sliding-window", func(n numbers) engine.Limit {
	return engine.SlidingWindow(n.count, n.period).WithSlots(clamp(n.option, 1, min(maxSlots, int64(n.period))))
}, windowEdges}

var slidingLogs = family{"sliding-log", func(n numbers) engine.Limit {
	return engine.SlidingLog(n.count, n.period)
}, windowEdges}

var slidingCounters = family{"sliding-counter", func(n numbers) engine.Limit {
	return engine.SlidingCounter(min(n.count, maxCounterCount), n.period)
}, windowEdges}

// The option of these is the capacity.
var bucketEdges = []numbers{
	{0, time.Second, 0},
	{1, time.Second, 5},
	{7, time.Minute, 7},
	{1, 3 * time.Second, 1},
	{17, 30 * time.Second, 17},
	{2500, time.Second, 1},
	{3e8, time.Second, 1e9},
	{5, month, 5},
	{7777, month, 7777},
	{1, 1 << 32, 1 << 30},
	{1, 1 << 32, 1<<30 + 1},
	{1 << 31, time.Second + 1, 1 << 31},
	{1<<31 + 1, time.Second, 1<<31 + 1},
	{1, time.Microsecond, 1},
	{maxCount, time.Microsecond, maxCount},
	{maxCount - 1, time.Microsecond, 1},
	{maxCount, math.MaxInt64, maxCount},
	{1, math.MaxInt64, 1},
	{1, math.MaxInt64, maxCount},
}

// The option of these is a sliding window's slots.
var windowEdges = []numbers{
	{0, time.Second, 60},
	{1, 3 * time.Second, 1},
	{7, time.Minute, 7},
	{17, 30 * time.Second, 2},
	{100, time.Minute, 60},
	{1000, time.Hour, 3600},
	{3e8, time.Second, 999_983},
	{5, month, 60},
	{7777, month, 720},
	{255, 1 << 54, 256},
	{256, 1 << 54, 255},
	{255, 1<<54 + 1, 3},
	{1<<30 - 1, 1 << 32, 64},
	{maxCount, 1 << 22, maxSlots},
	{maxCount, 1<<22 + 1, 1000},
	{1, time.Microsecond, 1000},
	{maxCount, time.Microsecond, 999},
	{maxCount, math.MaxInt64, maxSlots},
	{1, math.MaxInt64, 1},
}

func calendarEdges() (edges []numbers) {
	for zone := range int64(len(oddDays)) {
		edges = append(edges, numbers{1, day, zone}, numbers{100, day, zone}, numbers{maxCount, month, zone})
	}
	return edges
}

func clamp[T ~int64](value, low, high T) T {
	return min(max(value, low), high)
}

func isBucket(limit engine.Limit) bool { return strings.HasSuffix(model.Algorithm(limit), "-bucket") }

func queues(limit engine.Limit) bool { return model.Algorithm(limit) == "leaky-bucket" }

// nanosPerUnit returns the period's share of one unit.
func nanosPerUnit(limit engine.Limit) *big.Rat {
	return big.NewRat(int64(limit.Period()), max(limit.Count(), 1))
}

// unitTime is nanosPerUnit, rounded down.
func unitTime(limit engine.Limit) time.Duration {
	return limit.Period() / time.Duration(max(limit.Count(), 1))
}
