package ledger

// maxRebuiltEntries is the size up to which a ring may be rebuilt soon after each refund. A
// larger one stays a ledger for a span, so that rebuilding it costs O(1) for each charge.
const maxRebuiltEntries = 64

// A Receipt is what a refund needs to know of a charge. It holds no pointer, so that an
// authority can send it.
type Receipt struct {
	Time int64
	Cost uint64
	// Position is a window's slot, or the tick at which the charge left a bucket to be full again.
	Position uint64
	// Backlog is what the bucket, or that slot, held just after the charge.
	Backlog Tokens
	// The rest are the account's, and are 0 for a charge to a word.
	Lineage, Version, Refunded uint64
}

// rebase returns a receipt whose counters can be compared with the account's, and whether it is valid.
func (a *Account) rebase(r Receipt) (_ Receipt, valid bool) {
	if r.Lineage == a.lineage {
		return r, true
	}
	r.Version, r.Refunded = 0, 0
	return r, !a.wasReset
}

// IsLast reports whether the key is still as a charge under from left it.
func (a *Account) IsLast(from *Limit, r Receipt, now int64) bool {
	l := &a.current
	r, valid := a.rebase(r)
	switch {
	case !valid || r.Refunded != a.refunded:
		return false
	case l.limit.IsBucket() && from.equal(l.limit):
		return l.fullTick() == r.Position
	case l.limit.IsBucket():
		return from.IsBucket() && l.hasNoLaterCharge(from, &r, now)
	}
	return from.hasSameSlots(l.limit) && l.lastSlot == int64(r.Position) && l.paidAmountAt(l.lastSlot) == r.Backlog.Units
}

// IsOverCapacity reports whether the key is a bucket with a debt or a reservation.
func (a *Account) IsOverCapacity() bool { return a.current.excess() != Tokens{} }

// Refund gives back up to units of a charge that was made under from, wherever it still counts.
// It reports whether the account has changed.
func (a *Account) Refund(from *Limit, r Receipt, units uint64, now int64) (given bool) {
	isLast := a.IsLast(from, r, now)
	r, valid := a.rebase(r)
	if !valid {
		return false
	}
	before, refundedSince, mostGiven := *a, a.refunded-r.Refunded, uint64(0)
	refund := func(l *ledger) {
		// A ledger that was started later has the charge only within a sum.
		hasCharge := r.Version >= l.version && r.Lineage == a.lineage && a.lineage != 0
		switch {
		case from.hasSameSlots(l.limit):
			given = l.refundSlot(int64(r.Position), units) || given
		case !l.limit.IsBucket():
			given = hasCharge && l.refundSlot(l.limit.Grid.Ahead(r.Time), units) || given
		case hasCharge || from.IsBucket():
			amount := Tokens{Units: units}
			if !isLast || l != &a.current {
				amount = minTokens(amount, l.refundBound(from, &r, refundedSince, now))
			}
			clampedBefore := l.clampedUnits
			mostGiven = max(mostGiven, l.refundBucket(amount, &r).RoundUp())
			given = given || mostGiven > 0 || l.clampedUnits != clampedBefore
		}
	}
	refund(&a.current)
	a.updateFormers(now, refund)

	// No receipt is later than the last charge, so none has to learn of its refund.
	if mostGiven > 0 && !isLast {
		a.assignLineage()
		a.refunded, a.keepUntil = a.refunded+mostGiven, before.ExpiresAt(now)
	} else if given && a.current.amounts.entryCount() > maxRebuiltEntries {
		a.keepUntil = before.ExpiresAt(now)
	}
	return given
}
