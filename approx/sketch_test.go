package approx_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/approx"
)

var small = approx.Size{MaxBytes: 64 << 10}

func newSketch(t *testing.T, cfg approx.Config) *approx.Sketch {
	t.Helper()
	s, err := approx.NewSketch(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// hashed stands in for a keyed hash.
func hashed(key int) uint64 { return rand.NewPCG(1, uint64(key)).Uint64() }

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAnAdditionCountsForKeepUnits(t *testing.T) {
	for keep := 1; keep <= approx.MaxKeep; keep++ {
		s := newSketch(t, approx.Config{Size: small, Keep: keep})
		for _, first := range []int64{0, 1001, 1 << 30, math.MaxInt64 - 20} {
			for unit := range int64(10) {
				var r approx.Reading
				s.Add(1, uint64(unit+1), first+unit)
				s.Read(&r, 1, first+unit)
				want := approx.Estimate{At: first + unit}
				for age := range min(int64(keep), unit+1) {
					want.Amounts[age] = uint64(unit + 1 - age)
				}
				equal(t, "estimate", r.Estimate, want)
			}
		}
	}
}

func TestAnAmountDrainsThroughAnyUptime(t *testing.T) {
	const drain = 1 << 58 // so that a page's words fill with time in 8 units
	s := newSketch(t, approx.Config{Size: small, Drain: drain})
	s.Add(1, 3*drain, 0)
	for now := int64(1); now < 100; now++ {
		equal(t, "amount", s.Add(1, drain, now), 3*drain)
	}
	equal(t, "amount at the end of time", s.Add(1, 0, math.MaxInt64), 0)
}

func TestAnEarlierTimeDoesNotBringBackRoom(t *testing.T) {
	for _, cfg := range []approx.Config{{Size: small, Keep: 2}, {Size: small, Drain: 1}} {
		s := newSketch(t, cfg)
		s.Add(1, 5, 0)
		equal(t, "occupied", s.Sweep(100), false)
		equal(t, "empty in the past", s.Empty(0), false)
		equal(t, "empty now", s.Empty(100), true)
		s.Add(1, 5, 0)
		equal(t, "what was added in the past", s.Add(1, 0, 100), 5)
	}
}

func TestACellSaturates(t *testing.T) {
	for most, cfg := range map[uint64]approx.Config{approx.MaxKept: {Size: small, Keep: 3}, approx.MaxDraining: {Size: small, Drain: 1}} {
		s := newSketch(t, cfg)
		for _, n := range []uint64{most / 3, math.MaxUint64} {
			for range 1000 {
				s.Add(1, n, 7)
			}
			equal(t, "amount", s.Add(1, 0, 7), most)
		}
		equal(t, "another key", s.Add(hashed(2), 0, 7), 0)
	}
}

func TestEstimatesAreWithinTheErrorAskedFor(t *testing.T) {
	const keys = 50_000
	amount := func(key int) uint64 { return 1 + 100_000/uint64(key+1) }
	for _, size := range []approx.Size{{Error: 0.01}, {Error: 0.0002, Confidence: 0.999}} {
		s := newSketch(t, approx.Config{Size: size, Keep: 3})
		var total, wrong, inexact float64
		for key := range keys {
			s.Add(hashed(key), amount(key), 0)
			total += float64(amount(key))
		}
		for key := range keys {
			over := float64(s.Add(hashed(key), 0, 0)) - float64(amount(key))
			equal(t, "too low", over < 0, false)
			inexact += min(over, 1)
			if over > size.Error*total {
				wrong++
			}
		}
		if inexact == 0 || wrong > keys*(1-max(size.Confidence, 0.99)) {
			t.Errorf("%+v: %v estimates are too high, %v of them by more than the error", size, inexact, wrong)
		}
	}
}

func TestMemoryIsWithinTheBudgetAndIsGivenBack(t *testing.T) {
	const noise = 8 << 10
	for _, maxBytes := range []int64{approx.MinBytes, 5000, 100_000, 3 << 20} {
		before := liveHeap()
		s := newSketch(t, approx.Config{Size: approx.Size{MaxBytes: maxBytes}, Keep: 3})
		for key := range 20_000 {
			s.Add(hashed(key), 1, 0)
		}
		if heap := liveHeap() - before; heap > s.MaxBytes()+noise || s.MaxBytes() > maxBytes || s.MaxBytes() < maxBytes*2/3 {
			t.Errorf("a budget of %d gave a sketch of %d, in a heap of %d", maxBytes, s.MaxBytes(), heap)
		}
		equal(t, "occupied while amounts count", s.Sweep(2), true)
		equal(t, "occupied afterwards", s.Sweep(3), false)
		equal(t, "given back", liveHeap()-before < noise, true)
		runtime.KeepAlive(s)
	}
}

func TestRacingAddersNeverPassALimit(t *testing.T) {
	const keys, limit = 200, 25
	for _, cfg := range []approx.Config{{Size: small, Keep: 4}, {Size: small, Drain: 1}} {
		s := newSketch(t, cfg)
		var passed [keys]atomic.Int64
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				var r approx.Reading
				for key := range keys {
					for s.Read(&r, hashed(key), 0); r.Total() < limit; s.Read(&r, hashed(key), 0) {
						if r.Add(1) {
							passed[key].Inc()
						}
					}
				}
			})
		}
		group.Wait()
		equal(t, "the first key's additions", passed[0].Load(), limit)
		for key := range keys {
			equal(t, "over the limit", passed[key].Load() > limit, false)
		}
	}
}

func TestACounterCoversItsWindowAndAtMostAThirdMore(t *testing.T) {
	const window = time.Minute
	for offset := time.Duration(0); offset < window; offset += 7 * time.Second {
		c, err := approx.NewCounter[int](window, small)
		equal(t, "NewCounter", err, nil)
		now := time.Unix(1_800_000_000, 0).Add(offset)
		c.Add(1, 5, now)
		equal(t, "at the window's end", c.Count(1, now.Add(window)), 5)
		equal(t, "a third later", c.Count(1, now.Add(window+window/3)), 0)
		equal(t, "allocations", testing.AllocsPerRun(10, func() { c.Add(1, 1, now) }), 0)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadSettingsAreNamed(t *testing.T) {
	sized := func(size approx.Size) error { return errorOf(approx.NewSketch(approx.Config{Size: size, Keep: 1})) }
	for _, tc := range []struct {
		err   error
		cause string
	}{
		{errorOf(approx.NewSketch(approx.Config{Size: small})), "set one of Config.Keep and Config.Drain"},
		{errorOf(approx.NewSketch(approx.Config{Size: small, Keep: 1, Drain: 1})), "set one of"},
		{errorOf(approx.NewSketch(approx.Config{Size: small, Keep: 5})), "use 1 to 4"},
		{sized(approx.Size{}), "give MaxBytes or Error"},
		{sized(approx.Size{MaxBytes: 1 << 20, Error: 0.1}), "one or the other"},
		{sized(approx.Size{MaxBytes: 100}), "at least 1024"},
		{sized(approx.Size{Error: 5}), "Error of 5 is out of range"},
		{sized(approx.Size{Error: math.NaN()}), "out of range"},
		{sized(approx.Size{Error: 1e-15}), "too much memory"},
		{sized(approx.Size{Error: 0.1, Confidence: 99}), "Confidence of 99"},
		{errorOf(approx.NewCounter[int](0, small)), "the window is 0s"},
		{errorOf(approx.NewTop(-1)), "the half-life is -1ns"},
	} {
		if tc.err == nil || !strings.Contains(tc.err.Error(), tc.cause) {
			t.Errorf("got error %v, want one with %q", tc.err, tc.cause)
		}
	}
}
