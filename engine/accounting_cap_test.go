package engine_test

import (
	"bytes"
	"runtime"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// fillTable charges new keys from 0 on, and returns the first that gets no slot.
func fillTable(limiter *engine.Limiter[int]) (key int) {
	for decision := limiter.Take(key, 1); decision.Allowed && !decision.Approximate; decision = limiter.Take(key, 1) {
		key++
	}
	return key
}

func TestClose_KeepsTheUsageInTheSketch(t *testing.T) {
	limiter, _ := openWithFakeClock(t, engine.Config[int]{Limit: engine.FixedWindow(10, time.Hour), Budget: engine.NewBudget(64 << 10)})
	key := fillTable(limiter)
	equal(t, "admitted before Close", drainCapacity(limiter, key), 9)
	limiter.Close()
	equal(t, "admitted after Close", drainCapacity(limiter, key), 0)
}

func TestSetLimit_ToALowerWindowAtTheCapKeepsAllUsage(t *testing.T) {
	const keyCount = 12_000
	bucket := engine.TokenBucket(40, time.Hour)
	limiter, _ := openWithFakeClock(t, engine.Config[int]{Limit: bucket, MaxBytes: 256 << 10, WhenFull: engine.DenyNewKeys})
	var trackedKeys []int
	for key := range keyCount {
		if limiter.Take(key, 40).Allowed {
			trackedKeys = append(trackedKeys, key)
		}
	}
	requireInRange(t, "tracked keys", int64(len(trackedKeys)), keyCount/2, keyCount-1)
	setLimit(t, limiter, "20/h fixed-window")
	requireErrorIs(t, "SetLimit", limiter.SetLimit(bucket), nil)
	for _, key := range trackedKeys {
		if limiter.Allow(key) {
			t.Fatalf("key %d was admitted again", key)
		}
	}
}

// A hookedClock calls hook once, during the first reading by a function whose name has caller in it.
type hookedClock struct {
	*engine.FakeClock
	caller string
	hook   func()
}

func (c *hookedClock) Now() time.Time {
	now, stack := c.FakeClock.Now(), make([]byte, 8192)
	if hook := c.hook; hook != nil && bytes.Contains(stack[:runtime.Stack(stack, false)], []byte(c.caller)) {
		c.hook = nil
		hook()
	}
	return now
}

func TestSettle_KeepsADebtThatRacesWithTheMoveToTheTable(t *testing.T) {
	clock := &hookedClock{FakeClock: engine.NewFakeClock(start), caller: "addDebtToSketch"}
	limiter := open(t, engine.Config[int]{Limit: engine.TokenBucket(100, 100*time.Minute), MaxBytes: 64 << 10, Clock: clock})
	key := fillTable(limiter)
	ticket := limiter.Reserve(key, 10)
	clock.hook = func() {
		clock.Advance(61 * time.Second) // the other keys expire
		limiter.Allow(key)
	}
	requireErrorIs(t, "Settle", ticket.Settle(90), nil)
	equal(t, "the hook has run", clock.hook == nil, true)
	requireInRange(t, "admitted afterwards", drainCapacity(limiter, key), 0, 10)
}

func TestRestore_FitsKeysThatShareARecord(t *testing.T) {
	const keyCount = 50_000
	cfg := engine.Config[int]{Limit: engine.TokenBucket(10, time.Hour), MaxBytes: 8 << 20, WhenFull: engine.DenyNewKeys, Snapshots: true, Clock: engine.NewFakeClock(start)}
	limiter := open(t, cfg)
	for key := range keyCount {
		limiter.Take(key, 3)
	}
	cfg.Limit = engine.TokenBucket(20, time.Hour)
	requireErrorIs(t, "SetLimit", limiter.SetLimit(cfg.Limit), nil)
	restored := restore(t, cfg, snapshot(t, limiter))
	for key := range keyCount {
		equal(t, "Remaining", restored.Peek(key, 0).Remaining, 17)
	}
}

func TestRestore_FitsAFullTableOfTaggedKeys(t *testing.T) {
	skipIfShort(t)
	cfg := engine.Config[int]{
		Limit: engine.TokenBucket(10, time.Hour), MaxBytes: 2 << 20, WhenFull: engine.DenyNewKeys, Snapshots: true, Clock: engine.NewFakeClock(start),
		LimitFunc: func(key int) engine.Limit { return engine.TokenBucket(int64(20+key%10), time.Hour) },
	}
	limiter := open(t, cfg)
	for key := range 200_000 {
		limiter.Allow(key)
	}
	equal(t, "keys", restore(t, cfg, snapshot(t, limiter)).Stats().Keys, limiter.Stats().Keys)
}
