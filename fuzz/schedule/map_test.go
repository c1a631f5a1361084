//go:build schedule

package schedule

import "testing"

var mapRaces = []mapRace{
	{
		name:        "two first values for a new key",
		threads:     []mapAction{keepValue(0), keepValue(0)},
		preemptions: 3,
	},
	{
		name:    "a first value against a key that is only kept longer",
		before:  keepBare(0, short),
		threads: []mapAction{keepValue(0), keepBare(0, 2*long), load(0)},
	},
	{
		name:        "a first value against growth",
		before:      keepAllBare(growsAfter),
		threads:     []mapAction{keepValue(0), keepBare(growsAfter, long)},
		preemptions: 2,
	},
	{
		name:        "a longer stay against a first value that growth leaves behind",
		before:      keepAllBare(growsAfter),
		threads:     []mapAction{keepValue(0), keepAnyValue(0), keepBare(growsAfter, long)},
		preemptions: 2,
	},
	{
		name:        "two first values against growth",
		before:      keepAllBare(growsAfter),
		threads:     []mapAction{keepValue(0), keepValue(0), keepValue(growsAfter)},
		preemptions: 1,
	},
	{
		name:        "a load against a split and a longer stay",
		before:      inOrder(keepAllBare(splitsAfter), keepValue(0)),
		threads:     []mapAction{load(0), inOrder(keepBare(splitsAfter, long), keepBare(0, 2*long))},
		preemptions: 2,
	},
	{
		name:        "a load of a key that has run out against growth",
		before:      inOrder(keepBare(0, short), keepBare(1, long), keepBare(2, long)),
		threads:     []mapAction{loadLater(0), keepBare(growsAfter, long)},
		preemptions: 2,
	},
	{
		name:        "a key is kept as the sweep drops its value",
		before:      keepBriefValue(0),
		threads:     []mapAction{inOrder(keepValue(0), load(0)), sweepMapLater},
		preemptions: 2,
	},
	{
		name:    "two values for the last bytes of a budget",
		values:  1,
		before:  keepAllBare(2),
		threads: []mapAction{keepValue(0), keepValue(1)},
	},
}

func TestMap(t *testing.T) {
	for _, race := range mapRaces {
		t.Run(race.name, func(t *testing.T) { explore(t, race.preemptions, fewRotations, race.program) })
	}
}
