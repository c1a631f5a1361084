//go:build schedule

package schedule

import "testing"

var topRaces = []topRace{
	{
		name:    "two first calls of one key",
		threads: []topAction{record('a', 1, 0), record('a', 2, 0)},
		counts:  map[hitter][]uint64{'a': {3}},
	},
	{
		name:        "a key that gets two places is listed once",
		before:      inOrder(leavePlaces(2), record('a', 3, 0), record('b', 4, 0)),
		threads:     []topAction{record('c', 4, 0), inOrder(record('c', 8, 0), record('d', 2, 0))},
		counts:      map[hitter][]uint64{'c': {12}},
		preemptions: 2,
	},
	{
		name:        "two keys for the last place",
		before:      leavePlaces(1),
		threads:     []topAction{record('a', 1, 0), record('b', 4, 0)},
		counts:      map[hitter][]uint64{'a': {0}, 'b': {3, 4}},
		preemptions: 3,
	},
	{
		name:    "a list against a takeover",
		before:  inOrder(leavePlaces(1), record('a', 1, 0)),
		threads: []topAction{list, record('b', 4, 0)},
		counts:  map[hitter][]uint64{'a': {0}, 'b': {4}},
	},
	{
		name:    "a call against a halving",
		before:  record('a', 16, 0),
		threads: []topAction{record('a', 4, 0), record('b', 1, 1)},
		counts:  map[hitter][]uint64{'a': {10, 12}},
	},
	{
		name:    "two callers halve once",
		before:  record('a', 16, 0),
		threads: []topAction{record('b', 1, 1), record('c', 1, 1)},
		counts:  map[hitter][]uint64{'a': {8}},
	},
}

func TestTop(t *testing.T) {
	for _, race := range topRaces {
		t.Run(race.name, func(t *testing.T) { explore(t, race.preemptions, manyRotations, race.program) })
	}
}
