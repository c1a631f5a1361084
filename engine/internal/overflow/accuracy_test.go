// These tests charge millions of keys on one goroutine, which the race detector and the scheduler only slow.
//go:build !race && !schedule

package overflow_test

import (
	"testing"
	"time"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/engine/internal/overflow"
)

func TestStore_AdmitsNewKeysAfterFlood(t *testing.T) {
	const floodKeys = 560_000
	forEachAlgorithm(t, func(t *testing.T, algorithm string) {
		// The second flood lasts a period, so it uses every tick of a sliding window.
		for _, duration := range []time.Duration{0, time.Hour - time.Minute} {
			s, limit := newStore(1<<20), newExactRateLimit(algorithm, 5, time.Hour)
			for key := range floodKeys {
				charge(s, limit, key, 1, int64(duration)/floodKeys*int64(key))
			}
			denied := chargeKeys(s, limit, floodKeys, 5000, int64(duration))
			t.Logf("flood of %v: %.2f%% denied", duration, 100*denied)
			if denied >= 0.01 {
				t.Errorf("flood of %v: denied fraction = %v, expected under 0.01", duration, denied)
			}
		}
	})
}

func TestStore_ServesOtherLimitsAfterFlood(t *testing.T) {
	const floodKeys, limitCount, newKeys = 1_000_000, 20, 2000
	scenarios := map[string]func(algorithm string, i int) *overflow.Limit{
		"equal limits": func(algorithm string, _ int) *overflow.Limit { return newLimit(algorithm, 5, time.Hour) },
		"different counts": func(algorithm string, i int) *overflow.Limit {
			return newLimit(algorithm, 5<<(limitCount-1-i), time.Hour)
		},
		"different algorithms and periods": func(_ string, i int) *overflow.Limit {
			return newLimit(algorithms[i%len(algorithms)], 5, time.Duration(i+2)*time.Hour)
		},
	}
	forEachAlgorithm(t, func(t *testing.T, algorithm string) {
		for name, createLimit := range scenarios {
			s := newStore(8 << 20)
			chargeKeys(s, newExactRateLimit(algorithm, 5, time.Hour), 0, floodKeys, 0)
			var worst float64
			for i := range limitCount {
				worst = max(worst, chargeKeys(s, createLimit(algorithm, i), floodKeys+i*newKeys, newKeys, 0))
			}
			t.Logf("%s: at worst %.2f%% denied", name, 100*worst)
			if worst >= 0.01 {
				t.Errorf("%s: highest denied fraction = %v, expected under 0.01", name, worst)
			}
		}
	})
}

func TestPool_ServesOtherStoresAfterFlood(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm string) {
		pool, limit := overflow.NewPool(1<<20), newExactRateLimit(algorithm, 5, time.Hour)
		chargeKeys(&overflow.Store{Pool: pool}, limit, 0, 50_000, 0)
		for range 20 {
			assertEqual(t, "denied fraction", chargeKeys(&overflow.Store{Pool: pool}, limit, 0, 2000, 0), 0)
		}
	})
}

func TestStore_SketchOnlyIsWiderThanUnpackedCells(t *testing.T) {
	const poolBytes = 1 << 20
	forEachAlgorithm(t, func(t *testing.T, algorithm string) {
		for _, count := range []int64{5, 100, 10_000, 1_000_000} {
			s, limit := newStore(poolBytes), newExactRateLimit(algorithm, count, time.Hour)
			s.SketchOnly = true
			charge(s, limit, 1, 1, 0)
			unpacked := approx.Config{Size: approx.Size{MaxBytes: poolBytes}, Keep: int(min(max(limit.Span, 1), approx.MaxKeep))}
			for saved := range s.Export(0) {
				for cell := range saved.Cells {
					if cell.Width < unpacked.Width() {
						t.Errorf("count %d: width = %d, expected at least %d", count, cell.Width, unpacked.Width())
					}
				}
			}
		}
	})
}
