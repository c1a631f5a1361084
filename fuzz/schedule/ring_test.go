//go:build schedule

package schedule

import (
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/internal/history"
)

var (
	twoAWindow = engine.FixedWindow(2, 4*history.Tick)
	// A log's head holds one charge, so every later one appends to the history.
	shortLog = engine.SlidingLog(3, 4*history.Tick)
	// A slot is a tick. The head holds eight, unless one costs more than 4.
	slotted = engine.SlidingWindow(16, 8*history.Tick).WithSlots(8)
)

// spend returns the action that charges key 0 each cost, a tick after the last.
func spend(costs ...int64) limiterAction {
	return func(rig *limiterRig) {
		for _, cost := range costs {
			inOrder(advance(1), take(0, cost))(rig)
		}
	}
}

// repeat returns the action that admits key 0 n times, that many ticks apart.
func repeat(n uint64, apart time.Duration) limiterAction {
	return func(rig *limiterRig) {
		for range n {
			inOrder(advance(apart), allow(0))(rig)
		}
	}
}

var ringRaces = []limiterRace{
	{
		name:        "callers across a fixed window's edge",
		limit:       twoAWindow,
		before:      inOrder(allow(0), advance(3)),
		threads:     []limiterAction{allow(0), take(0, 1), inOrder(advance(1), take(0, 2))},
		preemptions: 2,
	},
	{
		name:        "a dropped window is not fresh in the past",
		limit:       twoAWindow,
		before:      take(0, 2),
		threads:     []limiterAction{allowBatch(0, 0), inOrder(advance(idle), fireTimers)},
		preemptions: 2,
	},
	{
		name:        "callers across a slot's edge",
		limit:       slotted,
		before:      inOrder(spend(2, 4, 4, 4), advance(5)),
		threads:     []limiterAction{inOrder(allow(0), take(0, 1)), spend(3)},
		preemptions: 3,
	},
	{
		name:        "two callers make the first history",
		limit:       shortLog,
		before:      inOrder(spend(1), advance(1)),
		threads:     []limiterAction{allow(0), spend(1)},
		preemptions: 2,
	},
	{
		name:        "the first history against a charge in the head's slot",
		limit:       shortLog,
		before:      spend(1),
		threads:     []limiterAction{allow(0), inOrder(spend(1), advance(3), take(0, 0))},
		preemptions: 2,
	},
	{
		name:        "two appends of one head",
		limit:       shortLog,
		before:      inOrder(spend(1, 1), advance(1)),
		threads:     []limiterAction{allow(0), spend(1, 1)},
		preemptions: 2,
	},
	{
		name:        "an append of a head that rises again",
		limit:       shortLog,
		before:      spend(1, 1),
		threads:     []limiterAction{take(0, 1), inOrder(advance(3), allow(0), spend(1))},
		preemptions: 2,
	},
	{
		name:        "two callers give up a head of several slots",
		limit:       slotted,
		before:      inOrder(spend(1, 5, 1, 2), advance(1)),
		threads:     []limiterAction{take(0, 5), inOrder(take(0, 6), advance(6), take(0, 0))},
		preemptions: 2,
	},
	{
		name:        "a caller stalled while the history goes round",
		limit:       shortLog,
		before:      inOrder(repeat(3, 2), advance(2)),
		threads:     []limiterAction{take(0, 1), repeat(6, 2)},
		preemptions: 2,
	},
	{
		name:        "a denial stalled while the history goes round",
		limit:       shortLog,
		before:      inOrder(spend(1, 1, 1), advance(1)),
		threads:     []limiterAction{inOrder(allow(0), take(0, 2)), repeat(6, 2)},
		preemptions: 2,
	},
	{
		name:        "an append against the sweep that drops its key",
		limit:       shortLog,
		before:      inOrder(spend(1, 1), advance(1)),
		threads:     []limiterAction{allow(0), inOrder(advance(idle), fireTimers, spend(1, 1))},
		preemptions: 2,
	},
}

func TestRing(t *testing.T) {
	exploreLimiter(t, ringRaces...)

	// Without a history, the first of two charges counts for as long as the second.
	tight := newSqueeze(t, shortLog, spend(1), func(s squeeze, rig *limiterRig) bool {
		inOrder(s.reserveRecords, spend(1), advance(3))(rig)
		return rig.Peek(0, 0).Remaining < shortLog.Count()-1
	})
	exploreLimiter(t, limiterRace{
		name:        "callers with no memory for a history",
		limit:       shortLog,
		maxBytes:    tight.maxBytes,
		before:      inOrder(spend(1), tight.ballast, tight.reserveRecords, advance(1)),
		threads:     []limiterAction{allow(0), spend(1, 1, 1)},
		preemptions: 2,
	})
}
