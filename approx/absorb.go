package approx

import (
	"iter"
	"math/bits"
)

// A Cell is an amount that a sketch holds for some of its keys.
type Cell struct {
	// Place runs through each of four rows in turn, and a row has Width cells.
	Place, Width uint64
	Amount       uint64
}

// Cells yields, in order, those that hold anything at a time. Other calls may go on meanwhile.
func (s *Sketch) Cells(now int64) iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		now = max(now, s.latest.Load())
		for at := range s.pages {
			p := s.pages[at].Load()
			if p == nil {
				continue
			}
			drained := s.drained(p, now)
			for i := range s.pageCells {
				if amount := s.cellTotal(p, i, drained); amount > 0 && !yield(Cell{uint64(at*s.pageCells + i), s.width(), amount}) {
					return
				}
			}
		}
	}
}

// Occupancy estimates the fraction of cells that hold an amount at now, from a sample
// of up to 256. A key that has added nothing has an estimate above 0 with a
// probability of about its fourth power.
func (s *Sketch) Occupancy(now int64) float64 {
	sampled, occupied := min(256, len(s.pages)*s.pageCells), 0
	for i := range sampled {
		if p := s.pages[i/s.pageCells].Load(); p != nil && s.cellTotal(p, i%s.pageCells, s.drained(p, now)) > 0 {
			occupied++
		}
	}
	return float64(occupied) / float64(sampled)
}

func (s *Sketch) width() uint64 { return uint64(s.pagesPerRow * s.pageCells) }

// Cover raises the cells that stand for the keys of another sketch's cell to at least its
// amount, as added now. The two may differ in size and in how they forget. It ignores a
// cell that no sketch has.
func (s *Sketch) Cover(c Cell, now int64) {
	if c.Amount == 0 || c.Width == 0 || c.Place/c.Width >= rows {
		return
	}
	// A row's cells divide the same hashes in the same order, whatever their number.
	row, cell := int(c.Place/c.Width), c.Place%c.Width
	end, past := scale(cell+1, s.width(), c.Width)
	for to, _ := scale(cell, s.width(), c.Width); to < end+min(past, 1); to++ {
		s.raise(row*s.pagesPerRow+int(to)/s.pageCells, int(to)%s.pageCells, c.Amount, now)
	}
}

// Absorb raises every key's estimate, as of now, to at least what convert makes of
// its estimate in another sketch, as of then. Convert must not give less for more.
func (s *Sketch) Absorb(from *Sketch, then, now int64, convert func(amount uint64) uint64) {
	now = s.advance(now)
	for c := range from.Cells(then) {
		c.Amount = convert(c.Amount)
		s.Cover(c, now)
	}
}

func scale(n, numerator, denominator uint64) (quotient, remainder uint64) {
	hi, lo := bits.Mul64(n, numerator)
	return bits.Div64(hi, lo, denominator)
}

func (s *Sketch) cellTotal(p *page, cell int, drained uint64) (total uint64) {
	first, shift := s.locateCell(cell)
	for lane := range s.lanes {
		total += s.decodeAmount(p.words[first+lane].Load()&^frozen, shift, drained)
	}
	return total
}

// raise makes a cell hold at least an amount, added at a time that may have passed.
// Every row must get it in the same lane, or the lowest of each would miss it.
func (s *Sketch) raise(at, cell int, amount uint64, now int64) {
	for {
		p := s.pages[at].Load()
		if p == nil {
			s.allocate(at, now)
			continue
		}
		first, shift := s.locateCell(cell)
		word := &p.words[first+int(now%int64(s.lanes))]
		value := word.Load()
		if value&frozen != 0 || now-p.epoch > s.horizon {
			s.renew(at, p, now)
			continue
		}
		target, gone := s.drained(p, now)+s.floor+min(amount, s.most), s.drainedIn(p.epoch-now)
		if target = max(target, gone) - gone; s.extract(value, shift) >= target || word.CompareAndSwap(value, s.insert(value, shift, target)) {
			return
		}
	}
}
