package shard_test

import (
	"testing"

	"github.com/weir/weir/shard"
)

// These are callers who go on with a probe, a cell or a time that others have overtaken.

// neighbour returns the nth of some keys that share a segment.
func neighbour(n uint64) uint64 { return (n + 1) << 3 }

func holdNeighbours(t *testing.T, table *shard.Table, count uint64, now int64) {
	t.Helper()
	for n := range count {
		holdAll(t, table, []uint64{neighbour(n)}, now, 1)
	}
}

func claim(table *shard.Table, fingerprint uint64) (shard.Cell, shard.Outcome) {
	p := table.Locate(fingerprint)
	return table.Claim(p, p.Read(), 0)
}

// The smallest segment holds this many keys.
const fewKeys = 3

// withOneSlotLeft returns a table whose budget has refused to let the neighbours' segment grow.
func withOneSlotLeft(t *testing.T) *shard.Table {
	table := newTable(t, shard.NewBudget(shard.MinBytes), 0)
	holdNeighbours(t, table, fewKeys, 0)
	table.Edit(table.Locate(neighbour(0)), 0, func(e *shard.Entry) { e.State = 0 })
	return table
}

func TestAStaleMissIsNotToldThatTheTableIsFull(t *testing.T) {
	const key, other = 10, 11
	for name, overtake := range map[string]func(*shard.Table){
		"the key has the last slot": func(table *shard.Table) { hold(table, neighbour(key), 0) },
		"the segment is retired": func(table *shard.Table) {
			hold(table, neighbour(other), 0)
			table.Rebuild(table.Locate(neighbour(other)), 100)
		},
	} {
		t.Run(name, func(t *testing.T) {
			table := withOneSlotLeft(t)
			p := table.Locate(neighbour(key))
			miss := p.Read()
			overtake(table)
			if _, outcome := table.Claim(p, miss, 0); outcome != shard.Retry {
				t.Errorf("the outcome is %d, want Retry", outcome)
			}
		})
	}
}

func TestAFullTableCutsOffNoInsertThatIsUnderWay(t *testing.T) {
	table := newTable(t, shard.NewBudget(shard.MinBytes), 0)
	// The first time round, the budget has yet to refuse.
	for _, want := range []shard.Outcome{shard.Retry, shard.Full} {
		for n := range uint64(fewKeys) {
			claim(table, neighbour(n))
		}
		if _, outcome := claim(table, neighbour(fewKeys)); outcome != want {
			t.Fatalf("the outcome is %d, want %d", outcome, want)
		}
	}
}

func TestAProbeOfARetiredSegment(t *testing.T) {
	table := withOneSlotLeft(t)
	p := table.Locate(neighbour(10))
	table.Rebuild(p, 0)
	t.Run("misses nothing", func(t *testing.T) {
		if !p.Read().Frozen() {
			t.Error("the cell is not frozen")
		}
	})
	t.Run("still knows when there is room", func(t *testing.T) {
		if after := table.RoomAfter(p); after != 100 {
			t.Errorf("after %d, want 100", after)
		}
	})
	t.Run("can prefetch", func(*testing.T) { p.PrefetchIndex() })
}

func TestASweepFromBeforeTheEpochRebuildsNothing(t *testing.T) {
	table := newTable(t, shard.NewBudget(1<<20), 0)
	holdNeighbours(t, table, 2, 0)
	p := table.Rebuild(table.Locate(neighbour(0)), 50)
	if table.Sweep(shard.Steady(1), 49); p.Read().Frozen() {
		t.Error("the segment was rebuilt")
	}
}

func TestARebuildConvertsOnceSetRuleHasBegun(t *testing.T) {
	table, next := newTable(t, shard.NewBudget(1<<20), 0), shard.Steady(2)
	table.SetRule(next, func() (int64, shard.Edit) { return 0, nil }, func() {
		if rule := table.Rebuild(table.Locate(1), 0).Rule(); rule != next {
			t.Errorf("the rule is %v, want %v", rule, next)
		}
	})
}
