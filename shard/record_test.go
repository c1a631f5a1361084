package shard_test

import (
	"testing"

	"github.com/weir/weir/shard"
)

// A constantExpirer is a record's value or a tag's rule that is expired if it is true.
type constantExpirer bool

func (e constantExpirer) Expired(uint64) bool { return bool(e) }
func (constantExpirer) Decay() uint64         { return 1 }

func dropExpired(e *shard.Entry) {
	if e.Record != nil && e.Record.Value.Expired(e.State) || e.Tag != nil && e.Rule.(shard.Expirer).Expired(e.State) {
		e.Key = shard.Key{}
	}
}

func newRewritingTable(t *testing.T, budget *shard.Budget, rewrite shard.Edit) *shard.Table {
	t.Helper()
	table, err := shard.New(shard.Config{Rule: shard.Steady(1), Budget: budget, Rewrite: func(shard.Encoding) shard.Edit { return rewrite }})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func storeRecord(table *shard.Table, fingerprint uint64, record *shard.Record) shard.Outcome {
	p := table.Locate(fingerprint)
	c := p.Read()
	return table.SwapRecord(p, c, p.Record(c), record)
}

func loadRecord(table *shard.Table, fingerprint uint64) *shard.Record {
	p := table.Locate(fingerprint)
	if c := p.Read(); c.Found() && c.Frozen() {
		return p.Record(c)
	}
	return nil
}

func TestRecordsSurviveSplitsAndTheExpiryOfTheirStates(t *testing.T) {
	table, keys := newRewritingTable(t, shard.NewBudget(1<<30), dropExpired), randomFingerprints(21, 30_000)
	records := make([]shard.Record, 500)
	holdAll(t, table, keys[:len(records)], 0, len(records))
	for i := range records {
		records[i] = shard.Record{Bytes: 64, Value: constantExpirer(false)}
		storeRecord(table, keys[i], &records[i])
	}
	holdAll(t, table, keys[len(records):], 0, len(keys)-len(records))
	table.Sweep(shard.Steady(1), 1000)
	for i := range records {
		if actual := loadRecord(table, keys[i]); actual != &records[i] {
			t.Fatalf("key %d has the record %p, expected %p", i, actual, &records[i])
		}
	}
}

func TestRecordBytesAreCountedUntilASweepDropsThem(t *testing.T) {
	budget := shard.NewBudget(1 << 20)
	table := newRewritingTable(t, budget, dropExpired)
	holdNeighbours(t, table, 1, 0)
	storeRecord(table, neighbour(0), &shard.Record{Value: constantExpirer(true)})
	baseBytes := budget.Used()
	for _, bytes := range []int64{1000, 5000, 10} {
		storeRecord(table, neighbour(0), &shard.Record{Bytes: bytes, Value: constantExpirer(true)})
		if actual := budget.Used() - baseBytes; actual != bytes {
			t.Errorf("a record of %d bytes counts as %d", bytes, actual)
		}
	}
	if table.Sweep(shard.Steady(1), 0) || budget.Used() != shard.MinBytes {
		t.Errorf("%d bytes are used after the sweep, expected %d", budget.Used(), shard.MinBytes)
	}
}

func TestRecordThatTheBudgetRefusesLeavesTheStateUnfrozen(t *testing.T) {
	table := newRewritingTable(t, shard.NewBudget(1<<20), dropExpired)
	holdNeighbours(t, table, 1, 0)
	outcome := storeRecord(table, neighbour(0), &shard.Record{Bytes: 1 << 20, Value: constantExpirer(false)})
	if isFrozen := table.Locate(neighbour(0)).Read().Frozen(); outcome != shard.Full || isFrozen {
		t.Errorf("SwapRecord = %d and Frozen = %t, expected Full and false", outcome, isFrozen)
	}
}

func TestRecordInABucketsFirstSlotDoesNotFreezeAMiss(t *testing.T) {
	table := newRewritingTable(t, shard.NewBudget(1<<20), dropExpired)
	holdNeighbours(t, table, 1, 0)
	storeRecord(table, neighbour(0), &shard.Record{Value: constantExpirer(false)})
	if c := table.Locate(neighbour(1)).Read(); c.Found() || c.Frozen() {
		t.Errorf("Found = %t and Frozen = %t, expected neither", c.Found(), c.Frozen())
	}
}

func TestRecordOfARetiredSegmentCanBeReadButNotSwapped(t *testing.T) {
	table, record := newRewritingTable(t, shard.NewBudget(1<<20), dropExpired), &shard.Record{Value: constantExpirer(false)}
	holdNeighbours(t, table, 1, 0)
	storeRecord(table, neighbour(0), record)
	p := table.Locate(neighbour(0))
	c := p.Read()
	table.Rebuild(p, 0)
	if actual, outcome := p.Record(c), table.SwapRecord(p, c, record, record); actual != record || outcome != shard.Retry {
		t.Errorf("Record = %p and SwapRecord = %d, expected %p and Retry", actual, outcome, record)
	}
}

func TestRebuildKeepsItsSizeIfOnlyTheSlotsAreAffordable(t *testing.T) {
	const maxAttempts = 3
	budget, attempts := shard.NewBudget(1<<20), 0
	table := newRewritingTable(t, budget, func(e *shard.Entry) {
		if attempts++; attempts > maxAttempts {
			t.Fatalf("the rebuild has not ended after %d copies", maxAttempts)
		}
		e.Record = &shard.Record{Bytes: budget.Free(), Value: e.Record.Value}
	})
	holdNeighbours(t, table, fewKeys, 0)
	storeRecord(table, neighbour(0), &shard.Record{Value: constantExpirer(false)})
	for _, expected := range []shard.Outcome{shard.Retry, shard.Full} {
		if _, outcome := claim(table, neighbour(fewKeys)); outcome != expected || budget.Free() < 0 {
			t.Fatalf("Claim = %d with %d bytes free, expected %d within the budget", outcome, budget.Free(), expected)
		}
	}
}
