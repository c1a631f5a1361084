package ledger

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
	"unsafe"

	"github.com/weir/weir/ring"
)

// An Account is all of one key's usage. A copy can be changed without affecting the original.
// Every method that takes the time expects the account to have been advanced to its step.
type Account struct {
	current ledger
	// formers are the ledgers of limits that the key has left, oldest first. Copies of the
	// account share the slice, so it is cloned before a change. They are advanced only then.
	formers []ledger

	// lineage identifies the counters below, which start again at 0 whenever an account is loaded
	// from a word. It is 0 until one of them changes.
	lineage uint64
	// version counts the changes of limit, and refunded the units that buckets have been given back.
	version, refunded uint64
	// wasReset invalidates the receipts of other lineages.
	wasReset bool
	// keepUntil is the time until which the counters may matter to some receipt.
	keepUntil int64
}

// New returns an account with a usage as of a step. It keeps no reference to usage.Charges.
func New(limit *Limit, step int64, usage Usage) Account {
	return Account{current: newLedger(limit, step, usage)}
}

// FromRing returns an account with the charges in a view, as of a step no earlier than the last of them.
func FromRing(limit *Limit, step int64, view *ring.View) Account {
	a := New(limit, step, Usage{})
	a.current.amounts.base = view
	a.current.lastSlot, _ = view.At(view.Len() - 1)
	return a
}

// Limit returns the limit that the key is under.
func (a *Account) Limit() *Limit { return a.current.limit }

// Step returns the step that the account has been advanced to.
func (a *Account) Step() int64 { return a.current.step }

// Usage returns the contents of the current ledger.
func (a *Account) Usage() Usage { return a.current.usage() }

// Advance brings the account to a step of its limit. An earlier one than before changes nothing.
func (a *Account) Advance(step int64) { a.current.advanceTo(step) }

// updateFormers advances a copy of the former ledgers, drops those that have expired, and
// calls update on the rest.
func (a *Account) updateFormers(now int64, update func(*ledger)) {
	if len(a.formers) == 0 {
		return
	}
	formers := slices.Clone(a.formers)
	a.formers = formers[:0]
	for i := range formers {
		l := &formers[i]
		if l.advance(now); !l.isEmpty() && (now < l.dropAt || l.debt > 0) {
			update(l)
			a.formers = append(a.formers, *l)
		}
	}
}

// Evaluate answers a cost up to the limit's burst, and charges nothing. A cost of 0 is denied
// while the key is in debt, or otherwise over its capacity.
func (a *Account) Evaluate(cost uint64, now int64) Result { return a.current.evaluate(cost, now) }

// CanReserve reports whether a cost can be charged in full, which it cannot past [MaxDebt].
func (a *Account) CanReserve(cost uint64) bool { return a.current.excess().RoundUp()+cost <= MaxDebt }

// Charge charges a cost that fits after delay, which makes it a reservation unless delay is 0.
func (a *Account) Charge(cost uint64, delay time.Duration, now int64) Receipt {
	l := &a.current
	r := Receipt{Time: now, Cost: cost, Lineage: a.lineage, Version: a.version, Refunded: a.refunded}
	if l.limit.IsBucket() {
		l.addToBacklog(cost)
		r.Position, r.Backlog = l.fullTick(), l.backlog
	} else {
		slot := l.step
		if delay > 0 {
			slot = max(slot, l.limit.Grid.Ahead(now+int64(delay)))
		}
		l.addToSlot(slot, cost)
		r.Position, r.Backlog.Units = uint64(slot), l.paidAmountAt(slot)
	}
	a.updateFormers(now, func(former *ledger) {
		switch {
		case former.limit.IsBucket():
			former.addToBacklog(cost)
		case former.limit.hasSameSlots(l.limit):
			former.addToSlot(int64(r.Position), cost)
		default:
			former.addToSlot(former.step, cost)
		}
	})
	return r
}

// AddDebt charges units even without remaining capacity. The key owes at most [MaxDebt].
func (a *Account) AddDebt(units uint64, now int64) {
	units = min(units, MaxDebt+a.current.limit.Burst)
	a.current.addDebt(units)
	a.updateFormers(now, func(former *ledger) {
		if former.addDebt(units); former.limit.IsBucket() {
			former.debt = min(former.debt+units, former.excess().RoundUp())
		}
	})
}

// Reset empties the account, and invalidates its receipts.
func (a *Account) Reset(now int64) {
	*a = Account{current: newLedger(a.current.limit, a.current.step, Usage{}), wasReset: true, keepUntil: a.ExpiresAt(now)}
	a.assignLineage()
}

func (a *Account) assignLineage() {
	if a.lineage == 0 {
		a.lineage = rand.Uint64() | 1
	}
}

// ExpiresAt returns the time from which the account equals a new key's.
func (a *Account) ExpiresAt(now int64) int64 { return max(a.current.expiresAt(now), a.PlainAt(now)) }

// PlainAt returns the time from which [Account.Usage] says all about the account, and has
// no reservation or debt of a window. It is at most now if that is so already.
func (a *Account) PlainAt(now int64) int64 {
	plainAt := a.keepUntil
	for _, former := range a.formers {
		former.advance(now)
		if expiry := former.expiresAt(now); former.debt > 0 {
			plainAt = max(plainAt, expiry)
		} else {
			plainAt = max(plainAt, min(expiry, former.dropAt))
		}
	}
	if l := &a.current; !l.limit.IsBucket() && (l.debt > 0 || l.lastSlot > l.step) {
		plainAt = max(plainAt, now+min(int64(l.evaluate(0, now).RetryAfter), math.MaxInt64-now))
	}
	return plainAt
}

// UsesRing reports whether the account still reads the view that it was made from.
func (a *Account) UsesRing() bool {
	return a.current.amounts.base != nil || slices.ContainsFunc(a.formers, func(l ledger) bool { return l.amounts.base != nil })
}

// Bytes returns the memory that the account points to, apart from its limits and a ring's history.
func (a *Account) Bytes() int64 {
	const viewBytes, nodeBytes = 256, int64(unsafe.Sizeof(node{}))
	bytes := int64(cap(a.formers))*int64(unsafe.Sizeof(ledger{})) + int64(a.current.amounts.changes.count())*nodeBytes
	for i := range a.formers {
		bytes += int64(a.formers[i].amounts.changes.count()) * nodeBytes
	}
	if a.UsesRing() {
		bytes += viewBytes
	}
	return bytes
}

// MergeLastCharges undoes the growth of a window's last charge, at the memory cap. The charge
// before it then counts for as long as the last does.
func (a *Account) MergeLastCharges(now int64) {
	a.current.mergeLastSlots()
	a.updateFormers(now, (*ledger).mergeLastSlots)
}
