package engine_test

import (
	"strconv"
	"testing"

	"github.com/weir/weir/engine"
)

const maxDeniedPercent = 4

// countDeniedKeys makes one request for each of keyCount keys.
func countDeniedKeys(limiter *engine.Limiter[int], firstKey, keyCount int) (deniedCount int64) {
	for key := firstKey; key < firstKey+keyCount; key++ {
		if !limiter.Take(key, 1).Allowed {
			deniedCount++
		}
	}
	return deniedCount
}

func TestFlood_DeniesFewNewKeys(t *testing.T) {
	skipIfShort(t)
	const floodKeyCount, newKeyCount = 800_000, 2000
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limiter, _ := openWithFakeClock(t, engine.Config[int]{Limit: buildLimit(5, "h"), MaxBytes: 8 << 20})
		countDeniedKeys(limiter, 0, floodKeyCount)
		requireInRange(t, "percentage of new keys denied", 100*countDeniedKeys(limiter, floodKeyCount, newKeyCount)/newKeyCount, 0, maxDeniedPercent)
	})
}

func TestFlood_AffectsAllPlansAlike(t *testing.T) {
	skipIfShort(t)
	const planCount = 20
	runPerAlgorithm(t, func(t *testing.T, algorithm string, buildLimit limitBuilder) {
		maxBytes, newKeyCount := int64(8<<20), 250
		if algorithm == "token-bucket" { // the others run at an eighth of the size, for speed
			maxBytes, newKeyCount = 64<<20, 2000
		}
		plans := map[string]engine.Limit{}
		for planIndex := range planCount {
			plans[strconv.Itoa(planIndex)] = buildLimit(5, strconv.Itoa(60+planIndex)+"m")
		}
		limiter, _ := openWithFakeClock(t, engine.Config[int]{
			Limit: buildLimit(5, "h"), MaxBytes: maxBytes, Plans: plans,
			Plan: func(key int) string {
				if key < 0 {
					return ""
				}
				return strconv.Itoa(key / newKeyCount)
			},
		})
		// Segments fill one by one, so the table is full once consecutive keys overflow.
		for key, overflowCount := -1, 0; overflowCount < 50; key-- {
			if overflowCount++; !limiter.Take(key, 1).Approximate {
				overflowCount = 0
			}
		}
		for planIndex := range planCount {
			deniedCount := countDeniedKeys(limiter, planIndex*newKeyCount, newKeyCount)
			requireInRange(t, "percentage denied in plan "+strconv.Itoa(planIndex), 100*deniedCount/int64(newKeyCount), 0, maxDeniedPercent)
		}
	})
}
