package fuzz

import (
	"testing"

	"github.com/weir/weir/engine"
)

const leastMaxBytes = 8 << 10

// With ample memory, this takes bookings and changes where FuzzControl does not go: to
// limits that are rounded, and further ahead than a key can count.
func FuzzBounds(f *testing.F) {
	fuzzScenarios(f, 5, func(t *testing.T, sc scenario, s *script) {
		m := newMeddler(t, sc, engine.Config[int64]{}, s)
		for m.calm = false; s.more(); {
			m.play(s)
		}
	}, families...)
}

func FuzzSketchOnly(f *testing.F) {
	fuzzScenarios(f, 5, func(t *testing.T, sc scenario, s *script) {
		cfg := engine.Config[int64]{SketchOnly: true, MaxBytes: leastMaxBytes + s.magnitude(18)}
		m := newMeddler(t, sc, cfg, s)
		for s.more() {
			m.play(s)
		}
	}, families...)
}

// Keys overflow to the sketch, and move to the table as its slots expire.
func FuzzFullTable(f *testing.F) {
	fuzzScenarios(f, 5, func(t *testing.T, sc scenario, s *script) {
		playCrowded(t, sc, s, engine.SketchNewKeys)
	}, families...)
}

// With no sketch to err strict and hide it, a ring that forgot a charge shows.
func FuzzFullRings(f *testing.F) {
	fuzzScenarios(f, 10, func(t *testing.T, sc scenario, s *script) {
		playCrowded(t, sc, s, engine.DenyNewKeys)
	}, slidingWindows, slidingLogs)
}

// playCrowded mixes a script's traffic with crowds of keys that fill the table.
func playCrowded(t *testing.T, sc scenario, s *script, whenFull engine.FullPolicy) {
	cfg := engine.Config[int64]{WhenFull: whenFull, MaxBytes: leastMaxBytes + s.magnitude(12)}
	m := newMeddler(t, sc, cfg, s)
	for s.more() {
		if s.below(6) == 0 {
			crowd(m.limiter, cfg.MaxBytes/32)
		}
		m.play(s)
	}
}

// crowd charges keys that the referee never hears of, and no other call uses.
func crowd(limiter *engine.Limiter[int64], keys int64) {
	for key := range keys {
		limiter.Allow(-1 - key)
	}
}
