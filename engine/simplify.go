package engine

import (
	"slices"

	"github.com/weir/weir/engine/internal/clock"
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/shard"
)

// Keys remember their former limits only while one part in historyShare of the budget is free.
// The rest is for new keys.
const historyShare = 4

// isShortOfMemory reports whether a key must do without its former limits. One whose bucket
// left out some of its usage would be locked out by that, and so may take the last bytes.
func (w *rewriter) isShortOfMemory(e *shard.Entry, account *ledger.Account) bool {
	budget := w.core.memory.budget
	return e.Frugal || budget.tables.Free() < budget.tableBytes/historyShare && !account.WasClamped()
}

// computeHistoryQuota returns the limiter's part of the memory that former limits may still take.
func (c *core) computeHistoryQuota() int64 {
	budget := c.memory.budget
	return saturate.ScaleDown(max(budget.tables.Free()-budget.tableBytes/historyShare, 0), c.table.Bytes(), max(budget.tables.Used(), c.table.Bytes(), 1))
}

// simplify drops what an account keeps for its former limits and its receipts. No ticket so far can then refund safely.
func (c *core) simplify(account *ledger.Account, now int64) {
	clock.Raise(&c.refundsAfter, now)
	account.Simplify()
}

// hasPrivateRecord reports whether a key can have a record without taking more memory.
func hasPrivateRecord(e *shard.Entry) (isPrivate bool) {
	if e.Record != nil {
		_, isPrivate = e.Record.Value.(*record)
	}
	return isPrivate
}

// chooseMaxCount returns the highest total that the words of a window must hold, if it follows
// the rule previous. Without memory for records, they must hold all that a key has under that.
func (c *core) chooseMaxCount(limit Limit, previous *rule) int64 {
	if previous == nil || !previous.countsUsage() || limit.isRefillingBucket() {
		return limit.count
	}
	widest := limit
	widest.count = max(limit.count, previous.maxCount, int64(previous.enforced.Burst))
	if differOnlyInCount(previous.enforcedLimit(), limit) || c.table != nil && c.memory.budget.tables.Free() < c.table.Bytes() && widest.Validate() == nil {
		return widest.count
	}
	return limit.count
}

// clampUsage leaves out the oldest of what a word cannot hold. The window is as full without it.
func clampUsage(usage ledger.Usage, r *rule) ledger.Usage {
	charges, remaining := usage.Charges, uint64(r.maxCount)
	for i := len(charges) - 1; i >= 0; i-- {
		if charges[i].Amount = min(charges[i].Amount, remaining); r.enforced.CounterPeriod != 0 {
			continue // a word holds that much for each window
		}
		if remaining -= charges[i].Amount; remaining == 0 {
			usage.Charges = charges[i:]
			break
		}
	}
	return usage
}

// moveInPlace brings a key under the requested rule by a rebuild, when there is no memory for its
// record. It reports whether it is worth reading the key again.
func (k *keyState) moveInPlace() bool {
	to, c := ruleOf(k.probe), k.rule.core
	if to.kind != defaultPlan && (!to.canBeTag() || !k.probe.Tagged()) {
		return false
	}
	if account := k.loadAccount(); !simplifiesToWord(&account, to, k.at.now) {
		return false
	}
	c.table.Edit(k.probe, segmentStep(k.probe, k.at.now), func(e *shard.Entry) {
		now := c.clock.Exact()
		account := loadAccount(e.Key, e.Rule.(*rule), e.Epoch, now)
		if clock.Raise(&c.refundsAfter, now); simplifiesToWord(&account, to, now) {
			e.Record = &newRecord(to, &account, now).Record // which the same rebuild packs
		}
	})
	return true
}

// simplifiesToWord moves an account to a rule, simplifies it, and reports whether a word can then hold it.
func simplifiesToWord(account *ledger.Account, to *rule, now int64) bool {
	account.MoveTo(&to.enforced, to.grid().Step(now), now)
	account.Simplify()
	usage := account.Usage()
	_, fits := usage.Backlog.TotalTicks(&to.enforced.Bucket)
	fits = fits && slices.Equal(usage.Charges, clampUsage(account.Usage(), to).Charges)
	return fits && account.PlainAt(now) <= now
}
