package engine

import (
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/ring"
	"github.com/weir/weir/shard"
)

// windows is the fixed window, the sliding window and the sliding log. Each is a
// limit on a span of slots: one, a few dozen, or one for every nanosecond.
type windows struct {
	rule
	ring.Window
	// scaledLag is how far the quick clock may be behind, in the grid's own units, and lagSteps in slots.
	scaledLag uint64
	lagSteps  int64
}

func newWindows(base rule, limit Limit) *rule {
	shape := base.core.shapeFor(windowShapeKey(limit, base.maxCount))
	window, _ := ring.New(uint64(base.maxCount), shape.Span) // the span was chosen to fit
	w := &windows{rule: base, Window: window.Lowered(uint64(limit.count))}
	w.scaledLag, w.lagSteps = shape.Grid.Scale(w.clock.Lag())
	w.algorithm, w.enforced.Shape, w.decay, w.horizon, w.hasHistory = w, shape, window.Decay(), window.Horizon(), shape.Span > 1
	return &w.rule
}

// allowAt may deny at its own time, unless the key has been charged in a later slot.
// Only the quick clock's lag is left to rule out.
func (w *windows) allowAt(probe shard.Probe, now int64, arrived bool) bool {
	if w.AlwaysConsults() {
		probe.PrefetchIndex()
	}
	slot, left := w.grid().Locate(now)
	if slot = max(slot, probe.Epoch()); slot-probe.Epoch() > w.horizon {
		return allow(probe)
	}
	// A head that has spent only in this slot is this word, plus its total.
	unspent, expired := w.Pack(ring.Head{Slot: slot}, probe.Epoch()), uint64(slot-probe.Epoch())*w.decay
	cell := probe.ReadQuickly(arrived)
	switch total := cell.State() - unspent; {
	case total-1 < w.Limit()-1:
		return cell.Swap(cell.State()+1) || allowAgain(probe)
	case total == w.Limit() && left > w.scaledLag:
		return false
	case cell.State()-1 < expired:
		return cell.Swap(unspent+1) || allowAgain(probe)
	}
	return w.allowAcrossSlots(probe, cell, slot, left)
}

// allowAcrossSlots is apart so that the common cases have few registers to save.
func (w *windows) allowAcrossSlots(probe shard.Probe, cell shard.Cell, slot int64, left uint64) bool {
	head := w.Unpack(cell.State(), probe.Epoch())
	if cell.Frozen() || head.Slot > slot {
		return allow(probe)
	}
	next, fits := w.Add(head, slot, 1)
	if !fits {
		latest := slot
		if left <= w.scaledLag {
			latest += w.lagSteps
		}
		if head.Total == w.Limit() {
			if total, known := w.TotalAt(head, latest); known && total > 0 || w.Holds(head, probe.Annex(cell).Words(), latest) {
				return false
			}
		}
		var v ring.Verdict
		if next, v, fits = w.consult(probe, cell, head, slot, 1); !fits || v.Wait > 0 {
			return (!fits || v.Wait <= latest-slot) && allow(probe)
		}
	}
	state := w.Pack(next, probe.Epoch())
	return cell.State() != 0 && cell.Swap(state) || w.finishAllow(probe, cell, state, slot)
}

// consult is [ring.Window.Consult] on a key's annex, which it replaces if need be.
func (w *windows) consult(probe shard.Probe, cell shard.Cell, head ring.Head, slot int64, cost uint64) (ring.Head, ring.Verdict, bool) {
	annex := probe.Annex(cell)
	next, v, ok := w.Consult(head, annex.Words(), slot, cost)
	if ok && v.Words > 0 {
		move := func(to ring.History) bool { return w.Move(head, slot, annex.Words(), to) }
		// At the memory cap the head goes unrecorded, which errs strict.
		ok = w.core.table.ReplaceAnnex(probe, cell, annex, v.Words, move) != shard.Retry
	}
	return next, v, ok
}

func (w *windows) weigh(probe shard.Probe, state uint64, at moment, cost uint64) (paid uint64, a answer, ok bool) {
	if total := state - w.Pack(ring.Head{Slot: at.step}, at.epoch); total-1 < w.Limit() && cost != 0 && (total+cost <= w.Limit() || !w.hasHistory) {
		// Its head is of this slot alone, which says all but when an earlier slot leaves.
		if a.resetAfter = w.grid().Until(uint64(at.step)+uint64(w.Span()), at.now); total+cost > w.Limit() {
			a.retryAfter = a.resetAfter
		} else {
			total, paid = total+cost, state+cost
		}
		a.remaining = int64(w.Limit() - total)
		return paid, a, true
	}
	head := w.Unpack(state, at.epoch)
	slot := max(at.step, head.Slot)
	total, known := w.TotalAt(head, slot)
	next, fits := w.Add(head, slot, cost)
	var v ring.Verdict
	if !known || !fits {
		cell := probe.Read()
		if cell.State() != state {
			return 0, a, false
		}
		if next, v, ok = w.consult(probe, cell, head, slot, cost); !ok {
			return 0, a, false
		}
		total = v.Total
	}
	switch {
	case cost == 0:
	case v.Wait > 0:
		a.retryAfter = w.grid().Until(uint64(slot)+uint64(v.Wait), at.now)
	default:
		total, head, paid = total+cost, next, w.Pack(next, at.epoch)
	}
	if total > 0 {
		a.resetAfter = w.grid().Until(uint64(head.Slot)+uint64(w.Span()), at.now)
	}
	a.remaining = int64(w.Limit() - min(total, w.Limit()))
	return paid, a, true
}

// refundWord takes only a fixed window. A ring's head agrees with its history only while it rises.
func (w *windows) refundWord(state, charged uint64, at moment, units uint64) (next uint64, ok bool) {
	head := w.Unpack(state, at.epoch)
	if charged != 0 && head.Slot == w.Unpack(charged, at.epoch).Slot && head.Slot >= at.step {
		state -= min(units, head.Total)
	}
	return state, !w.hasHistory
}

func (w *windows) unpack(state uint64, annex shard.Annex, epoch int64) ledger.Account {
	head := w.Unpack(state, epoch)
	if total, known := w.TotalAt(head, head.Slot); known && (annex == shard.Annex{} || total == 0) {
		return ledger.New(&w.enforced, head.Slot, ledger.Usage{Charges: []ring.Charge{{Slot: head.Slot, Amount: total}}[:min(total, 1)]})
	}
	return ledger.FromRing(&w.enforced, head.Slot, w.View(head, annex.Words()))
}

func (w *windows) pack(usage ledger.Usage, at moment, newAnnex func(words int) shard.Annex) (state uint64, annex shard.Annex, ok bool) {
	var total uint64
	for _, c := range usage.Charges {
		total += c.Amount
	}
	if total == 0 || total > uint64(w.maxCount) {
		return 0, annex, total == 0
	}
	ok = true
	head := w.Build(usage.Charges, func(words int) ring.History {
		if ok = newAnnex != nil; ok {
			annex = newAnnex(words)
		}
		return annex.Words()
	})
	return w.Pack(head, at.epoch), annex, ok
}

// ledgerReceipt has no total for the slot. Only a reservation needs that, and it goes to an account.
func (w *windows) ledgerReceipt(state uint64, at moment) ledger.Receipt {
	return ledger.Receipt{Position: uint64(w.Unpack(state, at.epoch).Slot)}
}
