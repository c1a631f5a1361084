package fuzz

import (
	"math"
	"math/big"
	"testing"

	"github.com/weir/weir/approx"
)

// A key's estimate lies between what it added and what all keys added, each less
// what has been forgotten. With one key those are equal, and so must it be.
func FuzzSketch(f *testing.F) {
	addScripts(f, 150, 800)
	f.Fuzz(func(t *testing.T, choices []byte) {
		s := (*script)(&choices)
		cfg := approx.Config{Size: approx.Size{MaxBytes: approx.MinBytes + s.magnitude(18)}}
		if cfg.Keep = int(s.below(approx.MaxKeep + 2)); cfg.Keep == 0 || cfg.Keep > approx.MaxKeep {
			cfg.Keep, cfg.Drain = 0, 1+uint64(oneOf(s, 0, s.magnitude(40)))
		}
		cfg.MaxAmount = uint64(oneOf(s, 0, s.magnitude(6), s.magnitude(30)))
		m := newSketchMirror(t, cfg, oneOf[int64](s, 1, 4, 1000))
		for s.more() {
			m.play(s)
		}
		for key := range m.keys {
			m.read(key, m.now)
		}
		m.now = math.MaxInt64
		m.sweep()
	})
}

// A tally is the exact account of what a sketch should hold for one key.
type tally struct {
	at      int64
	amounts [approx.MaxKeep]uint64
}

// A sketchMirror keeps exact tallies in step with a sketch.
type sketchMirror struct {
	t        *testing.T
	cfg      approx.Config
	sketch   *approx.Sketch
	keyCount int64
	keys     map[uint64]tally
	all      tally
	now      int64
}

func newSketchMirror(t *testing.T, cfg approx.Config, keyCount int64) *sketchMirror {
	t.Logf("%+v, %d keys", cfg, keyCount)
	sketch, err := approx.NewSketch(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return &sketchMirror{t: t, cfg: cfg, sketch: sketch, keyCount: keyCount, keys: map[uint64]tally{}}
}

func (m *sketchMirror) play(s *script) {
	n := s.magnitude(10)
	key := fingerprint(n % m.keyCount)
	switch s.below(10) {
	case 0, 1, 2:
		m.add(key, m.amount(s))
	case 3:
		for i := range s.magnitude(7) {
			m.add(fingerprint((n+i)%m.keyCount), uint64(i))
		}
	case 4, 5:
		m.read(key, m.now)
	case 6:
		m.read(key, max(m.now-s.magnitude(8), 0))
	case 7, 8:
		untilDrained := int64(m.aged(m.all, m.now).amounts[0] / max(m.cfg.Drain, 1))
		m.now = min(m.now+oneOf(s, 1, 1, 1, 2, s.magnitude(8), s.magnitude(50), min(untilDrained, 1<<50)), 1<<61)
	case 9:
		m.sweep()
	}
}

func (m *sketchMirror) sweep() {
	occupied, empty := m.sketch.Sweep(m.now), m.sketch.Empty(m.now)
	if occupied && !m.holdsAny(m.all) {
		m.t.Fatalf("at %d, Sweep left a page, but everything is forgotten", m.now)
	}
	for key, t := range m.keys {
		if (!occupied || empty) && m.holdsAny(t) {
			m.t.Fatalf("at %d, Sweep = %t and Empty = %t, but key %#x has %+v", m.now, occupied, empty, key, t)
		}
	}
}

func (m *sketchMirror) amount(s *script) uint64 {
	some := uint64(s.magnitude(20))
	return oneOf(s, 1, some, some, some, some, some*max(m.cfg.Drain, 1), m.ceiling()-some, math.MaxUint64)
}

func (m *sketchMirror) ceiling() uint64 {
	if m.cfg.MaxAmount > 0 {
		return m.cfg.MaxAmount
	}
	if m.cfg.Drain > 0 {
		return approx.MaxDraining
	}
	return approx.MaxKept
}

func (m *sketchMirror) add(key, n uint64) {
	got := m.sketch.Add(key, n, m.now)
	m.keys[key], m.all = m.added(m.keys[key], n), m.added(m.all, n)
	if want := m.read(key, m.now); got != want.Total() {
		m.t.Fatalf("at %d, Add(%#x, %d) = %d, but the key then reads %+v", m.now, key, n, got, want)
	}
}

func (m *sketchMirror) read(key uint64, now int64) approx.Estimate {
	var got approx.Reading
	m.sketch.Read(&got, key, now)
	if got.At < now || got.At > m.now {
		m.t.Fatalf("at %d, a reading for %d holds for %d", m.now, now, got.At)
	}
	if got.At < m.keys[key].at {
		return got.Estimate // from before the key's last addition, which the tally cannot undo
	}
	least, most := m.aged(m.keys[key], got.At), m.aged(m.all, got.At)
	for i, amount := range got.Amounts {
		if amount < least.amounts[i] || now == m.now && amount > most.amounts[i] {
			m.t.Fatalf("at %d, key %#x reads %+v, want from %v to %v", m.now, key, got.Estimate, least.amounts, most.amounts)
		}
	}
	return got.Estimate
}

func (m *sketchMirror) holdsAny(t tally) bool {
	return m.aged(t, m.now) != tally{at: m.now}
}

func (m *sketchMirror) added(t tally, n uint64) tally {
	if n == 0 {
		return t
	}
	t = m.aged(t, m.now)
	t.amounts[0] += min(n, m.ceiling()-t.amounts[0])
	return t
}

func (m *sketchMirror) aged(t tally, now int64) tally {
	elapsed, next := max(now-t.at, 0), tally{at: now}
	for age := elapsed; age < int64(m.cfg.Keep); age++ {
		next.amounts[age] = t.amounts[age-elapsed]
	}
	if m.cfg.Drain > 0 {
		drained := new(big.Int).Mul(big.NewInt(elapsed), new(big.Int).SetUint64(m.cfg.Drain))
		if drained.IsUint64() {
			next.amounts[0] = t.amounts[0] - min(t.amounts[0], drained.Uint64())
		}
	}
	return next
}
