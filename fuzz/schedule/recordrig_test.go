//go:build schedule

package schedule

import (
	"fmt"
	"slices"
	"testing"

	"github.com/weir/weir/shard"
)

// recordUnit is the unit of a record's size. It exceeds all other memory in a race, so the
// budget's use divided by it is the total size of the records.
const recordUnit = 1 << 16

// A scaledRule is a tag's rule, under which a state is a count times the decay.
type scaledRule uint64

func (r scaledRule) Decay() uint64     { return uint64(r) }
func (scaledRule) Expired(uint64) bool { return true }

var doubleTag, tripleTag = shard.NewEncoding(scaledRule(2), 0), shard.NewEncoding(scaledRule(3), 0)

// A recordedCount is the value of a record.
type recordedCount uint64

func (recordedCount) Expired(uint64) bool { return true }

// A recordRace is threads that increment counters, each stored as a word, a tagged word or a record.
type recordRace struct {
	name string
	// packsRecords has every rebuild turn records back into words.
	packsRecords bool
	// spareBytes is the budget beyond an empty table's, or 0 for an ample one.
	spareBytes  int64
	before      recordAction
	threads     []recordAction
	preemptions int
}

type recordRig struct {
	table        *shard.Table
	budget       *shard.Budget
	packsRecords bool
	// counts has, for each key, the count that each successful increment read.
	counts map[uint64][]uint64
}

type recordAction = action[*recordRig]

func (race recordRace) program(t *testing.T) Program {
	maxBytes := shard.MinBytes + race.spareBytes
	if race.spareBytes == 0 {
		maxBytes = 1 << 30
	}
	return func() ([]func(), func() error) {
		rig := &recordRig{budget: shard.NewBudget(maxBytes), packsRecords: race.packsRecords, counts: map[uint64][]uint64{}}
		var err error
		rig.table, err = shard.New(shard.Config{Rule: shard.Steady(1), Budget: rig.budget, Rewrite: rig.newRewrite})
		if err != nil {
			t.Fatal(err)
		}
		return stage(rig, race.before, race.threads), func() error {
			if used := rig.budget.Used(); used > maxBytes {
				return fmt.Errorf("%d bytes used of %d", used, maxBytes)
			}
			return rig.checkCountsAndBudget()
		}
	}
}

func (rig *recordRig) newRewrite(to shard.Encoding) shard.Edit {
	return func(e *shard.Entry) {
		switch {
		case to.Epoch() >= endOfRace:
			e.Key = shard.Key{}
		case e.Record != nil && rig.packsRecords:
			e.State, e.Tag, e.Record = uint64(e.Record.Value.(recordedCount)), nil, nil
		}
	}
}

// A counterReading is one consistent reading of a key.
type counterReading struct {
	probe  shard.Probe
	cell   shard.Cell
	record *shard.Record
	count  uint64
}

func (rig *recordRig) readCounter(fingerprint uint64) counterReading {
	for probe := rig.table.Locate(fingerprint); ; probe = rig.table.Rebuild(probe, 0) {
		r := counterReading{probe: probe, cell: probe.Read()}
		if r.cell.Frozen() && r.cell.Found() {
			r.record = probe.Record(r.cell)
		}
		switch {
		case r.cell.Frozen() && probe.Retired():
			continue
		case r.record != nil:
			r.count = uint64(r.record.Value.(recordedCount))
		case r.cell.FinalState() != 0:
			r.count = r.cell.FinalState() / probe.Tag(r.cell).Rule().Decay()
		}
		return r
	}
}

// storeIncrement is one attempt of [increment].
func (rig *recordRig) storeIncrement(r counterReading, tag *shard.Encoding, recordUnits int64) (outcome shard.Outcome) {
	if tag != nil {
		r.probe = r.probe.WithEncoding(tag)
	}
	if !r.cell.Found() {
		if tag != nil && !r.probe.Tagged() {
			return rig.table.EnableTags(r.probe, 0)
		}
		if r.cell, outcome = rig.table.Claim(r.probe, r.cell, 0); outcome != shard.Done {
			return outcome
		}
	}
	if recordUnits > 0 || r.cell.Frozen() || !r.probe.AssignTag(r.cell) {
		next := &shard.Record{Bytes: max(recordUnits, 1) * recordUnit, Value: recordedCount(r.count + 1)}
		return rig.table.SwapRecord(r.probe, r.cell, r.record, next)
	}
	if r.cell.Swap((r.count + 1) * r.probe.Rule().Decay()) {
		return shard.Done
	}
	return shard.Retry
}

// increment adds 1 to the nth key unless the budget refuses. With recordUnits it stores a record of
// that size, and otherwise a word under tag if it can. A nil tag is the segment's encoding.
func increment(n uint64, tag *shard.Encoding, recordUnits int64) recordAction {
	return func(rig *recordRig) {
		for outcome := shard.Retry; outcome == shard.Retry; {
			r := rig.readCounter(key(n))
			if outcome = rig.storeIncrement(r, tag, recordUnits); outcome == shard.Done {
				rig.counts[key(n)] = append(rig.counts[key(n)], r.count)
			}
		}
	}
}

func incrementWord(n uint64) recordAction                { return increment(n, nil, 0) }
func incrementRecord(n uint64, units int64) recordAction { return increment(n, nil, units) }

func insertWords(keyCount uint64) recordAction { //nolint:unparam // its arguments are equal only by coincidence
	return func(rig *recordRig) {
		for n := range keyCount {
			incrementWord(n)(rig)
		}
	}
}

func rebuildCounters(rig *recordRig) { rig.table.Rebuild(rig.table.Locate(key(0)), 0) }

func (rig *recordRig) checkCountsAndBudget() error {
	var recordBytes int64
	for fingerprint, counts := range rig.counts {
		r := rig.readCounter(fingerprint)
		slices.Sort(counts)
		for i, count := range append(counts, r.count) {
			if count != uint64(i) {
				return fmt.Errorf("key %#x: increments read %v and left %d, expected each count from 0 once", fingerprint, counts, r.count)
			}
		}
		if r.record != nil {
			recordBytes += r.record.Bytes
		}
	}
	if used := rig.budget.Used(); used/recordUnit != recordBytes/recordUnit {
		return fmt.Errorf("%d bytes are used for records of %d bytes", used, recordBytes)
	}
	// A segment keeps room for unfinished inserts for one rebuild.
	rig.table.Sweep(shard.Steady(1), endOfRace)
	if occupied := rig.table.Sweep(shard.Steady(1), endOfRace); occupied || rig.budget.Used() != shard.MinBytes {
		return fmt.Errorf("after expiry, Sweep = %t with %d bytes used, expected false with %d", occupied, rig.budget.Used(), shard.MinBytes)
	}
	return nil
}
