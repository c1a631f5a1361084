package ring

import (
	"math/bits"

	"go.uber.org/atomic"
)

const (
	// maxWords keeps a history within a gibibyte. Past that, charges merge.
	maxWords = 1<<27 - 1

	// A history shrinks once fewer than one entry in sparseShare is from the last
	// sparseSpans, so that a key that comes in regular bursts keeps its own. Small
	// ones are not worth it.
	sparseShare  = 8
	sparseSpans  = 4
	smallEntries = 64
)

func (w *Window) sparse(entries lap, end, live int, slot int64) bool {
	share := len(entries) / sparseShare
	return live < share && len(entries) > smallEntries &&
		(slot-w.slotOf(entries[entries.wrap(end+len(entries)-share)].Load()))/sparseSpans >= w.span
}

// wordsFor returns the size of a new history, or 0 if that would be too large.
func (w *Window) wordsFor(live int) int {
	entries := live + 1 // with the base
	if headerWords+entries > maxWords {
		return 0
	}
	// One short of a power of two leaves a word for the owner's own header.
	roomy := 1<<bits.Len(uint(headerWords+entries+entries/2)) - 1
	most := headerWords + int(min(uint64(w.span)+maxSteps, w.limit, maxWords)) + 1
	return max(min(roomy, most, maxWords), headerWords+entries)
}

// Move seals a history, and fills a new one, all zero, with its entries and what
// [Window.Consult] could not record at that slot. The caller then puts the new one
// in its place, by a compare-and-swap. Move returns false if the history has
// changed too much meanwhile.
func (w *Window) Move(h Head, slot int64, from, to History) bool {
	// The base becomes slot 0 and total 0, as every unused entry is already.
	first, over := w.first(h), w.overBy(h, slot)
	origin, moved := first.Slot-w.span, lap(to[headerWords:])
	var t tail
	if len(from) > 0 {
		entries, oldOrigin := lap(from[headerWords:]), int64(from[originWord].Load())
		baseHint, lastHint := unpackHints(from[hintsWord].Load())
		old, free := entries.tail(lastHint, w.totalMask), w.goneBy(first.Slot-oldOrigin)
		if w.outdates(old, h.Slot-oldOrigin, free) || !entries[old.end].CompareAndSwap(old.oldest, old.oldest|sealed) {
			return false
		}
		base, baseEntry, live := entries.base(baseHint, old.end, free)
		if w.roseAgain(h, oldOrigin, old.last, baseEntry) || live+w.slotsIn(over) >= len(moved) {
			return false
		}
		for ; t.end < live; t.end++ {
			entry := entries[entries.wrap(base+t.end+1)].Load()
			t.last = w.join(w.slotOf(entry)+oldOrigin-origin, w.totalOf(entry-baseEntry))
			setPrivate(&moved[t.end], t.last)
		}
	}
	over.Slot -= origin
	last, _ := w.record(moved, t, over, 0, 1) // nobody else can see it yet
	startHistory(to, origin, last)
	return true
}

// startHistory writes the header of a new history, whose base is its final word.
func startHistory(history History, origin int64, last int) {
	setPrivate(&history[originWord], uint64(origin))
	setPrivate(&history[hintsWord], packHints(len(history)-headerWords-1, last))
}

// setPrivate writes a word that nobody else can see yet, without an atomic instruction.
func setPrivate(word *atomic.Uint64, value uint64) { *word = *atomic.NewUint64(value) }
