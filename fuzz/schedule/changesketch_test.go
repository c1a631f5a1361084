//go:build schedule

package schedule

import (
	"testing"

	"github.com/weir/weir/engine"
)

// sketchChanges keep the sketch, reprice it, and change how it forgets.
var sketchChanges = [][2]engine.Limit{
	{windowOf(4), windowOf(3)},
	{bucketOf(4), bucketOf(3)},
	{windowOf(4), logOf(3)},
}

// chargesInSketch has more asked for than the new limit has room for.
func chargesInSketch(from, to engine.Limit, before limiterAction) controlRace {
	return controlRace{
		name:        nameChange(from, to),
		limit:       from,
		before:      before,
		threads:     [][]call{{changing(to)}, {allowing, taking(2)}},
		rooms:       []int64{2},
		preemptions: 1,
	}
}

func TestSetLimitOverSketchOnly(t *testing.T) {
	races := []controlRace{
		{
			name:        "the first charge makes the old limit's sketch",
			limit:       bucketOf(2),
			threads:     [][]call{{changing(windowOf(2))}, {taking(2), taking(1)}},
			rooms:       []int64{2},
			preemptions: 1,
		},
		{
			name:    "a look as the old sketch is absorbed",
			limit:   bucketOf(4),
			before:  allow(0),
			threads: [][]call{{changing(windowOf(8))}, {peeking(8)}},
			rooms:   []int64{7},
		},
		{
			name:        "a sweep that finds the new sketch empty",
			limit:       bucketOf(4),
			before:      allow(0),
			threads:     [][]call{{changing(windowOf(8))}, {sweeping}},
			rooms:       []int64{7},
			preemptions: 1,
		},
	}
	for _, change := range sketchChanges {
		races = append(races, chargesInSketch(change[0], change[1], allow(0)))
	}
	for _, race := range races {
		race.maxBytes, race.sketchOnly = leastBytes, true
		exploreControl(t, race)
	}
}

func TestSetLimitOverAFullTable(t *testing.T) {
	s := newFullShard(t)
	tenantsGone := inOrder(s.fill, advance(1), spill(0), advance(1), fireTimers)
	races := []controlRace{
		{
			name:        "a key moves from the old sketch to the table",
			limit:       bucketOf(4),
			before:      tenantsGone,
			threads:     [][]call{{changing(windowOf(8))}, {taking(8), allowing}},
			rooms:       []int64{7},
			preemptions: 1,
		},
		{
			name:    "a look as the old sketch is absorbed",
			limit:   bucketOf(4),
			before:  tenantsGone,
			threads: [][]call{{changing(windowOf(8))}, {peeking(8)}},
			rooms:   []int64{7},
		},
	}
	for _, change := range sketchChanges {
		races = append(races, chargesInSketch(change[0], change[1], inOrder(s.fill, spill(0))))
	}
	for _, race := range races {
		race.maxBytes = s.maxBytes
		exploreControl(t, race)
	}
}
