package ledger

import (
	"time"

	"github.com/weir/weir/engine/internal/saturate"
)

func (l *ledger) drain(steps uint64) {
	before := l.backlog.RoundUp()
	l.backlog = l.backlog.drain(steps, &l.limit.Bucket)
	l.debt = min(l.debt-min(before-l.backlog.RoundUp(), l.debt), l.excess().RoundUp())
}

func (l *ledger) addToBacklog(units uint64) {
	l.backlog = minTokens(l.backlog.addUnits(units), Tokens{Units: l.limit.Burst + MaxDebt})
}

// excess returns the backlog above the capacity: debts and reservations.
func (l *ledger) excess() Tokens { return l.backlog.subtractUnits(l.limit.Burst) }

func (l *ledger) timeToDrain(amount Tokens, now int64) time.Duration {
	if amount == (Tokens{}) {
		return 0
	}
	return l.timeUntil(uint64(l.step)+amount.stepsToDrain(&l.limit.Bucket), now)
}

func (l *ledger) evaluateBucket(cost uint64, now int64) (r Result) {
	backlog, burst := l.backlog, l.limit.Burst
	if r.RetryAfter = l.timeToDrain(backlog.addUnits(cost).subtractUnits(burst), now); r.RetryAfter == 0 && cost > 0 {
		if l.limit.Queues {
			r.Delay = l.timeToDrain(backlog, now)
		}
		backlog = backlog.addUnits(cost)
	}
	r.Remaining, r.ResetAfter = int64(burst-min(backlog.RoundUp(), burst)), l.timeToDrain(backlog, now)
	return r
}

// fullTick returns the tick at which the bucket is full again, modulo 2^64. It changes with
// every charge and refund, and not with time.
func (l *ledger) fullTick() uint64 {
	b := &l.limit.Bucket
	return uint64(l.step)*b.PerStep + l.backlog.Units*b.PerToken + l.backlog.Ticks
}

// drainSinceCharge returns the least that is left of an amount, since a throttle only slows a bucket.
func (r *Receipt) drainSinceCharge(amount Tokens, limit *Limit, now int64) Tokens {
	return amount.drain(saturate.ScaleUp(uint64(max(now-r.Time, 0)), 1, uint64(limit.Step)), &limit.Bucket)
}

// hasNoLaterCharge reports whether the backlog is too low for any charge to have followed one
// under another bucket: that would have added a whole unit to the least that can be left.
func (l *ledger) hasNoLaterCharge(from *Limit, r *Receipt, now int64) bool {
	atOldRate := r.drainSinceCharge(r.Backlog, from, now).convert(&from.Bucket, &l.limit.Bucket)
	least := minTokens(atOldRate, r.drainSinceCharge(r.Backlog.convert(&from.Bucket, &l.limit.Bucket), l.limit, now))
	least = least.subtract(Tokens{Ticks: 1}, &l.limit.Bucket) // which convert may have added
	return l.clampedUnits == 0 && least != Tokens{} && l.backlog.less(least.addUnits(1))
}

// refundBound returns a lower bound of the lowest backlog since a charge that was made under
// from, given the units that have been refunded since. The package comment has the reasoning.
func (l *ledger) refundBound(from *Limit, r *Receipt, refundedSince uint64, now int64) Tokens {
	bound := r.drainSinceCharge(Tokens{Units: r.Cost}, l.limit, now)
	switch {
	case from.equal(l.limit):
		return maxTokens(bound, r.drainSinceCharge(r.Backlog, from, now).subtractUnits(refundedSince))
	case from.IsBucket() && from.refillsFaster(l.limit):
		return Tokens{Units: r.drainSinceCharge(Tokens{Units: r.Cost}, from, now).Units}
	}
	return bound
}

// refundBucket takes up to amount off the backlog, and returns how much it took.
func (l *ledger) refundBucket(amount Tokens, r *Receipt) Tokens {
	if r.Version < l.version {
		clamped := min(l.clampedUnits, amount.Units)
		amount, l.clampedUnits = amount.subtractUnits(l.clampedUnits), l.clampedUnits-clamped
	}
	amount = minTokens(amount, l.backlog)
	l.backlog = l.backlog.subtract(amount, &l.limit.Bucket)
	l.debt = min(l.debt, l.excess().RoundUp())
	return amount
}
