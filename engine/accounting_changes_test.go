package engine_test

import (
	"maps"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
)

// A limitSetter gives the key "key" another limit.
type limitSetter func(engine.Limit)

// runPerMechanism runs test for each way to change a key's limit.
func runPerMechanism(t *testing.T, initial engine.Limit, test func(*testing.T, *engine.Limiter[string], *engine.FakeClock, limitSetter)) {
	unused := engine.TokenBucket(1, time.Second)
	t.Run("SetLimit", func(t *testing.T) {
		limiter, clock := openWithFakeClock(t, engine.Config[string]{Limit: initial})
		test(t, limiter, clock, func(limit engine.Limit) { requireErrorIs(t, "SetLimit", limiter.SetLimit(limit), nil) })
	})
	t.Run("SetPlans", func(t *testing.T) {
		limiter, clock := openWithFakeClock(t, engine.Config[string]{
			Limit: unused, Plans: map[string]engine.Limit{"plan": initial}, Plan: func(string) string { return "plan" },
		})
		test(t, limiter, clock, func(limit engine.Limit) {
			requireErrorIs(t, "SetPlans", limiter.SetPlans(map[string]engine.Limit{"plan": limit}), nil)
		})
	})
	t.Run("Plan", func(t *testing.T) {
		planName, plans := "", map[string]engine.Limit{}
		limiter, clock := openWithFakeClock(t, engine.Config[string]{Limit: initial, Plan: func(string) string { return planName }})
		test(t, limiter, clock, func(limit engine.Limit) {
			plans[limit.String()] = limit
			requireErrorIs(t, "SetPlans", limiter.SetPlans(maps.Clone(plans)), nil)
			planName = limit.String()
		})
	})
	t.Run("LimitFunc", func(t *testing.T) {
		current := initial
		limiter, clock := openWithFakeClock(t, engine.Config[string]{Limit: unused, LimitFunc: func(string) engine.Limit { return current }})
		test(t, limiter, clock, func(limit engine.Limit) { current = limit })
	})
}

// requireAdmitted drains a key under each of limits in turn, with no time passing.
func requireAdmitted(t *testing.T, expected int64, limits ...engine.Limit) {
	runPerMechanism(t, limits[0], func(t *testing.T, limiter *engine.Limiter[string], _ *engine.FakeClock, setLimit limitSetter) {
		admitted := drainCapacity(limiter, "key")
		for _, limit := range limits[1:] {
			if setLimit(limit); limit == engine.Unlimited() {
				equal(t, "allowed under unlimited", limiter.Take("key", 1000).Allowed, true)
			} else {
				admitted += drainCapacity(limiter, "key")
			}
		}
		equal(t, "units admitted", admitted, expected)
	})
}

func TestLimitChange_LoweringAndRaisingCreatesNoCapacity(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limits := []engine.Limit{buildLimit(1000, "h")}
		for range 10 {
			limits = append(limits, buildLimit(100, "h"), buildLimit(1000, "h"))
		}
		requireAdmitted(t, 1000, limits...)
	})
}

func TestLimitChange_CountZeroAndUnlimitedKeepUsage(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		for _, temporary := range []engine.Limit{parse(t, "0/s"), buildLimit(0, "d"), engine.Unlimited()} {
			t.Run(temporary.String(), func(t *testing.T) {
				requireAdmitted(t, 50, buildLimit(50, "d"), temporary, buildLimit(50, "d"))
			})
		}
	})
}

func TestLimitChange_LowerLimitStartsWithTheUsage(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		requireAdmitted(t, 50, buildLimit(50, "d"), buildLimit(20, "d"))
	})
}

func TestLimitChange_SuccessiveQuotasAdmitTheLargest(t *testing.T) {
	t.Run("calendar", func(t *testing.T) {
		requireAdmitted(t, 1100, engine.Monthly(1000, ""), engine.Monthly(1100, ""), engine.Monthly(100, ""))
	})
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		requireAdmitted(t, 1100, buildLimit(1000, "30d"), buildLimit(1100, "30d"), buildLimit(100, "30d"))
	})
}

func TestLimitChange_KeepsUsageBetweenAllAlgorithms(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildFirst limitBuilder) {
		runPerAlgorithm(t, func(t *testing.T, _ string, buildSecond limitBuilder) {
			runPerMechanism(t, buildFirst(100, "h"), func(t *testing.T, limiter *engine.Limiter[string], _ *engine.FakeClock, setLimit limitSetter) {
				limiter.Take("key", 60)
				setLimit(buildSecond(150, "d"))
				equal(t, "Remaining under the second limit", limiter.Peek("key", 0).Remaining, 90)
				equal(t, "units admitted under the second limit", drainCapacity(limiter, "key"), 90)
				setLimit(buildFirst(100, "h"))
				equal(t, "units admitted after the return", drainCapacity(limiter, "key"), 0)
			})
		})
	})
}

func TestLimitChange_ShorterPeriodDoesNotExpireAFormerLimit(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		runPerMechanism(t, buildLimit(50, "d"), func(t *testing.T, limiter *engine.Limiter[string], clock *engine.FakeClock, setLimit limitSetter) {
			drainCapacity(limiter, "key")
			setLimit(buildLimit(50, "s"))
			limiter.Take("key", 1)
			clock.Advance(10 * time.Minute) // long enough for a sweep
			setLimit(buildLimit(50, "d"))
			equal(t, "units admitted after the return", drainCapacity(limiter, "key"), 0)
		})
	})
}

func TestLimitChange_LoweredBucketDeniesForOneTokenTime(t *testing.T) {
	runPerMechanism(t, parse(t, "100/h"), func(t *testing.T, limiter *engine.Limiter[string], clock *engine.FakeClock, setLimit limitSetter) {
		drainCapacity(limiter, "key")
		setLimit(parse(t, "10/h"))
		equal(t, "RetryAfter", limiter.Take("key", 1).RetryAfter, 6*time.Minute)
		clock.Advance(6 * time.Minute)
		equal(t, "units admitted", drainCapacity(limiter, "key"), 1)
	})
}

func TestSetLimit_RepeatedChangesLeaveASketchItsMemoryAndUsage(t *testing.T) {
	for _, maxBytes := range []int64{8 << 10, 1 << 20} {
		limiter, _ := openWithFakeClock(t, engine.Config[int]{Limit: engine.TokenBucket(100, time.Hour), SketchOnly: true, MaxBytes: maxBytes})
		limiter.Take(0, 100)
		for key := 1; key <= 30; key++ {
			setLimit(t, limiter, strconv.Itoa(100+3*key)+"/h burst=100")
			if decision := limiter.Take(key, 1); !decision.Allowed || limiter.Allow(0) {
				t.Fatalf("MaxBytes %d, change %d: a new key got %+v, or the drained key was admitted", maxBytes, key, decision)
			}
		}
	}
}

func TestWait_FollowsItsKeyToAnotherLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ownLimit atomic.Pointer[engine.Limit]
		ownLimit.Store(new(engine.Limit))
		limiter := open(t, engine.Config[int]{Limit: engine.TokenBucket(1, time.Hour), LimitFunc: func(int) engine.Limit { return *ownLimit.Load() }})
		limiter.Allow(0)
		delay := make(chan time.Duration)
		go func() { delay <- must(limiter.Wait(t.Context(), 0, 1)).Delay }()
		synctest.Wait()
		ownLimit.Store(new(engine.TokenBucket(1, 2*time.Hour)))
		limiter.Allow(0)
		setLimit(t, limiter, "1000/s")
		requireInRange(t, "the waiter's delay", int64(<-delay), int64(time.Hour), int64(2*time.Hour))
	})
}

func TestLimitChange_RefundAfterAReturnGoesToWhatWasLeftOut(t *testing.T) {
	slow := engine.TokenBucket(10, time.Hour)
	runPerMechanism(t, slow, func(t *testing.T, limiter *engine.Limiter[string], clock *engine.FakeClock, setLimit limitSetter) {
		ticket := limiter.Reserve("key", 10)
		setLimit(engine.TokenBucket(4, time.Second))
		limiter.Allow("key")
		clock.Advance(time.Second)
		equal(t, "admitted under the faster limit", drainCapacity(limiter, "key"), 4)
		setLimit(slow)
		limiter.Allow("key")
		requireErrorIs(t, "Settle", ticket.Settle(8), nil)
		equal(t, "admitted after the refund", drainCapacity(limiter, "key"), 0)
	})
}

func TestReset_UnderUnlimitedReportsTheSketch(t *testing.T) {
	limits := map[string]engine.Limit{"key": engine.Unlimited()}
	cfg := makeLimitFuncConfig(limits)
	cfg.MaxBytes = 32 << 10
	limiter, _ := openWithFakeClock(t, cfg)
	for key := 0; limiter.Stats().Overflow == 0; key++ {
		limiter.Allow(strconv.Itoa(key))
	}
	equal(t, "Reset", limiter.Reset("key"), false)
}
