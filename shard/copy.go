package shard

import (
	"cmp"

	"go.uber.org/atomic"
)

// A copying is how a frozen segment's keys get to its successors.
type copying struct {
	Encoding // of the successors
	decay    uint64
	annexes  *slotIndex[atomic.Uint64]
	edit     *pendingEdit
	// converts is set if the rule changes. rewrite then applies to every key, and otherwise to
	// those with a tag or a record. It is nil if no key needs it.
	converts bool
	rewrite  Edit
	frugal   bool // once the budget has refused a copy

	// rewritten has the keys that are not just decayed, and skipped has their old slots.
	rewritten []Key
	skipped   [maxSegmentSlots / 64]uint64
}

// rewriteKeys applies the job's edit and rewrite. It returns c with the keys that those keep
// counted as live.
func (s *segment) rewriteKeys(job *copying, c census, now int64) census {
	job.rewritten, c.tagged = job.rewritten[:0], job.edit.enablesTags && !job.frugal
	if job.rewrite == nil && job.edit.apply == nil {
		return c
	}
	e := new(Entry)
	for slot := range len(s.buckets) * bucketSlots {
		key := s.keyAt(slot)
		isLive, isPlain := key.State > job.decay, key.Tag == nil && key.Record == nil
		if isPlain && (!isLive || !job.converts && key.Fingerprint != job.edit.fingerprint) || key.State == 0 && key.Record == nil {
			continue
		}
		encoding := cmp.Or(key.Tag, &s.Encoding)
		*e = Entry{Key: key, Rule: encoding.rule, Epoch: encoding.epoch, Now: now, Frugal: job.frugal, Taggable: s.tagged || !job.frugal}
		if key.Fingerprint == job.edit.fingerprint {
			job.edit.apply(e)
		}
		switch {
		case e.State == 0 && e.Record == nil:
		case job.converts || e.Tag != nil || e.Record != nil:
			job.rewrite(e)
		default:
			e.State -= min(job.decay, e.State)
		}

		job.skipped[slot/64] |= 1 << (slot % 64)
		isKept := e.State != 0 || e.Record != nil
		if isKept {
			job.rewritten = append(job.rewritten, e.Key)
			c.tagged = c.tagged || e.Tag != nil
		}
		change := int(oneIf(isKept)) - int(oneIf(isLive))
		c.live, c.liveUpper = c.live+change, c.liveUpper+change*int(s.half(key.Fingerprint))
		if key.State == 0 {
			c.pending--
		} else {
			c.expected -= change
		}
	}
	// An insert that was cut off may need a tag. Its EnableTags would cut off the others in turn.
	c.tagged = c.tagged || s.tagged && c.pending > 0
	return c
}

// A builder fills the successors of a frozen segment. Nobody else can see them
// yet, so it writes them without atomic instructions.
type builder struct {
	successors *[2]*segment
	splitBit   uint8 // of the fingerprint, or 64 if there is no split
	filled     [2][maxSegmentSlots / bucketSlots]uint8
}

// copyLive builds the successors of a frozen segment.
func (s *segment) copyLive(p plan, job *copying) *[2]*segment {
	split := uint8(oneIf(p.shapes[1].buckets != 0))
	first := newSegment(p.shapes[0], s.depth+split, job.Encoding)
	first.refusedBytes = p.refusedBytes
	to := builder{successors: &[2]*segment{first, first}, splitBit: 64}
	if split != 0 {
		to.successors[1], to.splitBit = newSegment(p.shapes[1], first.depth, job.Encoding), shardBits+s.depth
	}

	decay, hasExtras := job.decay, first.tagged || job.annexes != noAnnexes
	for i := range s.buckets {
		b := &s.buckets[i]
		for slot := range bucketSlots {
			state, index := b.states[slot].Load()&^frozen, uint(i*bucketSlots+slot)
			if state <= decay || job.skipped[index/64]>>(index%64)&1 != 0 {
				continue
			}
			target := to.insert(b.fingerprints[slot].Load(), state-decay)
			if hasExtras {
				target.setExtras(Key{Annex: Annex{job.annexes.load(int(index))}})
			}
		}
	}
	for _, key := range job.rewritten {
		if key.Record != nil {
			key.State |= frozen
		}
		to.insert(key.Fingerprint, key.State).setExtras(key)
	}
	return to.successors
}

// insert stores a key in the first free slot of its successor.
func (b *builder) insert(fingerprint, state uint64) location {
	return inlined(func() location {
		half := fingerprint >> b.splitBit & 1
		to, filled := b.successors[half], &b.filled[half]
		at := to.home(fingerprint)
		for filled[at] == bucketSlots {
			at = to.wrap(at + 1)
		}
		free := filled[at] % bucketSlots
		filled[at]++
		to.buckets[at].fingerprints[free] = *atomic.NewUint64(fingerprint)
		to.buckets[at].states[free] = *atomic.NewUint64(state)
		return location{to, at*bucketSlots + int(free)}
	})
}

// A location is a slot of a segment that is not yet published.
type location struct {
	segment *segment
	slot    int
}

// setExtras stores a key's annex, tag and record.
func (l location) setExtras(key Key) {
	s, slot := l.segment, l.slot
	if key.Annex != (Annex{}) {
		setPrivate(&s.annexes, len(s.buckets), slot, key.Annex.length, key.Annex.bytes())
	}
	if key.Record != nil {
		setPrivate(&s.records, len(s.buckets), slot, key.Record, key.Record.Bytes)
	}
	if s.tagged {
		*s.tagPointer(slot) = *atomic.NewPointer(cmp.Or(key.Tag, &s.Encoding))
	}
}
