package engine

import (
	"math"
	"time"

	"github.com/weir/weir/shard"
)

// decide carries out a request. It is the general CAS loop, which every quick path
// falls back to. It returns the probe that it ended with.
func decide(probe shard.Probe, req request, out *result) shard.Probe {
	var k keyState
	for exactTime := false; ; probe = k.probe {
		k.read(probe, exactTime)
		r := ruleOf(k.probe)
		out.receipt = r.receipt(k.probe, 0, k.at.now)

		switch {
		case r.isConstant:
			r.decideConstant(req, out)
		case req.verb == peek || req.cost > r.maxCost:
			r.look(&k, req, out)
		default:
			r.try(&k, req, out)
		}

		switch {
		case out.outcome == raced:
		case !exactTime && r.mayBeLag(out.retryAfter):
			exactTime = true
		default:
			return k.probe
		}
	}
}

// decideConstant answers for a limit that admits everything, or nothing.
func (r *rule) decideConstant(req request, out *result) {
	switch out.answer, out.outcome = (answer{}), exactly; {
	case r.err() != nil:
		out.outcome = invalidLimit
	case r.maxCost > 0:
		out.remaining = math.MaxInt64
	case req.cost > 0 || req.verb != peek:
		out.outcome = neverFits
	}
	if int64(req.cost) < 0 {
		out.outcome = negativeCost
	}
}

// mayBeLag reports whether a denial is so close that the quick clock may be its cause.
func (r *rule) mayBeLag(retryAfter time.Duration) bool {
	return retryAfter > 0 && retryAfter <= time.Duration(r.clock.Lag())
}

// look is one attempt at a request that charges nothing, and so is told the balance
// as it stands.
func (r *rule) look(k *keyState, req request, out *result) {
	switch r.try(k, request{verb: peek}, out); {
	case out.outcome == raced || req.cost == 0:
	case int64(req.cost) < 0:
		out.retryAfter, out.outcome = 0, negativeCost
	case req.cost > r.maxCost:
		out.retryAfter, out.outcome = 0, neverFits
	case req.cost > uint64(out.remaining):
		r.try(k, req, out)
	case r.queues:
		out.delay = out.resetAfter
		req.checkDelay(out)
	}
}

// try is one attempt at a request whose cost can fit.
func (r *rule) try(k *keyState, req request, out *result) {
	if !k.isWord() || k.isNew() && !r.startsEmptyAt(k.at) {
		r.tryAccount(k, req, out)
		return
	}
	next, a, ok := r.weigh(k.probe, k.cell.State(), k.at, req.cost, req.verb)
	switch out.answer, out.outcome = a, exactly; {
	case !ok:
		out.outcome = raced
	case req.cost == 0 && req.verb != peek && a.remaining == 0: // it may be in debt
		r.tryAccount(k, req, out)
	case a.retryAfter > 0 && r.reserves(req.verb) && a.retryAfter <= req.patience:
		r.tryAccount(k, req, out)
	case a.retryAfter > 0 && r.reserves(req.verb):
		out.outcome = tooSlow
	case !req.checkDelay(out) || next == 0 || req.verb == peek:
		if out.retryAfter > 0 && out.outcome == exactly {
			r.outwaitSketch(k, req, out)
		}
	case k.isNew():
		r.tryInsert(k, req, next, out)
	case k.cell.Swap(next):
		out.state = next
	default:
		backOff()
		out.outcome = raced
	}
}

// reserves reports whether a request that does not fit is charged for the time at which it will.
func (r *rule) reserves(v verb) bool { return (v == book || v == reserve) && !r.queues }

func (r *rule) tryInsert(k *keyState, req request, state uint64, out *result) {
	cell, outcome := k.cell, shard.Done
	if !cell.Found() {
		cell, outcome = r.claim(k.probe, cell, k.at.now)
	}
	switch {
	case outcome == shard.Full:
		r.tryFull(k, req, out)
	// The sketch is asked after the claim: see [rule.trySketch].
	case outcome == shard.Done && r.startsEmptyAt(k.at) && k.probe.AssignTag(cell) && cell.Swap(state):
		out.state = state
	default:
		out.outcome = raced
	}
}

// insert is a quick path's [rule.tryInsert]. It reports whether the key now has that first state.
func (r *rule) insert(probe shard.Probe, cell shard.Cell, state uint64, step int64) bool {
	outcome := shard.Done
	if !cell.Found() { // then the rule is the segment's, and the segment has no tags
		cell, outcome = r.core.table.Claim(probe, cell, step)
	}
	// The sketch is asked after the claim: see [rule.trySketch].
	inserted := outcome == shard.Done && r.startsEmpty(step) && cell.Swap(state)
	r.armSweep()
	return inserted
}

// backOff pauses for about half a microsecond after a lost swap. The winner
// then keeps the cache line for a run of calls; passing it back and forth on
// each costs both more.
func backOff() {
	for range 1500 {
	}
}
