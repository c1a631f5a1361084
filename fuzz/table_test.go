package fuzz

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/cespare/xxhash/v2"
	"go.uber.org/atomic"

	"github.com/weir/weir/fuzz/internal/deadline"
	"github.com/weir/weir/shard"
)

// ampleBytes is more than any test's keys can fill.
const ampleBytes = 1 << 30

func FuzzTable(f *testing.F) {
	addScripts(f, 200, 2000)
	f.Fuzz(func(t *testing.T, choices []byte) {
		s := (*script)(&choices)
		m := newMirror(t, oneOf(s, s.magnitude(14), s.below(1<<12), ampleBytes), 8+int(s.magnitude(7)), s.magnitude(20))
		for s.more() {
			m.play(s)
		}
		m.sweep()
		for key := range m.deadlines {
			m.extend(key, 0, m.now)
		}
		if m.table.Sweep(math.MaxInt64) {
			t.Error("Sweep left keys after all had expired")
		}
	})
}

// A caller that missed its key, and then lost the last slot to another caller
// with that key, must share the slot.
func TestTableIsNotFullForTheKeyInItsLastSlot(t *testing.T) {
	const rounds = 3000
	m := newMirror(t, 4<<10, 0, math.MaxInt64)
	var full deadline.Extension
	for n := range int64(rounds) {
		// Fill the table with keys that expire one by one, so that slots free up singly.
		for i := int64(1); !full.Full; i++ {
			full = m.extend(fingerprint(n<<32+i), i, m.now)
		}
		m.now, full.Full = full.RoomAt, false

		key, overtaken := fingerprint(-n), false
		var rival deadline.Extension
		e := m.table.Extend(key, 1, func() int64 {
			if !overtaken {
				rival, overtaken = m.table.Extend(key, 1, deadline.At(m.now)), true
			}
			return m.now
		})
		if e.Full && !rival.Full {
			t.Fatalf("round %d: the table was full for a key that had just got a slot", n)
		}
	}
}

func fingerprint(n int64) uint64 {
	return xxhash.Sum64(binary.LittleEndian.AppendUint64(nil, uint64(n)))
}

// A mirror keeps a Go map in step with a table.
type mirror struct {
	t          *testing.T
	table      deadline.Table
	budget     *shard.Budget
	spareBytes int64
	deadlines  map[uint64]int64
	annexes    map[uint64]uint64 // the stamp in every word
	now        int64
}

func newMirror(t *testing.T, spareBytes int64, segmentSlots int, horizon int64) *mirror {
	budget := shard.NewBudget(shard.MinBytes + spareBytes)
	table, err := deadline.NewTable(budget, segmentSlots, horizon)
	if err != nil {
		t.Fatal(err)
	}
	return &mirror{t: t, table: table, budget: budget, spareBytes: spareBytes, deadlines: map[uint64]int64{}, annexes: map[uint64]uint64{}}
}

func (m *mirror) play(s *script) {
	n, by := s.magnitude(12), s.magnitude(16)
	switch s.below(9) {
	case 0, 1:
		m.extend(fingerprint(n), by, m.now)
	case 2:
		m.extend(fingerprint(n), by, m.now-s.magnitude(12))
	case 3:
		for i := range s.magnitude(7) {
			m.extend(fingerprint(n+i), by+i, m.now)
		}
	case 4:
		m.insist(fingerprint(n), by)
	case 5:
		m.now += s.magnitude(14)
	case 6:
		m.sweep()
	case 7:
		m.table.RebuildAround(fingerprint(n), m.now)
	case 8:
		m.replaceAnnex(fingerprint(n), by, 1+int(s.magnitude(7)), s.below(8) > 0)
	}
	if used := m.budget.Used() - shard.MinBytes; used < 0 || used > m.spareBytes {
		m.t.Fatalf("at %d, the table holds %d bytes more than an empty one, want 0 to %d", m.now, used, m.spareBytes)
	}
}

func (m *mirror) extend(key uint64, by, now int64) deadline.Extension {
	e := m.table.Extend(key, by, deadline.At(now))
	next, possible := e.Apply(m.deadlines[key])
	if !possible || e.At > m.now || e.Full && (m.spareBytes == ampleBytes || e.RoomAt <= e.At) {
		m.t.Fatalf("at %d, key %#x with deadline %d: %+v", m.now, key, m.deadlines[key], e)
	}
	m.deadlines[key] = next
	if e.Left == 0 {
		delete(m.annexes, key) // it may have gone with its key
	}
	m.checkAnnex(key)
	return e
}

// replaceAnnex stamps a new annex for the key, and goes through with it if keep.
func (m *mirror) replaceAnnex(key uint64, by int64, words int, keep bool) {
	if m.extend(key, by+1, m.now).Full {
		return
	}
	probe, stamp := m.table.Locate(key), key^uint64(m.deadlines[key])
	cell := probe.Read()
	outcome := m.table.ReplaceAnnex(probe, cell, probe.Annex(cell), words, func(to []atomic.Uint64) bool {
		if len(to) < words {
			m.t.Fatalf("at %d, key %#x asked for %d words and got %d", m.now, key, words, len(to))
		}
		for i := range to {
			if to[i].Swap(stamp) != 0 {
				m.t.Fatalf("at %d, key %#x got an annex that was not zero", m.now, key)
			}
		}
		return keep
	})
	switch {
	case outcome == shard.Done && keep:
		m.annexes[key] = stamp
	case outcome == shard.Done, outcome == shard.Full && m.spareBytes == ampleBytes:
		m.t.Fatalf("at %d, key %#x: ReplaceAnnex = %d, and fill returned %t", m.now, key, outcome, keep)
	}
	m.extend(key, 1, m.now) // only a swap makes an annex last
}

func (m *mirror) checkAnnex(key uint64) {
	stamp, has := m.annexes[key]
	if !has {
		return
	}
	probe := m.table.Locate(key)
	words := probe.Annex(probe.Read()).Words()
	if len(words) == 0 || words[0].Load() != stamp || words[len(words)-1].Load() != stamp {
		m.t.Fatalf("at %d, key %#x has the annex %v, want one stamped %d", m.now, key, words, stamp)
	}
}

// insist holds a full table to the time at which it promises room.
func (m *mirror) insist(key uint64, by int64) {
	if e := m.extend(key, by, m.now); e.Full {
		m.now = e.RoomAt
		if m.extend(key, by, m.now).Full {
			m.t.Fatalf("at %d, key %#x found none of the room that was promised at %d", m.now, key, e.At)
		}
	}
}

func (m *mirror) sweep() {
	if m.table.Sweep(m.now) {
		return
	}
	for key, due := range m.deadlines {
		if due > m.now {
			m.t.Fatalf("at %d, Sweep reported an empty table, but key %#x lives until %d", m.now, key, due)
		}
	}
}
