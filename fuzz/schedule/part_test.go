//go:build schedule

package schedule

import (
	"testing"

	"github.com/weir/weir/shard"
)

// walkKeys shows a function every key that has a state.
func walkKeys(visit func(shard.Key)) tableAction {
	return func(rig tableRig) {
		for part := range rig.tables[0].Parts {
			for slot := range part.Shape().Slots {
				if k := part.At(slot); k.State != 0 {
					visit(k)
				}
			}
		}
	}
}

func findsKeysOnce(keys uint64) tableAction {
	return func(rig tableRig) {
		seen := map[uint64]int{}
		walkKeys(func(k shard.Key) {
			seen[k.Fingerprint]++
			ensure(k.State == long, "a state is misread")
		})(rig)
		for n := range keys {
			ensure(seen[key(n)] == 1, "a key is missed, or seen twice")
		}
	}
}

var partRaces = []tableRace{
	{
		name:    "a walk against a split",
		before:  fill(splitsAfter, long),
		threads: []tableAction{write(splitsAfter), findsKeysOnce(splitsAfter)},
	},
	{
		name:    "a walk against an insert",
		threads: []tableAction{write(0), walkKeys(func(k shard.Key) { ensure(k.Fingerprint == key(0), "a state has no key") })},
	},
	{
		name:   "a walk against an annex and its state",
		before: write(0),
		threads: []tableAction{
			inOrder(note(0, small), write(0)),
			walkKeys(func(k shard.Key) {
				ensure(k.State == long || k.Annex != shard.Annex{}, "an annex is older than its state")
			}),
		},
	},
}

func TestParts(t *testing.T) {
	for _, race := range partRaces {
		t.Run(race.name, func(t *testing.T) { explore(t, 1, fewRotations, race.program) })
	}
}
