package model

import "math/big"

// A bucket holds the units that it was charged, and lets one go in each interval,
// evenly. A token bucket's tokens are the room that is left. A leaky bucket has a
// request wait for the units before it, and a capacity of its queue and one more.
type bucket struct {
	capacity, interval *big.Rat
	queues             bool
	empty              *big.Rat // when its last unit will have gone
	refunded           int64    // the total refund of charges that were not the last, each rounded up
}

func (b bucket) at(now *big.Rat) usage {
	b.empty = larger(b.empty, now)
	return b
}

func (b bucket) backlog(now *big.Rat) *big.Rat {
	return quo(sub(larger(b.empty, now), now), b.interval)
}

func (b bucket) holding(units, now *big.Rat) bucket {
	b.empty = add(now, mul(units, b.interval))
	return b
}

func (b bucket) room(now *big.Rat) *big.Rat { return sub(b.capacity, b.backlog(now)) }

func (b bucket) roomAt(cost int64, now *big.Rat) *big.Rat {
	return add(now, mul(sub(whole(cost), b.room(now)), b.interval))
}

func (b bucket) clearAt(*big.Rat) *big.Rat { return b.empty }

func (b bucket) charged(cost int64, when *big.Rat) usage {
	return b.holding(add(b.backlog(when), whole(cost)), when)
}

func (b bucket) addDebt(units int64, now *big.Rat) usage {
	return b.holding(smaller(add(b.backlog(now), whole(units)), add(b.capacity, whole[int64](maxDebt))), now)
}

func (b bucket) isLast(r receipt, now *big.Rat) bool {
	after := r.after.(bucket)
	return less(now, b.empty) && same(after.empty, b.empty) && after.refunded == b.refunded
}

// refund limits any charge but the last to a lower bound of the lowest backlog since it was made.
func (b bucket) refund(r receipt, units int64, now *big.Rat) (_ usage, given bool) {
	after, amount := r.after.(bucket), smaller(whole(units), b.backlog(now))
	if !b.isLast(r, now) {
		ownBacklog := b.holding(whole(r.cost), r.time).backlog(now)
		amount = smaller(amount, larger(ownBacklog, sub(after.backlog(now), whole(b.refunded-after.refunded))))
		b.refunded += roundUp(amount)
	}
	return b.holding(sub(b.backlog(now), amount), now), amount.Sign() > 0
}

func (b bucket) held(now *big.Rat) (all, ahead *big.Rat) {
	return b.backlog(now), larger(sub(b.backlog(now), b.capacity), new(big.Rat))
}

// inheritUsage returns the bucket with the units of old: up to its capacity, plus debts and
// reservations. A queue may exceed that capacity for as long as it would have lasted.
func (b bucket) inheritUsage(old usage, now *big.Rat) bucket {
	all, ahead := old.held(now)
	capacity := b.capacity
	if from, isBucket := old.(bucket); isBucket && from.queues {
		queue := sub(all, ahead)
		capacity = larger(capacity, ceiling(smaller(queue, quo(ceiling(mul(queue, from.interval)), b.interval))))
	}
	ticksPerUnit := new(big.Rat).SetInt(b.interval.Num())
	return b.holding(quo(ceiling(mul(smaller(all, add(ahead, capacity)), ticksPerUnit)), ticksPerUnit), now)
}

func (b bucket) slowed(stretch *big.Rat) usage {
	b.interval = mul(b.interval, stretch)
	return b
}

func (b bucket) equal(other usage) bool { return same(b.empty, other.(bucket).empty) }
