package engine

import (
	"time"

	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/engine/internal/overflow"
	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/ring"
	"github.com/weir/weir/shard"
)

// returnSlack is how long after its RetryAfter a caller comes back, if that was
// rounded up to whole seconds.
const returnSlack = time.Second

// sketchMayKnow reports whether a key with no state must be looked up in the sketches.
func (r *rule) sketchMayKnow(now int64) bool {
	return r.core.memory.sketchOnly || !r.core.sketches.Empty(now)
}

// maxExactPlans is how many named plans can each have a sketch at their own rate.
const maxExactPlans = 8

func (r *rule) sketchLimit() overflow.Limit {
	limit, enforced := r.enforcedLimit(), &r.enforced
	return overflow.Limit{
		Capacity: enforced.Burst, Count: limit.count, Period: limit.period, Label: r,
		Grid: &enforced.Grid, Step: enforced.Step, Span: enforced.Span, Shape: enforced.ID,
		Queues: enforced.Queues, Weighted: enforced.CounterPeriod != 0,
		ExactRate: r.kind == defaultPlan || r.kind == namedPlan && len(*r.core.named.Load()) <= maxExactPlans,
	}
}

func (r *rule) readSketch(reading *overflow.Reading, fingerprint uint64, now int64) {
	limit := r.sketchLimit()
	r.core.sketches.Read(reading, &limit, fingerprint, now)
}

// sketchUsage returns the estimate for a key that moves to the table. A window counts it as spent now.
func (r *rule) sketchUsage(fingerprint uint64, at moment) ledger.Usage {
	var reading overflow.Reading
	r.readSketch(&reading, fingerprint, at.now)
	switch units := reading.Used(); {
	case units == 0:
		return ledger.Usage{}
	case r.enforced.IsBucket():
		b := &r.enforced.Bucket
		ticks := reading.Backlog(b.PerToken)
		if b.Queues { // no request may leave before those that the sketch has delayed
			ticks = max(ticks, saturate.ScaleUp(uint64(reading.Delay()), b.PerStep, uint64(b.Step)))
		}
		return ledger.Usage{Backlog: ledger.TokensOf(ticks, b)}
	default:
		return ledger.Usage{Charges: []ring.Charge{{Slot: at.step, Amount: units}}}
	}
}

// sketchHolds reports whether the sketches may have any usage for a key.
func (r *rule) sketchHolds(fingerprint uint64, now int64) bool {
	if isEmpty := r.core.sketches.Empty(now); isEmpty || !r.countsUsage() {
		return !isEmpty
	}
	var reading overflow.Reading
	r.readSketch(&reading, fingerprint, now)
	return reading.Used() > 0
}

// tryFull is the attempt that follows when a new key, which has its answer as one,
// finds no room.
func (r *rule) tryFull(k *keyState, req request, out *result) {
	switch r.core.memory.whenFull {
	case AllowNewKeys:
		out.outcome = approximately
	case DenyNewKeys:
		wait, segment := maxSweepInterval, k.probe.SegmentEncoding()
		if steps := r.core.table.RoomAfter(k.probe); steps > 0 {
			wait = max(segment.Rule().(*rule).grid().Until(uint64(segment.Epoch())+uint64(steps), k.at.now), 1)
		}
		out.denyForMemory(wait)
	default:
		r.trySketch(k, req, out)
	}
}

func (out *result) denyForMemory(wait time.Duration) {
	out.answer, out.outcome = answer{retryAfter: wait, resetAfter: wait}, noRoom
}

// trySketch is one attempt for a key with no state, which may have spent in the sketches. It
// returns false if the key passes and has a slot, and so is to start there from its estimate.
//
// One caller may do that while another charges the sketch. The first claims the
// slot and then reads the sketch; the second charges the sketch and then reads the
// slot. So one of them sees the other.
func (r *rule) trySketch(k *keyState, req request, out *result) (isDecided bool) {
	var reading overflow.Reading
	r.readSketch(&reading, k.probe.Fingerprint(), k.at.now)
	if out.outcome = approximately; reading.Used() == 0 && !r.core.memory.sketchOnly {
		out.outcome = exactly
	}
	if out.answer = r.evaluateSketch(&reading, k.at, req); req.cost == 0 && req.verb == peek {
		out.retryAfter = 0
	}
	if !req.checkDelay(out) || out.retryAfter > 0 || req.cost == 0 || req.verb == peek {
		return true
	}
	if k.cell.Found() {
		return false
	}
	out.outcome = raced
	if _, claim := r.claim(k.probe, k.cell, k.at.now); claim != shard.Full {
		return true
	}
	// If the key has a slot by now, or another rule, it is charged twice, which errs strict.
	switch reading.Add(req.cost) {
	case overflow.NoMemory:
		out.denyForMemory(maxSweepInterval)
	case overflow.Added:
		if cell := k.probe.Read(); !cell.Found() && !cell.Frozen() {
			out.outcome = approximately
		}
	}
	r.armSweep()
	return true
}

// evaluateSketch answers a request from an estimate, which it raises to the key's initial usage.
func (r *rule) evaluateSketch(reading *overflow.Reading, at moment, req request) answer {
	evaluate := func(cost uint64) (a answer) {
		a.remaining, a.retryAfter, a.resetAfter, a.delay = reading.Evaluate(cost)
		return a
	}
	if !r.hasInitialUsage(at.step) {
		return r.govern(req.cost, req.verb, evaluate)
	}
	account, sketched := r.coldAccount(at.step), *reading
	reading.Raise(r.enforced.Burst - uint64(account.Evaluate(0, at.now).Remaining))
	return r.govern(req.cost, req.verb, func(cost uint64) answer {
		// The waits come from the two sources, since the initial usage is older than the raised estimate says.
		cold := account.Evaluate(cost, at.now)
		if _, wait, _, _ := sketched.Evaluate(cost); max(wait, cold.RetryAfter) > 0 {
			remaining, _, resetAfter, _ := sketched.Evaluate(0)
			uncharged := account.Evaluate(0, at.now)
			return answer{min(remaining, uncharged.Remaining), max(wait, cold.RetryAfter), max(resetAfter, uncharged.ResetAfter), 0}
		}
		return evaluate(cost)
	})
}

// outwaitSketch lengthens the wait of a tracked key that will be forgotten by the time
// that it comes back. It is then a new key, and starts from its estimate.
func (r *rule) outwaitSketch(k *keyState, req request, out *result) {
	if out.resetAfter-out.retryAfter > returnSlack || !r.sketchMayKnow(k.at.now) {
		return
	}
	var reading overflow.Reading
	r.readSketch(&reading, k.probe.Fingerprint(), k.at.now)
	if asNew := r.evaluateSketch(&reading, k.at, req); asNew.retryAfter > out.resetAfter {
		out.retryAfter, out.resetAfter, out.outcome = asNew.retryAfter, asNew.resetAfter, approximately
	}
}

// addDebtToSketch charges units to a key that has no slot, and reports whether there
// was a sketch, and whether its cells could hold them all.
func (r *rule) addDebtToSketch(fingerprint, units uint64) (isCharged, isWhole bool) {
	defer r.armSweep()
	for reading := new(overflow.Reading); ; {
		r.readSketch(reading, fingerprint, r.clock.Now())
		excess := reading.Excess(units)
		if outcome := reading.Add(units); outcome != overflow.Raced {
			return outcome == overflow.Added, outcome == overflow.Added && excess == 0
		}
	}
}

// mergeSketch has what the sketches hold under the rule before count under this one.
func (r *rule) mergeSketch(old *rule) {
	if !r.countsUsage() || r.core.sketches.Unused() {
		return
	}
	var from *overflow.Limit
	if old.countsUsage() {
		from = new(old.sketchLimit())
	}
	r.core.sketches.Merge(from, new(r.sketchLimit()), !r.core.selects, r.clock.Exact())
}
