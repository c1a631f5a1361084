//go:build schedule

package schedule

import (
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/internal/history"
	"github.com/weir/weir/fuzz/model"
)

var (
	twoACounter = engine.SlidingCounter(2, 4*history.Tick)
	twoALog     = engine.SlidingLog(2, 3*history.Tick) // the sketch's units are ticks
)

var sketchOnlyRaces = []limiterRace{
	{
		name:        "two callers make the sketch",
		limit:       burstOfOne,
		threads:     []limiterAction{allow(0), take(0, 1)},
		preemptions: 2,
	},
	{
		name:        "three callers for one token",
		limit:       burstOfTwo,
		before:      allow(0),
		threads:     []limiterAction{allow(0), allow(0), inOrder(advance(1), take(0, 1))},
		preemptions: 2,
	},
	{
		name:        "a charge against the sweep that frees its pages",
		limit:       burstOfTwo,
		before:      allow(0),
		threads:     []limiterAction{take(0, 2), inOrder(advance(2), fireTimers)},
		preemptions: 1,
	},
	{
		name:        "callers across a fixed window's edge",
		limit:       twoAWindow,
		before:      inOrder(allow(0), advance(3)),
		threads:     []limiterAction{inOrder(allow(0), allow(0)), inOrder(advance(1), take(0, 2))},
		preemptions: 2,
	},
	{
		name:        "callers across the edge of a log's unit",
		limit:       twoALog,
		before:      allow(0),
		threads:     []limiterAction{allow(0), inOrder(advance(1), allow(0))},
		preemptions: 2,
	},
	{
		name:        "callers across a sliding counter's edge",
		limit:       twoACounter,
		before:      inOrder(allow(0), advance(3)),
		threads:     []limiterAction{allow(0), inOrder(advance(1), allow(0))},
		preemptions: 2,
	},
}

func TestSketchOnly(t *testing.T) {
	for _, race := range sketchOnlyRaces {
		race.sketchOnly, race.maxBytes = true, leastBytes
		exploreLimiter(t, race)
	}
}

// A fullShard is keys of one shard, which has slots for only the tenants.
type fullShard struct {
	tenants          []uint64
	spilled, visitor uint64
	squeeze
}

func newFullShard(t *testing.T) fullShard {
	// The smallest segment that still wants to grow after losing a key.
	const slots = 12
	keys := crowd(t, slots+2)
	s := fullShard{visitor: keys[0], spilled: keys[1], tenants: keys[2:]}
	s.squeeze = newSqueeze(t, burstOfOne, allowEach(s.tenants), func(tried squeeze, rig *limiterRig) bool {
		s.squeeze = tried
		if !rig.inSketch(s.spilled) {
			return false
		}
		s.freeOneSlot(rig)
		return !rig.inSketch(s.visitor) && rig.inSketch(s.spilled)
	})
	return s
}

func (s fullShard) fill(rig *limiterRig) { inOrder(allowEach(s.tenants), s.ballast)(rig) }

func (s fullShard) freeOneSlot(rig *limiterRig) {
	inOrder(advance(idle), allowEach(s.tenants[1:]), s.ballast, fireTimers)(rig)
}

// spill admits a key, which must go to the sketch if memory is short.
func spill(key uint64) limiterAction {
	return func(rig *limiterRig) {
		rig.Take(key, 1)
		if last := rig.Calls()[len(rig.Calls())-1].Op.Decision; !last.Allowed || last.Approximate != rig.capped {
			panic("the key was not admitted by the sketch")
		}
	}
}

// lastSlot has both callers want the one slot that a sweep has freed. The loser
// goes to the sketch, which the winner found empty.
func (s fullShard) lastSlot(limit engine.Limit) limiterRace {
	return limiterRace{
		name:        model.Algorithm(limit) + ": one key for the last slot",
		limit:       limit,
		before:      inOrder(s.fill, spill(s.spilled), s.freeOneSlot),
		threads:     []limiterAction{allow(s.visitor), take(s.visitor, limit.Burst())},
		preemptions: 2,
	}
}

// move has one caller charge a key in the sketch, as another finds that the
// tenants have lived their ticks and gives the key a slot.
func (s fullShard) move(limit engine.Limit, life time.Duration, preemptions int) limiterRace {
	return limiterRace{
		name:        model.Algorithm(limit) + ": a key moves to the table",
		limit:       limit,
		before:      inOrder(s.fill, advance(life-1), spill(s.visitor)),
		threads:     []limiterAction{allow(s.visitor), inOrder(advance(1), take(s.visitor, 1))},
		preemptions: preemptions,
	}
}

func TestOverflow(t *testing.T) {
	s := newFullShard(t)
	for _, race := range []limiterRace{
		s.lastSlot(burstOfOne),
		s.lastSlot(twoALog),
		s.move(burstOfTwo, 2, 2),
		s.move(twoALog, 3, 1),
		s.move(twoACounter, 8, 1),
		{
			name:        "two callers move one key to the table",
			limit:       burstOfTwo,
			before:      inOrder(s.fill, advance(1), spill(s.visitor), advance(1), allow(s.spilled)),
			threads:     []limiterAction{allow(s.visitor), take(s.visitor, 1)},
			preemptions: 2,
		},
	} {
		race.maxBytes = s.maxBytes
		exploreLimiter(t, race)
	}
}
