package engine

import (
	"time"

	"github.com/weir/weir/engine/internal/inline"
	"github.com/weir/weir/engine/internal/tally"
	"github.com/weir/weir/shard"
)

// takeKey decides and counts a request, fills in a new decision, and returns the time.
// The key must be under the default rule.
func (c *core) takeKey(fingerprint, cost uint64, d *Decision) (now int64) {
	probe := c.table.Locate(fingerprint)
	early := c.clock.Early()
	r, hold := ruleOf(probe), c.counts.Stripe(early.Processor).Hold()
	d.Name = c.name
	if q := r.bid(probe, early.Now, cost); q.price != 0 && c.clock.Counted() && !c.shadow.Load() &&
		r.plainBucket.takeAt(probe.ReadQuickly(false), q, hold, d) {
		return early.Now
	}
	return c.takeAny(probe, true, early.Now, cost, hold, d)
}

// takeSelected is [core.takeKey] for a key that may have a limit of its own.
func (c *core) takeSelected(probe shard.Probe, s *selection, cost uint64, d *Decision) (now int64) {
	early := c.clock.Early()
	hold := c.counts.Stripe(early.Processor).Hold()
	probe, isWord := c.resolve(probe, s)
	d.Name = c.name
	return c.takeAny(probe, isWord, early.Now, cost, hold, d)
}

// A bid is a cost at a time, in a plain bucket's ticks: all that can be worked out before
// the key is read.
type bid struct {
	now         int64
	tick, price uint64 // the price is 0 if there is no quick path
	latest      uint64 // of the states that pass
}

func (r *rule) bid(probe shard.Probe, now int64, cost uint64) bid {
	return inline.Body(func() bid {
		b, elapsed := r.plainBucket, uint64(now-probe.Epoch())
		if b == nil || elapsed >= b.quickSteps || cost > r.maxCost {
			return bid{}
		}
		tick, price := elapsed*b.decay, cost*b.enforced.PerToken
		return bid{now, tick, price, tick + b.enforced.Capacity - price}
	})
}

// passes reports whether a key has a state, and that pays for the bid.
func (q bid) passes(state uint64) bool { return state-1 < q.latest }

func (q bid) paid(state uint64) uint64 { return max(state, q.tick) + q.price }

// takeAt decides and counts a bid that has a price, or else reports false.
func (b *buckets) takeAt(cell shard.Cell, q bid, hold tally.Hold, d *Decision) bool {
	return inline.Body(func() bool {
		state := cell.State()
		if q.passes(state) {
			from := max(state, q.tick)
			if !cell.Swap(q.paid(state)) {
				backOff()
				return false
			}
			hold.Count(true)
			d.Allowed, d.Remaining, d.ResetAfter = true, int64((q.latest-from)/b.enforced.PerToken), time.Duration(b.enforced.Steps(from+q.price-q.tick))
			if b.queues {
				d.Delay = time.Duration(b.enforced.Steps(from - q.tick))
			}
			return true
		}
		short := state - q.latest
		wait := int64(b.enforced.Steps(short))
		if int64(state) <= 0 || wait <= b.clock.Ceiling()-q.now || !b.core.sketches.Unused() {
			return false
		}
		hold.Count(false)
		d.Reason, d.RetryAfter, d.ResetAfter = OverLimit, time.Duration(wait), time.Duration(b.enforced.Steps(state-q.tick))
		if short+b.enforced.PerToken <= q.price {
			d.Remaining = int64((q.price - short) / b.enforced.PerToken)
		}
		return true
	})
}

// takeAny is for other algorithms and clocks, and for what is not plain. For isWord, see [Limiter.locate].
func (c *core) takeAny(probe shard.Probe, isWord bool, early int64, cost uint64, hold tally.Hold, d *Decision) (now int64) {
	r := ruleOf(probe)
	if isWord && r.plainBucket != nil && !c.shadow.Load() {
		cell, now := probe.ReadQuickly(false), c.clock.Late(early)
		if q := r.bid(probe, now, cost); q.price != 0 && r.plainBucket.takeAt(cell, q, hold, d) {
			d.allowFor(c.clock)
			return now
		}
	}
	var a answer
	if isWord {
		a, _, now, isWord = r.decidePlainly(probe, early, cost, forever)
	}
	if isWord {
		r.report(a, exactly, d)
	} else {
		var res result
		decide(probe, takeRequest(cost), &res)
		res.rule.report(res.answer, res.outcome, d)
		now = res.now
	}
	if d.Reason > OverLimit || d.Approximate {
		c.countCause(d.Reason, d.Approximate)
	}
	if hold.Count(d.Allowed); c.shadow.Load() {
		d.overrule()
	}
	return now
}
