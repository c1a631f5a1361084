package ring

// A Head is a key's latest charges.
type Head struct {
	// Slot is that of the last.
	Slot int64
	// Total is what the window held at the first, and all that has been spent
	// since. It is 0 only for a new key.
	Total uint64
	// steps leads back from the last to the first. Each step is the gap from the
	// slot before, above what was spent in this one, less one. The last is lowest.
	steps uint64
}

// Pack returns a head as 63 bits, counted from an epoch: a slot less than a span
// after the head's, and at most [Window.Horizon] before it.
func (w *Window) Pack(h Head, epoch int64) uint64 {
	return uint64(h.Slot-epoch+w.span-1)<<(w.headBits%64) | h.steps<<(w.totalBits%64) | h.Total
}

// Unpack undoes [Window.Pack]. The word 0 is a new key.
func (w *Window) Unpack(word uint64, epoch int64) Head {
	return Head{
		Slot:  int64(word>>(w.headBits%64)) - w.span + 1 + epoch,
		Total: word & w.totalMask,
		steps: word & (1<<(w.headBits%64) - 1) >> (w.totalBits % 64),
	}
}

// Add returns the head after a cost, up to the limit, is spent in a slot no
// earlier than its own; after a cost of 0, that is of no use. It returns false unless the head alone can tell that the
// cost fits, and can hold it: then [Window.Consult] the key's history.
func (w *Window) Add(h Head, slot int64, cost uint64) (next Head, ok bool) {
	next = Head{slot, h.Total + cost, h.steps}
	switch gap := slot - h.Slot; {
	case gap >= w.span || h.Total == 0:
		return Head{Slot: slot, Total: cost}, true
	case gap > 0:
		next.steps = h.steps<<(w.stepBits%64) | uint64(gap)<<(w.costBits%64) | (cost - 1)
		ok = h.steps < w.roomySteps && cost <= w.maxCost
	case h.steps != 0:
		next.steps += cost
		ok = h.steps&(w.maxCost-1)+cost < w.maxCost
	default:
		ok = true
	}
	return next, ok && next.Total <= w.limit
}

// TotalAt returns the window's total at a slot no earlier than the head's, if that
// is plain from the head.
func (w *Window) TotalAt(h Head, slot int64) (total uint64, known bool) {
	if slot-h.Slot >= w.span {
		return 0, true
	}
	return h.Total, slot == h.Slot && h.steps == 0 || h.Total == 0
}

// before returns a head that has steps as it was before its last slot.
func (w *Window) before(h Head) Head {
	step := h.steps & (1<<(w.stepBits%64) - 1)
	return Head{h.Slot - int64(step>>(w.costBits%64)), h.Total - step&(w.maxCost-1) - 1, h.steps >> (w.stepBits % 64)}
}

// first returns a head as it was after its first slot.
func (w *Window) first(h Head) Head {
	for h.steps != 0 {
		h = w.before(h)
	}
	return h
}

func (w *Window) slotsIn(h Head) (slots int) {
	for slots = 1; h.steps != 0; slots++ {
		h.steps >>= w.stepBits % 64
	}
	return slots
}

// overBy returns the part of a head that takes no more charges at a slot. If that
// is the head's own, it must have steps.
func (w *Window) overBy(h Head, slot int64) Head {
	if slot == h.Slot {
		return w.before(h)
	}
	return h
}

// leftBy returns how much of a head's total has left the window by a slot, which
// its first slot has.
func (w *Window) leftBy(h Head, slot int64) uint64 {
	for slot-h.Slot < w.span {
		h = w.before(h)
	}
	return h.Total
}

// slotReaching returns the first of a head's slots by which its total had reached
// an amount.
func (w *Window) slotReaching(h Head, amount uint64) int64 {
	for h.steps != 0 && w.before(h).Total >= amount {
		h = w.before(h)
	}
	return h.Slot
}
