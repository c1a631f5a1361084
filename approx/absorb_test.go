package approx_test

import (
	"testing"

	"github.com/weir/weir/approx"
)

func TestAnAbsorbedEstimateIsNeverTooLow(t *testing.T) {
	const keys = 300
	configs := []approx.Config{
		{Size: small, Drain: 1},
		{Size: small, Keep: 3},
		{Size: approx.Size{MaxBytes: 300 << 10}, Keep: 1},
	}
	for _, old := range configs {
		for _, next := range configs {
			from, to := newSketch(t, old), newSketch(t, next)
			for key := range keys {
				from.Add(hashed(key), uint64(1+key), 5)
			}
			to.Absorb(from, 5, 1000, func(amount uint64) uint64 { return 3 * amount })
			exact := 0
			for key := range keys {
				switch got, want := to.Add(hashed(key), 0, 1000), uint64(3*(1+key)); {
				case got < want:
					t.Fatalf("%+v into %+v: key %d has %d, want %d", old, next, key, got, want)
				case got == want:
					exact++
				}
			}
			if exact < keys*8/10 {
				t.Errorf("%+v into %+v: only %d estimates are exact", old, next, exact)
			}
			equal(t, "the estimate later", to.Add(hashed(0), 0, 2000), 0)
		}
	}
}

func TestALateCallerListsCellsAsTheyAreNow(t *testing.T) {
	s := newSketch(t, approx.Config{Size: small, Keep: 1})
	s.Add(hashed(1), 5, 0)
	s.Add(hashed(1), 0, 1)
	for c := range s.Cells(0) {
		t.Errorf("%+v has gone, but is listed", c)
	}
}

func TestACoverThatIsOlderThanItsPageHasDrainedSince(t *testing.T) {
	cfg := approx.Config{Size: small, Drain: 1}
	from, to := newSketch(t, cfg), newSketch(t, cfg)
	from.Add(hashed(1), 5, 1)
	to.Add(hashed(1), 1, 3)
	for c := range from.Cells(1) {
		to.Cover(c, 1)
	}
	equal(t, "the estimate", to.Add(hashed(1), 0, 3), 3)
}
