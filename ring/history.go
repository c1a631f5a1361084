package ring

import "go.uber.org/atomic"

// A History is the words that hold a key's earlier heads. A key starts with none.
// It must be loaded after the head that it is used with.
type History = []atomic.Uint64

const (
	// originWord holds the slot that entries count from, and never changes.
	originWord = iota
	// hintsWord holds where the base and the last entry were, lately.
	hintsWord
	headerWords
)

// sealed is set in the oldest entry of a history that takes no more.
const sealed uint64 = 1 << 63

func packHints(base, last int) uint64 { return uint64(base)<<32 | uint64(last) }

func unpackHints(hints uint64) (base, last int) { return int(hints >> 32), int(uint32(hints)) }

// An entry is a slot above a running total.

func (w *Window) join(slot int64, total uint64) uint64 {
	return uint64(slot)<<(w.totalBits%64) | total
}

// slotOf is not for the oldest entry, which may be sealed.
func (w *Window) slotOf(entry uint64) int64 { return int64(entry >> (w.totalBits % 64)) }

func (w *Window) totalOf(entry uint64) uint64 { return entry & w.totalMask }

// A lap is a history's entries. They rise all the way round, from the oldest to
// the last.
type lap []atomic.Uint64

// wrap turns a place less than one lap past the end into one in the lap.
func (l lap) wrap(place int) int {
	if place >= len(l) {
		return place - len(l)
	}
	return place
}

// A tail is where a lap ends. Nothing has been appended for as long as the word at
// end is unchanged.
type tail struct {
	last, oldest uint64
	end          int // the place of the oldest entry, which follows the last
}

// tail starts from a hint of where the last entry is.
func (l lap) tail(hint int, totalMask uint64) tail {
	for t := (tail{oldest: l[hint].Load(), end: hint}); ; {
		t.last, t.end = t.oldest, l.wrap(t.end+1)
		if t.oldest = l[t.end].Load(); t.oldest&^sealed < t.last&^(sealed|totalMask) {
			return t
		}
	}
}

// base finds the last entry below a bound, starting from a hint, and counts the
// entries after it.
func (l lap) base(hint, end int, bound uint64) (base int, baseEntry uint64, live int) {
	if baseEntry = l[hint].Load(); baseEntry&^sealed >= bound {
		hint, baseEntry = end, l[end].Load() // it is ahead, or has been lapped
	}
	live = l.wrap(end - 1 - hint + len(l))
	if l[l.wrap(hint+1)].Load()&^sealed >= bound {
		return hint, baseEntry, live
	}
	passed, baseEntry := l.search(hint, baseEntry, live, 0, ^sealed, bound)
	return l.wrap(hint + passed), baseEntry, live - passed
}

// search looks at count entries after the one at from, in which the field
// (entry-offset)&mask rises. It returns how many have that below bound, and the
// last of those or else the one at from. Most answers are 0 or 1, so it doubles
// its stride before it bisects.
func (l lap) search(from int, entry uint64, count int, offset, mask, bound uint64) (int, uint64) {
	below := 0
	for stride, above := 1, count+1; above-below > 1; {
		try := min(below+stride, (below+above)>>1)
		stride = try
		if next := l[l.wrap(from+try)].Load(); (next-offset)&mask < bound {
			below, entry = try, next
		} else {
			above = try
		}
	}
	return below, entry
}

// goneBy returns a bound that is above just the entries that have left the window
// by a slot, counted from the origin.
func (w *Window) goneBy(slot int64) uint64 {
	return w.join(min(max(slot-w.span, -1), w.lastSlot)+1, 0)
}

// outdates reports whether a history shows that a head has been replaced: it has
// a later slot, or no longer has the base, which is below free.
func (w *Window) outdates(t tail, slot int64, free uint64) bool {
	return w.slotOf(t.last) > slot || t.oldest&^sealed >= free
}

// roseAgain reports whether an entry shows that a head has been replaced in its own slot.
// The later head may count from a later base, and so be more than the limit past this
// one's, where totals wrap. What was spent in one slot never does.
func (w *Window) roseAgain(h Head, origin int64, entry, baseEntry uint64) bool {
	if origin+w.slotOf(entry) != h.Slot || h.steps == 0 {
		return false
	}
	earlier := w.before(h).Total
	return w.totalOf(entry-baseEntry-earlier) > h.Total-earlier
}

// Holds reports, cheaply, that the window still holds the head's total at a slot no
// earlier than the head's. It may be false although it does.
func (w *Window) Holds(h Head, history History, slot int64) bool {
	if h = w.first(h); slot-h.Slot >= w.span || len(history) == 0 {
		return slot-h.Slot < w.span
	}
	entries, origin := lap(history[headerWords:]), int64(history[originWord].Load())
	base, _ := unpackHints(history[hintsWord].Load())
	// In this order, the second is the one appended before the first, or a later
	// one than both. Either may be sealed: the first then follows the last entry, and
	// the second is no base.
	after := entries[entries.wrap(base+1)].Load()
	baseEntry := entries[base].Load()
	return baseEntry < w.goneBy(h.Slot-origin) && (after >= w.goneBy(slot-origin) || after < baseEntry&^w.totalMask)
}
