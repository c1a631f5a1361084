package ring

import "slices"

// A View reads a head and its history in place, as a list of running totals.
type View struct {
	// The history's entries after base, up to the head's first slot, come first.
	entries        lap
	base, recorded int
	baseEntry      uint64
	origin         int64
	totalBits      uint
	// own has the head's slots, with running totals as their amounts.
	own []Charge
}

// View takes time logarithmic in the size of the history, and copies none of it.
//
// The head must be one that can no longer be swapped. If it is replaced all the same,
// what the view returns is of no use.
func (w *Window) View(h Head, history History) *View {
	v := &View{totalBits: w.totalBits, own: make([]Charge, 0, w.slotsIn(h))}
	v.findRecorded(w, h, history)
	for v.own = append(v.own, Charge{h.Slot, h.Total}); h.steps != 0; v.own = append(v.own, Charge{h.Slot, h.Total}) {
		h = w.before(h)
	}
	slices.Reverse(v.own)
	return v
}

// findRecorded locates the entries between the base and the head's first slot.
func (v *View) findRecorded(w *Window, h Head, history History) {
	if len(history) == 0 {
		return
	}
	entries, origin := lap(history[headerWords:]), int64(history[originWord].Load())
	first, last := w.first(h).Slot, h.Slot
	for {
		baseHint, lastHint := unpackHints(history[hintsWord].Load())
		t, free := entries.tail(lastHint, w.totalMask), w.goneBy(first-origin)
		if w.outdates(t, last-origin, free) { // the ring is in use again, and may never stand still
			return
		}
		base, baseEntry, live := entries.base(baseHint, t.end, free)
		recorded, _ := entries.search(base, baseEntry, live, 0, ^sealed, w.goneBy(first-origin+w.span-1))
		if entries[t.end].Load() == t.oldest { // a late caller may still be appending
			v.entries, v.base, v.recorded, v.baseEntry, v.origin = entries, base, recorded, baseEntry, origin
			return
		}
	}
}

// Len returns the number of running totals, which is at least 1.
func (v *View) Len() int { return v.recorded + len(v.own) }

// At returns the slot of one, and all that had been spent by then. Slots never fall as the
// index rises, and some of the first may have left the window.
func (v *View) At(index int) (slot int64, total uint64) {
	if index >= v.recorded {
		c := v.own[index-v.recorded]
		return c.Slot, c.Amount
	}
	entry := v.entries[v.entries.wrap(v.base+index+1)].Load()
	return v.origin + int64(entry>>(v.totalBits%64)), (entry - v.baseEntry) & (1<<(v.totalBits%64) - 1)
}
