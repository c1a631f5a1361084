//go:build schedule

package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"testing"

	"github.com/weir/weir/shard"
)

// valueBytes dwarfs a map's slots, so that the budget tells how many values it counts.
const valueBytes = 1 << 20

// A mapRace is threads that race on a map whose budget has room for some values, or for plenty.
type mapRace struct {
	name        string
	values      int64
	before      mapAction
	threads     []mapAction
	preemptions int
}

type mapAction = action[*mapRig]

// A mapRig remembers what the calls that have returned have promised of each key.
type mapRig struct {
	*shard.Map[uint64]
	budget   *shard.Budget
	until    map[uint64]int64
	values   map[uint64]*uint64
	refusals int64
	err      error
}

func (race mapRace) program(t *testing.T) Program {
	return func() ([]func(), func() error) {
		budget := shard.NewBudget(cmp.Or(race.values, 100)*valueBytes + valueBytes/2)
		m, err := shard.NewMap[uint64](shard.Config{Budget: budget, SegmentSlots: segmentSlots}, valueBytes)
		if err != nil {
			t.Fatal(err)
		}
		rig := &mapRig{Map: m, budget: budget, until: map[uint64]int64{}, values: map[uint64]*uint64{}}
		return stage(rig, race.before, race.threads), func() error { return rig.check(race.values) }
	}
}

func (rig *mapRig) failf(format string, n uint64) {
	rig.err = errors.Join(rig.err, fmt.Errorf(format, n))
}

func keepBare(n uint64, until int64) mapAction {
	return func(rig *mapRig) {
		rig.Keep(key(n), 0, until, nil)
		rig.until[n] = max(rig.until[n], until)
	}
}

func keepAllBare(count uint64) mapAction {
	return func(rig *mapRig) {
		for n := range count {
			keepBare(n, long)(rig)
		}
	}
}

// keepBriefValue promises nothing, as a sweep may drop it.
func keepBriefValue(n uint64) mapAction {
	return func(rig *mapRig) { rig.Keep(key(n), 0, short, func(v *uint64) { *v = key(n) }) }
}

func keepValue(n uint64) mapAction {
	return func(rig *mapRig) {
		value := rig.Keep(key(n), 0, long, func(v *uint64) { *v = key(n) })
		if value == nil {
			rig.refusals++
			return
		}
		rig.kept(n, value)
	}
}

// keepAnyValue prepares none.
func keepAnyValue(n uint64) mapAction {
	return func(rig *mapRig) {
		if value := rig.Keep(key(n), 0, long, nil); value != nil {
			rig.kept(n, value)
		}
	}
}

func (rig *mapRig) kept(n uint64, value *uint64) {
	if *value != key(n) || cmp.Or(rig.values[n], value) != value {
		rig.failf("key %d got a second value, or one that was not prepared", n)
	}
	rig.values[n], rig.until[n] = value, max(rig.until[n], long)
}

func load(n uint64) mapAction {
	return func(rig *mapRig) {
		until, kept := rig.until[n], rig.values[n]
		if value, lasts := rig.Load(key(n), until-1); !lasts || kept != nil && value != kept {
			rig.failf("key %d has run out early, or lost its value", n)
		}
	}
}

// loadLater is for a key that no thread keeps.
func loadLater(n uint64) mapAction {
	return func(rig *mapRig) {
		if _, lasts := rig.Load(key(n), later); lasts != (rig.until[n] > later) {
			rig.failf("key %d does not last as long as it was kept for", n)
		}
	}
}

func sweepMapLater(rig *mapRig) { rig.Sweep(later) }

func (rig *mapRig) check(room int64) error {
	for n, until := range rig.until {
		if until > later { // a call at that time may have dropped the others
			load(n)(rig)
		}
		if _, lasts := rig.Load(key(n), until); lasts {
			rig.failf("key %d outlasts its time", n)
		}
	}
	values := int64(len(rig.values))
	if counted := rig.budget.Used() / valueBytes; counted != values || rig.refusals > 0 && (room == 0 || values != room) {
		return fmt.Errorf("the budget counts %d values of %d, and refused %d", counted, values, rig.refusals)
	}
	return rig.err
}
