package shard_test

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/weir/weir/shard"
)

func newTable(t *testing.T, budget *shard.Budget, segmentSlots int) *shard.Table {
	t.Helper()
	table, err := shard.New(shard.Config{Rule: shard.Steady(1), Budget: budget, SegmentSlots: segmentSlots})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func randomFingerprints(seed uint64, n int) []uint64 {
	random := rand.New(rand.NewPCG(seed, 0))
	fingerprints := make([]uint64, n)
	for i := range fingerprints {
		fingerprints[i] = random.Uint64()
	}
	return fingerprints
}

// holdAll holds each key for 100 ns, and requires that many to succeed.
func holdAll(t *testing.T, table *shard.Table, fingerprints []uint64, now int64, want int) {
	t.Helper()
	if held := countHeld(table, fingerprints, now); held != want {
		t.Fatalf("at %d, held %d of %d keys, want %d", now, held, len(fingerprints), want)
	}
}

func countHeld(table *shard.Table, fingerprints []uint64, now int64) (held int) {
	for _, fingerprint := range fingerprints {
		if hold(table, fingerprint, now) {
			held++
		}
	}
	return held
}

func TestKeysSurviveGrowthAndThenExpire(t *testing.T) {
	for name, skew := range map[string]func(uint64) uint64{
		"uniform":                 func(f uint64) uint64 { return f },
		"all in the first bucket": func(f uint64) uint64 { return f &^ (0xffff << 48) },
		"all in the last bucket":  func(f uint64) uint64 { return f | 0xffff<<48 },
		"all in one shard's half": func(f uint64) uint64 { return f | 0xf },
	} {
		for _, segmentSlots := range []int{8, 100, 0} {
			t.Run(name, func(t *testing.T) {
				budget := shard.NewBudget(1 << 30)
				table := newTable(t, budget, segmentSlots)
				keys := randomFingerprints(1, 30_000)
				for i := range keys {
					keys[i] = skew(keys[i])
				}
				holdAll(t, table, keys, 0, len(keys))
				if !table.Sweep(shard.Steady(1), 99) {
					t.Fatal("a sweep of live keys left the table empty")
				}
				holdAll(t, table, keys, 99, 0)

				full := budget.Used()
				if table.Sweep(shard.Steady(1), 100) || budget.Used() >= full {
					t.Fatalf("a sweep of expired keys left some, in %d bytes of %d", budget.Used(), full)
				}
				holdAll(t, table, keys, 100, len(keys))
			})
		}
	}
}

func TestFingerprintZeroIsAKey(t *testing.T) {
	table := newTable(t, shard.NewBudget(shard.MinBytes), 0)
	holdAll(t, table, []uint64{0, 0, 1}, 0, 1)
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestTheBudgetCountsRealBytes(t *testing.T) {
	keys := randomFingerprints(2, 300_000)
	budget, before := shard.NewBudget(1<<30), liveHeap()
	table := newTable(t, budget, 0)
	check := func() {
		t.Helper()
		const noise = 16 << 10
		if heap := liveHeap() - before; max(heap-budget.Used(), budget.Used()-heap) > noise {
			t.Fatalf("the budget counts %d bytes, the heap has %d", budget.Used(), heap)
		}
	}
	for from, to := 0, 1000; to <= len(keys); from, to = to, to+to/4 {
		holdAll(t, table, keys[from:to], 0, to-from)
		check()
	}
	table.Sweep(shard.Steady(1), 100)
	check()
	runtime.KeepAlive(table)
	runtime.KeepAlive(keys)
}

func TestNoInsertAllocatesMoreThanAFewSegments(t *testing.T) {
	const segmentBytes = 32 << 10
	budget := shard.NewBudget(1 << 30)
	table := newTable(t, budget, 0)
	for _, fingerprint := range randomFingerprints(3, 500_000) {
		before := budget.Used()
		hold(table, fingerprint, 0)
		if grew := budget.Used() - before; grew > segmentBytes {
			t.Fatalf("one insert grew the table by %d bytes", grew)
		}
	}
}

func TestTablesShareABudget(t *testing.T) {
	const maxBytes = 64 << 10
	budget := shard.NewBudget(maxBytes)
	greedy, late := newTable(t, budget, 0), newTable(t, budget, 0)
	keys := randomFingerprints(4, 10_000)

	countHeld(greedy, keys, 0)
	crowded := countHeld(late, keys[:1000], 50)
	if crowded == 1000 || budget.Used() > maxBytes {
		t.Fatalf("the second table held %d keys, in %d bytes", crowded, budget.Used())
	}
	greedy.Sweep(shard.Steady(1), 100)
	late.Sweep(shard.Steady(1), 100)
	holdAll(t, late, keys[:1000], 100, 1000-crowded)
}

func TestABadConfigNamesTheField(t *testing.T) {
	budget := shard.NewBudget(1 << 20)
	for cause, cfg := range map[string]shard.Config{
		"Config.Rule has no decay":   {Budget: budget},
		"Config.Budget is nil":       {Rule: shard.Steady(1)},
		"Config.Budget is too small": {Rule: shard.Steady(1), Budget: shard.NewBudget(shard.MinBytes - 1)},
		"Config.SegmentSlots is 7":   {Rule: shard.Steady(1), Budget: budget, SegmentSlots: 7},
	} {
		if _, err := shard.New(cfg); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got error %v, want one with %q", err, cause)
		}
	}
}
