package shard_test

import (
	"testing"

	"github.com/weir/weir/shard"
)

// claimWithTag returns the probe and the cell of a new key that has a slot and the tag, but no state.
func claimWithTag(t *testing.T, table *shard.Table, fingerprint uint64, tag *shard.Encoding) (shard.Probe, shard.Cell) {
	t.Helper()
	table.EnableTags(table.Locate(fingerprint), 0)
	c, outcome := claim(table, fingerprint)
	p := table.Locate(fingerprint).WithEncoding(tag)
	if outcome != shard.Done || !p.AssignTag(c) {
		t.Fatalf("key %#x did not get its tag: Claim = %d", fingerprint, outcome)
	}
	return p, c
}

func TestTagSurvivesGrowthAndItsStateDoesNotDecayWithTheSegment(t *testing.T) {
	table, tag := newRewritingTable(t, shard.NewBudget(1<<20), dropExpired), shard.NewEncoding(constantExpirer(false), 0)
	const key, state = 1000, 5
	_, c := claimWithTag(t, table, neighbour(key), &tag)
	c.Swap(state)
	holdNeighbours(t, table, 100, 50)
	p := table.Locate(neighbour(key))
	if c = p.Read(); c.State() != state || p.Tag(c) != &tag || p.AssignTag(c) {
		t.Errorf("the state is %d, expected %d under a tag that cannot be replaced", c.State(), state)
	}
	if p = table.Locate(neighbour(0)); p.Tag(p.Read()) != p.SegmentEncoding() {
		t.Error("a default key does not have the segment's encoding")
	}
}

// Otherwise a tagged and a default insert could cut each other off for ever.
func TestTagsStayEnabledForAnInsertThatARebuildCutsOff(t *testing.T) {
	table, tag := newRewritingTable(t, shard.NewBudget(1<<20), dropExpired), shard.NewEncoding(constantExpirer(false), 0)
	p, _ := claimWithTag(t, table, neighbour(0), &tag)
	for _, expected := range []bool{true, false} {
		if p = table.Rebuild(p, 0); p.Tagged() != expected {
			t.Fatalf("Tagged = %t, expected %t", p.Tagged(), expected)
		}
	}
}

func TestTagsOfAnEmptySegmentAreSwept(t *testing.T) {
	budget := shard.NewBudget(1 << 20)
	table := newRewritingTable(t, budget, dropExpired)
	table.EnableTags(table.Locate(neighbour(0)), 0)
	if table.Sweep(shard.Steady(1), 0) || budget.Used() != shard.MinBytes {
		t.Errorf("%d bytes are used after the sweep, expected %d", budget.Used(), shard.MinBytes)
	}
}

func TestEnableTagsIsFullIfTheBudgetRefusesTheCopy(t *testing.T) {
	table := newRewritingTable(t, shard.NewBudget(1<<20), func(e *shard.Entry) {
		if !e.Frugal {
			e.Record = &shard.Record{Bytes: 1 << 20, Value: e.Record.Value}
		}
	})
	holdNeighbours(t, table, 1, 0)
	storeRecord(table, neighbour(0), &shard.Record{Value: constantExpirer(false)})
	if outcome := table.EnableTags(table.Locate(neighbour(1)), 0); outcome != shard.Full {
		t.Errorf("EnableTags = %d, expected Full", outcome)
	}
}
