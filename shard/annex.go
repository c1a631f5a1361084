package shard

import (
	"slices"
	"unsafe"

	"go.uber.org/atomic"
)

const wordBytes = 8

// An Annex is words that a key keeps beside its state, for a rule that needs more
// than one. A rebuild carries it over, or drops it with the key. The zero Annex
// has no words.
type Annex struct {
	length *atomic.Uint64 // the words follow it
}

// newAnnex has at least that many words, and as many as fill its allocation.
func newAnnex(words int) Annex {
	block := slices.Grow([]atomic.Uint64(nil), 1+words)[:1]
	block[0] = *atomic.NewUint64(uint64(cap(block)))
	return Annex{&block[0]}
}

// Words returns the annex's words.
func (a Annex) Words() []atomic.Uint64 {
	if a.length == nil {
		return nil
	}
	return unsafe.Slice(a.length, a.length.Load())[1:]
}

func (a Annex) bytes() int64 {
	if a.length == nil {
		return 0
	}
	return int64(a.length.Load()) * wordBytes
}

// noAnnexes is the index of every segment that was retired without one.
var noAnnexes = &slotIndex[atomic.Uint64]{bytes: *atomic.NewInt64(sealed)}

// slotOf returns the number of a found cell's slot.
func (s *segment) slotOf(c Cell) int {
	word := (uintptr(unsafe.Pointer(c.word)) - uintptr(unsafe.Pointer(unsafe.SliceData(s.buckets)))) / wordBytes
	return int(word/(2*bucketSlots)*bucketSlots + word%bucketSlots)
}

// Annex returns the annex of a found cell's key. It is at least as new as the
// cell's state.
func (p Probe) Annex(c Cell) Annex {
	return Annex{p.segment.annexes.Load().load(p.segment.slotOf(c))}
}

// PrefetchIndex starts to load the pointer to the key's annex, so that its cache
// miss overlaps with that of [Probe.Read].
func (p Probe) PrefetchIndex() {
	if pointer := p.segment.annexes.Load().find(p.segment.home(p.fingerprint) * bucketSlots); pointer != nil {
		prefetch(unsafe.Pointer(pointer))
	}
}

// PrefetchAnnex starts to load the key's annex, if it has one. A caller with many
// keys can overlap their cache misses by doing this for each, before it uses any.
func (p Probe) PrefetchAnnex() {
	if p.segment.annexes.Load() == nil {
		return
	}
	if c := p.Read(); c.Found() {
		if a := p.Annex(c); a.length != nil {
			prefetch(unsafe.Pointer(a.length))
		}
	}
}

// ReplaceAnnex gives a found cell's key an annex of at least that many words in
// place of old. It first hands the new words, all zero, to fill, which may call
// it off. The annex survives a rebuild if the key's state is swapped afterwards.
func (t *Table) ReplaceAnnex(p Probe, c Cell, old Annex, words int, fill func([]atomic.Uint64) bool) Outcome {
	// Asking first spares a full table an allocation for every call.
	if words > len(old.Words()) && !t.budget.has(mostAllocated(int64(1+words)*wordBytes)-old.bytes()) {
		return Full
	}
	next := newAnnex(words)
	return t.install(p, c, old, next, func() bool { return fill(next.Words()) })
}

// install pays for an annex, has it filled, and puts it in place of old.
func (t *Table) install(p Probe, c Cell, old, next Annex, fill func() bool) Outcome {
	s := p.segment
	x, pointer, outcome := allocateSlot(t.budget, &s.annexes, len(s.buckets), s.slotOf(c))
	if outcome != Done {
		return outcome
	}
	return x.resize(t.budget, next.bytes()-old.bytes(), func() bool { return fill() && pointer.CompareAndSwap(old.length, next.length) })
}
