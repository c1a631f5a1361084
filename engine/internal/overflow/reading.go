package overflow

import (
	"math"
	"time"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/engine/internal/saturate"
)

// A Reading is a key's usage under one limit, from all of a store's sketches.
type Reading struct {
	meter
	store       *Store
	list        *sketchList
	limit       Limit
	fingerprint uint64
	// now is the caller's time, from which waits count. Sketches are read at readTime,
	// which is no earlier.
	now, readTime int64

	// target is the sketch that a charge goes to, or nil. own holds its estimate.
	target *sketch
	own    approx.Reading
	others summary
}

// A summary combines a key's estimates in the sketches other than the target.
type summary struct {
	units uint64
	// deficit is the amount that a charge copies to the target.
	deficit    uint64
	resetAfter time.Duration
	// checksum is the sum of the ticks and the sum of the totals. Ticks only rise, and
	// so do totals within a tick, so it changes if any estimate does.
	checksum [2]uint64
	// latestTick is the highest At among the sketches with the target's timing.
	latestTick int64
}

// Read sets r to a key's usage at now, or at a later time that the store has acted on.
func (s *Store) Read(r *Reading, limit *Limit, fingerprint uint64, now int64) {
	r.grid, r.store, r.limit, r.fingerprint = limit.Grid, s, *limit, fingerprint
	r.list = s.list.Load() // before droppedAt, which a sweep writes first
	r.now, r.readTime = now, max(now, s.droppedAt.Load())
	if all := r.list.all(); len(all) > 0 && all[len(all)-1].limit == *limit { // which avoids the divisions
		r.target, r.class = all[len(all)-1], all[len(all)-1].class
	} else {
		r.class = classify(limit)
		r.target = r.list.findNewest(&r.class)
	}
	// Another generation may have expired the current tick's amounts already.
	for tick := r.tickAt(r.readTime); ; tick = r.others.latestTick {
		if r.own.Estimate = (approx.Estimate{At: tick}); r.target != nil {
			r.target.cells.Read(&r.own, fingerprint, tick)
		}
		if r.others = r.summarizeOthers(); r.others.latestTick <= r.own.At {
			return
		}
	}
}

func (r *Reading) readOther(k *sketch) approx.Estimate {
	tick := r.own.At
	if k.timing != r.timing {
		tick = k.tickAt(r.readTime)
	}
	if k.cells.Empty(tick) {
		return approx.Estimate{At: tick}
	}
	var other approx.Reading
	k.cells.Read(&other, r.fingerprint, tick)
	return other.Estimate
}

func (r *Reading) summarizeOthers() (sum summary) {
	for _, k := range r.list.all() {
		if k == r.target {
			continue
		}
		e := r.readOther(k)
		sum.checksum[0] += uint64(e.At)
		sum.checksum[1] += e.Total()
		if k.timing == r.timing {
			sum.latestTick = max(sum.latestTick, e.At)
		}
		if e.Total() == 0 {
			continue
		}
		units := k.countUnits(&e, r.now)
		sum.units, sum.resetAfter = max(sum.units, units), max(sum.resetAfter, k.computeWait(&e, 0, r.now))
		if k.timing == r.timing {
			sum.deficit = max(sum.deficit, r.computeDeficit(&r.own.Estimate, &e, r.now))
		} else {
			sum.deficit = max(sum.deficit, r.computeUnitDeficit(&r.own.Estimate, units, r.now))
		}
	}
	return sum
}

// Raise makes the reading count at least units, the difference as spent now. It is
// written only with a charge.
func (r *Reading) Raise(units uint64) {
	deficit := r.computeUnitDeficit(&r.own.Estimate, units, r.now)
	r.own.Amounts[0] += deficit
	r.others.deficit = subtract(r.others.deficit, deficit)
}

// Used returns the usage in whole units, rounded up. It may exceed the capacity.
func (r *Reading) Used() uint64 { return max(r.countUnits(&r.own.Estimate, r.now), r.others.units) }

// Backlog returns a bucket's usage in ticks, at perToken for a unit, saturating at
// math.MaxInt64. Rounded up to whole units, it equals [Reading.Used].
func (r *Reading) Backlog(perToken uint64) uint64 {
	price := r.price
	if r.floored { // the current tick may have only just begun
		price--
	}
	return min(saturate.ScaleUp(r.own.Total()+r.others.deficit, perToken, price), saturate.ScaleUp(r.Used(), perToken, 1))
}

// Delay returns the time until a leaky bucket's queue is empty, at the sketch's rate.
func (r *Reading) Delay() time.Duration {
	e := r.own.Estimate
	e.Amounts[0] += r.others.deficit
	return r.computeWait(&e, 0, r.now)
}

// Evaluate returns the decision for cost, and changes nothing. The cost fits if retryAfter
// is 0, and remaining and resetAfter then include it. A cost of 0 is denied while the key
// is over its capacity, and one over the capacity has the longest retryAfter.
func (r *Reading) Evaluate(cost uint64) (remaining int64, retryAfter, resetAfter, delay time.Duration) {
	e, capacity := r.own.Estimate, r.limit.Capacity
	switch {
	case cost > capacity:
		retryAfter = math.MaxInt64
	case r.Used() > capacity-cost:
		retryAfter = r.computeRetryAfter(capacity - cost)
	case cost > 0:
		if e.Amounts[0] += r.others.deficit; r.limit.Queues {
			delay = r.Delay()
		}
		e.Amounts[0] += r.toAmount(cost)
	}
	remaining = int64(subtract(capacity, max(r.countUnits(&e, r.now), r.others.units)))
	return remaining, retryAfter, max(r.computeWait(&e, 0, r.now), r.others.resetAfter), delay
}

// computeRetryAfter returns the time until every estimate is at most units. It reads the
// other sketches again, which keeps a Reading small.
func (r *Reading) computeRetryAfter(units uint64) time.Duration {
	wait := max(r.computeWait(&r.own.Estimate, units, r.now), 1)
	if r.others.units <= units {
		return wait
	}
	for _, k := range r.list.all() {
		if k != r.target {
			e := r.readOther(k)
			wait = max(wait, k.computeWait(&e, units, r.now))
		}
	}
	return wait
}
