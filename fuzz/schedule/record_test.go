//go:build schedule

package schedule

import "testing"

var recordRaces = []recordRace{
	{
		name:        "a first record against a swap of the word",
		before:      incrementWord(0),
		threads:     []recordAction{incrementRecord(0, 1), incrementWord(0)},
		preemptions: 3,
	},
	{
		name:        "two first records of one key",
		before:      incrementWord(0),
		threads:     []recordAction{incrementRecord(0, 1), incrementRecord(0, 2)},
		preemptions: 3,
	},
	{
		name:        "two first records in one chunk",
		before:      insertWords(2),
		threads:     []recordAction{incrementRecord(0, 1), incrementRecord(1, 2)},
		preemptions: 3,
	},
	{
		name:        "two records for the last bytes of a budget",
		before:      insertWords(2),
		threads:     []recordAction{incrementRecord(0, 1), incrementRecord(1, 1)},
		spareBytes:  recordUnit * 3 / 2,
		preemptions: 3,
	},
	{
		name:        "a first record against a rebuild",
		before:      incrementWord(0),
		threads:     []recordAction{incrementRecord(0, 1), rebuildCounters},
		preemptions: 2,
	},
	{
		name:        "a record grows against a rebuild",
		before:      incrementRecord(0, 1),
		threads:     []recordAction{incrementRecord(0, 2), rebuildCounters},
		preemptions: 2,
	},
	{
		name:        "a record shrinks against a rebuild",
		before:      incrementRecord(0, 2),
		threads:     []recordAction{incrementRecord(0, 1), rebuildCounters},
		preemptions: 2,
	},
	{
		name:         "a record against the rebuild that packs it",
		packsRecords: true,
		before:       incrementRecord(0, 1),
		threads:      []recordAction{incrementRecord(0, 1), inOrder(rebuildCounters, incrementWord(0))},
		preemptions:  2,
	},
	{
		name:        "a record against two rebuilds",
		before:      inOrder(incrementRecord(0, 1), incrementWord(1)),
		threads:     []recordAction{incrementRecord(1, 1), rebuildCounters, rebuildCounters},
		preemptions: 1,
	},
	{
		name:        "a new key's record against growth",
		before:      insertWords(growsAfter - 1),
		threads:     []recordAction{incrementRecord(growsAfter, 1), incrementWord(growsAfter + 1)},
		preemptions: 2,
	},
}

var tagRaces = []recordRace{
	{
		name:        "a tagged and a default insert of one key",
		before:      increment(1, &doubleTag, 0),
		threads:     []recordAction{increment(0, &doubleTag, 0), incrementWord(0)},
		preemptions: 3,
	},
	{
		name:        "two tags for one key",
		before:      increment(1, &doubleTag, 0),
		threads:     []recordAction{increment(0, &doubleTag, 0), increment(0, &tripleTag, 0)},
		preemptions: 3,
	},
	{
		name:        "EnableTags against a default insert of the key",
		threads:     []recordAction{increment(0, &doubleTag, 0), incrementWord(0)},
		preemptions: 2,
	},
	{
		name:        "EnableTags against an insert for the last slot",
		before:      insertWords(growsAfter - 1),
		threads:     []recordAction{increment(growsAfter, &doubleTag, 0), incrementWord(growsAfter + 1)},
		preemptions: 2,
	},
	{
		name:        "two calls of EnableTags",
		before:      incrementWord(0),
		threads:     []recordAction{increment(1, &doubleTag, 0), increment(2, &tripleTag, 0)},
		preemptions: 2,
	},
	{
		name:        "a first tag against a rebuild",
		before:      incrementWord(0),
		threads:     []recordAction{increment(1, &doubleTag, 0), rebuildCounters},
		preemptions: 2,
	},
}

func exploreRecords(t *testing.T, races []recordRace) {
	for _, race := range races {
		t.Run(race.name, func(t *testing.T) { explore(t, race.preemptions, fewRotations, race.program) })
	}
}

func TestRecord(t *testing.T) { exploreRecords(t, recordRaces) }
func TestTag(t *testing.T)    { exploreRecords(t, tagRaces) }
