package engine

import (
	"math/rand/v2"

	"github.com/weir/weir/shard"
)

// A governor holds a rule below its limit without a change to any key's state. It slows a
// bucket's time, and keeps part of a capacity in reserve. Shedding is a reserve drawn at random.
// The type itself is the quick path of such a rule.
type governor struct{ *rule }

// reserve returns the part of the capacity that the throttle and the warm-up hold back. A bucket
// keeps its burst but during warm-up, when the reserve only falls. A key that is drained would
// otherwise be locked out until it had refilled a new reserve.
func (r *rule) reserve() uint64 {
	share := r.core.steering.warmth.load()
	if !r.enforced.IsBucket() {
		share = r.core.steering.share.load()
	}
	if share == 1 {
		return 0
	}
	return r.maxCost - uint64(shareOf(int64(r.maxCost), share))
}

func shareOf(count int64, share float64) int64 {
	return max(int64(float64(float64(count)*share)+0.5), 1)
}

// shedMargin returns how much of the capacity, beside the reserve, a key may be shed in.
func (r *rule) shedMargin(reserve uint64) uint64 {
	if r.core.steering.shedAbove == 0 {
		return 0
	}
	return uint64(float64(r.maxCost-reserve) * (1 - r.core.steering.shedAbove))
}

// allowAt spares a bucket the whole answer, unless the key is within the reserve or may be shed.
func (g governor) allowAt(probe shard.Probe, now int64, arrived bool) bool {
	if b, isBucket := g.algorithm.(*buckets); isBucket && !g.queues {
		reserve, arithmetic := g.reserve(), &g.enforced.Bucket
		elapsed, held := uint64(g.grid().Step(now)-probe.Epoch()), (reserve+g.shedMargin(reserve))*arithmetic.PerToken
		if tick := elapsed * arithmetic.PerStep; elapsed < b.quickSteps && held <= b.slack {
			q, cell := bid{now, tick, arithmetic.PerToken, tick + b.slack - held}, probe.ReadQuickly(arrived)
			if q.passes(cell.State()) {
				return cell.Swap(q.paid(cell.State())) || allowAgain(probe)
			}
			// Its own time passes no faster than the clock's.
			if short := int64(cell.State() - (tick + b.slack)); short > 0 && !cell.Frozen() && b.outlasts(uint64(short), b.clock.Ceiling()-now+1) {
				return false
			}
		}
	}
	a, state, _, ok := g.decidePlainly(probe, now, 1, 0)
	if !ok {
		return allow(probe)
	}
	if a.isShed() {
		g.core.countCause(Shed, false)
	}
	return state != 0
}

// weigh is [algorithm.weigh] under the governor, if there is one.
func (r *rule) weigh(probe shard.Probe, state uint64, at moment, cost uint64, v verb) (next uint64, a answer, ok bool) {
	if !r.isGoverned {
		return r.algorithm.weigh(probe, state, at, cost)
	}
	ok = true
	a = r.govern(cost, v, func(cost uint64) (a answer) {
		if ok {
			next, a, ok = r.algorithm.weigh(probe, state, at, cost)
		}
		return a
	})
	if a.retryAfter > 0 {
		next = 0
	}
	return next, a, ok
}

// govern applies the reserve and random shedding to evaluate, which answers a cost under the
// whole limit. A denial has the wait for the cost plus the largest headroom that may be required.
// Headroom is capped so that a key with no usage passes any cost. A caller who can wait is not shed.
func (r *rule) govern(cost uint64, v verb, evaluate func(cost uint64) answer) answer {
	a := evaluate(cost)
	if !r.isGoverned {
		return a
	}
	var margin, drawn uint64
	reserve, left, maxHeadroom := r.reserve(), uint64(a.remaining), r.maxCost-cost
	if v == take || v == peek {
		margin = r.shedMargin(reserve)
	}
	if left < reserve+margin && left >= reserve {
		drawn = rand.Uint64N(margin + 1)
	}
	if cost == 0 || a.retryAfter == 0 && left >= min(reserve+drawn, maxHeadroom) {
		return a.less(reserve, false)
	}
	shed := a.retryAfter == 0 && left >= reserve
	return evaluate(cost+min(reserve+margin, maxHeadroom)).less(reserve, shed)
}

// less takes a reserve off what remains. A request that is shed has that complemented: a
// fifth field would keep an answer out of registers.
func (a answer) less(reserve uint64, shed bool) answer {
	if a.remaining = max(a.remaining-int64(reserve), 0); shed {
		a.remaining = ^a.remaining
	}
	return a
}

func (a answer) isShed() bool { return a.remaining < 0 }
