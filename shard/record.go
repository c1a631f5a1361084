package shard

import "go.uber.org/atomic"

// A Record takes over from the state of a key that one word cannot describe. The key's state is
// then frozen, and an update swaps the record. It is immutable, and keys may share one.
type Record struct {
	// Bytes is what each key that has the record pays of the budget.
	Bytes int64
	// Value is the caller's.
	Value Expirer
	// original is set in the copy that takes a record's slot when its segment is retired.
	original *Record
}

// An Expirer tells a sweep which keys are worth a rebuild, where the segment's rule cannot.
// The value of a [Record] is one, and so must the rule of a tag be.
type Expirer interface {
	// Expired reports whether [Config.Rewrite] would now drop a key with that state, or free its record.
	Expired(state uint64) bool
}

var (
	// noRecords is the index of every segment that was retired without one.
	noRecords = &slotIndex[Record]{bytes: *atomic.NewInt64(sealed)}
	// sealedEmpty is in every slot that was retired without a record.
	sealedEmpty = new(Record)
	sealedChunk = func() (c *chunk[Record]) {
		c = new(chunk[Record])
		for i := range c {
			c[i] = *atomic.NewPointer(sealedEmpty)
		}
		return c
	}()
)

// Record returns the record of a found cell's key, or nil. It is the current one only if
// [Probe.Retired] is false afterwards. A key that is frozen and has none still has its state.
func (p Probe) Record(c Cell) *Record { return p.segment.recordAt(p.segment.slotOf(c)) }

func (s *segment) recordAt(slot int) *Record {
	record := s.records.Load().load(slot)
	if record != nil && record.Value == nil {
		return record.original
	}
	return record
}

// Retired reports whether a rebuild of the key's segment has begun. If it is false, a cell
// that was read as frozen before is frozen by itself: see [Probe.Record].
func (p Probe) Retired() bool { return p.segment.edit.Load() != nil }

// SwapRecord replaces the record of a found cell's key, which is nil if it has none, unless that
// or the cell's state has changed. It freezes the cell first. A frozen cell must have been read
// before a call to [Probe.Retired] that returned false.
func (t *Table) SwapRecord(p Probe, c Cell, old, next *Record) Outcome {
	s := p.segment
	x, pointer, outcome := allocateSlot(t.budget, &s.records, len(s.buckets), s.slotOf(c))
	if outcome != Done {
		return outcome
	}
	growth := next.Bytes
	if old != nil {
		growth -= old.Bytes
	}
	return x.resize(t.budget, growth, func() bool { return (c.Frozen() || c.Freeze()) && pointer.CompareAndSwap(old, next) })
}

// Freeze makes the state and the annex of a found cell final until the next rebuild, unless
// the state has changed. The cell must not be frozen.
func (c Cell) Freeze() bool { return c.Swap(c.state | frozen) }

// sealRecords makes every later [Table.SwapRecord] in the segment fail, and returns its index.
func (s *segment) sealRecords() *slotIndex[Record] {
	x := sealIndex(&s.records, noRecords)
	for i := range x.chunks {
		if x.chunks[i].CompareAndSwap(nil, sealedChunk) {
			continue
		}
		for c, slot := x.chunks[i].Load(), 0; slot < min(chunkSlots, len(s.buckets)*bucketSlots-i*chunkSlots); {
			record, seal := c[slot].Load(), sealedEmpty
			if record != nil && record.Value != nil {
				seal = &Record{original: record}
			}
			if record != nil && record.Value == nil || c[slot].CompareAndSwap(record, seal) {
				slot++
			}
		}
	}
	return x
}
