package shard

import (
	"runtime"

	"go.uber.org/atomic"
)

// One part in annexShare of a budget is kept from slots while keys may need annexes. A small
// budget keeps up to a third, to make minAnnexBytes.
const annexShare, minAnnexBytes = 8, 256 << 10

// A Budget is the number of bytes that one or more tables may hold between
// them. It is safe for concurrent use.
type Budget struct {
	// The atomics come first, for their alignment on 32-bit platforms.
	used, spared atomic.Int64
	// annexTables is how many tables expect annexes.
	annexTables atomic.Int64
	limit       int64
}

// NewBudget returns a budget of maxBytes.
func NewBudget(maxBytes int64) *Budget {
	return &Budget{limit: maxBytes}
}

// Used returns the bytes that the budget's tables hold.
func (b *Budget) Used() int64 {
	return b.used.Load()
}

// Free returns the bytes that the budget has left.
func (b *Budget) Free() int64 { return b.limit - b.used.Load() }

// Spare keeps that many bytes from the tables' slots from now on, so that a flood of
// new keys leaves memory for records and new tables.
func (b *Budget) Spare(bytes int64) { b.spared.Store(bytes) }

// An account is one table's part of a budget.
type account struct {
	used, annexTables atomic.Int64
	shared            *Budget
	// closed is set once all has been given back, so that none is given twice.
	closed atomic.Bool
}

func (a *account) has(bytes int64) bool {
	return bytes <= a.shared.limit-a.shared.used.Load()
}

// tight reports whether less than a sixteenth of the budget is free.
func (a *account) tight() bool { return !a.has(a.shared.limit / 16) }

// affordsSlots reports whether segments may grow by that many bytes.
func (a *account) affordsSlots(bytes int64) bool {
	if bytes <= 0 {
		return true
	}
	spared := a.shared.spared.Load()
	if a.shared.annexTables.Load() > 0 {
		spared = max(spared, a.shared.limit/annexShare, min(a.shared.limit/3, minAnnexBytes))
	}
	return a.has(bytes + spared)
}

// reserve takes bytes from the budget if it has them.
func (a *account) reserve(bytes int64) bool {
	for b := a.shared; bytes > 0; {
		used := b.used.Load()
		if bytes > b.limit-used {
			return false
		}
		if b.used.CompareAndSwap(used, used+bytes) {
			a.used.Add(bytes)
			break
		}
	}
	return true
}

func (a *account) release(bytes int64) {
	if bytes > 0 && !a.closed.Load() {
		a.used.Sub(bytes)
		a.shared.used.Sub(bytes)
	}
}

// overdraw takes bytes from the budget even if it does not have them.
func (a *account) overdraw(bytes int64) {
	a.used.Add(bytes)
	a.shared.used.Add(bytes)
}

// ExpectAnnexes says whether the table's keys may need an [Annex]. While those of any
// table may, slots leave an eighth of the budget free, so that a flood of new keys cannot
// keep the others from getting one.
func (t *Table) ExpectAnnexes(expected bool) { t.budget.expectAnnexes(expected) }

func (a *account) expectAnnexes(expected bool) {
	tables := int64(oneIf(expected))
	a.shared.annexTables.Add(tables - a.annexTables.Swap(tables))
}

// Reserve takes bytes from the budget for what the table's owner keeps beside it, and reports
// whether there were enough. A negative number gives them back.
func (t *Table) Reserve(bytes int64) bool {
	t.budget.release(-bytes)
	return t.budget.reserve(bytes)
}

// Release gives the table's bytes back to its budget, for a caller that is about to
// drop it. The table still works, but what it held is no longer counted.
func (t *Table) Release() { t.budget.close() }

// ReleaseWhenCollected has the table's bytes go back to its budget once nothing
// refers to it. Only a table that a shared budget outlives needs that.
func (t *Table) ReleaseWhenCollected() { runtime.AddCleanup(t, (*account).close, t.budget) }

// close may be called again, and then settles what has changed since.
func (a *account) close() {
	a.closed.Store(true)
	a.expectAnnexes(false)
	a.shared.used.Sub(a.used.Swap(0))
}
