package approx

import (
	"math"

	"go.uber.org/atomic"
)

// An Estimate is at least what a key has added and the sketch not yet forgotten.
type Estimate struct {
	// At is the time that it holds for: the one given, or a later one.
	At int64
	// Amounts holds, under Keep, what was added in the unit At and in each one
	// before it. Under Drain, the first is the whole amount.
	Amounts [MaxKeep]uint64
}

// Total returns the sum of the amounts.
func (e *Estimate) Total() uint64 {
	return e.Amounts[0] + e.Amounts[1] + e.Amounts[2] + e.Amounts[3]
}

// A Reading is an estimate that can be added to, on condition that it still holds.
type Reading struct {
	Estimate
	sketch *Sketch
	cells  [rows]cell
}

// A cell is what a reading saw of the lane for its time, in one row.
type cell struct {
	page    int
	word    *atomic.Uint64 // nil if there is no page
	loaded  uint64         // the whole word
	shift   uint
	drained uint64
}

// Read sets r to a key's estimate.
func (s *Sketch) Read(r *Reading, key uint64, now int64) {
	r.sketch = s
	for !r.read(key, now) { //nolint:revive // read does the work
	}
}

func (r *Reading) read(key uint64, now int64) bool {
	s := r.sketch
	latest, lane := s.latest.Load(), 0
	if s.keeps {
		// Announced before any cell is read: see [Reading.Add].
		latest = s.advance(now)
		lane = int(uint64(latest) % uint64(s.lanes))
	}
	r.Estimate = Estimate{At: max(now, latest)}
	lowest := [MaxKeep]uint64{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}
	for row := range r.cells {
		at, first, shift := s.locate(key, row)
		p := s.pages[at].Load()
		if p == nil {
			r.cells[row], lowest = cell{page: at}, [MaxKeep]uint64{}
			continue
		}
		words, drained := p.words[first:first+s.lanes], s.drained(p, r.At)
		var flags uint64
		for i := range words {
			loaded := words[i].Load()
			if i == lane {
				r.cells[row] = cell{at, &words[i], loaded, shift, drained}
			}
			flags |= loaded
			lowest[i] = min(lowest[i], s.decodeAmount(loaded, shift, drained))
		}
		if flags&frozen != 0 || r.At-p.epoch > s.horizon {
			s.renew(at, p, r.At)
			return false
		}
	}
	for age := range s.lanes {
		r.Amounts[age] = lowest[lane]
		if lane--; lane < 0 {
			lane += s.lanes
		}
	}
	return s.latest.Load() == latest
}

// Add adds n to the key's amount, saturating, and to the reading. It returns
// false if the reading is out of date, and the caller must read and decide again.
// Some cells may then have risen, which errs high.
//
// Of two racing additions to one key that both succeed, one has seen the other.
// That holds as each swaps every cell that it finds too low, from the value that
// it read, and the lowest that either saw is too low for both.
func (r *Reading) Add(n uint64) bool {
	if n == 0 {
		return true
	}
	s, complete := r.sketch, true
	for _, c := range &r.cells {
		if c.word == nil {
			s.allocate(c.page, r.At)
			complete = false
		}
	}
	if !complete {
		return false
	}
	r.Amounts[0] += min(n, s.most-min(r.Amounts[0], s.most))
	// Every caller goes through the rows in order, so the one furthest on succeeds.
	for i := range r.cells {
		c := &r.cells[i]
		if !c.raise(&s.encoding, r.Amounts[0]) {
			return false
		}
	}
	// A caller in a later unit writes another lane, and may have read this one
	// too early.
	return s.lanes == 1 || s.latest.Load() == r.At
}

// raise makes the cell hold at least amount. It returns false if the cell has changed
// since it was read. A change to another cell of the word is no conflict.
func (c *cell) raise(e *encoding, amount uint64) bool {
	zero := c.drained + e.floor
	expected, target := max(e.extract(c.loaded, c.shift), zero), zero+amount
	for expected < target {
		next := e.insert(c.loaded, c.shift, target)
		if c.word.CompareAndSwap(c.loaded, next) {
			c.loaded = next
			break
		}
		current := c.word.Load()
		if max(e.extract(current, c.shift), zero) != expected {
			return false
		}
		c.loaded = current
	}
	return true
}
