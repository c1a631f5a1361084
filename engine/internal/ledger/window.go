package ledger

import (
	"math"
	"time"

	"github.com/weir/weir/engine/internal/counter"
	"github.com/weir/weir/engine/internal/saturate"
)

// expiredSlot returns the last slot that no longer counts.
func (l *ledger) expiredSlot() int64 { return l.step - l.limit.Span }

func (l *ledger) addToSlot(slot int64, units uint64) {
	l.amounts.dropThrough(l.expiredSlot())
	l.amounts.add(slot, units)
	l.lastSlot = max(l.lastSlot, slot)
}

// firstFit returns the first slot from slot on in which cost fits, if a charge counts for span
// slots and none is made later.
func (l *ledger) firstFit(cost uint64, slot, span int64) int64 {
	total := l.amounts.sum(slot-span, slot)
	if total+cost <= l.limit.Burst {
		return slot
	}
	return addSlots(l.amounts.firstReaching(slot-span, total+cost-l.limit.Burst), uint64(span))
}

// addSlots saturates. The slot may be negative.
func addSlots(slot int64, count uint64) int64 {
	return slot + int64(min(count, math.MaxInt64-uint64(max(slot, 0))))
}

// debtSpan returns the number of slots in which a debt is charged one count. The sliding counter
// takes one in each window, as a client that never stops would spend.
func (l *ledger) debtSpan() int64 {
	if l.limit.CounterPeriod != 0 {
		return 1
	}
	return l.limit.Span
}

// payDebtThatFits charges as much of the debt as fits now, unless a reservation is before it.
// A slot to come is never charged early, since the count may be lower by then.
func (l *ledger) payDebtThatFits() {
	total := l.amounts.sum(l.step-l.debtSpan(), l.step)
	if units := min(l.debt, l.limit.Burst-min(total, l.limit.Burst)); units > 0 && l.debtSlot == l.step {
		l.addToSlot(l.step, units)
		l.debt -= units
	}
}

// payDebt charges the debt in installments of at most the count, each in the first slot in
// which it fits, up to and including the slot through. They go around any reservations.
func (l *ledger) payDebt(through int64) {
	for count, span := l.limit.Burst, l.debtSpan(); l.debt > 0; {
		units, last := min(l.debt, count), through
		slot := l.firstFit(units, l.debtSlot, span)
		if l.lastSlot > l.debtSlot {
			reserved := l.amounts.firstReaching(l.debtSlot, 1)
			if reserved <= min(slot, through) {
				l.debtSlot = reserved
				continue
			}
			last = min(last, reserved-1)
		}
		if slot > last {
			return
		}
		// Of a run of whole installments, only the last two can still count.
		due := l.debt / count
		if last < math.MaxInt64 {
			due = min(due, uint64((last-slot)/span)+1)
		}
		if due > 2 {
			slot, l.debt = addSlots(slot, saturate.ScaleUp(due-2, uint64(span), 1)), l.debt-(due-2)*count
		}
		l.addToSlot(slot, units)
		l.debt, l.debtSlot = l.debt-units, slot
	}
}

// paidAmountAt returns what a slot holds once the debt has been charged, which time does not change.
func (l *ledger) paidAmountAt(slot int64) uint64 {
	paid := *l
	paid.payDebt(slot)
	return paid.amounts.at(slot)
}

// evaluateWindow answers as of the key's last charge, if a debt or a reservation puts that in the future.
func (l *ledger) evaluateWindow(cost uint64, now int64) (r Result) {
	paid := *l
	paid.payDebt(math.MaxInt64)
	slot := max(l.step, paid.lastSlot)
	if l.limit.CounterPeriod != 0 {
		return paid.evaluateCounter(cost, slot, now)
	}
	span, lastSlot := l.limit.Span, paid.lastSlot
	if fit := paid.firstFit(cost, slot, span); fit > l.step {
		r.RetryAfter, cost = l.timeUntilSlot(fit, 0, now), 0
	} else if cost > 0 {
		lastSlot = slot
	}
	if slot == l.step {
		r.Remaining = int64(l.limit.Burst - min(paid.amounts.sum(slot-span, slot)+cost, l.limit.Burst))
	}
	if lastSlot > l.expiredSlot() {
		r.ResetAfter = l.timeUntilSlot(lastSlot, span, now)
	}
	return r
}

// timeUntilSlot returns the time until count slots after slot, which may have saturated.
func (l *ledger) timeUntilSlot(slot, count int64, now int64) time.Duration {
	if slot == math.MaxInt64 {
		return math.MaxInt64
	}
	return l.timeUntil(uint64(slot)+uint64(count), now)
}

func (l *ledger) evaluateCounter(cost uint64, slot, now int64) (r Result) {
	c, totals, left := l.counterAt(slot, now)
	if slot == l.step {
		_, r.Remaining, r.RetryAfter, r.ResetAfter = c.Evaluate(totals, left, cost)
		return r
	}
	start := int64(l.timeUntilSlot(slot, 0, now))
	_, _, wait, _ := c.Evaluate(totals, left, cost)
	return Result{RetryAfter: time.Duration(saturate.After(start, wait)), ResetAfter: l.timeUntilSlot(slot, 2, now)}
}

// counterAt returns a sliding counter's totals in a slot, and the nanoseconds that are left of it.
func (l *ledger) counterAt(slot, now int64) (c counter.Counter, totals counter.Totals, left uint64) {
	period := l.limit.CounterPeriod
	totals = counter.Totals{Previous: l.amounts.at(slot - 1), Current: l.amounts.at(slot)}
	return counter.New(int64(l.limit.Burst), int64(l.limit.Burst), period), totals, uint64(min(l.timeUntilSlot(slot, 1, now), period))
}

// heldInWindow returns the units that count now, and those in slots to come.
func (l *ledger) heldInWindow(now int64) (present, future uint64) {
	future = l.amounts.sum(l.step, math.MaxInt64)
	if l.limit.CounterPeriod == 0 {
		return l.amounts.sum(l.expiredSlot(), l.step), future
	}
	c, totals, left := l.counterAt(l.step, now)
	return c.Used(totals, left), future
}

// refundSlot takes up to units off a slot that still counts, and reports whether it took any.
func (l *ledger) refundSlot(slot int64, units uint64) bool {
	if slot <= l.expiredSlot() {
		return false
	}
	held := l.amounts.at(slot)
	l.amounts.add(slot, -min(units, held))
	if slot == l.lastSlot && units >= held {
		l.lastSlot = l.expiredSlot()
		if total := l.amounts.sum(l.lastSlot, slot); total > 0 {
			l.lastSlot = l.amounts.firstReaching(l.lastSlot, total)
		}
	}
	// A partial installment in any other slot would postpone the whole ones.
	if l.debtSlot = max(l.step, min(l.debtSlot, l.lastSlot)); slot == l.debtSlot {
		l.payDebtThatFits()
	}
	l.payDebt(l.step)
	return min(units, held) > 0
}

// mergeLastSlots moves the amount of the last slot but one to the last, which errs strict.
func (l *ledger) mergeLastSlots() {
	if total := l.amounts.sum(l.expiredSlot(), l.lastSlot-1); l.lastSlot > l.expiredSlot() && total > 0 {
		slot := l.amounts.firstReaching(l.expiredSlot(), total)
		units := l.amounts.at(slot)
		l.amounts.add(slot, -units)
		l.amounts.add(l.lastSlot, units)
	}
}
