package engine_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/prefetch"
)

// makeLimitFuncConfig returns a Config whose keys have their entry in limits, or else 2 an hour.
func makeLimitFuncConfig(limits map[string]engine.Limit) engine.Config[string] {
	return engine.Config[string]{
		Name: "tenant", Limit: engine.TokenBucket(2, time.Hour),
		LimitFunc: func(key string) engine.Limit { return limits[key] },
	}
}

func TestLimitFunc_PrecedesPlansAndConfigLimit(t *testing.T) {
	limits := map[string]engine.Limit{"own": parse(t, "7/h sliding-log"), "free": engine.Unlimited(), "blocked": parse(t, "0/s")}
	cfg := makeLimitFuncConfig(limits)
	cfg.Plans = map[string]engine.Limit{"own": parse(t, "4/h"), "planned": parse(t, "5/h")}
	cfg.Plan = func(key string) string { return key }
	limiter, _ := openWithFakeClock(t, cfg)
	ticket := acquireWithoutBlocking(t, limiter, "own", 1)
	equal(t, "Ticket.Limit", ticket.Limit(), limits["own"])
	requireErrorIs(t, "SetLimit", limiter.SetLimit(parse(t, "3/h")), nil)
	for key, expected := range map[string]int64{"own": 6, "planned": 5, "other": 3, "blocked": 0} {
		equal(t, "units admitted for "+key, drainCapacity(limiter, key), expected)
	}
	equal(t, "allowed under unlimited", limiter.Take("free", 1e9).Allowed, true)
}

func TestLimitFunc_ChangeAffectsOnlyItsKey(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limits := map[string]engine.Limit{"changed": buildLimit(10, "h"), "unchanged": buildLimit(10, "h")}
		limiter, _ := openWithFakeClock(t, makeLimitFuncConfig(limits))
		limiter.Take("changed", 4)
		limiter.Take("unchanged", 4)
		limits["changed"] = buildLimit(20, "h")
		equal(t, "units admitted for the changed key", drainCapacity(limiter, "changed"), 16)
		equal(t, "units admitted for the other key", drainCapacity(limiter, "unchanged"), 6)
	})
}

func TestLimitFunc_InvalidLimitDeniesAndKeepsUsage(t *testing.T) {
	for name, invalid := range map[string]engine.Limit{
		"negative count": engine.TokenBucket(-1, time.Hour),
		"zero period":    engine.SlidingLog(5, 0),
		"unknown zone":   engine.Daily(5, "Nowhere/Invalid"),
		"foreign option": engine.FixedWindow(5, time.Hour).WithBurst(3),
	} {
		t.Run(name, func(t *testing.T) {
			limits := map[string]engine.Limit{"key": parse(t, "10/h")}
			limiter, _ := openWithFakeClock(t, makeLimitFuncConfig(limits))
			limiter.Take("key", 4)
			limits["key"] = invalid
			equal(t, "Allow", limiter.Allow("key"), false)
			equal(t, "reason of Take", limiter.Take("key", 1).Reason, engine.InvalidLimit)
			equal(t, "reason of Peek", limiter.Peek("key", 1).Reason, engine.InvalidLimit)
			equal(t, "reason of Reserve", limiter.Reserve("key", 1).Reason, engine.InvalidLimit)
			equal(t, "reason of Acquire", acquireWithoutBlocking(t, limiter, "key", 1).Reason, engine.InvalidLimit)
			_, err := limiter.Wait(t.Context(), "key", 1)
			requireErrorIs(t, "Wait", err, engine.ErrInvalidLimit)
			limits["key"] = parse(t, "10/h")
			equal(t, "units admitted once the limit is valid", drainCapacity(limiter, "key"), 6)
		})
	}
}

func TestLimitFunc_SnapshotKeepsUsageAndFormerLimits(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limits := map[string]engine.Limit{"same": buildLimit(100, "h"), "raised": buildLimit(100, "h"), "returning": buildLimit(100, "h")}
		cfg := makeLimitFuncConfig(limits)
		cfg.Snapshots, cfg.Clock = true, engine.NewFakeClock(start)
		limiter := open(t, cfg)
		for key := range limits {
			limiter.Take(key, 60)
		}
		limits["returning"] = buildLimit(10, "m")
		limiter.Take("returning", 1)
		saved := snapshot(t, limiter)
		limits["raised"], limits["returning"] = buildLimit(200, "h"), buildLimit(100, "h")
		restored := restore(t, cfg, saved)
		for key, expected := range map[string]int64{"same": 40, "raised": 140, "returning": 40} {
			equal(t, "units admitted for "+key, drainCapacity(restored, key), expected)
		}
	})
}

func TestLimitFunc_AppliesInLayers(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limits := map[string]engine.Limit{"key": buildLimit(10, "h")}
		tenants, clock := openWithFakeClock(t, makeLimitFuncConfig(limits))
		global := open(t, engine.Config[string]{Name: "global", Limit: parse(t, "15/h"), Clock: clock})
		layers, err := engine.NewLayers(
			engine.By(tenants, func(key string) string { return key }),
			engine.By(global, func(string) string { return "all" }))
		requireErrorIs(t, "NewLayers", err, nil)
		ticket := layers.Take("key", 10)
		requireErrorIs(t, "Settle", ticket.Settle(8), nil)
		equal(t, "layer that denies 3", layers.Take("key", 3).Name, "tenant")
		limits["key"] = buildLimit(30, "h")
		equal(t, "layer that denies 8", layers.Take("key", 8).Name, "global")
		equal(t, "7 are allowed", layers.Take("key", 7).Allowed, true)
		equal(t, "units left to the tenant", drainCapacity(tenants, "key"), 15)
	})
}

func TestLimitFunc_AppliesInAllowBatch(t *testing.T) {
	limits := map[string]engine.Limit{"one": parse(t, "1/h sliding-log"), "three": parse(t, "3/h"), "invalid": engine.TokenBucket(-1, time.Hour)}
	limiter, _ := openWithFakeClock(t, makeLimitFuncConfig(limits))
	keys := slices.Repeat([]string{"one", "other", "three", "invalid"}, 40)
	results, admitted := make([]bool, len(keys)), map[string]int{}
	limiter.AllowBatch(keys, results)
	for i, key := range keys {
		if results[i] {
			admitted[key]++
		}
	}
	for key, expected := range map[string]int{"one": 1, "other": 2, "three": 3, "invalid": 0} {
		equal(t, "requests admitted for "+key, admitted[key], expected)
	}
}

func TestLimitFunc_SetsTheDurationOfWait(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, algorithm string, buildLimit limitBuilder) {
		synctest.Test(t, func(t *testing.T) {
			limiter := open(t, makeLimitFuncConfig(map[string]engine.Limit{"key": buildLimit(10, "m")}))
			limiter.Take("key", 9)
			cost, expected := int64(1), 54*time.Second // the queue's delay
			if algorithm != "leaky-bucket" {
				cost, expected = 5, limiter.Peek("key", 5).RetryAfter
			}
			startTime := time.Now()
			_, err := limiter.Wait(t.Context(), "key", cost)
			requireErrorIs(t, "Wait", err, nil)
			equal(t, "duration of Wait", time.Since(startTime), expected)
		})
	})
}

func TestLimitFunc_IsThrottled(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, algorithm string, buildLimit limitBuilder) {
		// One limit is in use before the call to Throttle, and the other is not.
		limits := map[string]engine.Limit{"earlier": buildLimit(100, "h"), "later": buildLimit(200, "h")}
		limiter, clock := openWithFakeClock(t, makeLimitFuncConfig(limits))
		limiter.Take("earlier", 1)
		requireErrorIs(t, "Throttle", limiter.Throttle(0.5), nil)
		expectedEarlier := int64(49)
		if algorithm == "token-bucket" || algorithm == "leaky-bucket" { // a bucket keeps its burst
			drainCapacity(limiter, "earlier")
			drainCapacity(limiter, "later")
			clock.Advance(time.Hour)
			expectedEarlier = 50
		}
		equal(t, "units admitted for the earlier key", drainCapacity(limiter, "earlier"), expectedEarlier)
		equal(t, "units admitted for the later key", drainCapacity(limiter, "later"), 100)
	})
}

func TestLimitFunc_StartsWithInitialUsage(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		cfg := makeLimitFuncConfig(map[string]engine.Limit{"small": buildLimit(100, "h"), "large": buildLimit(400, "h")})
		cfg.InitialUsage = 0.75
		limiter, clock := openWithFakeClock(t, cfg)
		equal(t, "units admitted at New", drainCapacity(limiter, "small"), 25)
		clock.Advance(3 * time.Hour)
		equal(t, "units admitted under a limit first used later", drainCapacity(limiter, "large"), 400)
	})
}

func TestLimitFunc_IsSharedThroughAnAuthority(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		synctest.Test(t, func(t *testing.T) {
			limits := map[string]engine.Limit{"key": buildLimit(10, "d")}
			cfg := makeLimitFuncConfig(limits)
			cfg.Authority, cfg.Prefetch = engine.NewLocalAuthority(nil), prefetch.Options{Exact: true}
			t.Cleanup(func() { time.Sleep(time.Minute) }) // lets the nodes' goroutines end
			first, second := open(t, cfg), open(t, cfg)
			equal(t, "6 are allowed on the first node", first.Take("key", 6).Allowed, true)
			equal(t, "units admitted on the second node", drainCapacity(second, "key"), 4)
			equal(t, "units admitted under Config.Limit", drainCapacity(second, "other"), 2)
			time.Sleep(2 * time.Second) // a node caches a denial for up to a second
			synctest.Wait()
			limits["key"] = buildLimit(25, "d")
			equal(t, "units admitted after the raise", drainCapacity(first, "key")+drainCapacity(second, "key"), 15)
		})
	})
}

func TestLimitFunc_DebtOfACostOfZeroGoesToTheCurrentLimit(t *testing.T) {
	limits := map[string]engine.Limit{"key": engine.TokenBucket(1000, time.Second)}
	limiter, clock := openWithFakeClock(t, makeLimitFuncConfig(limits))
	limiter.Take("key", 1)
	clock.Advance(10 * time.Millisecond) // its usage expires, and no sweep frees its slot
	limits["key"] = engine.TokenBucket(10, time.Hour)
	ticket := limiter.Reserve("key", 0)
	requireErrorIs(t, "Settle", ticket.Settle(20), nil)
	clock.Advance(time.Minute)
	equal(t, "RetryAfter", limiter.Take("key", 1).RetryAfter, 65*time.Minute)
}

func TestLimitFunc_WaitNeverFitsUnderALowerLimit(t *testing.T) {
	limits := map[string]engine.Limit{"key": engine.TokenBucket(100, time.Hour)}
	limiter, _ := openWithFakeClock(t, makeLimitFuncConfig(limits))
	limiter.Take("key", 1)
	limits["key"] = engine.TokenBucket(10, time.Hour)
	_, err := limiter.Wait(t.Context(), "key", 50)
	requireErrorIs(t, "Wait", err, engine.ErrNeverFits)
}
