//go:build schedule

package schedule

import (
	"slices"
	"testing"
)

var halfFullBuckets = inOrder(write(0), write(1), write(away+2), write(away+3))

var tableRaces = []tableRace{
	{
		name:    "two inserts of one key",
		threads: []tableAction{write(0), write(0)},
	},
	{
		name:    "three inserts of two keys",
		threads: []tableAction{write(0), write(0), write(1)},
		after:   hasSlots(2),
	},
	{
		name:        "an inserter stalled after its claim",
		threads:     []tableAction{write(0), inOrder(read(0), write(0), rebuild(0))},
		preemptions: 3,
	},
	{
		name:    "an insert behind the freezer",
		before:  write(0),
		threads: []tableAction{write(1), rebuild(0)},
	},
	{
		name:    "an update against expiry",
		before:  fill(1, short),
		threads: []tableAction{write(0), sweepLater},
	},
	{
		name:    "a hit in a retired segment",
		before:  write(0),
		threads: []tableAction{read(0), inOrder(rebuild(0), write(0))},
	},
	{
		name:    "a miss in a retired segment",
		threads: []tableAction{read(0), inOrder(rebuild(0), write(0))},
	},
	{
		name:        "a miss through a directory that lags",
		threads:     []tableAction{rebuild(0), inOrder(write(0), read(0)), read(0)},
		preemptions: 2,
	},
	{
		name:    "a late copier",
		before:  fill(2, short),
		threads: []tableAction{rebuild(later), inOrder(rebuild(0), write(0))},
	},
	{
		name:    "a search through a bucket that is filling",
		before:  halfFullBuckets,
		threads: []tableAction{read(4), inOrder(write(4), write(5))},
	},
	{
		name:        "an insert through a bucket that is filling",
		before:      halfFullBuckets,
		threads:     []tableAction{write(4), inOrder(write(4), write(5))},
		preemptions: 3,
	},
	{
		name:    "two inserts of one key for a bucket's last slot",
		before:  inOrder(fill(3, long), write(away+3)),
		threads: []tableAction{write(4), write(4)},
	},
	{
		name:        "two inserts for the last slot before growth",
		before:      fill(growsAfter-1, long),
		threads:     []tableAction{write(10), write(11)},
		preemptions: 3,
	},
	{
		name:        "four inserts into one bucket",
		threads:     []tableAction{write(0), write(1), write(2), write(3)},
		preemptions: 2,
	},
	{
		name:        "an update against a split",
		before:      fill(splitsAfter, long),
		threads:     []tableAction{write(splitsAfter), inOrder(write(1), read(0))},
		preemptions: 2,
	},
	{
		// 13 splits the odd keys, as 24 splits the multiples of 4 a level deeper.
		// The doubled directory may lead back to the segment that 13 retired.
		name:    "a split against directory doubling",
		before:  inOrder(fill(splitsAgainAfter+1, long), write(16), write(20)),
		threads: []tableAction{inOrder(write(13), read(13)), write(24)},
	},
	{
		name:        "a search and a sweep in a directory that is outgrown",
		before:      fill(splitsAfter, long),
		threads:     []tableAction{read(1), sweepLater, write(splitsAfter)},
		preemptions: 2,
	},
	{
		name:        "a doubling stalled through two more",
		before:      fill(splitsAfter, long),
		threads:     []tableAction{inOrder(write(splitsAfter), read(0)), fill(splitsAgainAfter+1, long)},
		preemptions: 1,
	},
	{
		name: "a refresh stalled through later rebuilds",
		threads: []tableAction{rebuild(0), inOrder(rebuild(1), rebuild(2), func(rig tableRig) {
			seen := rig.tables[0].Locate(key(0)).Epoch()
			ensure(rig.tables[0].Locate(key(0)).Epoch() >= seen, "the directory has gone back")
		})},
		preemptions: 3,
	},
	{
		name:    "two splits in one shard",
		before:  fill(splitsAgainAfter, long),
		threads: []tableAction{write(splitsAgainAfter), write(splitsAgainAfter + 1)},
	},
	{
		name:        "a sweep against growth",
		before:      fill(growsAfter, short),
		threads:     []tableAction{write(growsAfter), sweepLater},
		preemptions: 2,
	},
	{
		name:        "a sweep against a split",
		before:      fill(splitsAfter, short),
		threads:     []tableAction{inOrder(write(splitsAfter+1), write(1)), sweepLater},
		preemptions: 2,
	},
	{
		name:        "two keys for the last slot of a full table",
		budget:      noGrowth,
		before:      fill(growsAfter-1, long),
		threads:     []tableAction{write(10), write(11)},
		preemptions: 3,
	},
	{
		name:        "one key twice for the last slot of a full table",
		budget:      noGrowth,
		before:      fill(growsAfter-1, long),
		threads:     []tableAction{write(10), write(10)},
		preemptions: 3,
	},
	{
		name:        "an update against an insert that needs its slot",
		budget:      noGrowth,
		before:      fill(growsAfter+1, short),
		threads:     []tableAction{writeLate(0), extend(10, long, later)},
		preemptions: 3,
	},
	{
		name:        "two inserts for the last bytes of a budget",
		budget:      oneGrowth,
		before:      fill(growsAfter, long),
		threads:     []tableAction{write(10), write(11)},
		preemptions: 2,
	},
	{
		name:      "two tables grow on one budget",
		budget:    oneGrowth,
		twoTables: true,
		before:    inOrder(fill(growsAfter, long), onSecondTable(fill(growsAfter, long))),
		threads:   []tableAction{write(10), onSecondTable(write(10))},
	},
	{
		name:      "one table grows as another shrinks",
		budget:    oneGrowth,
		twoTables: true,
		before:    inOrder(onSecondTable(fill(growsAfter+1, short)), fill(growsAfter, long)),
		threads:   []tableAction{inOrder(write(10), write(11)), onSecondTable(sweepLater)},
	},
}

func TestTable(t *testing.T) {
	for _, race := range tableRaces {
		t.Run(race.name, func(t *testing.T) { explore(t, race.preemptions, manyRotations, race.program) })
	}
}

func TestTableSweepFinishesARebuildThatHasStalled(t *testing.T) {
	const heavy = 100 // words, which outweigh a segment
	for name, c := range map[string]struct {
		before tableAction
		left   int64
	}{
		"of keys that have expired":  {fill(growsAfter, short), 0},
		"of an annex that lies idle": {inOrder(fill(1, short), note(0, heavy), write(1)), 1},
	} {
		t.Run(name, func(t *testing.T) {
			race := tableRace{before: c.before, threads: []tableAction{rebuild(0), sweepLater}, after: hasSlots(c.left)}
			interrupt(t, race.program(t), 5) // the edit is sealed, and a bucket frozen
		})
	}
}

// The races are set up by counting keys, and would pass idly if the table's
// sizes moved.
func TestTableGrowsWhereTheRacesExpect(t *testing.T) {
	rig := newTableRig(t, 1, ample.spareBytes(t))
	var grewAfter []uint64
	for n := range uint64(splitsAgainAfter + 2) {
		before := rig.budget.Used()
		write(n)(rig)
		if rig.budget.Used() > before {
			grewAfter = append(grewAfter, n)
		}
	}
	if want := []uint64{growsAfter, splitsAfter, splitsAgainAfter, splitsAgainAfter + 1}; !slices.Equal(grewAfter, want) {
		t.Errorf("the table grew after %v keys, want %v", grewAfter, want)
	}
}
