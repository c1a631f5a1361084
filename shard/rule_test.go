package shard_test

import (
	"testing"

	"github.com/weir/weir/shard"
)

func stateOf(table *shard.Table, fingerprint uint64) uint64 {
	return table.Locate(fingerprint).Read().State()
}

func TestSetRuleConvertsEveryKeyOnce(t *testing.T) {
	table, keys := newTable(t, shard.NewBudget(1<<30), 64), randomFingerprints(8, 20_000)
	early, late := keys[:5000], keys[5000:]
	holdAll(t, table, early, 0, len(early))
	double := func() (int64, shard.Edit) {
		return 0, func(e *shard.Entry) { e.State *= 2 }
	}
	table.SetRule(shard.Steady(2), double, func() { countHeld(table, late, 0) }) // they split segments first

	for i, key := range keys {
		rule, state := table.Locate(key).Rule(), stateOf(table, key)
		if rule != shard.Steady(2) || state != 200 && (i < len(early) || state != 100) {
			t.Fatalf("key %d has the state %d under %v", i, state, rule)
		}
	}
	if !table.Sweep(shard.Steady(1), 1000) || !table.Sweep(table.Rule(), 99) || table.Sweep(table.Rule(), 100) {
		t.Error("the keys did not expire at the new rule's time")
	}
}

func TestAnEditChangesOneKeyAndTheBudgetFollows(t *testing.T) {
	budget := shard.NewBudget(1 << 30)
	table, keys := newTable(t, budget, 0), randomFingerprints(9, 5000)
	holdAll(t, table, keys, 0, len(keys))
	const words = 1 << 16
	stale := table.Locate(keys[0])
	edited := table.Edit(stale, 10, func(e *shard.Entry) { e.State, e.Annex = e.State+50, e.NewAnnex(words) })
	if !edited || stateOf(table, keys[0]) != 140 || budget.Used() < 8*words {
		t.Fatalf("the key has the state %d, and %d bytes are in use", stateOf(table, keys[0]), budget.Used())
	}
	holdAll(t, table, keys, 99, 0)

	drop := func(e *shard.Entry) { e.State = 0 }
	if table.Edit(stale, 10, drop) || stateOf(table, keys[0]) == 0 {
		t.Fatal("an edit took effect in a segment that had been replaced")
	}
	if !table.Edit(table.Locate(keys[0]), 10, drop) || stateOf(table, keys[0]) != 0 || budget.Used() > 8*words/2 {
		t.Fatalf("the dropped key has the state %d, and %d bytes are in use", stateOf(table, keys[0]), budget.Used())
	}
}

func TestAnEditAtTheCapGetsNoLargerAnnex(t *testing.T) {
	budget := shard.NewBudget(16 << 10)
	table := newTable(t, budget, 0)
	hold(table, 1, 0)
	annex(table, 1, 7)
	table.Edit(table.Locate(1), 0, func(e *shard.Entry) { e.State, e.Annex = 7, e.NewAnnex(1<<16) })
	probe := table.Locate(1)
	if words := len(probe.Annex(probe.Read()).Words()); words != 7 || stateOf(table, 1) != 7 {
		t.Errorf("the key has the state %d, and %d words", stateOf(table, 1), words)
	}
}
