package approx_test

import (
	"testing"

	"github.com/weir/weir/approx"
)

func TestConfig_MaxAmountSizesCells(t *testing.T) {
	for cfg, cellsPerWord := range map[approx.Config]uint64{
		{Size: small, Keep: 4, MaxAmount: 5}:        16,
		{Size: small, Keep: 1, MaxAmount: 1 << 23}:  2,
		{Size: small, Keep: 1, MaxAmount: 1 << 24}:  1,
		{Size: small, Drain: 1, MaxAmount: 255}:     5,
		{Size: small, Drain: 1, MaxAmount: 1 << 27}: 1,
	} {
		unpacked := cfg
		unpacked.MaxAmount = 0
		equal(t, "width", cfg.Width(), cellsPerWord*unpacked.Width())
		s := newSketch(t, cfg)
		equal(t, "saturated amount", s.Add(hashed(1), 1<<40, 0), cfg.MaxAmount)
		equal(t, "another key", s.Add(hashed(2), 0, 0), 0)
	}
	_, err := approx.NewSketch(approx.Config{Size: small, Keep: 1, MaxAmount: approx.MaxKept + 1})
	equal(t, "MaxAmount over MaxKept is an error", err != nil, true)
}

func TestReading_AddIgnoresOtherCellsOfTheWord(t *testing.T) {
	conflicts := 0
	for other := range 200 {
		// A row has 256 cells in 16 words, so a quarter of keys share a word with key 1.
		s := newSketch(t, approx.Config{Size: approx.Size{MaxBytes: approx.MinBytes}, Keep: 1, MaxAmount: 7})
		s.Add(hashed(1), 1, 0)
		var r approx.Reading
		s.Read(&r, hashed(1), 0)
		if s.Add(hashed(2+other), 1, 0); !r.Add(1) {
			conflicts++
		}
	}
	equal(t, "conflicts", conflicts, 0)
}

func TestSketch_SweepRenewsPagesBeforeReadersMust(t *testing.T) {
	s := newSketch(t, approx.Config{Size: small, Drain: 1, MaxAmount: 255})
	s.Add(hashed(1), 255, 0)
	var now int64
	for range 100 {
		s.Sweep(now)
		equal(t, "allocations", testing.AllocsPerRun(1, func() { now += 100; s.Add(hashed(1), 100, now) }), 0)
	}
	equal(t, "amount", s.Add(hashed(1), 0, now), 255)
}
