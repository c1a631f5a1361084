package overflow_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/weir/weir/engine/internal/grid"
	"github.com/weir/weir/engine/internal/overflow"
)

const (
	tokenBucket    = "token-bucket"
	leakyBucket    = "leaky-bucket"
	fixedWindow    = "fixed-window"
	slidingWindow  = "sliding-window"
	slidingLog     = "sliding-log"
	slidingCounter = "sliding-counter"

	windowSlots = 60
)

var algorithms = []string{tokenBucket, leakyBucket, fixedWindow, slidingWindow, slidingLog, slidingCounter}

func forEachAlgorithm(t *testing.T, test func(t *testing.T, algorithm string)) {
	for _, algorithm := range algorithms {
		t.Run(algorithm, func(t *testing.T) { test(t, algorithm) })
	}
}

func newLimit(algorithm string, count int64, period time.Duration) *overflow.Limit {
	limit := &overflow.Limit{Capacity: uint64(count), Count: count, Period: period, Step: 1}
	step := time.Nanosecond
	switch algorithm {
	case leakyBucket:
		limit.Queues = true
	case fixedWindow:
		step, limit.Span = period, 1
	case slidingWindow:
		step, limit.Span = period/windowSlots, windowSlots+1
	case slidingLog:
		limit.Span = int64(period)
	case slidingCounter:
		step, limit.Span, limit.Weighted = period, 2, true
	}
	g := grid.Even(1, step)
	limit.Grid, limit.Shape = &g, uint64(step)
	return limit
}

func newExactRateLimit(algorithm string, count int64, period time.Duration) *overflow.Limit {
	limit := newLimit(algorithm, count, period)
	limit.ExactRate = true
	return limit
}

func newStore(poolBytes int64) *overflow.Store {
	return &overflow.Store{Pool: overflow.NewPool(poolBytes)}
}

func hashKey(key int) uint64 { return rand.NewPCG(1, uint64(key)).Uint64() }

type decision struct {
	allowed, noMemory             bool
	remaining                     int64
	retryAfter, resetAfter, delay time.Duration
}

// evaluate decides without charging.
func evaluate(r *overflow.Reading, s *overflow.Store, limit *overflow.Limit, key int, cost uint64, now int64) (d decision) {
	s.Read(r, limit, hashKey(key), now)
	d.remaining, d.retryAfter, d.resetAfter, d.delay = r.Evaluate(cost)
	d.allowed = d.retryAfter == 0
	return d
}

func charge(s *overflow.Store, limit *overflow.Limit, key int, cost uint64, now int64) decision {
	for r := new(overflow.Reading); ; {
		d := evaluate(r, s, limit, key, cost, now)
		if !d.allowed {
			return d
		}
		switch r.Add(cost) {
		case overflow.Added:
			return d
		case overflow.NoMemory:
			return decision{noMemory: true}
		case overflow.Raced:
		}
	}
}

func readUsed(s *overflow.Store, limit *overflow.Limit, key int, now int64) uint64 {
	var r overflow.Reading
	s.Read(&r, limit, hashKey(key), now)
	return r.Used()
}

// chargeKeys charges 1 to each of count keys from first, and returns the fraction denied.
func chargeKeys(s *overflow.Store, limit *overflow.Limit, first, count int, now int64) float64 {
	denied := 0
	for key := range count {
		if !charge(s, limit, first+key, 1, now).allowed {
			denied++
		}
	}
	return float64(denied) / float64(count)
}

func assertEqual[T comparable](t *testing.T, name string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Fatalf("%s = %+v, expected %+v", name, actual, expected)
	}
}
