package ledger

import (
	"math"
	"slices"

	"github.com/weir/weir/engine/internal/saturate"
)

// MaxFormers is how many former limits an account remembers.
const MaxFormers = 8

// MoveTo puts the key under another limit, whose step is that of now.
func (a *Account) MoveTo(to *Limit, step, now int64) {
	old := a.current
	if old.limit.equal(to) && old.limit.ID == to.ID {
		a.current.limit = to
		return
	}
	a.assignLineage()
	a.version++
	a.updateFormers(now, func(*ledger) {})
	formerCount := len(a.formers)
	if a.current = a.startLedger(to, step, now); len(a.formers) < formerCount {
		if a.current.takeOverDebt(&old, now); a.WasClamped() { // a word would let refunds pass what was left out
			a.keepUntil = max(a.keepUntil, a.current.expiresAt(now))
		}
	}
	if !old.isEmpty() && !a.current.covers(&old) {
		a.retire(old, now)
	}
}

// startLedger returns the ledger for a limit. It takes a former ledger that the new one
// continues off the list.
func (a *Account) startLedger(to *Limit, step, now int64) ledger {
	old := &a.current
	index := -1
	// A former ledger may lack the slots of the current one's reservations.
	if !old.limit.hasSameSlots(to) || old.lastSlot <= old.step {
		index = slices.IndexFunc(a.formers, func(l ledger) bool { return l.limit.equal(to) })
	}
	if index < 0 && !old.limit.hasSameSlots(to) {
		index = slices.IndexFunc(a.formers, func(l ledger) bool { return l.limit.hasSameSlots(to) })
	}
	sources := a.formers
	if index >= 0 {
		former := a.formers[index]
		old, sources = &former, nil
		a.formers = slices.Delete(a.formers, index, index+1)
	} else if old.limit.equal(to) { // only its throttle has changed
		sources = nil
	}
	if old.limit.hasSameSlots(to) {
		next := *old
		next.limit = to
		next.payDebtThatFits()
		return next
	}

	held, ahead := old.held(to, now)
	if index >= 0 { // the charges that this bucket would have denied are no debt
		ahead = Tokens{Units: old.debt}
	}
	for i := range sources {
		formerHeld, _ := sources[i].held(to, now)
		held = maxTokens(held, formerHeld)
	}
	next := newLedger(to, step, Usage{})
	next.version = a.version
	if !to.IsBucket() {
		if present := held.Units - ahead.Units; present > 0 {
			next.addToSlot(next.step, present)
		}
		next.addDebt(ahead.Units)
		return next
	}
	ceiling := to.Burst
	if index < 0 && old.limit.Queues {
		ceiling = max(ceiling, old.queueLength(to))
	}
	next.backlog = minTokens(held, ahead.addUnits(ceiling))
	next.clampedUnits = held.subtract(next.backlog, &to.Bucket).RoundUp()
	if old.limit.IsBucket() {
		next.clampedUnits += old.clampedUnits
	}
	return next
}

// takeOverDebt has a ledger that continues a former one owe at least what the old one does.
// The former one has gone on paying at its own rate, and does not date the old one's reservations.
func (l *ledger) takeOverDebt(old *ledger, now int64) {
	if all, ahead := old.held(l.limit, now); ahead != (Tokens{}) {
		own, ownAhead := l.held(l.limit, now)
		own = minTokens(own, ownAhead.addUnits(l.limit.Burst))
		due := minTokens(all, ahead.addUnits(l.limit.Burst))
		if missing := due.subtract(minTokens(own, due), &l.limit.Bucket).RoundUp(); missing > 0 {
			l.addDebt(missing)
		}
	}
}

// held returns all the units in the ledger, and those of them that are debts or reservations.
// Both are rounded up to what another limit can count.
func (l *ledger) held(to *Limit, now int64) (all, ahead Tokens) {
	switch {
	case !l.limit.IsBucket():
		present, future := l.heldInWindow(now)
		return Tokens{Units: present + future + l.debt}, Tokens{Units: future + l.debt}
	case to.IsBucket():
		return l.backlog.convert(&l.limit.Bucket, &to.Bucket), l.excess().convert(&l.limit.Bucket, &to.Bucket)
	}
	return Tokens{Units: l.backlog.RoundUp()}, Tokens{Units: l.excess().RoundUp()}
}

// queueLength returns how many units of a leaky bucket's queue another bucket takes on: as many
// as it drains by the time that the last of them has been told to leave.
func (l *ledger) queueLength(to *Limit) uint64 {
	queue := minTokens(l.backlog, Tokens{Units: l.limit.Burst})
	nanos := saturate.ScaleUp(queue.stepsToDrain(&l.limit.Bucket), uint64(l.limit.Step), 1)
	steps := saturate.ScaleUp(nanos, 1, uint64(to.Step))
	return min(saturate.ScaleUp(steps, to.PerStep, to.PerToken), queue.RoundUp())
}

// covers reports whether a new ledger will always hold at least what the old one would.
func (l *ledger) covers(old *ledger) bool {
	if !l.limit.IsBucket() || !old.limit.IsBucket() {
		return l.limit.hasSameSlots(old.limit) && (old.debt == 0 || l.limit.Burst <= old.limit.Burst)
	}
	return !l.limit.refillsFaster(old.limit) && !l.backlog.less(old.backlog.convert(&old.limit.Bucket, &l.limit.Bucket)) &&
		(old.excess() == Tokens{} || l.limit.Burst <= old.limit.Burst)
}

// retire makes a ledger a former one, for as long as its whole capacity takes to come back.
func (a *Account) retire(l ledger, now int64) {
	steps := uint64(l.limit.Span)
	if l.limit.IsBucket() {
		l.debt, steps = l.excess().RoundUp(), Tokens{Units: l.limit.Burst}.stepsToDrain(&l.limit.Bucket)
	}
	l.dropAt = max(saturate.After(now, l.timeUntil(uint64(l.step)+steps, now)), l.expiresAt(now))
	if a.formers = append(slices.Clip(a.formers), l); len(a.formers) > MaxFormers {
		soonest, soonestAt := 0, int64(math.MaxInt64)
		for i := range a.formers {
			if at := a.formers[i].expiresAt(now); at < soonestAt {
				soonest, soonestAt = i, at
			}
		}
		a.formers = slices.Delete(a.formers, soonest, soonest+1)
	}
}

// WasClamped reports whether the key's bucket left out some of its usage when it was started.
func (a *Account) WasClamped() bool { return a.current.clampedUnits > 0 }

// Simplify makes the account as plain as it can, at the memory cap. It forgets the former
// limits, and charges a bucket what it had left out. Earlier receipts must no longer be used.
func (a *Account) Simplify() {
	l := a.current
	l.addToBacklog(l.clampedUnits)
	l.clampedUnits, l.version = 0, 0
	*a = Account{current: l}
}
