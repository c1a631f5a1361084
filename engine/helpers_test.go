package engine_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

const year = 365 * 24 * time.Hour

var start = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// skipIfShort is for tests of many keys on one goroutine, which the race detector
// makes slow and has nothing to say about.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too many keys for -short")
	}
}

func parse(t *testing.T, text string) engine.Limit {
	t.Helper()
	limit, err := engine.ParseLimit(text)
	if err != nil {
		t.Fatal(err)
	}
	return limit
}

func open[K comparable](t *testing.T, cfg engine.Config[K]) *engine.Limiter[K] {
	t.Helper()
	lim, err := engine.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { lim.Close() })
	return lim
}

// onFakeClock returns a limiter whose clock stands at start.
func onFakeClock[K comparable](t *testing.T, limit string) (*engine.Limiter[K], *engine.FakeClock) {
	t.Helper()
	clock := engine.NewFakeClock(start)
	return open(t, engine.Config[K]{Limit: parse(t, limit), Clock: clock}), clock
}

// passes returns how many of that many calls are allowed.
func passes[K comparable](lim *engine.Limiter[K], key K, calls int) (passed int) {
	for range calls {
		if lim.Allow(key) {
			passed++
		}
	}
	return passed
}

// passingKeys calls once for each key in [from, to), and counts those allowed.
func passingKeys(lim *engine.Limiter[int], from, to int) (passed int) {
	for key := from; key < to; key++ {
		passed += passes(lim, key, 1)
	}
	return passed
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func allowed(remaining int64, resetAfter time.Duration) engine.Decision {
	return engine.Decision{Allowed: true, Remaining: remaining, ResetAfter: resetAfter}
}

func denied(reason engine.Reason, remaining int64, retryAfter, resetAfter time.Duration) engine.Decision {
	return engine.Decision{Reason: reason, Remaining: remaining, RetryAfter: retryAfter, ResetAfter: resetAfter}
}

// A timeline is one key's requests, and the decisions that they should get.
type timeline struct {
	name, limit string
	steps       []step
}

type step struct {
	at   time.Duration
	cost int64
	want engine.Decision
}

func runTimelines(t *testing.T, timelines []timeline) {
	for _, tc := range timelines {
		t.Run(tc.name, func(t *testing.T) {
			lim, clock := onFakeClock[string](t, tc.limit)
			for i, step := range tc.steps {
				clock.Set(start.Add(step.at))
				if got := lim.Take("key", step.cost); got != step.want {
					t.Fatalf("step %d, cost %d at %v:\n got %+v\nwant %+v", i, step.cost, step.at, got, step.want)
				}
			}
		})
	}
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the first leaves what cleanups and weak pointers were holding
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
