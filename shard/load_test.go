package shard_test

import (
	"math"
	"testing"

	"github.com/weir/weir/shard"
)

// load copies a table's keys, and returns those that found room.
func load(to, from *shard.Table, reshape func(shard.Shape) shard.Shape) (stored []uint64) {
	for part := range from.Parts {
		keys := keysIn(part)
		if len(keys) > 0 {
			to.Prepare(keys[0].Fingerprint, reshape(part.Shape()), len(keys), 0)
		}
		for _, key := range keys {
			if to.Put(key, 0) {
				stored = append(stored, key.Fingerprint)
			}
		}
	}
	return stored
}

func sameShape(like shard.Shape) shard.Shape { return like }

// recount works out from a table's shape what it should hold of its budget.
func recount(table *shard.Table) (bytes int64) {
	const shards, entryBytes, headerBytes, slotBytes = 8, 16, 128, 16
	bytes = shard.MinBytes - shards*(entryBytes+headerBytes+4*slotBytes)
	var covered float64 // a shard's parts come together, and add up to 1
	var deepest uint8
	for part := range table.Parts {
		shape := part.Shape()
		bytes, deepest = bytes+headerBytes+slotBytes*int64(shape.Slots), max(deepest, shape.Depth)
		if covered += math.Ldexp(1, -int(shape.Depth)); covered == 1 {
			bytes, covered, deepest = bytes+entryBytes<<deepest, 0, 0
		}
	}
	return bytes
}

func TestALoadedTableHasEveryKeyAndBalancesItsBudget(t *testing.T) {
	const keys = 20_000
	from := newTable(t, shard.NewBudget(1<<30), 100)
	holdAll(t, from, randomFingerprints(1, keys), 0, keys)

	for name, reshape := range map[string]func(shard.Shape) shard.Shape{
		"its own shape": sameShape,
		"no shape":      func(shard.Shape) shard.Shape { return shard.Shape{} },
		"too shallow":   func(like shard.Shape) shard.Shape { return shard.Shape{Depth: like.Depth / 2, Slots: like.Slots} },
		"absurd":        func(shard.Shape) shard.Shape { return shard.Shape{Depth: math.MaxUint8, Slots: math.MaxInt32} },
	} {
		t.Run(name, func(t *testing.T) {
			budget := shard.NewBudget(1 << 30)
			to := newTable(t, budget, 100)
			stored := load(to, from, reshape)
			if len(stored) != keys || to.Len() != keys {
				t.Fatalf("stored %d keys and has %d, want %d", len(stored), to.Len(), keys)
			}
			if want := recount(to); budget.Used() != want || to.Bytes() != want {
				t.Fatalf("the budget counts %d bytes and the table %d, want %d", budget.Used(), to.Bytes(), want)
			}
			holdAll(t, to, stored, 99, 0)
			holdAll(t, to, stored, 100, keys)
			if to.Release(); budget.Used() != 0 {
				t.Fatalf("%d bytes are left after Release", budget.Used())
			}
		})
	}
}

func TestLoadingKeepsWithinTheBudget(t *testing.T) {
	const keys = 20_000
	from := newTable(t, shard.NewBudget(1<<30), 100)
	holdAll(t, from, randomFingerprints(1, keys), 0, keys)

	for _, maxBytes := range []int64{shard.MinBytes, shard.MinBytes + 300, from.Bytes() / 2, from.Bytes()} {
		budget := shard.NewBudget(maxBytes)
		to := newTable(t, budget, 100)
		stored := load(to, from, sameShape)
		if all := len(stored) == keys; all != (maxBytes == from.Bytes()) || to.Len() != int64(len(stored)) {
			t.Fatalf("in %d bytes of %d, stored %d keys and has %d", maxBytes, from.Bytes(), len(stored), to.Len())
		}
		if budget.Used() > maxBytes || budget.Used() < recount(to) {
			t.Fatalf("the budget of %d counts %d bytes, and the table has %d", maxBytes, budget.Used(), recount(to))
		}
		holdAll(t, to, stored, 99, 0)
	}
}

func TestPutCountsFromItsTimeAndReplacesNothing(t *testing.T) {
	const key = 0x9e3779b97f4a7c15
	table := newTable(t, shard.NewBudget(1<<20), 0)
	if !table.Put(shard.Key{Fingerprint: key, State: 10}, 50) || !table.Put(shard.Key{Fingerprint: key, State: 90}, 50) {
		t.Fatal("Put found no room")
	}
	table.Prepare(key, shard.Shape{Depth: 3, Slots: 64}, 30, 50)
	if hold(table, key, 59) || !hold(table, key, 60) {
		t.Fatal("the key does not expire at 60")
	}
}
