package ring

// A Charge is what a key spent in one slot.
type Charge struct {
	Slot   int64
	Amount uint64
}

// Charges lists, oldest first, what a head's window holds at a slot, or at its own
// if that is later. The head must be fit for a [Window.View].
func (w *Window) Charges(h Head, history History, slot int64) []Charge {
	view := w.View(h, history)
	slot = max(slot, h.Slot)
	held, before := make([]Charge, 0, view.Len()), uint64(0)
	for i := range view.Len() {
		var c Charge
		c.Slot, c.Amount = view.At(i)
		c.Amount, before = c.Amount-before, c.Amount
		switch last := len(held) - 1; {
		case c.Amount == 0 || slot-c.Slot >= w.span:
		case last >= 0 && held[last].Slot == c.Slot:
			held[last].Amount += c.Amount
		default:
			held = append(held, c)
		}
	}
	return held
}

// Build returns a head that holds charges, which are in order, lie within one span
// and add up to no more than the limit that the window was made with.
//
// If they need a history, it asks allocate for that many words, all zero. Given
// fewer, it merges the oldest charges into later ones, which errs strict.
func (w *Window) Build(charges []Charge, allocate func(words int) History) Head {
	var h Head
	fits := true
	for _, c := range charges {
		next, ok := w.Add(h, c.Slot, c.Amount)
		h, fits = next, fits && ok && c.Amount > 0
	}
	if fits || len(charges) == 1 {
		return h
	}

	h.steps, h.Total = 0, 0
	earlier := len(charges) - 1
	history := allocate(w.wordsFor(earlier))
	merged := earlier - min(earlier, max(len(history)-headerWords-1, 0))
	origin := h.Slot - w.span
	for i, c := range charges {
		if h.Total += c.Amount; i >= merged && i < earlier {
			setPrivate(&history[headerWords+i-merged], w.join(c.Slot-origin, h.Total))
		}
	}
	if len(history) > 0 {
		startHistory(history, origin, max(earlier-merged-1, 0))
	}
	return h
}
