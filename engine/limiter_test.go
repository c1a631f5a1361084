package engine_test

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// sumOver runs count on that many goroutines at once, and adds the results.
func sumOver(goroutines int, count func() int) int {
	var total atomic.Int64
	var group sync.WaitGroup
	gate := make(chan struct{})
	for range goroutines {
		group.Go(func() {
			<-gate
			total.Add(int64(count()))
		})
	}
	close(gate)
	group.Wait()
	return int(total.Load())
}

func TestRacingCallersOfANewKeyGetExactlyTheBurst(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim := open(t, engine.Config[int]{Limit: parse(t, limit(25, "100000d"))})
		for key := range 100 {
			equal(t, "passed of 50", sumOver(50, func() int { return takes(lim, key, 1) }), 25)
		}
	})
}

// The last token of a burst is there only if the clock has not gone back since
// the first, which an estimated clock can, by a few nanoseconds.
func TestTheRealClockNeverWithholdsTheLastToken(t *testing.T) {
	const keys = 300_000
	lim := open(t, engine.Config[int]{Limit: parse(t, "2/d")})
	equal(t, "passed", sumOver(2, func() int { return passingKeys(lim, 0, keys) }), 2*keys)
}

func TestGrowthUnderTrafficLosesNoCharge(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		const keys = 30_000
		lim := open(t, engine.Config[int]{Limit: parse(t, limit(3, "100000d"))})
		equal(t, "passed", sumOver(8, func() (passed int) {
			for key := range keys {
				passed += takes(lim, key, 1)
			}
			return passed
		}), 3*keys)
	})
}

func TestAKeyInUseKeepsItsStateThroughSweeps(t *testing.T) {
	const burst, sweeps = 1_000_000, 100
	lim, clock := onFakeClock[int](t, "1/s burst=1e6")
	lim.Take(-1, 1000) // stays live throughout

	var done atomic.Bool
	var group sync.WaitGroup
	spent := 1000
	group.Go(func() {
		for !done.Load() {
			spent += passes(lim, -1, 1)
		}
	})
	for range sweeps {
		passingKeys(lim, 0, 1000) // expire together, so that every segment shrinks
		clock.Advance(time.Second)
	}
	done.Store(true)
	group.Wait()
	equal(t, "remaining", lim.Take(-1, 0).Remaining, int64(burst+sweeps-spent))
}

// On the real clock, racing calls to a log each have a slot of their own.
func TestRingsLoseNoChargeAsTheyAndTheTableGrow(t *testing.T) {
	const keys, count = 3000, 40
	lim := open(t, engine.Config[int]{Limit: engine.SlidingLog(count, time.Hour)})
	equal(t, "passed", sumOver(4, func() (passed int) {
		for key := range keys {
			passed += passes(lim, key, count/8) + passes(lim, key/2, count/8) + passes(lim, key/3, count/8)
		}
		for key := range keys {
			passed += passes(lim, key, count/4)
		}
		return passed
	}), keys*count)
}

func TestAllowBatchEqualsAllowInOrder(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		batched, batchedClock := onFakeClock[int](t, limit(3, "s"))
		single, singleClock := onFakeClock[int](t, limit(3, "s"))
		random := rand.New(rand.NewPCG(1, 2))
		for _, size := range []int{0, 1, 63, 64, 65, 1000, 20_000, 5} {
			keys := make([]int, size)
			for i := range keys {
				keys[i] = random.IntN(size/4 + 1)
			}
			out := make([]bool, size+1)
			out[size] = true
			batched.AllowBatch(keys, out)
			for i, key := range keys {
				equal(t, "batched answer", out[i], single.Allow(key))
			}
			equal(t, "the element after the last key", out[size], true)
			batchedClock.Advance(400 * time.Millisecond)
			singleClock.Advance(400 * time.Millisecond)
		}
	})
}

func TestAllowBatchWithTooShortAnOutputChargesNothing(t *testing.T) {
	lim, _ := onFakeClock[int](t, "1/s")
	defer func() {
		message, _ := recover().(string)
		equal(t, "panic", message, "engine: AllowBatch has 2 keys, but out has room for 1")
		equal(t, "keys left untouched", passingKeys(lim, 0, 2), 2)
	}()
	lim.AllowBatch([]int{0, 1}, make([]bool, 1))
}

func TestAClosedLimiterStillLimits(t *testing.T) {
	lim, _ := onFakeClock[string](t, "3/s")
	lim.Allow("old")
	equal(t, "Close", lim.Close(), nil)
	equal(t, "a second Close", lim.Close(), nil)
	equal(t, "passed for a known key", passes(lim, "old", 5), 2)
	equal(t, "passed for a new key", passes(lim, "new", 5), 3)
}

func TestReasonNames(t *testing.T) {
	equal(t, "name", engine.TableFull.String(), "table-full")
	equal(t, "unknown name", engine.Reason(200).String(), "Reason(200)")
}
