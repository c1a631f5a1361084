package overflow_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/engine/internal/grid"
	"github.com/weir/weir/engine/internal/overflow"
)

const hour = int64(time.Hour)

func TestStore_GivesNewKeyWholeCapacity(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm string) {
		for _, count := range []int64{1, 7, 8, 31, 32, 511, 4096, 1 << 20, 1<<24 + 1, 1e12} {
			for _, period := range []time.Duration{time.Minute / 1e6, time.Minute, 100 * 365 * 24 * time.Hour} {
				s, limit := newStore(1<<16), newExactRateLimit(algorithm, count, period)
				assertEqual(t, "whole capacity allowed", charge(s, limit, 1, uint64(count), 12345).allowed, true)
				assertEqual(t, "one more allowed", charge(s, limit, 1, 1, 12345).allowed, false)
			}
		}
	})
}

func TestStore_RefillsNearlyAtExactRate(t *testing.T) {
	for count, maxSlowdown := range map[int64]float64{1: 1.03, 7: 1.03, 31: 1.016, 500: 1.004, 1e6: 1.009, 1e9: 1.0001} {
		for limit, bound := range map[*overflow.Limit]float64{
			newExactRateLimit(tokenBucket, count, time.Hour): maxSlowdown,
			newLimit(tokenBucket, count, time.Hour):          2 * maxSlowdown,
		} {
			if ratio := charge(newStore(1<<16), limit, 1, uint64(count), 0).resetAfter.Hours(); ratio < 1 || ratio > bound {
				t.Errorf("%+v: refill takes %v periods, expected 1 to %v", limit, ratio, bound)
			}
		}
	}
}

func TestStore_FollowsPacedGrid(t *testing.T) {
	s, limit, pace := newStore(1<<16), newExactRateLimit(tokenBucket, 5, time.Hour), grid.NewPace()
	limit.Grid = new(grid.Paced(pace, 1))
	fullSpeed := charge(s, limit, 1, 5, 0).resetAfter
	pace.SetSpeed(func() int64 { return 0 }, 0.5)
	assertEqual(t, "resetAfter", charge(s, limit, 1, 0, 0).resetAfter, 2*fullSpeed)
}

func TestStore_DoesNotAllocate(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm string) {
		s, limit := newStore(1<<20), newLimit(algorithm, 500, time.Hour)
		charge(s, newLimit(slidingLog, 5, time.Minute), 1, 1, 0)
		assertEqual(t, "allocations", testing.AllocsPerRun(1, func() {
			for range 200 {
				onStack := *limit
				charge(s, &onStack, 1, 2, 0)
			}
		}), 0)
	})
}

func TestStore_SweepReturnsBytes(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm string) {
		s, limit := newStore(1<<20), newExactRateLimit(algorithm, 5, time.Hour)
		assertEqual(t, "Unused", s.Unused(), true)
		chargeKeys(s, limit, 0, 20_000, 0)
		assertEqual(t, "Sweep while amounts count", s.Sweep(1), true)
		assertEqual(t, "Empty", s.Empty(1), false)
		assertEqual(t, "Bytes within the reservation", s.Bytes() <= 1<<20-s.Pool.FreeBytes()+approx.MinBytes, true)
		assertEqual(t, "Sweep after expiry", s.Sweep(2*hour), false)
		assertEqual(t, "FreeBytes", s.Pool.FreeBytes(), 1<<20)
		assertEqual(t, "Empty at the sweep's time", s.Empty(2*hour), true)
		assertEqual(t, "Empty before it", s.Empty(0), false)
		charge(s, limit, 1, 5, 0)
		assertEqual(t, "usage charged with a stale time", readUsed(s, limit, 1, 2*hour), 5)
	})
}

func TestStore_DeniesClassesThatDoNotFit(t *testing.T) {
	for poolBytes, expected := range map[int64]int{0: 1, 4 << 10: 4, 8 << 20: 64} {
		s, served := newStore(poolBytes), 0
		for i := range 100 {
			if d := charge(s, newLimit(fixedWindow, 5, time.Duration(i+1)*time.Hour), i, 1, 0); !d.noMemory {
				served++
			}
		}
		assertEqual(t, "classes served", served, expected)
		assertEqual(t, "pool overdrawn", s.Pool.FreeBytes() < 0, false)
	}
}

func TestStore_MergeKeepsUsage(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm string) {
		s, high, low := newStore(1<<20), newExactRateLimit(algorithm, 1000, time.Minute), newExactRateLimit(algorithm, 100, 24*time.Hour)
		charge(s, high, 1, 1000, 0)
		charge(s, high, 2, 30, 0)
		s.Merge(high, low, false, 0)
		s.Merge(low, high, false, 0)
		assertEqual(t, "usage after lowering and raising", readUsed(s, high, 1, 0), 1000)
		later := int64(3 * time.Minute)
		s.Sweep(later)
		assertEqual(t, "usage cut to the capacity", readUsed(s, low, 1, later), 100)
		assertEqual(t, "usage under the capacity", readUsed(s, low, 2, later), 30)
	})
}

func TestReading_RaiseAndExcess(t *testing.T) {
	forEachAlgorithm(t, func(t *testing.T, algorithm string) {
		s, limit := newStore(1<<20), newExactRateLimit(algorithm, 5, time.Hour)
		charge(s, limit, 1, 1, 0)
		var r overflow.Reading
		s.Read(&r, limit, hashKey(1), 0)
		r.Raise(3)
		assertEqual(t, "Used", r.Used(), 3)
		assertEqual(t, "Excess of a cost that fits", r.Excess(2), 0)
		expected := uint64(8) // above the capacity
		if limit.Span == 0 {
			expected = 6 // above the 7 that a bucket's cell holds
		}
		assertEqual(t, "Excess of a debt", r.Excess(10), expected)
		assertEqual(t, "Add", r.Add(math.MaxUint64), overflow.Added)
		assertEqual(t, "usage is saturated", readUsed(s, limit, 1, 0) >= 7, true)
	})
}

func TestReading_BacklogCoversExactBucket(t *testing.T) {
	const perToken = uint64(12 * time.Minute)
	for chargedAt := int64(0); chargedAt < int64(time.Minute); chargedAt += int64(7 * time.Second) {
		s, limit := newStore(1<<16), newExactRateLimit(tokenBucket, 5, time.Hour)
		charge(s, limit, 1, 2, chargedAt)
		for elapsed := uint64(0); elapsed < 2*perToken; elapsed += uint64(time.Second) {
			var r overflow.Reading
			s.Read(&r, limit, hashKey(1), chargedAt+int64(elapsed))
			assertEqual(t, "backlog too low", r.Backlog(perToken) < 2*perToken-elapsed, false)
			assertEqual(t, "backlog in whole units", (r.Backlog(perToken)+perToken-1)/perToken, r.Used())
		}
	}
}

func TestImporter_RestoresExport(t *testing.T) {
	const keyCount = 20_000
	forEachAlgorithm(t, func(t *testing.T, algorithm string) {
		source, limit := newStore(1<<20), newExactRateLimit(algorithm, 5, time.Hour)
		assertEqual(t, "denied fraction", chargeKeys(source, limit, 0, keyCount, 0), 0)
		restore := func(elapsed int64) *overflow.Store {
			s := newStore(1 << 20)
			for saved := range source.Export(0) {
				importer := s.NewImporter(&saved.Limit, saved.Unit, limit.Grid.Step(elapsed), 0)
				for cell := range saved.Cells {
					assertEqual(t, "Add", importer.Add(cell), true)
				}
			}
			return s
		}
		restored := restore(0)
		for key := range 2 * keyCount {
			assertEqual(t, "usage", readUsed(restored, limit, key, 0), readUsed(source, limit, key, 0))
		}
		assertEqual(t, "usage ten minutes later", readUsed(restore(hour/6), limit, 0, 0) > 0, true)
		assertEqual(t, "Unused after expiry", restore(2*hour).Unused(), true)
	})
}

func TestImporter_ConvertsUnitAndWidth(t *testing.T) {
	const perToken = uint64(12 * time.Minute)
	source, err := approx.NewSketch(approx.Config{Size: approx.Size{MaxBytes: 100_000}, Drain: 1})
	assertEqual(t, "NewSketch", err, nil)
	source.Add(hashKey(1), 4*perToken, 0)
	s, limit := newStore(1<<20), newExactRateLimit(tokenBucket, 5, time.Hour)
	importer := s.NewImporter(limit, perToken, int64(15*time.Minute), 0)
	for _, cell := range slices.Collect(source.Cells(0)) {
		importer.Add(cell)
	}
	assertEqual(t, "usage", readUsed(s, limit, 1, 0), 3)
	assertEqual(t, "another key's usage", readUsed(s, limit, 2, 0), 0)
}
