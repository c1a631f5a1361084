package ledger

import (
	"math"
	"time"

	"github.com/weir/weir/ring"
)

// A Result is what a ledger says of a cost. The cost is denied if RetryAfter is above 0.
// Otherwise Remaining and ResetAfter are as they would be after the charge.
type Result struct {
	Remaining                     int64
	RetryAfter, ResetAfter, Delay time.Duration
}

// Usage is the contents of a ledger, in a form that can be stored.
type Usage struct {
	// Backlog is a bucket's.
	Backlog Tokens
	// Charges are a window's, in the order of their slots. Those in slots to come are reservations.
	Charges []ring.Charge
	// Debt is what a window has yet to be charged, from DebtOffset slots after the ledger's step.
	Debt, DebtOffset uint64
}

// A ledger is a key's usage under one limit, as of a step. Its methods dispatch to those in
// bucket.go and window.go. It is not an interface, so that a copy needs no allocation.
type ledger struct {
	limit *Limit
	step  int64
	// debt is what a window has yet to be charged. In a former bucket it is the part of the backlog
	// that may stay above the capacity. A current bucket does not use it.
	debt uint64
	// version is the account's when the ledger was started from others.
	version uint64
	// dropAt is when a former ledger is dropped, unless it has a debt.
	dropAt int64

	backlog Tokens
	// clampedUnits were left out when a bucket was started. Refunds of earlier charges go to them first.
	clampedUnits uint64

	amounts slotAmounts
	// lastSlot is the last that holds anything. A window admits nothing before it.
	lastSlot int64
	// debtSlot is the first in which the debt can be charged. Later amounts are reservations behind it.
	debtSlot int64
}

func newLedger(limit *Limit, step int64, usage Usage) ledger {
	l := ledger{limit: limit, step: step, debt: usage.Debt, backlog: usage.Backlog, lastSlot: step - limit.Span}
	if count := len(usage.Charges); count > 0 {
		l.amounts.changes, l.lastSlot = buildTree(usage.Charges), usage.Charges[count-1].Slot
	}
	l.debtSlot = min(addSlots(step, usage.DebtOffset), max(step, l.lastSlot))
	return l
}

func (l *ledger) usage() Usage {
	if l.limit.IsBucket() {
		return Usage{Backlog: l.backlog, Debt: l.debt}
	}
	return Usage{Charges: l.amounts.list(l.expiredSlot()), Debt: l.debt, DebtOffset: uint64(l.debtSlot - l.step)}
}

func (l *ledger) advance(now int64) { l.advanceTo(l.limit.Grid.Step(now)) }

func (l *ledger) advanceTo(step int64) {
	step = max(step, l.step)
	if l.limit.IsBucket() {
		l.drain(uint64(step - l.step))
	} else {
		l.payDebt(step)
		l.debtSlot = max(l.debtSlot, step)
	}
	l.step = step
}

func (l *ledger) isEmpty() bool {
	return l.backlog == Tokens{} && l.debt == 0 && l.lastSlot <= l.expiredSlot()
}

// evaluate takes a cost up to the limit's burst. A cost of 0 is denied while the key is over its capacity.
func (l *ledger) evaluate(cost uint64, now int64) Result {
	if l.limit.IsBucket() {
		return l.evaluateBucket(cost, now)
	}
	return l.evaluateWindow(cost, now)
}

// expiresAt returns when the ledger will be empty.
func (l *ledger) expiresAt(now int64) int64 {
	return now + min(int64(l.evaluate(0, now).ResetAfter), math.MaxInt64-now)
}

// addDebt charges units even without remaining capacity.
func (l *ledger) addDebt(units uint64) {
	if l.limit.IsBucket() {
		l.addToBacklog(units)
		return
	}
	if l.debt == 0 {
		l.debtSlot = max(l.step, l.lastSlot)
	}
	l.debt = min(l.debt+units, MaxDebt)
	l.payDebtThatFits()
}

// timeUntil returns the time until a step that is later than the ledger's.
func (l *ledger) timeUntil(step uint64, now int64) time.Duration {
	// A throttled grid may have sped up since the ledger's step was read, and 0 would admit.
	return max(l.limit.Grid.Until(step, now), 1)
}
