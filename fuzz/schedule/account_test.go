//go:build schedule

package schedule

import (
	"testing"

	"github.com/weir/weir/engine"
)

// selectLimit changes what LimitFunc returns. The zero Limit selects the default.
func selectLimit(limit engine.Limit) call {
	return doing("select "+limit.String(), func(rig *limiterRig) { rig.selectedLimit.Store(&limit) })
}

var accountRaces = []controlRace{
	{
		name:        "two refunds and a take on one bucket",
		limit:       bucketOf(8),
		holding:     []call{reserving(0, 3), reserving(1, 2), taking(1)},
		threads:     [][]call{{cancelling(0)}, {settling(1, 1)}, {taking(4)}},
		rooms:       []int64{2, 6},
		preemptions: 1,
	},
	{
		name:    "a ring's refund against takes",
		limit:   logOf(6),
		before:  spend(1),
		holding: []call{advancing(1), reserving(0, 2), advancing(1), taking(1), advancing(1)},
		threads: [][]call{{cancelling(0)}, {allowing, taking(2)}},
		rooms:   []int64{1, 3},
	},
	{
		name:    "a bucket's Reset against a Cancel",
		limit:   bucketOf(4),
		holding: []call{reserving(0, 2)},
		threads: [][]call{{resetting, taking(2)}, {cancelling(0)}},
		rooms:   []int64{2},
	},
	{
		name:    "a window's Reset against a Cancel",
		limit:   windowOf(4),
		holding: []call{reserving(0, 2)},
		threads: [][]call{{resetting, taking(2)}, {cancelling(0)}},
		rooms:   []int64{2},
	},
	// A call is decided by the limit that it read first, so every call in these races fits both.
	{
		name:         "a LimitFunc change against takes",
		limit:        bucketOf(4),
		hasLimitFunc: true,
		holding:      []call{taking(1)},
		threads:      [][]call{{selectLimit(bucketOf(8)), taking(1)}, {allowing, allowing}},
		rooms:        []int64{4},
		preemptions:  1,
	},
	{
		name:         "a default Allow against the first tag",
		limit:        bucketOf(4),
		hasLimitFunc: true,
		threads:      [][]call{{selectLimit(windowOf(4)), taking(2)}, {allowing}},
		rooms:        []int64{1},
		preemptions:  1,
	},
	{
		name:         "a tagged and a default insert of one key",
		limit:        windowOf(4),
		hasLimitFunc: true,
		threads:      [][]call{{selectLimit(windowOf(8)), allowing}, {allowing}},
		rooms:        []int64{6},
		preemptions:  1,
	},
	{
		name:         "a tagged key returns to the default against takes",
		limit:        windowOf(4),
		hasLimitFunc: true,
		holding:      []call{selectLimit(windowOf(8)), taking(1)},
		threads:      [][]call{{selectLimit(engine.Limit{}), allowing}, {allowing}},
		rooms:        []int64{1},
	},
}

func TestAccount(t *testing.T) { exploreControl(t, accountRaces...) }
