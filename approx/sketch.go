package approx

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"go.uber.org/atomic"
)

const (
	// MaxKeep is the largest [Config.Keep].
	MaxKeep = 4
	// MaxKept is where an amount saturates under [Config.Keep], in each unit of time.
	MaxKept = 1<<keptBits - 1
	// MaxDraining is where an amount saturates under [Config.Drain].
	MaxDraining = 1 << 62

	keptBits = 40
	// maxElapsed is how far a page's words may run ahead of their amounts.
	maxElapsed = 1 << 61
)

// Config describes a sketch. Set either Keep or Drain, to say how it forgets.
type Config struct {
	Size
	// Keep is for how many units of time an addition counts, its own included:
	// 1 to [MaxKeep].
	Keep int
	// Drain is how far every amount falls in each unit of time.
	Drain uint64
	// MaxAmount is where an amount saturates, under Keep in each unit of time. The
	// lower it is, the more cells fit in the same memory. The default, and the
	// maximum, is [MaxKept] or [MaxDraining].
	//
	// Under Drain, a page is reallocated as often as every 15 × MaxAmount / Drain
	// units of time, by the next call to read it unless [Sketch.Sweep] comes first.
	MaxAmount uint64
}

// A Sketch is a count-min sketch that forgets. It is safe for concurrent use, and
// no method waits for another goroutine.
//
// A key has one cell in each of four rows, which it shares with other keys. An
// addition raises only the cells that would otherwise be too low, and the
// estimate is the lowest of the four. So it can be too high, but never too low.
//
// Keys must be evenly distributed, as a keyed hash makes them. Times are from 0,
// in any unit. One before a time that the sketch has acted on may count as that.
//
// Memory is taken a page at a time, as keys need it.
type Sketch struct {
	// latest is at or after every page's epoch and, under Keep, every addition.
	// The atomics come first, for their alignment on 32-bit platforms.
	latest    atomic.Int64
	allocated atomic.Int64 // pages, counted before they are published
	encoding
	layout
	pageCells int
	pages     []atomic.Pointer[page]
}

// NewSketch returns an empty sketch.
func NewSketch(cfg Config) (*Sketch, error) {
	s, err := cfg.planSketch()
	if err != nil {
		return nil, err
	}
	s.pages = make([]atomic.Pointer[page], rows*s.pagesPerRow)
	return s, nil
}

// Width returns how many cells a row of the sketch would have, or 0 if cfg is invalid.
func (cfg Config) Width() uint64 {
	s, err := cfg.planSketch()
	if err != nil {
		return 0
	}
	return s.width()
}

// planSketch validates cfg, and returns a sketch without its page table.
func (cfg Config) planSketch() (*Sketch, error) {
	switch {
	case (cfg.Keep == 0) == (cfg.Drain == 0):
		return nil, errors.New("approx: set one of Config.Keep and Config.Drain, to say how the sketch forgets")
	case cfg.Keep < 0 || cfg.Keep > MaxKeep:
		return nil, fmt.Errorf("approx: Config.Keep is %d: use 1 to %d, with a longer unit of time", cfg.Keep, MaxKeep)
	case cfg.MaxAmount > cfg.amountLimit():
		return nil, fmt.Errorf("approx: Config.MaxAmount is %d: use at most %d", cfg.MaxAmount, cfg.amountLimit())
	}
	s := &Sketch{encoding: newEncoding(cfg)}
	var err error
	if s.layout, err = cfg.layout(s.lanes, s.cellsPerWord); err != nil {
		return nil, fmt.Errorf("approx: %w", err)
	}
	s.pageCells = s.pageWords / s.lanes * s.cellsPerWord
	return s, nil
}

func (cfg Config) amountLimit() uint64 {
	if cfg.Keep > 0 {
		return MaxKept
	}
	return MaxDraining
}

// MaxBytes returns the sketch's memory when every page is in use.
func (s *Sketch) MaxBytes() int64 { return s.bytes() }

// Bytes returns the memory of the pages that are in use.
func (s *Sketch) Bytes() int64 { return s.allocated.Load() * int64(s.pageWords*wordBytes+pageOverhead) }

// Add adds n to a key, and returns its estimate afterwards. Under Keep, a call
// that races with the start of a unit of time may count in both units.
func (s *Sketch) Add(key, n uint64, now int64) uint64 {
	for r := new(Reading); ; {
		if s.Read(r, key, now); r.Add(n) {
			return r.Total()
		}
	}
}

// Empty reports, for the price of two loads, that every estimate is 0 from now
// on, until the next addition. It may be false although they are.
func (s *Sketch) Empty(now int64) bool {
	// In this order, since a page is freed after latest has moved.
	return s.allocated.Load() == 0 && s.latest.Load() <= now
}

// advance makes latest at least now, and returns it.
func (s *Sketch) advance(now int64) int64 {
	for {
		latest := s.latest.Load()
		if latest >= now || s.latest.CompareAndSwap(latest, now) {
			return max(latest, now)
		}
	}
}

// rowMultipliers are odd, and otherwise arbitrary.
var rowMultipliers = [rows]uint64{0x9e3779b97f4a7c15, 0xc2b2ae3d27d4eb4f, 0xd6e8feb86659fd93, 0xa0761d6478bd642f}

// locate returns the page of a key's cell in a row, the cell's first word, and its
// bit offset in that word.
func (s *Sketch) locate(key uint64, row int) (page, word int, shift uint) {
	inRow, rest := bits.Mul64((key^key>>29)*rowMultipliers[row], uint64(s.pagesPerRow))
	cell, _ := bits.Mul64(rest, uint64(s.pageCells))
	word, shift = s.locateCell(int(cell))
	return row*s.pagesPerRow + int(inRow), word, shift
}

// drained returns how far a page's words have fallen by now, saturating.
func (s *Sketch) drained(p *page, now int64) uint64 { return s.drainedIn(now - p.epoch) }

func (s *Sketch) drainedIn(time int64) uint64 {
	overflow, drained := bits.Mul64(uint64(max(time, 0)), s.drain)
	if overflow != 0 {
		return math.MaxUint64
	}
	return drained
}
