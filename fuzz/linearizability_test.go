package fuzz

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"testing/cryptotest"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/internal/deadline"
	"github.com/weir/weir/fuzz/internal/history"
	"github.com/weir/weir/shard"
)

const (
	tableSeeds   = 8
	limiterSeeds = 3
	goroutines   = 4
	callsEach    = 1000
)

func TestTableIsLinearizable(t *testing.T) {
	for _, spareBytes := range []int64{1 << 9, ampleBytes} {
		for seed := range uint64(tableSeeds) {
			t.Run(fmt.Sprintf("spare=%d/seed=%d", spareBytes, seed), func(t *testing.T) {
				calls := hammerTable(t, seed, spareBytes).Calls()
				if err := history.NewTableChecker(spareBytes != ampleBytes).Check(calls); err != nil {
					t.Fatal(err)
				}
			})
		}
	}
}

func TestLimiterIsLinearizable(t *testing.T) {
	for _, limit := range hammeredLimits {
		for seed := range uint64(limiterSeeds) {
			t.Run(fmt.Sprintf("%v/seed=%d", limit, seed), func(t *testing.T) {
				limiter := hammerLimiter(t, seed, limit)
				if err := history.NewLimiterChecker(limit, start).Check(limiter.Calls()); err != nil {
					t.Fatal(err)
				}
			})
		}
	}
}

func TestLostUpdateIsNotLinearizable(t *testing.T) {
	table := hammerTable(t, 0, ampleBytes)
	before := table.Extend(fingerprint(0), 5, deadline.At(0))
	table.Extend(fingerprint(0), 0, deadline.At(0))
	calls := table.Calls()
	calls[len(calls)-1].Op.Left = before.Left
	if history.NewTableChecker(false).Check(calls) == nil {
		t.Error("a reading that missed the update before it was accepted")
	}
}

func TestExtraAdmissionIsNotLinearizable(t *testing.T) {
	limit := hammeredLimits[0]
	limiter := hammerLimiter(t, 0, limit)
	for range limit.Burst() + 1 {
		limiter.Allow(0)
	}
	calls := limiter.Calls()
	for i := range limit.Burst() + 1 {
		calls[len(calls)-1-int(i)].Op.Decision.Allowed = true
	}
	if history.NewLimiterChecker(limit, start).Check(calls) == nil {
		t.Error("one admission more than the burst was accepted")
	}
	if history.NewGrantChecker(limit, start).Check(calls) == nil {
		t.Error("one admission more than the burst was accepted among the grants")
	}
}

// hammer runs act many times on each of several goroutines. The seed fixes what
// they do, though not how they interleave.
func hammer(seed uint64, act func(r *rand.Rand, key int64)) {
	var group sync.WaitGroup
	for id := range uint64(goroutines) {
		group.Go(func() {
			r := rand.New(rand.NewPCG(seed, id))
			for range callsEach {
				act(r, r.Int64N(1<<r.IntN(10))) // a few keys collide, and the rest force growth
			}
		})
	}
	group.Wait()
}

// hammerTable keeps segments tiny and the horizon short, so that rebuilds never stop.
func hammerTable(t *testing.T, seed uint64, spareBytes int64) *history.Table {
	const segmentSlots, horizon = 8, 20
	inner, err := deadline.NewTable(shard.NewBudget(shard.MinBytes+spareBytes), segmentSlots, horizon)
	if err != nil {
		t.Fatal(err)
	}
	table := &history.Table{Table: inner}
	var now atomic.Int64
	hammer(seed, func(r *rand.Rand, key int64) {
		switch r.IntN(16) {
		case 0:
			table.Sweep(now.Add(r.Int64N(horizon)))
		case 1:
			table.RebuildAround(fingerprint(key), now.Load())
		default:
			table.Extend(fingerprint(key), r.Int64N(1<<r.IntN(10)), func() int64 {
				defer yieldSometimes(r.Uint64())
				return now.Load()
			})
		}
	})
	return table
}

// New keys and sweeps rebuild segments under every one of these limits.
var hammeredLimits = []engine.Limit{
	engine.TokenBucket(3, 7*history.Tick),
	engine.LeakyBucket(3, 7*history.Tick),
	engine.FixedWindow(3, 7*history.Tick),
	engine.SlidingWindow(40, 30*history.Tick).WithSlots(20),
	engine.SlidingLog(20, 30*history.Tick),
	engine.SlidingCounter(5, 7*history.Tick),
	// These leave a word so few bits for time that hot keys' segments are also
	// rebuilt every few periods, to move the epoch.
	engine.TokenBucket(1<<31-1, history.Tick).WithBurst(3),
	engine.SlidingLog(1<<27, 8*history.Tick),
	engine.SlidingCounter(1e9, 2*history.Tick),
}

func hammerLimiter(t *testing.T, seed uint64, limit engine.Limit) *history.Limiter {
	cryptotest.SetGlobalRandom(t, seed)
	clock := &yieldingClock{FakeClock: engine.NewFakeClock(start)}
	limiter, err := history.NewLimiter(engine.Config[uint64]{Limit: limit, Clock: clock})
	if err != nil {
		t.Fatal(err)
	}
	hammer(seed, func(r *rand.Rand, key int64) {
		switch choice := r.IntN(100); {
		case choice < 2:
			clock.Advance(history.Tick << r.IntN(4))
		case choice < 20:
			limiter.AllowBatch(uint64(key), r.Uint64N(1<<10), r.Uint64N(4))
		case choice < 50:
			limiter.Allow(uint64(key))
		default:
			limiter.Take(uint64(key), r.Int64N(limit.Burst()+2)>>r.IntN(3))
		}
	})
	return limiter
}

// A yieldingClock lets its readings go stale.
type yieldingClock struct {
	*engine.FakeClock
	readings atomic.Int32
}

func (c *yieldingClock) Now() time.Time {
	defer yieldSometimes(fingerprint(int64(c.readings.Inc())))
	return c.FakeClock.Now()
}

// yieldSometimes makes calls overlap even on one core.
func yieldSometimes(random uint64) {
	if random%4 == 0 {
		runtime.Gosched()
	}
}
