//go:build schedule

package schedule

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/weir/weir/fuzz/internal/deadline"
	"github.com/weir/weir/fuzz/internal/history"
	"github.com/weir/weir/shard"
)

const (
	segmentSlots = 8
	// How many keys a shard holds before one more makes it grow, split, and split
	// a half, which doubles the directory again.
	growsAfter, splitsAfter, splitsAgainAfter = 3, 6, 12

	// Keys live for a short or a long time, and later falls between the two.
	short, later, long = 10, 100, 1000
)

// key returns the nth of a series of fingerprints that share a shard and a home
// bucket, and that every split divides evenly.
func key(n uint64) uint64 { return 1<<31 | n<<3 }

// away, added to n, moves a key's home to the second of two buckets.
const away = 1 << 60

// A budget says how much a race's tables may grow.
type budget uint8

const (
	ample budget = iota
	noGrowth
	oneGrowth
	oneAnnex
)

func (b budget) spareBytes(t *testing.T) int64 {
	switch b {
	case noGrowth:
		return 0
	case oneGrowth:
		return bytesFor(t, fill(growsAfter+1, long))
	case oneAnnex:
		return bytesFor(t, inOrder(write(0), note(0, large))) * 3 / 2
	default:
		return 1 << 20
	}
}

func bytesFor(t *testing.T, act tableAction) int64 {
	rig := newTableRig(t, 1, ample.spareBytes(t))
	act(rig)
	return rig.budget.Used() - shard.MinBytes
}

// A tableRace is threads that race on tables under one budget.
type tableRace struct {
	name        string
	budget      budget
	twoTables   bool
	before      tableAction
	threads     []tableAction
	after       func(tableRig) error
	preemptions int
}

func (race tableRace) program(t *testing.T) Program {
	tables, spareBytes := 1, race.budget.spareBytes(t)
	if race.twoTables {
		tables = 2
	}
	checker := history.NewTableChecker(race.budget != ample)
	untouched := newTableRig(t, tables, spareBytes)
	emptyBytes := untouched.budget.Used()
	settledBytes := untouched.settle()

	return func() ([]func(), func() error) {
		rig := newTableRig(t, tables, spareBytes)
		return stage(rig, race.before, race.threads), func() error {
			if used := rig.budget.Used(); used > emptyBytes+spareBytes {
				return fmt.Errorf("%d bytes used of %d", used, emptyBytes+spareBytes)
			}
			if race.after != nil {
				if err := race.after(rig); err != nil {
					return err
				}
			}
			if err := rig.checkAnnexes(); err != nil {
				return err
			}
			for _, table := range rig.tables {
				if err := checkRules(table); err != nil {
					return err
				}
				readBack(table)
				if err := checker.Check(table.Calls()); err != nil {
					return err
				}
				if table.Sweep(endOfRace) {
					return errors.New("a sweep left keys after all had expired")
				}
			}
			if rig.budget.Used() == emptyBytes {
				return nil
			}
			if leaked := rig.settle() - settledBytes; leaked != 0 {
				return fmt.Errorf("the budget is out by %d bytes", leaked)
			}
			return nil
		}
	}
}

// readBack reads every key that was used, so that no write goes unchecked.
func readBack(table *history.Table) {
	for _, key := range keysOf(table.Calls()) {
		table.Extend(key, 0, deadline.At(0))
	}
}

type tableRig struct {
	budget *shard.Budget
	tables []*history.Table
	notes  *notes
}

func newTableRig(t *testing.T, tables int, spareBytes int64) tableRig {
	rig := tableRig{budget: shard.NewBudget(int64(tables)*shard.MinBytes + spareBytes), notes: &notes{taken: map[uint64]uint64{}}}
	for range tables {
		table, err := deadline.NewTable(rig.budget, segmentSlots, math.MaxInt64)
		if err != nil {
			t.Fatal(err)
		}
		rig.tables = append(rig.tables, &history.Table{Table: table})
	}
	return rig
}

// endOfRace is a time by which every key of a race has expired.
const endOfRace = 100 * long

// settle splits the tables wherever a race could have, empties them, and returns
// the bytes in use. Splits are never undone, so only then does that number not
// depend on the schedule.
func (rig tableRig) settle() int64 {
	const keys = 32 // three splits deep
	now := deadline.At(endOfRace)
	for _, table := range rig.tables {
		for n := range uint64(keys) {
			table.Table.Extend(key(n), 1, now)
		}
		table.Sweep(endOfRace + 1)
	}
	return rig.budget.Used()
}

type tableAction = action[tableRig]

func extend(n uint64, by, now int64) tableAction {
	return func(rig tableRig) { rig.tables[0].Extend(key(n), by, deadline.At(now)) }
}

func write(n uint64) tableAction { return extend(n, long, 0) }
func read(n uint64) tableAction  { return extend(n, 0, 0) }

// writeLate is a write whose first reading of the clock is 0, and any other later.
func writeLate(n uint64) tableAction {
	return func(rig tableRig) {
		var next int64
		rig.tables[0].Extend(key(n), long, func() (now int64) {
			now, next = next, later
			return now
		})
	}
}

// fill inserts the first keys of the series.
func fill(keys uint64, lifetime int64) tableAction {
	return func(rig tableRig) {
		for n := range keys {
			extend(n, lifetime, 0)(rig)
		}
	}
}

// rebuild replaces the segment of the first key.
func rebuild(now int64) tableAction {
	return func(rig tableRig) { rig.tables[0].RebuildAround(key(0), now) }
}

func hasSlots(want int64) func(tableRig) error {
	return func(rig tableRig) error {
		if got := rig.tables[0].Len(); got != want {
			return fmt.Errorf("%d slots are taken, want %d", got, want)
		}
		return nil
	}
}

func sweepLater(rig tableRig) { rig.tables[0].Sweep(later) }

func onSecondTable(act tableAction) tableAction {
	return func(rig tableRig) { act(tableRig{rig.budget, rig.tables[1:], rig.notes}) }
}
