package shard

// These fill a table that nobody else uses yet.

// maxPreparedDepth is that of 500 million keys. It keeps a wrong shape, or fingerprints
// that are not evenly spread, from taking much memory.
const maxPreparedDepth = 16

// A Shape is how many times a [Part] has been split from its shard, its size, and whether it has tags.
type Shape struct {
	Depth  uint8
	Slots  int
	Tagged bool
}

// Prepare makes room for the keys of another table's [Part], given one of them and how many
// there are. That spares [Table.Put] every rebuild, and takes no more memory than the part did.
// It does nothing where there are keys already, or no memory.
func (t *Table) Prepare(fingerprint uint64, like Shape, keys int, now int64) {
	depth := min(like.Depth, maxPreparedDepth)
	for s := t.current(fingerprint); s.taken() == 0 && s.depth <= depth; s = t.current(fingerprint) {
		shapes, e := [2]shape{{buckets: 1}, {buckets: 1}}, Encoding{max(now, s.epoch), s.rule}
		if s.depth == depth {
			shapes = [2]shape{{buckets: min(t.bucketsFor(keys), roundDownBuckets(like.Slots/bucketSlots)), tagged: like.Tagged}}
		} else if t.deepen(fingerprint, s.depth+1) != 0 {
			return
		}
		growth := shapes[0].bytes() + shapes[1].bytes() - s.slotBytes()
		if !t.budget.affordsSlots(growth) || !t.budget.reserve(growth) {
			return
		}
		t.budget.release(-growth)
		first := newSegment(shapes[0], min(s.depth+1, depth), e)
		successors := &[2]*segment{first, first}
		if s.depth < depth {
			successors[1] = newSegment(shapes[1], first.depth, e)
		}
		s.successors.Store(successors)
		if t.redirect(s, fingerprint); s.depth == depth {
			return
		}
	}
}

// Put stores a key with no tag or record, whose state counts from now, which is no earlier than in any call before.
// It returns false if there is no memory for its slot. Without any for its annex, it leaves that
// out. A key that is there already stays as it is.
func (t *Table) Put(key Key, now int64) bool {
	for {
		p := t.Locate(key.Fingerprint)
		c, outcome := p.Read(), Done
		if p.Epoch() < now {
			t.Rebuild(p, now)
			continue
		}
		if p.segment.depth > maxPreparedDepth+1 {
			return false
		}
		if !c.Found() {
			c, outcome = t.Claim(p, c, now)
		}
		if outcome == Retry {
			continue
		}
		if outcome == Full || c.state != 0 || !p.AssignTag(c) {
			return outcome == Done
		}
		if key.Annex != (Annex{}) {
			t.install(p, c, Annex{}, key.Annex, func() bool { return true })
		}
		return c.Swap(key.State)
	}
}
