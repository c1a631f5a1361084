package shard_test

import (
	"math"
	"runtime"
	"sync"
	"testing"

	"go.uber.org/atomic"

	"github.com/weir/weir/shard"
)

// A parcel holds a pointer, which the collector must find through the table.
type parcel struct {
	owner *uint64
	_     [25]uint64
}

func addressedTo(key uint64) func(*parcel) { return func(p *parcel) { p.owner = &key } }

func newMap[V any](t *testing.T, cfg shard.Config, heldBytes int64) *shard.Map[V] {
	t.Helper()
	m, err := shard.NewMap[V](cfg, heldBytes)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func roomyMap(t *testing.T) *shard.Map[parcel] {
	return newMap[parcel](t, shard.Config{Budget: shard.NewBudget(1 << 30)}, 0)
}

// keepAll returns how many of the keys got a value.
func keepAll(m *shard.Map[parcel], keys []uint64, now, until int64) (kept int) {
	for _, key := range keys {
		if m.Keep(key, now, until, addressedTo(key)) != nil {
			kept++
		}
	}
	return kept
}

func TestAMapKeyLastsUntilTheLatestTimeThatItWasKeptFor(t *testing.T) {
	for _, until := range []int64{1000, math.MaxInt64} {
		m := roomyMap(t)
		value := m.Keep(7, 0, 10, addressedTo(7))
		m.Keep(7, 5, until, nil)
		m.Keep(7, 6, 20, nil)
		m.Sweep(500)
		if got, lasts := m.Load(7, until-1); got != value || !lasts {
			t.Errorf("just before %d: Load = %p, %t, want %p", until, got, lasts, value)
		}
		if got, lasts := m.Load(7, until); got != nil || lasts {
			t.Errorf("at %d: Load = %p, %t, want nothing", until, got, lasts)
		}
	}
}

func TestAMapKeyHasNoValueUntilOneIsPrepared(t *testing.T) {
	budget := shard.NewBudget(1 << 20)
	m := newMap[parcel](t, shard.Config{Budget: budget}, 0)
	if _, lasts := m.Load(7, 0); lasts {
		t.Fatal("a key that was never kept lasts")
	}
	m.Keep(7, 0, 10, nil)
	if value, lasts := m.Load(7, 0); value != nil || !lasts || budget.Used() != shard.MinBytes {
		t.Fatalf("Load = %p, %t with %d bytes in use, want only a slot", value, lasts, budget.Used())
	}
	first := m.Keep(7, 0, 10, addressedTo(7))
	if again := m.Keep(7, 0, 10, func(*parcel) { t.Error("prepared twice") }); first == nil || again != first || m.Keep(7, 0, 10, nil) != first {
		t.Fatalf("the key's value went from %p to %p", first, again)
	}
}

func TestATimeFromBeforeASweepRevivesNoMapKey(t *testing.T) {
	m := roomyMap(t)
	m.Keep(8, 0, 10, addressedTo(8))
	m.Sweep(100)
	if _, lasts := m.Load(8, 5); lasts {
		t.Error("a key that was swept lasts")
	}
	if m.Keep(8, 5, 20, addressedTo(8)) == nil {
		t.Error("a late caller got no value")
	}
	if _, lasts := m.Load(8, 101); lasts {
		t.Error("a key that was kept until 20 lasts at 101")
	}
}

func TestMapValuesSurviveGrowthAndTheirBytesComeBack(t *testing.T) {
	keys := randomFingerprints(11, 20_000)
	budget, before := shard.NewBudget(1<<30), liveHeap()
	m := newMap[parcel](t, shard.Config{Budget: budget}, 8)
	keepAll(m, keys, 0, 10)
	peak := budget.Used()
	if heap := liveHeap() - before; heap > peak || heap < peak*7/10 {
		t.Errorf("the budget counts %d bytes, and the heap holds %d", peak, heap)
	}
	for _, key := range keys {
		if p, _ := m.Load(key, 9); p == nil || *p.owner != key {
			t.Fatalf("key %#x has %v", key, p)
		}
	}
	m.Sweep(10)
	if heap := liveHeap() - before; max(heap, budget.Used()) > peak/50 {
		t.Errorf("of %d bytes, the budget still counts %d, and the heap holds %d", peak, budget.Used(), heap)
	}
	runtime.KeepAlive(m)
	runtime.KeepAlive(keys)
}

func TestAFullMapRefusesValuesUntilOthersRunOut(t *testing.T) {
	const maxBytes, heldBytes = 1 << 20, 4 << 10
	budget, keys := shard.NewBudget(maxBytes), randomFingerprints(12, 2000)
	m := newMap[parcel](t, shard.Config{Budget: budget}, heldBytes)
	for i, batch := range [][]uint64{keys[:1000], keys[1000:]} {
		now := int64(i) * 10
		m.Sweep(now)
		kept := keepAll(m, batch, now, now+10)
		if most := maxBytes / heldBytes; kept > most || kept < most*3/4 || budget.Used() > maxBytes {
			t.Fatalf("at %d: %d values in %d bytes, want nearly %d", now, kept, budget.Used(), most)
		}
		// They need not be the first keys: one may be refused an index chunk that a later one does not need.
		loaded := 0
		for _, key := range batch {
			if p, _ := m.Load(key, now); p != nil && m.Keep(key, now, now+10, addressedTo(key)) == p {
				loaded++
			}
		}
		if loaded != kept {
			t.Fatalf("at %d: %d of %d keys still have their values", now, loaded, kept)
		}
	}
}

func TestAMapNeedsABudgetThatHoldsAnEmptyTable(t *testing.T) {
	if _, err := shard.NewMap[parcel](shard.Config{Budget: shard.NewBudget(shard.MinBytes - 1)}, 0); err == nil {
		t.Fatal("no error")
	}
}

func TestAKnownMapKeyAllocatesNothing(t *testing.T) {
	m, prepare := roomyMap(t), addressedTo(7)
	m.Keep(7, 0, 10, prepare)
	if allocs := testing.AllocsPerRun(100, func() { m.Load(7, 0); m.Keep(7, 0, 10, prepare) }); allocs != 0 {
		t.Fatalf("%v allocations", allocs)
	}
}

func TestRacingKeepsOfAKeyShareOneValue(t *testing.T) {
	const racers = 4
	keys := randomFingerprints(13, 5000)
	m := newMap[atomic.Int64](t, shard.Config{Budget: shard.NewBudget(1 << 30), SegmentSlots: 8}, 0)
	var wg sync.WaitGroup
	for range racers {
		wg.Go(func() {
			for i, key := range keys {
				m.Keep(key, 0, 10, func(*atomic.Int64) { runtime.Gosched() }).Inc()
				if i%1000 == 0 {
					m.Sweep(0)
				}
			}
		})
	}
	wg.Wait()
	for _, key := range keys {
		if count, _ := m.Load(key, 0); count == nil || count.Load() != racers {
			t.Fatalf("key %#x has counted %v of %d callers", key, count, racers)
		}
	}
}
