// Package deadline puts a [shard.Table] to its simplest use: each key has a
// deadline, which calls push back. A lost, repeated or misdated update shows in
// every later reading of the key.
package deadline

import "github.com/weir/weir/shard"

// A Table maps fingerprints to deadlines.
type Table struct {
	*shard.Table
	horizon int64
}

// NewTable returns a table that moves an epoch once it is horizon behind.
func NewTable(budget *shard.Budget, segmentSlots int, horizon int64) (Table, error) {
	table, err := shard.New(shard.Config{Rule: shard.Steady(1), Budget: budget, SegmentSlots: segmentSlots})
	return Table{table, horizon}, err
}

// A Clock tells the time. [Table.Extend] calls it between reading a state and
// writing it, where a test can make other things happen.
type Clock func() int64

// At returns a clock that stands still.
func At(now int64) Clock {
	return func() int64 { return now }
}

// Extend pushes a key's deadline back, from now if it has passed. Extending by 0
// only reads it.
func (t Table) Extend(key uint64, by int64, now Clock) Extension {
	probe := t.Locate(key)
	for {
		cell := probe.Read()
		at := max(now(), probe.Epoch())
		elapsed, scale := at-probe.Epoch(), int64(probe.Rule().Decay())
		if cell.Frozen() || elapsed > t.horizon {
			probe = t.Rebuild(probe, at)
			continue
		}
		e := Extension{By: by, At: at, Left: max(int64(cell.State())/scale-elapsed, 0)}
		if by == 0 {
			return e
		}
		outcome := shard.Done
		if !cell.Found() {
			cell, outcome = t.Claim(probe, cell, at)
		}
		if outcome == shard.Full {
			e.Full, e.RoomAt = true, probe.Epoch()+t.RoomAfter(probe)
			return e
		}
		if outcome == shard.Done && cell.Swap(uint64((elapsed+e.Left+by)*scale)) {
			return e
		}
	}
}

// ExtendByEdit is [Table.Extend] of a live key, by way of [shard.Table.Edit]. It
// does not learn the old deadline.
func (t Table) ExtendByEdit(key uint64, by, now int64) {
	for posted := false; !posted; {
		probe := t.Locate(key)
		posted = t.Edit(probe, now, func(e *shard.Entry) { e.State += uint64(by) * probe.Rule().Decay() })
	}
}

// Rescale has states count a unit of time as scale, which moves no deadline. Its
// new segments have the epoch 0, so no other may have a later one.
func (t Table) Rescale(scale uint64) {
	old := t.Rule().Decay()
	t.SetRule(shard.Steady(scale), func() (int64, shard.Edit) {
		return 0, func(e *shard.Entry) { e.State = e.State / old * scale }
	}, func() {})
}

// RebuildAround replaces the key's segment, whether or not it needs that.
func (t Table) RebuildAround(key uint64, now int64) {
	t.Rebuild(t.Locate(key), now)
}

// Sweep is [shard.Table.Sweep] under the table's rule.
func (t Table) Sweep(now int64) (occupied bool) { return t.Table.Sweep(t.Rule(), now) }
