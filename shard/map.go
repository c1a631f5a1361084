package shard

import (
	"unsafe"

	"go.uber.org/atomic"
)

// A Map is a [Table] whose keys last until a given time, and may each have a value.
// A key without one takes only its slot. It is safe for concurrent use, and no method
// waits for another goroutine.
type Map[V any] struct {
	table *Table
	words uint64 // that each value counts as
}

// A box is a value in the guise of an [Annex]: the table reads only its length.
type box[V any] struct {
	length atomic.Uint64
	value  V
}

// NewMap returns an empty map, each of whose values counts as its own size and
// heldBytes more. It ignores cfg.Rule.
func NewMap[V any](cfg Config, heldBytes int64) (*Map[V], error) {
	cfg.Rule = Steady(1)
	table, err := New(cfg)
	if err != nil {
		return nil, err
	}
	table.ExpectAnnexes(true)
	return &Map[V]{table, uint64(mostAllocated(int64(unsafe.Sizeof(box[V]{})))+heldBytes) / wordBytes}, nil
}

func unbox[V any](a Annex) *V {
	if a.length == nil {
		return nil
	}
	return &(*box[V])(unsafe.Pointer(a.length)).value
}

// Load reports whether a key lasts past now, and returns its value if it has one.
func (m *Map[V]) Load(fingerprint uint64, now int64) (value *V, lasts bool) {
	for p := m.table.Locate(fingerprint); ; p = m.table.Rebuild(p, now) {
		switch c := p.Read(); {
		case c.Frozen():
		case int64(c.state) <= max(now-p.Epoch(), 0):
			return nil, false
		default:
			return unbox[V](p.Annex(c)), true
		}
	}
}

// Keep makes a key last at least until a time, and returns its value. If it has none
// and prepare is not nil, it gets the one that prepare fills in. Without memory for
// that, Keep returns nil. A key that has run out may still have its old value.
func (m *Map[V]) Keep(fingerprint uint64, now, until int64, prepare func(*V)) *V {
	return m.KeepSized(fingerprint, now, until, 0, prepare)
}

// KeepSized is [Map.Keep] for values that differ in size. A new one counts as extraBytes more.
func (m *Map[V]) KeepSized(fingerprint uint64, now, until, extraBytes int64, prepare func(*V)) *V {
	for {
		p := m.table.Locate(fingerprint)
		c, outcome := p.Read(), Done
		if c.Frozen() {
			m.table.Rebuild(p, now)
			continue
		}
		if !c.Found() {
			c, outcome = m.table.Claim(p, c, now)
		}
		if outcome == Full {
			return nil
		}
		if outcome == Done && prepare != nil && p.Annex(c) == (Annex{}) {
			outcome = m.attach(p, c, m.words+uint64(extraBytes)/wordBytes, prepare)
		}
		if outcome == Retry {
			continue
		}
		// A swap that follows the read, even of the same state, keeps a rebuild from missing the value.
		if annex := p.Annex(c); c.Swap(max(c.state, uint64(max(until-p.Epoch(), 1)))) {
			return unbox[V](annex)
		}
	}
}

func (m *Map[V]) attach(p Probe, c Cell, words uint64, prepare func(*V)) Outcome {
	if !m.table.budget.has(int64(words) * wordBytes) {
		return Full
	}
	b := &box[V]{length: *atomic.NewUint64(words)}
	return m.table.install(p, c, Annex{}, Annex{&b.length}, func() bool {
		prepare(&b.value)
		return true
	})
}

// Sweep gives back the memory of keys that have run out by now, as [Table.Sweep] does.
func (m *Map[V]) Sweep(now int64) (occupied bool) { return m.table.Sweep(Steady(1), now) }

// Table returns the table beneath the map, for its figures and its budget. Do not change its keys.
func (m *Map[V]) Table() *Table { return m.table }
