package engine_test

import (
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

const distinctLimitCount = 200_000

func computeTenantLimit(key int) engine.Limit {
	return engine.TokenBucket(int64(10+key%distinctLimitCount), time.Minute)
}

func TestLimitFunc_MillionKeysTakeAtMost128BytesEach(t *testing.T) {
	skipIfShort(t)
	const keyCount = 1_000_000
	baseline := liveHeap()
	limiter, clock := openWithFakeClock(t, engine.Config[int]{Limit: engine.TokenBucket(1, time.Minute), LimitFunc: computeTenantLimit})
	for key := range keyCount {
		if decision := limiter.Take(key, 5); decision.Approximate || decision.Remaining != computeTenantLimit(key).Count()-5 {
			t.Fatalf("key %d under %v: got %+v", key, computeTenantLimit(key), decision)
		}
	}
	peak := liveHeap() - baseline
	t.Logf("%d bytes a key", peak/keyCount)
	requireInRange(t, "live heap", peak, 0, 128*keyCount)
	for range 600 {
		clock.Advance(time.Second)
	}
	requireInRange(t, "live heap when idle", max(liveHeap()-baseline, 0), 0, peak/50)
	runtime.KeepAlive(limiter)
}

func TestLimitFunc_HeapStaysUnderMaxBytes(t *testing.T) {
	skipIfShort(t)
	const maxBytes, keyCount = 1 << 20, 50_000
	policies := map[string]engine.FullPolicy{"SketchNewKeys": engine.SketchNewKeys, "DenyNewKeys": engine.DenyNewKeys}
	for name, policy := range policies {
		t.Run(name, func(t *testing.T) {
			var generation int
			baseline := liveHeap()
			limiter, _ := openWithFakeClock(t, engine.Config[int]{
				Limit: engine.TokenBucket(1, time.Hour), MaxBytes: maxBytes, WhenFull: policy,
				// Every key has its own limit, and gains a former limit in each generation.
				LimitFunc: func(key int) engine.Limit {
					period := time.Hour + time.Duration(key*3+generation)*time.Second
					if key%2 == 0 {
						return engine.FixedWindow(5, period)
					}
					return engine.TokenBucket(5, period)
				},
			})
			for generation = range 3 {
				for key := range keyCount {
					if first, second := limiter.Take(key, 3), limiter.Take(key, 3); first.Allowed && second.Allowed {
						t.Fatalf("key %d was admitted 6 units under a count of 5", key)
					}
				}
				requireInRange(t, "live heap", max(liveHeap()-baseline, 0), 0, maxBytes+heapNoise)
				requireInRange(t, "Stats.Bytes", limiter.Stats().Bytes, maxBytes/4, maxBytes)
			}
		})
	}
}

func TestPlans_200000FitUnderTheDefaultCap(t *testing.T) {
	skipIfShort(t)
	plans := make(map[string]engine.Limit, distinctLimitCount)
	for key := range distinctLimitCount {
		plans[strconv.Itoa(key)] = computeTenantLimit(key)
	}
	limiter, _ := openWithFakeClock(t, engine.Config[int]{Limit: engine.TokenBucket(1, time.Minute), Plans: plans, Plan: strconv.Itoa})
	for key := range distinctLimitCount {
		equal(t, "Remaining", limiter.Take(key, 5).Remaining, computeTenantLimit(key).Count()-5)
	}
	plans["7"] = engine.TokenBucket(100, time.Minute)
	requireErrorIs(t, "SetPlans", limiter.SetPlans(plans), nil)
	equal(t, "units admitted under the changed plan", drainCapacity(limiter, 7), 95)
}
