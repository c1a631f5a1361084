package shard

// A Part is some of a table's keys: those that share the low bits of a fingerprint. It
// reads each as it stood at some moment since the part was yielded, or just before.
type Part struct{ segment *segment }

// Parts yields parts that have every key once between them, while other calls go on.
func (t *Table) Parts(yield func(Part) bool) {
	for shard := range uint64(shardCount) {
		if !t.walk(shard, 0, yield) {
			return
		}
	}
}

// walk relies on segments never merging: the one for a prefix is at its depth, or deeper.
func (t *Table) walk(prefix uint64, depth uint8, yield func(Part) bool) bool {
	s := t.current(prefix)
	if s.depth == depth {
		return yield(Part{s})
	}
	return t.walk(prefix, depth+1, yield) && t.walk(prefix|1<<(shardBits+depth), depth+1, yield)
}

// current returns the latest segment for a fingerprint's low bits.
func (t *Table) current(prefix uint64) *segment {
	entries := t.shards[prefix%shardCount].Load().entries
	s := entries[prefix>>shardBits&uint64(len(entries)-1)].segment.Load()
	for next := s.successors.Load(); next != nil; next = s.successors.Load() {
		s = next[s.half(prefix)]
	}
	return s
}

// Rule returns the rule that the part's states are under.
func (p Part) Rule() Rule { return p.segment.rule }

// Epoch returns the time that they count from.
func (p Part) Epoch() int64 { return p.segment.epoch }

// Shape returns the part's place and size in its table.
func (p Part) Shape() Shape {
	return Shape{p.segment.depth, len(p.segment.buckets) * bucketSlots, p.segment.tagged}
}

// A Key is a fingerprint, and what a table has for it.
type Key struct {
	Fingerprint, State uint64
	Annex              Annex
	// Tag is nil if the state is under the segment's encoding.
	Tag    *Encoding
	Record *Record
}

// At returns the key in one of [Shape.Slots]. It has neither state nor record if there is
// none. Its annex and record may be newer than its state.
func (p Part) At(slot int) Key { return p.segment.keyAt(slot) }

// Len returns how many keys have a slot, expired ones included.
func (t *Table) Len() (keys int64) {
	for part := range t.Parts {
		keys += int64(part.segment.taken())
	}
	return keys
}

// Bytes returns what the table holds of its budget.
func (t *Table) Bytes() int64 { return t.budget.used.Load() }
