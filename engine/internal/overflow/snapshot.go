package overflow

import (
	"iter"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/engine/internal/saturate"
)

// A SavedSketch is one sketch, in terms that do not depend on the size of its cells.
type SavedSketch struct {
	// Limit is a limit of the sketch's class. Its ExactRate selects the class too.
	Limit Limit
	// Unit is the amount of one unit of cost.
	Unit uint64
	// Cells yields the cells that are not 0, in order of index.
	Cells iter.Seq[approx.Cell]
}

// Export yields the sketches as of now, oldest first. A class may have several.
// Charges may race with it.
func (s *Store) Export(now int64) iter.Seq[SavedSketch] {
	return func(yield func(SavedSketch) bool) {
		for _, k := range s.list.Load().all() {
			if tick := k.tickAt(now); !k.cells.Empty(tick) && !yield(SavedSketch{k.limit, k.price, k.cells.Cells(tick)}) {
				return
			}
		}
	}
}

// An Importer loads the cells of one saved sketch.
type Importer struct {
	store  *Store
	limit  Limit
	class  class
	target *sketch // nil until a cell has an amount left
	unit   uint64
	// drained is how far amounts have fallen since they were saved.
	drained uint64
	tick    int64
}

// NewImporter returns an importer for a sketch that was saved under limit, elapsedSteps of
// its grid before now, with unit as the amount of one unit of cost. A window's usage counts
// as spent at now, unless it has all expired. Sweep must not run during an import.
func (s *Store) NewImporter(limit *Limit, unit uint64, elapsedSteps, now int64) *Importer {
	in := &Importer{store: s, limit: *limit, class: classify(limit), unit: max(unit, 1)}
	in.tick = limit.Grid.Ahead(now) / in.class.stepsPerTick
	switch ticks := uint64(max(elapsedSteps, 0) / in.class.stepsPerTick); {
	case limit.Span > 0 && elapsedSteps >= limit.Span:
		in.drained = ^uint64(0)
	case in.class.floored: // in.tick may have begun up to a tick before now
		in.drained = subtract(ticks, 1)
	default:
		in.drained = saturate.ScaleUp(ticks, in.class.drain, 1)
	}
	return in
}

// Add loads a cell. It returns false if the pool has no memory for the limit's class.
func (in *Importer) Add(cell approx.Cell) bool {
	if cell.Amount = subtract(saturate.ScaleUp(cell.Amount, in.class.price, in.unit), in.drained); cell.Amount == 0 {
		return true
	}
	if in.target == nil {
		if _, in.target = in.store.prepareTarget(&in.limit, cell.Width, false); in.target == nil {
			return false
		}
	}
	in.target.cells.Cover(cell, in.tick)
	return true
}
