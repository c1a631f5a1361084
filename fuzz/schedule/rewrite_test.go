//go:build schedule

package schedule

import (
	"fmt"
	"testing"

	"github.com/weir/weir/fuzz/internal/history"
	"github.com/weir/weir/shard"
)

func edit(n uint64, by int64) tableAction {
	return func(rig tableRig) { rig.tables[0].ExtendByEdit(key(n), by, 0) }
}

func rescale(scale uint64) tableAction {
	return func(rig tableRig) { rig.tables[0].Rescale(scale) }
}

// checkRules finds a key that a change of rule has left behind.
func checkRules(table *history.Table) error {
	for _, key := range keysOf(table.Calls()) {
		probe := table.Locate(key)
		for probe.Read().Frozen() {
			probe = table.Rebuild(probe, 0)
		}
		if probe.Rule() != table.Rule() {
			return fmt.Errorf("key %#x is under the rule %v, want %v", key, probe.Rule(), table.Rule())
		}
	}
	return nil
}

var rewriteRaces = []tableRace{
	{
		name:        "an edit against an update",
		before:      write(0),
		threads:     []tableAction{inOrder(edit(0, 1), read(0)), write(0)},
		preemptions: 2,
	},
	{
		name:        "an edit against a rebuild",
		before:      write(0),
		threads:     []tableAction{inOrder(edit(0, 1), read(0)), rebuild(0)},
		preemptions: 2,
	},
	{
		name:   "an edit against a rebuild from its past",
		before: write(0),
		threads: []tableAction{rebuild(0), func(rig tableRig) {
			rig.tables[0].Edit(rig.tables[0].Locate(key(0)), later, func(e *shard.Entry) {
				ensure(e.Now >= later, "an edit is applied before its time")
			})
		}},
		preemptions: 1,
	},
	{
		name:        "two edits of one segment",
		before:      fill(2, long),
		threads:     []tableAction{edit(0, 1), inOrder(edit(1, 2), edit(0, 4))},
		preemptions: 2,
	},
	{
		name:        "an edit against a split",
		before:      fill(splitsAfter, long),
		threads:     []tableAction{edit(1, 1), write(splitsAfter)},
		preemptions: 2,
	},
	{
		name:        "an edit against an annex's growth",
		before:      inOrder(write(0), note(0, small)),
		threads:     []tableAction{edit(0, 1), note(0, large)},
		preemptions: 2,
	},
	{
		name:        "a new rule against an edit",
		before:      write(0),
		threads:     []tableAction{rescale(2), edit(0, 1)},
		preemptions: 2,
	},
	{
		name:        "a new rule against a split",
		before:      fill(splitsAfter, long),
		threads:     []tableAction{rescale(2), write(splitsAfter)},
		preemptions: 2,
	},
	{
		name:        "a rebuild stalled through two new rules",
		before:      write(0),
		threads:     []tableAction{inOrder(rescale(2), rescale(3)), inOrder(rebuild(0), write(0))},
		preemptions: 2,
	},
}

func TestEditAndSetRule(t *testing.T) {
	for _, race := range rewriteRaces {
		t.Run(race.name, func(t *testing.T) { explore(t, race.preemptions, fewRotations, race.program) })
	}
}
