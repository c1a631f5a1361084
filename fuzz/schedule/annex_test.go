//go:build schedule

package schedule

import "testing"

var annexRaces = []tableRace{
	{
		name:        "two first annexes in one segment",
		before:      fill(2, long),
		threads:     []tableAction{note(0, small), note(1, small)},
		preemptions: 3,
	},
	{
		name:    "two callers replace one annex",
		before:  inOrder(write(0), note(0, small)),
		threads: []tableAction{note(0, large), note(0, 2*large)},
	},
	{
		name:    "an annex grows as another caller shrinks it",
		before:  inOrder(write(0), note(0, large)),
		threads: []tableAction{note(0, 2*large), note(0, small)},
	},
	{
		name:        "the first annex against a rebuild",
		before:      write(0),
		threads:     []tableAction{note(0, small), rebuild(0)},
		preemptions: 3,
	},
	{
		name:        "an annex grows against a rebuild",
		before:      inOrder(write(0), note(0, small)),
		threads:     []tableAction{note(0, large), rebuild(0)},
		preemptions: 2,
	},
	{
		name:        "an annex shrinks against a rebuild",
		before:      inOrder(write(0), note(0, large)),
		threads:     []tableAction{note(0, small), rebuild(0)},
		preemptions: 3,
	},
	{
		name:        "two replacements against a rebuild",
		before:      inOrder(write(0), note(0, small)),
		threads:     []tableAction{note(0, large), note(0, large), rebuild(0)},
		preemptions: 2,
	},
	{
		name:        "an annex against a split",
		before:      inOrder(fill(splitsAfter, long), note(0, small), note(1, small)),
		threads:     []tableAction{note(1, large), write(splitsAfter)},
		preemptions: 2,
	},
	{
		name:        "an annex against the sweep that drops its key",
		before:      inOrder(fill(1, short), note(0, small)),
		threads:     []tableAction{note(0, large), sweepLater},
		preemptions: 2,
	},
	{
		name:        "two annexes for the last bytes of a budget",
		budget:      oneAnnex,
		before:      fill(2, long),
		threads:     []tableAction{note(0, large), note(1, large)},
		preemptions: 3,
	},
}

func TestAnnex(t *testing.T) {
	for _, race := range annexRaces {
		t.Run(race.name, func(t *testing.T) { explore(t, race.preemptions, manyRotations, race.program) })
	}
}
