package model

import (
	"math/big"
	"slices"
	"sort"
)

// A window lists every charge that still counts. The fixed window, the sliding
// window and the sliding log differ only in when one stops counting.
type window struct {
	count  int64
	period *big.Rat
	ends   ending
	rounds bool // whether the limiter may count a charge for too long
	// weighted makes it a sliding counter, in which a charge fades out evenly in the period after its end.
	weighted bool
	charges  []charge // one for each slot that holds anything, oldest first
	// debt is yet to be charged, at debtTime or later.
	debt     int64
	debtTime *big.Rat
}

// A charge is the total of one slot. It is a reservation until start.
type charge struct {
	cost       int64
	start, end *big.Rat
}

// An ending returns when a charge made now stops counting.
type ending func(now, period *big.Rat) *big.Rat

// withItsWindow ends a charge at the next multiple of the period.
func withItsWindow(now, period *big.Rat) *big.Rat {
	return add(mul(floor(quo(now, period)), period), period)
}

// afterSlots counts a charge in its own slot, and in that many more.
func afterSlots(slots int64) ending {
	return func(now, period *big.Rat) *big.Rat {
		length := quo(period, whole(slots))
		return mul(add(floor(quo(now, length)), whole(slots+1)), length)
	}
}

func (w window) at(now *big.Rat) usage {
	w = w.payDebt(now)
	for len(w.charges) > 0 && !less(now, w.getExpiry(w.charges[0])) {
		w.charges = w.charges[1:]
	}
	w.debtTime = larger(w.debtTime, now)
	return w
}

func (w window) getExpiry(c charge) *big.Rat {
	if w.weighted {
		return add(c.end, w.period)
	}
	return c.end
}

// findSlot returns the index of the charge with that end, or else of the first with a later one.
func (w window) findSlot(end *big.Rat) (index int, found bool) {
	index = sort.Search(len(w.charges), func(i int) bool { return !less(w.charges[i].end, end) })
	return index, index < len(w.charges) && same(w.charges[index].end, end)
}

func (w window) getSlotTotal(end *big.Rat) int64 {
	if index, found := w.findSlot(end); found {
		return w.charges[index].cost
	}
	return 0
}

// getActiveCharges returns the charges that have started and not ended at a time, and their total.
func (w window) getActiveCharges(when *big.Rat) (active []charge, total int64) {
	active = w.charges[sort.Search(len(w.charges), func(i int) bool { return less(when, w.charges[i].end) }):]
	for len(active) > 0 && less(when, active[len(active)-1].start) {
		active = active[:len(active)-1]
	}
	for _, c := range active {
		total += c.cost
	}
	return active, total
}

// getUsed returns the units that count at a time.
func (w window) getUsed(when *big.Rat) *big.Rat {
	_, total := w.getActiveCharges(when)
	if !w.weighted {
		return whole(total)
	}
	end := w.ends(when, w.period)
	return add(whole(total), mul(whole(w.getSlotTotal(sub(end, w.period))), quo(sub(end, when), w.period)))
}

// findFirstFit returns the first time, no earlier than from, at which cost fits beside the active charges.
func (w window) findFirstFit(cost int64, from *big.Rat) *big.Rat {
	active, total := w.getActiveCharges(from)
	for i := 0; total+cost > w.count; i++ {
		from, total = active[i].end, total-active[i].cost
	}
	return from
}

// getLastStart returns the start of the last reservation, or now if there is none.
func (w window) getLastStart(now *big.Rat) *big.Rat {
	if len(w.charges) == 0 {
		return now
	}
	return larger(now, w.charges[len(w.charges)-1].start)
}

func (w window) room(now *big.Rat) *big.Rat {
	if less(now, w.payDebt(nil).getLastStart(now)) {
		return whole[int64](-1)
	}
	return sub(whole(w.count), w.getUsed(now))
}

func (w window) roomAt(cost int64, now *big.Rat) *big.Rat {
	w = w.payDebt(nil)
	when := w.findFirstFit(cost, w.getLastStart(now))
	if w.weighted {
		end := w.ends(when, w.period)
		if spare, previous := w.count-w.getSlotTotal(end)-cost, w.getSlotTotal(sub(end, w.period)); spare < previous {
			return sub(end, mul(big.NewRat(spare, previous), w.period))
		}
	}
	return when
}

func (w window) clearAt(now *big.Rat) *big.Rat {
	if w = w.payDebt(nil); len(w.charges) == 0 {
		return now
	}
	return w.getExpiry(w.charges[len(w.charges)-1])
}

func (w window) charged(cost int64, when *big.Rat) usage { return w.addCharge(cost, when) }

func (w window) addCharge(cost int64, when *big.Rat) window {
	c := charge{cost, when, w.ends(when, w.period)}
	if w.weighted {
		c.start = sub(c.end, w.period)
	}
	index, found := w.findSlot(c.end)
	rest := w.charges[index:]
	if found {
		c.cost, c.start, rest = c.cost+rest[0].cost, smaller(c.start, rest[0].start), rest[1:]
	}
	w.charges = slices.Concat(w.charges[:index], []charge{c}, rest)
	return w
}

func (w window) addDebt(units int64, now *big.Rat) usage {
	if w.debt == 0 {
		w.debtTime = w.getLastStart(now)
	}
	w.debt = min(w.debt+units, maxDebt)
	return w.payDebtThatFits(now)
}

// payDebtThatFits charges as much of the debt as fits now, unless a reservation is before it.
func (w window) payDebtThatFits(now *big.Rat) window {
	_, total := w.getActiveCharges(now)
	if units := min(w.debt, w.count-total); units > 0 && !less(now, w.debtTime) {
		w.debt -= units
		return w.addCharge(units, now)
	}
	return w
}

// payDebt charges installments of at most the count, each at the first time that it fits beside
// the reservations so far. It stops after the time through, unless that is nil.
func (w window) payDebt(through *big.Rat) window {
	for w.debt > 0 {
		units := min(w.debt, w.count)
		when := ceiling(w.findFirstFit(units, w.debtTime))
		next := slices.IndexFunc(w.charges, func(c charge) bool { return less(w.debtTime, c.start) })
		isBehindReservation := next >= 0 && !less(when, w.charges[next].start)
		if isBehindReservation {
			when = w.charges[next].start
		}
		if through != nil && less(through, when) {
			break
		}
		if w.debtTime = when; !isBehindReservation {
			w = w.addCharge(units, when)
			w.debt -= units
		}
	}
	return w
}

func (w window) isLast(r receipt, _ *big.Rat) bool {
	end := w.ends(r.time, w.period)
	index, found := w.findSlot(end)
	return found && index == len(w.charges)-1 &&
		w.payDebt(r.time).getSlotTotal(end) == r.after.(window).payDebt(r.time).getSlotTotal(end)
}

func (w window) refund(r receipt, units int64, now *big.Rat) (_ usage, given bool) {
	end := w.ends(r.time, w.period)
	index, found := w.findSlot(end)
	if !found {
		return w, false
	}
	w.charges = slices.Clone(w.charges)
	if w.charges[index].cost -= units; w.charges[index].cost <= 0 {
		w.charges = slices.Delete(w.charges, index, index+1)
	}
	if w.debtTime = smaller(w.debtTime, w.getLastStart(now)); same(w.ends(w.debtTime, w.period), end) {
		w = w.payDebtThatFits(now)
	}
	return w.payDebt(now), true
}

func (w window) held(now *big.Rat) (all, ahead *big.Rat) {
	units := w.debt
	for _, c := range w.charges {
		if less(now, c.start) {
			units += c.cost
		}
	}
	return add(ceiling(w.getUsed(now)), whole(units)), whole(units)
}

// inheritUsage returns the window with the units of old as spent now, and its debts and reservations as a debt.
func (w window) inheritUsage(old usage, now *big.Rat) usage {
	all, ahead := old.held(now)
	if spent := roundUp(all) - roundUp(ahead); spent > 0 {
		w = w.addCharge(spent, now)
	}
	return w.addDebt(roundUp(ahead), now)
}

func (w window) slowed(stretch *big.Rat) usage {
	if w.rounds {
		w.period = mul(w.period, stretch)
	}
	return w
}

func (w window) equal(other usage) bool {
	return w.debt == other.(window).debt && slices.EqualFunc(w.charges, other.(window).charges, func(a, b charge) bool {
		return a.cost == b.cost && same(a.end, b.end)
	})
}
