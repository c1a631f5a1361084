package ring

// A Verdict is what a history says of a cost.
type Verdict struct {
	// Total is what the window holds, without the cost.
	Total uint64
	// Wait is the number of slots until the cost fits.
	Wait int64
	// Words, if not 0, is the size of a history to [Window.Move] to, before the
	// head is replaced.
	Words int
}

// Consult weighs a cost, up to the limit, at a slot from the head's to less than a
// span later. If the cost fits and is not 0, next is the head that pays it, and
// the history has whatever slots of the old head next has no room for.
//
// It returns false if it met another caller's append: start again from the head.
func (w *Window) Consult(h Head, history History, slot int64, cost uint64) (next Head, v Verdict, ok bool) {
	first, leaving := w.first(h), h.Total+cost-min(w.limit, h.Total+cost)
	var left uint64 // how much of the head's total has left the window
	if slot-first.Slot >= w.span {
		left = w.leftBy(h, slot)
	}
	if len(history) == 0 {
		if v.Total = h.Total - left; left < leaving {
			v.Wait = w.span - (slot - w.slotReaching(h, leaving))
		} else if cost > 0 {
			if next, ok = w.Add(h, slot, cost); !ok {
				next, v.Words = Head{Slot: slot, Total: v.Total + cost}, w.wordsFor(w.slotsIn(h))
			}
		}
		return next, v, true
	}

	entries, origin, hints := lap(history[headerWords:]), int64(history[originWord].Load()), history[hintsWord].Load()
	baseHint, lastHint := unpackHints(hints)
	t := entries.tail(lastHint, w.totalMask)
	free := w.goneBy(first.Slot - origin)
	if w.outdates(t, h.Slot-origin, free) {
		return next, v, false
	}
	base, baseEntry, live := entries.base(baseHint, t.end, free)
	if w.roseAgain(h, origin, t.last, baseEntry) {
		return next, v, false
	}
	gone, lastGone := entries.search(base, baseEntry, live, 0, ^sealed, w.goneBy(slot-origin))
	// Running totals wrap, but none that matters is more than the limit past the base's.
	left = max(left, w.totalOf(lastGone-baseEntry))

	if v.Total = h.Total - left; left < leaving {
		at := w.slotReaching(h, leaving)
		if short, _ := entries.search(base, baseEntry, live, baseEntry, w.totalMask, leaving); short < live {
			at = origin + w.slotOf(entries[entries.wrap(base+short+1)].Load())
		}
		v.Wait = w.span - (slot - at)
		if base != baseHint { // so that the next denial needs only Holds
			history[hintsWord].CompareAndSwap(hints, packHints(base, lastHint))
		}
	} else if cost > 0 {
		if next, ok = w.Add(h, slot, cost); !ok {
			next = Head{Slot: slot, Total: v.Total + cost}
			over := w.overBy(h, slot)
			over.Slot -= origin
			needed := live + w.slotsIn(over)
			if needed < len(entries) && t.oldest&sealed == 0 && over.Slot <= w.lastSlot && !w.sparse(entries, t.end, live, over.Slot) {
				last, ok := w.record(entries, t, over, baseEntry, free)
				history[hintsWord].CompareAndSwap(hints, packHints(entries.wrap(base+gone), last))
				return next, v, ok
			}
			v.Words = w.wordsFor(needed)
		}
	}
	return next, v, entries[t.end].Load() == t.oldest
}

// record appends those of a head's slots that a history lacks, overwriting only
// entries below free. It returns the place of the last entry.
func (w *Window) record(entries lap, t tail, h Head, baseEntry, free uint64) (last int, ok bool) {
	var facts [maxSteps + 1]uint64
	n := 0
	for lastSlot := w.slotOf(t.last); h.Slot > lastSlot || h.Slot == lastSlot && h.Total > w.totalOf(t.last-baseEntry); h = w.before(h) {
		facts[n] = w.join(h.Slot, w.totalOf(baseEntry+h.Total))
		if n++; h.steps == 0 {
			break
		}
	}
	last, ok = entries.wrap(t.end+len(entries)-1), n > 0 || entries[t.end].Load() == t.oldest
	for n--; n >= 0; n-- {
		if t.oldest >= free || !entries[t.end].CompareAndSwap(t.oldest, facts[n]) {
			return last, false
		}
		last, t.end = t.end, entries.wrap(t.end+1)
		t.oldest = entries[t.end].Load()
	}
	return last, ok
}
