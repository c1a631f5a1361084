package engine

import (
	"time"

	"github.com/weir/weir/engine/internal/inline"
	"github.com/weir/weir/shard"
)

// Nearly every request is plainly admitted or plainly denied.
// What follows decides those in registers, and leaves the rest to [decide].

// quote weighs a cost against a state, at a time that may have been read before it. If that
// is plainly admitted, it sets the state that pays. If it is plainly denied, the answer has a wait.
func (r *rule) quote(probe shard.Probe, state uint64, now int64, cost uint64, paid *uint64) answer {
	return inline.Body(func() (a answer) {
		at := momentOf(probe, now, r.grid().Step(now))
		if state-1 >= shard.MaxState || at.step-at.epoch > r.horizon || cost > r.maxCost || r.isConstant {
			return answer{}
		}
		if r.isGoverned {
			*paid, a, _ = r.weigh(probe, state, at, cost, take)
		} else {
			*paid, a, _ = r.algorithm.weigh(probe, state, at, cost)
		}
		if *paid == 0 && !r.plainlyDenies(a, at) {
			return answer{}
		}
		return a
	})
}

// plainlyDenies reports whether a denial holds at a time after the state was read, and
// has no need of the sketch.
func (r *rule) plainlyDenies(a answer, at moment) bool {
	wait, lag := int64(a.retryAfter), r.clock.Lag()
	return wait > 0 && (lag == 0 || wait > r.clock.Ceiling()-at.now || wait > r.clock.Now()+lag-at.now) && !r.sketchMayKnow(at.now)
}

// decidePlainly returns the state that it stored, if any, or else false. It is given what
// [clock.Source.Early] told.
func (r *rule) decidePlainly(probe shard.Probe, early int64, cost uint64, patience time.Duration) (a answer, state uint64, now int64, ok bool) {
	cell := probe.ReadQuickly(false)
	now = r.clock.Late(early)
	if cell.State() == 0 {
		a, state = r.admitNew(probe, cell, now, cost)
		return a, state, now, state != 0
	}
	switch a = r.quote(probe, cell.State(), now, cost, &state); {
	case state == 0:
		return a, 0, now, a.retryAfter > 0
	case a.delay > patience:
		return a, 0, now, false
	case !cell.Swap(state):
		backOff()
		return a, 0, now, false
	}
	return a, state, now, true
}

// admitNew returns the first state that it gave a key, or 0.
func (r *rule) admitNew(probe shard.Probe, cell shard.Cell, now int64, cost uint64) (answer, uint64) {
	if at := r.moment(probe, now); cost <= r.maxCost && !r.isConstant && at.step-at.epoch <= r.horizon && r.startsEmpty(at.step) {
		if state, a, _ := r.weigh(probe, 0, at, cost, take); state != 0 && r.insert(probe, cell, state, at.step) {
			return a, state
		}
	}
	return answer{}, 0
}
