package shard_test

import (
	"runtime"
	"testing"

	"go.uber.org/atomic"

	"github.com/weir/weir/shard"
)

// annex gives a held key an annex whose last word is its fingerprint.
func annex(table *shard.Table, fingerprint uint64, words int) shard.Outcome {
	probe := table.Locate(fingerprint)
	cell := probe.Read()
	return table.ReplaceAnnex(probe, cell, probe.Annex(cell), words, func(to []atomic.Uint64) bool {
		to[len(to)-1].Store(fingerprint)
		return len(to) >= words
	})
}

func TestAnnexesFollowTheirKeysAndTheBudgetCountsThem(t *testing.T) {
	keys := randomFingerprints(5, 60_000)
	budget, before := shard.NewBudget(1<<30), liveHeap()
	table := newTable(t, budget, 0)
	for i, key := range keys {
		hold(table, key, 0)
		if i%3 == 0 && (annex(table, key, 1+i%100) != shard.Done || annex(table, key, 1+i%70) != shard.Done) {
			t.Fatal("an annex was refused")
		}
	}
	for i, key := range keys {
		probe := table.Locate(key)
		probe.PrefetchAnnex()
		words := probe.Annex(probe.Read()).Words()
		if (len(words) > 0) != (i%3 == 0) || len(words) > 0 && words[len(words)-1].Load() != key {
			t.Fatalf("key %d has the annex %v", i, words)
		}
	}
	if heap := liveHeap() - before; heap > budget.Used() || heap < budget.Used()*95/100 {
		t.Errorf("the budget counts %d bytes, the heap has %d", budget.Used(), heap)
	}
	if table.Sweep(shard.Steady(1), 100) || budget.Used() > 32<<10 {
		t.Errorf("%d bytes are left after every key has expired", budget.Used())
	}
	runtime.KeepAlive(keys)
}

func TestASweepFindsOneIdleAnnexAmongLiveKeys(t *testing.T) {
	budget := shard.NewBudget(1 << 30)
	table := newTable(t, budget, 0)
	keys := randomFingerprints(6, 10_000)
	hold(table, keys[0], 0)
	holdAll(t, table, keys[1:], 50, len(keys)-1)
	bare := budget.Used()
	annex(table, keys[0], 1<<20)
	if table.Sweep(shard.Steady(1), 99); budget.Used() < bare+8<<20 {
		t.Fatal("the annex of a live key is gone")
	}
	if table.Sweep(shard.Steady(1), 100); budget.Used() > bare+32<<10 {
		t.Errorf("%d bytes are in use, and %d were without the annex", budget.Used(), bare)
	}
}

func TestAFloodOfKeysLeavesRoomForAnnexes(t *testing.T) {
	const maxBytes, annexBytes = 256 << 10, 128 << 10
	budget := shard.NewBudget(maxBytes)
	table, err := shard.New(shard.Config{Rule: shard.Steady(1), Budget: budget})
	if err != nil {
		t.Fatal(err)
	}
	table.ExpectAnnexes(true)
	keys := randomFingerprints(7, 50_000)
	countHeld(table, keys, 0)
	given := 0
	for given < 5000 && annex(table, keys[given], 127) == shard.Done {
		given++
	}
	if given == 0 || given > annexBytes/1024 || budget.Used() > maxBytes {
		t.Fatalf("%d keys got a kibibyte each, and %d bytes are in use", given, budget.Used())
	}
	if annex(table, keys[0], 127) != shard.Done || annex(table, keys[0], 7) != shard.Done {
		t.Error("an annex that does not grow was refused at the cap")
	}
}
