// The scheduler's stand-in for atomics serves one goroutine at a time.
//go:build !schedule

package overflow_test

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/overflow"
)

func TestStore_RacingChargesObeyCapacity(t *testing.T) {
	const poolBytes, keyCount, capacity = 64 << 10, 100, 5
	forEachAlgorithm(t, func(t *testing.T, algorithm string) {
		for range 30 {
			s := newStore(poolBytes)
			limits := []*overflow.Limit{newExactRateLimit(algorithm, capacity, time.Hour), newLimit(algorithm, capacity, 3*time.Hour)}
			var admitted [keyCount]atomic.Int32
			var group sync.WaitGroup
			for worker := range 4 {
				group.Go(func() {
					for key := range keyCount {
						for charge(s, limits[worker%2], key, 1, 0).allowed {
							admitted[key].Inc()
						}
					}
				})
			}
			group.Go(func() {
				for range 5 {
					s.Sweep(0)
					s.Merge(limits[0], limits[1], false, 0)
					runtime.Gosched()
				}
			})
			group.Wait()
			for key := range keyCount {
				if count := admitted[key].Load(); count > capacity {
					t.Fatalf("key %d: %d admissions, expected at most %d", key, count, capacity)
				}
			}
			s.Release()
			assertEqual(t, "FreeBytes", s.Pool.FreeBytes(), poolBytes)
		}
	})
}

func TestReading_AddFailsAfterChargeInAnotherClass(t *testing.T) {
	s, first, second := newStore(1<<20), newLimit(fixedWindow, 1, time.Hour), newLimit(tokenBucket, 1, time.Hour)
	for _, limit := range []*overflow.Limit{first, second} {
		chargeKeys(s, limit, int(limit.Span+1)*1000, 100, 0) // allocates the pages
	}
	var r overflow.Reading
	assertEqual(t, "allowed", evaluate(&r, s, first, 1, 1, 0).allowed, true)
	assertEqual(t, "racing charge allowed", charge(s, second, 1, 1, 0).allowed, true)
	assertEqual(t, "Add", r.Add(1), overflow.Raced)
}
