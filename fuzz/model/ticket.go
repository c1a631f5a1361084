package model

import (
	"math"
	"math/big"
	"slices"

	"github.com/weir/weir/engine"
)

// A Ticket names a charge to the key that issued it, and to that key's later states.
// The caller sees to it that it was allowed, and is used only once.
type Ticket int

type receipt struct {
	cost  int64
	limit engine.Limit
	// time is when the charge was made or, in a window, what it was reserved for.
	time *big.Rat
	// after is the usage just after the charge, or nil if nothing was charged.
	after usage
}

// Acquire is [Key.Take] with a ticket. It denies a cost of 0 while the key is over its capacity.
func (k Key) Acquire(cost int64) (Key, Ticket, engine.Decision) {
	next, d := k.Take(cost)
	switch {
	case cost != 0 || k.limit == engine.Unlimited():
	case k.limit.Count() == 0:
		d.Allowed, d.Reason = false, engine.NeverFits
	case k.until(0) > 0:
		_, d = k.Follow(0, false)
	}
	next, t := next.issueTicket(cost, d.Allowed, k.unixNow)
	return next, t, d
}

// Reserve is [Key.Acquire], but books a cost that has no room yet. A queue turns it away.
func (k Key) Reserve(cost int64) (Key, Ticket, engine.Decision) {
	if next, t, d := k.Acquire(cost); k.queues() || d.Reason != engine.OverLimit {
		return next, t, d
	}
	delay, when := k.until(cost), k.unixNow
	if !isBucket(k.limit) {
		when = add(when, whole(delay))
	}
	if cost > 0 {
		k.usage = k.usage.charged(cost, when)
	}
	k, t := k.issueTicket(cost, true, when)
	return k, t, engine.Decision{Allowed: true, Delay: delay, ResetAfter: k.resetAfter()}
}

func (k Key) issueTicket(cost int64, allowed bool, when *big.Rat) (Key, Ticket) {
	r := receipt{cost: cost, limit: k.limit, time: when}
	if allowed && cost > 0 && !isConstant(k.limit) {
		r.after = k.usage
	}
	k.receipts = append(slices.Clip(k.receipts), r)
	return k, Ticket(len(k.receipts) - 1)
}

// A Settlement replaces a ticket's cost.
type Settlement struct {
	Ticket Ticket
	Cost   int64 // 0 or more
	// Pinned says that the limiter has reservations, or waiters whose times cannot move.
	Pinned bool
}

// Settle reports whether anything was given back. [Key.Unbook] the key's waiters first, and
// see [Key.CanPredict].
func (k Key) Settle(s Settlement) (_ Key, refunded bool) {
	r := k.receipts[s.Ticket]
	if s.Cost > r.cost && !isConstant(r.limit) {
		if k.usage = k.usage.addDebt(min(s.Cost-r.cost, maxDebt+k.counted.Burst()), k.unixNow); k.MayHaveFormer() {
			k.formerUntil = math.MaxInt64 // the former limit is kept until it has paid the debt too
		}
		return k, false
	}
	if !k.isRefund(s) || k.IsConverted(s.Ticket) {
		return k, false
	}
	if b, isBucket := k.usage.(bucket); isBucket && !k.isLast(s.Ticket) && (b.queues || s.Pinned && b.room(k.unixNow).Sign() < 0) {
		return k, false // a new request would get the same time as one behind the charge
	}
	k.usage, refunded = k.usage.refund(r, r.cost-s.Cost, k.unixNow)
	return k, refunded
}

// CanPredict reports whether [Key.Settle] is exact. It is not for a refund that depends on a former limit.
func (k Key) CanPredict(s Settlement) bool {
	return !k.isRefund(s) || !k.IsConverted(s.Ticket) && (!k.MayHaveFormer() || k.isLast(s.Ticket))
}

// IsConverted reports whether a ticket's charge has been converted to another limit since.
func (k Key) IsConverted(t Ticket) bool { return t < k.firstUnconverted }

func (k Key) isRefund(s Settlement) bool {
	r := k.receipts[s.Ticket]
	return s.Cost < r.cost && r.after != nil && s.Ticket >= k.firstValid
}

func (k Key) isLast(t Ticket) bool {
	r := k.receipts[t]
	return r.after != nil && t >= max(k.firstValid, k.firstUnconverted) && k.usage.isLast(r, k.unixNow)
}

// Unbook takes back bookings, given oldest first, from the last and for as long as
// nothing else has been charged after them. It returns how many had to stay.
func (k Key) Unbook(tickets ...Ticket) (_ Key, kept int) {
	for kept = len(tickets); kept > 0; kept-- {
		t := tickets[kept-1]
		if k.receipts[t].cost > 0 && !k.isLast(t) {
			break
		}
		k, _ = k.Settle(Settlement{Ticket: t})
	}
	return k, kept
}

// ExceedsMaxDebt reports whether reservations have taken the key beyond what the limiter can count.
func (k Key) ExceedsMaxDebt() bool {
	_, ahead := k.usage.held(k.unixNow)
	return less(whole[int64](maxDebt), ahead)
}

// CountInstallments returns the number of installments in a window's debt. The model
// charges them one by one, so a caller should keep it small.
func (k Key) CountInstallments() int64 {
	if w, isWindow := k.usage.(window); isWindow {
		return (w.debt + w.count - 1) / w.count
	}
	return 0
}

// Credit is the most that a refund of some units could give: a bucket gives them all,
// whatever has happened since the charge.
func (k Key) Credit(t Ticket, units int64) Key {
	if r := k.receipts[t]; r.after != nil && SameWindows(r.limit, k.counted) {
		k.usage, _ = k.usage.refund(r, units, k.unixNow)
	}
	return k.Drained(units)
}

// Drained takes units out of a bucket, and leaves any other key as it is.
func (k Key) Drained(units int64) Key {
	if b, isBucket := k.usage.(bucket); isBucket {
		k.usage = b.holding(sub(b.backlog(k.unixNow), whole(units)), k.unixNow).at(k.unixNow)
	}
	return k
}
