//go:build schedule

package schedule

import (
	"fmt"
	"math"
	"testing"

	"github.com/weir/weir/fuzz/internal/deadline"
	"github.com/weir/weir/shard"
)

func release(rig tableRig) { rig.tables[0].Release() }

// keysThatFit fills a new table that expects annexes, and so may have half of the budget for slots.
func keysThatFit(t *testing.T, budget *shard.Budget) (keys uint64) {
	table, err := deadline.NewTable(budget, segmentSlots, math.MaxInt64)
	if err != nil {
		t.Fatal(err)
	}
	for table.ExpectAnnexes(true); !table.Extend(key(keys), long, deadline.At(0)).Full; {
		keys++
	}
	return keys
}

// A table is released again when it is collected.
func TestReleaseLeavesABudgetAsNew(t *testing.T) {
	const spareBytes = 2 * shard.MinBytes
	want := keysThatFit(t, shard.NewBudget(shard.MinBytes+spareBytes))
	for name, racers := range map[string][]tableAction{
		"two releases":             {release, release},
		"a release against growth": {release, write(splitsAgainAfter)},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Preempt(func() ([]func(), func() error) {
				rig := newTableRig(t, 1, spareBytes)
				rig.tables[0].ExpectAnnexes(true)
				return stage(rig, fill(splitsAgainAfter, long), racers), func() error {
					release(rig)
					if used := rig.budget.Used(); used != 0 {
						return fmt.Errorf("%d bytes are still used", used)
					}
					rig.tables[0].Sweep(endOfRace) // which must give nothing back twice
					if used, got := rig.budget.Used(), keysThatFit(t, rig.budget); used != 0 || got != want {
						return fmt.Errorf("%d bytes are used, and %d keys fit, want 0 and %d", used, got, want)
					}
					return nil
				}
			}, 1)
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}
