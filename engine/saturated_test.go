package engine_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// It runs in real time, as a fake clock cannot starve. A clock that a goroutine keeps would stand
// still here for 10 ms or more at a time.
func TestTheLimitHoldsOnOneSaturatedProcessor(t *testing.T) {
	const perSecond, burst, clockError = 100_000, 200, time.Millisecond
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var stop atomic.Bool
	var spinners sync.WaitGroup
	defer spinners.Wait()
	defer stop.Store(true)
	for range 3 {
		spinners.Go(func() {
			for !stop.Load() { //nolint:revive // it is there to spin
			}
		})
	}

	lim := open(t, engine.Config[int]{Limit: engine.TokenBucket(perSecond, time.Second).WithBurst(burst)})
	// A bucket whose clock is true is full again at some time between these two.
	const interval = time.Second / perSecond
	var earliest, latest time.Duration
	var admitted, denied, starved int
	for began, last := time.Now(), time.Duration(0); starved < 10 || denied == 0; {
		before := time.Since(began)
		allowed := admitted%2 == 0 && lim.Allow(0) || admitted%2 == 1 && lim.Take(0, 1).Allowed
		after := time.Since(began)
		if after-last > 5*clockError {
			starved++
		}
		last = after
		if !allowed {
			if denied++; latest+interval-before < burst*interval-clockError {
				t.Fatalf("at %v, denied with room", before)
			}
			continue
		}
		admitted, earliest, latest = admitted+1, max(earliest, before)+interval, max(latest, after)+interval
		if earliest-after > burst*interval+clockError {
			t.Fatalf("at %v, admitted %v ahead of the limit", after, earliest-after-burst*interval)
		}
	}
}
