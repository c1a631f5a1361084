//go:build schedule

package schedule

import (
	"math"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

// carryOver has two charges race with a change. Both limits have room for them.
func carryOver(from, to engine.Limit) controlRace {
	return controlRace{
		name:    nameChange(from, to),
		limit:   from,
		before:  spend(1),
		threads: [][]call{{changing(to)}, {allowing, taking(1)}},
		rooms:   []int64{to.Burst() - 3},
	}
}

var changeRaces = []controlRace{
	carryOver(bucketOf(4), bucketOf(8)),
	carryOver(windowOf(8), windowOf(4)),
	carryOver(counterOf(3), counterOf(8)),
	carryOver(windowOf(4), engine.FixedWindow(5, period/2)),
	carryOver(bucketOf(4), logOf(5)),
	carryOver(slotsOf(4), counterOf(5)),
	{
		name:    "a token bucket becomes a queue",
		limit:   bucketOf(8),
		before:  allow(0),
		threads: [][]call{{changing(queueOf(4))}, {taking(1), allowing}},
		rooms:   []int64{1, 2},
	},
	{
		name:    "a raise against callers who have no room",
		limit:   bucketOf(1),
		before:  allow(0),
		threads: [][]call{{changing(bucketOf(2))}, {batching, allowing}},
		rooms:   []int64{0, 1},
	},
	{
		name:        "a cut against two callers for the last unit",
		limit:       windowOf(3),
		before:      allow(0),
		threads:     [][]call{{changing(windowOf(2))}, {batching}, {taking(1)}},
		rooms:       []int64{0},
		preemptions: 1,
	},
	{
		name:    "to unlimited",
		limit:   bucketOf(2),
		before:  allow(0),
		threads: [][]call{{changing(engine.Unlimited())}, {allowing, allowing}},
		rooms:   []int64{math.MaxInt64},
	},
	{
		name:    "from unlimited",
		limit:   engine.Unlimited(),
		threads: [][]call{{changing(windowOf(1))}, {taking(1), allowing, batching}},
		rooms:   []int64{0, 1},
	},
	{
		name:    "from a count of 0",
		limit:   bucketOf(0),
		threads: [][]call{{changing(bucketOf(2))}, {taking(1), allowing}},
		rooms:   []int64{0, 1, 2},
	},
	{
		name:    "an insert",
		limit:   bucketOf(2),
		threads: [][]call{{changing(windowOf(4))}, {allowing, peeking(4)}},
		rooms:   []int64{3},
	},
	{
		name:    "a charge at a later time",
		limit:   windowOf(4),
		before:  inOrder(allow(0), advance(7)),
		threads: [][]call{{changing(bucketOf(4))}, {advancing(1), taking(2)}},
		rooms:   []int64{1, 2},
	},
	{
		name:    "a caller stalled through two changes",
		limit:   bucketOf(4),
		before:  allow(0),
		threads: [][]call{{changing(windowOf(8)), changing(counterOf(3))}, {taking(1)}},
		rooms:   []int64{1},
	},
	{
		name:        "a sweep, whose time is in other units",
		limit:       bucketOf(2),
		before:      inOrder(allow(0), advance(1)),
		threads:     [][]call{{changing(windowOf(4))}, {sweeping}},
		rooms:       []int64{3},
		preemptions: 1,
	},
	{
		name:        "a sweep that drops the key",
		limit:       windowOf(2),
		before:      inOrder(allow(0), advance(idle)),
		threads:     [][]call{{changing(bucketOf(4))}, {sweeping, taking(1)}},
		rooms:       []int64{3},
		preemptions: 1,
	},
	{
		name:    "an append to a ring that is kept",
		limit:   logOf(5),
		before:  inOrder(spend(1, 1), advance(1)),
		threads: [][]call{{changing(logOf(4))}, {allowing, advancing(1), taking(1)}},
		rooms:   []int64{0},
	},
	{
		name:    "an append to a ring that is built anew",
		limit:   logOf(3),
		before:  inOrder(spend(1, 1), advance(1)),
		threads: [][]call{{changing(logOf(8))}, {allowing}},
		rooms:   []int64{5},
	},
	{
		name:    "a ring's first history",
		limit:   logOf(3),
		before:  inOrder(spend(1), advance(1)),
		threads: [][]call{{changing(logOf(8))}, {allowing}},
		rooms:   []int64{6},
	},
	{
		name:    "a Reset of a ring",
		limit:   logOf(3),
		before:  spend(1, 1),
		threads: [][]call{{changing(logOf(8))}, {resetting}},
		rooms:   []int64{8},
	},
	{
		name:    "a refund that the new algorithm cannot take",
		limit:   logOf(4),
		before:  spend(1, 1),
		holding: []call{reserving(0, 2)},
		threads: [][]call{{changing(bucketOf(8))}, {cancelling(0)}},
		rooms:   []int64{4, 6},
	},
	{
		name:    "a request through layers",
		limit:   bucketOf(4),
		before:  allow(0),
		threads: [][]call{{changing(windowOf(3))}, {layering}},
		rooms:   []int64{1},
	},
	{
		name:        "a ticket of layers names the limit that charged it",
		limit:       bucketOf(4),
		before:      allow(0),
		threads:     [][]call{{changing(windowOf(8))}, {acquiringByLayers(0, 1), cancelling(0)}},
		rooms:       []int64{6, 7},
		preemptions: 1,
	},
	{
		name:    "a debt",
		limit:   bucketOf(4),
		holding: []call{reserving(0, 1)},
		threads: [][]call{{changing(windowOf(8))}, {settling(0, 3)}},
		rooms:   []int64{5},
	},
	{
		name:    "a debt beyond the room, as the rate rises",
		limit:   bucketOf(4),
		holding: []call{reserving(0, 4)},
		threads: [][]call{{changing(engine.TokenBucket(4, period/2))}, {settling(0, 8)}},
		rooms:   []int64{0},
	},
	{
		name:    "the debt of a booked ticket, as the burst rises",
		limit:   bucketOf(2),
		holding: []call{taking(2), reserving(0, 1)},
		threads: [][]call{{changing(bucketOf(2).WithBurst(4))}, {settling(0, 5)}},
		rooms:   []int64{0},
	},
	{
		name:        "a ticket that is issued during a raise",
		limit:       logOf(3),
		before:      allow(0),
		threads:     [][]call{{changing(logOf(8))}, {advancing(1), reserving(0, 1), cancelling(0)}},
		rooms:       []int64{7},
		preemptions: 1,
	},
	{
		name:    "a cancel of a ring's last charge",
		limit:   logOf(4),
		before:  spend(1, 1),
		holding: []call{advancing(1), reserving(0, 1)},
		threads: [][]call{{changing(logOf(3))}, {cancelling(0)}},
		rooms:   []int64{1},
	},
	{
		name:    "a raise against a booking and its cancel",
		limit:   windowOf(2),
		before:  take(0, 2),
		threads: [][]call{{changing(windowOf(4))}, {reserving(0, 1), cancelling(0)}},
		rooms:   []int64{2},
	},
	{
		name:    "a place in a queue that is taken and cancelled as the rate falls",
		limit:   queueOf(4),
		before:  allow(0),
		threads: [][]call{{changing(queueOf(2).WithQueue(3))}, {advancing(1), reserving(0, 1), cancelling(0)}},
		rooms:   []int64{3},
	},
	{
		name:    "a refund to a bucket that refills as the rate falls",
		limit:   bucketOf(4),
		holding: []call{reserving(0, 2)},
		threads: [][]call{{changing(bucketOf(1).WithBurst(4))}, {advancing(4), taking(2), cancelling(0)}},
		rooms:   []int64{0, 2}, // the refund allows for the higher rate over all the time since the charge
	},
}

func TestSetLimit(t *testing.T) {
	exploreControl(t, changeRaces...)
	for _, limitOf := range families {
		exploreControl(t, controlRace{
			name:    model.Algorithm(limitOf(4)) + ": a refund",
			limit:   limitOf(4),
			holding: []call{reserving(0, 2), advancing(1), taking(1)},
			threads: [][]call{{changing(limitOf(8))}, {settling(0, 1)}},
			rooms:   []int64{6},
		})
	}
	keys := crowd(t, growsAfter+1)
	exploreControl(t, controlRace{
		name:        "growth",
		limit:       bucketOf(2),
		before:      allowEach(keys[:growsAfter]),
		threads:     [][]call{{changing(windowOf(4)), peeking(1)}, {inserting(keys[growsAfter])}},
		rooms:       []int64{3},
		preemptions: 1,
	})
}
