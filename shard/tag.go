package shard

import (
	"unsafe"

	"go.uber.org/atomic"
)

// An Encoding is what gives a state its meaning: a rule, and the time that it counts from.
// Every segment has one. A key whose state is under another has that as its tag.
type Encoding struct {
	epoch int64
	rule  Rule
}

// NewEncoding returns an encoding for use as a tag. Its rule must be an [Expirer].
func NewEncoding(rule Rule, epoch int64) Encoding { return Encoding{epoch, rule} }

// Rule returns the encoding's rule.
func (e *Encoding) Rule() Rule { return e.rule }

// Epoch returns the time that its states count from.
func (e *Encoding) Epoch() int64 { return e.epoch }

// Encoding returns what [Probe.Rule] and [Probe.Epoch] come from. It is the segment's, unless
// it was set with [Probe.WithEncoding].
func (p Probe) Encoding() *Encoding { return p.encoding }

// WithEncoding returns the probe with another encoding. Times given with the probe are still
// in the units of [Probe.SegmentEncoding].
func (p Probe) WithEncoding(e *Encoding) Probe {
	p.encoding = e
	return p
}

// SegmentEncoding returns the encoding of the segment's keys that have no tag of their own.
func (p Probe) SegmentEncoding() *Encoding { return &p.segment.Encoding }

// Tagged reports whether keys in the segment can have tags of their own.
func (p Probe) Tagged() bool { return p.segment.tagged }

// Tag returns the encoding of a found cell's state. It is nil if the key has yet to get one,
// and then so has its state. Once set, it stays for the life of the segment.
func (p Probe) Tag(c Cell) *Encoding {
	if !p.segment.tagged {
		return &p.segment.Encoding
	}
	return p.segment.tagPointer(p.segment.slotOf(c)).Load()
}

// AssignTag makes the probe's encoding the tag of a found cell's key, unless it has one, and
// reports whether that is its tag now. Call it before swapping a state of 0.
func (p Probe) AssignTag(c Cell) bool {
	if p.segment.tagged {
		p.segment.tagPointer(p.segment.slotOf(c)).CompareAndSwap(nil, p.encoding)
	}
	return p.Tag(c) == p.encoding
}

// PrefetchTag starts to load the key's tag, so that its cache miss overlaps with that of
// [Probe.Read]. The segment must be tagged.
func (p Probe) PrefetchTag() {
	prefetch(unsafe.Pointer(p.segment.tagPointer(p.segment.home(p.fingerprint) * bucketSlots)))
}

// Prefetch starts to load the encoding's cache line and the next, for a rule that embeds it.
func (e *Encoding) Prefetch() { prefetchAddress(uintptr(unsafe.Pointer(e))) }

// EnableTags rebuilds the key's segment so that it is [Probe.Tagged]. It stays so for as long
// as some key has a tag of its own. The outcome is [Retry] or [Full].
func (t *Table) EnableTags(p Probe, now int64) Outcome {
	if !t.budget.affordsSlots(tagBytes(len(p.segment.buckets))) {
		return Full
	}
	posted := p.segment.edit.CompareAndSwap(nil, &pendingEdit{now: now, enablesTags: true})
	t.rebuild(p.segment, p.fingerprint, now, true)
	if posted && !p.segment.successors.Load()[0].tagged { // the budget refused the copy, and would again
		return Full
	}
	return Retry
}

func tagBytes(buckets int) int64 { return mostAllocated(int64(buckets) * bucketSlots * pointerBytes) }

func (s *segment) tagPointer(slot int) *atomic.Pointer[Encoding] {
	return (*atomic.Pointer[Encoding])(unsafe.Add(unsafe.Pointer(s.tags), int64(slot)*pointerBytes))
}

// ownTagAt returns the tag of a slot, or nil unless that differs from the segment's encoding.
func (s *segment) ownTagAt(slot int) *Encoding {
	if s.tagged {
		if tag := s.tagPointer(slot).Load(); tag != &s.Encoding {
			return tag
		}
	}
	return nil
}
