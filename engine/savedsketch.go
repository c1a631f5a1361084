package engine

import (
	"math"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/engine/internal/overflow"
)

// maxSavedSketches is more than a limiter of any version has. Each may take a pass over a sketch to load.
const maxSavedSketches = 1 << 14

func (s *saver) saveSketches() error {
	now := s.core.clock.Exact()
	for sketch := range s.core.sketches.Export(now) {
		if err := s.saveSketch(sketch, now); err != nil {
			return err
		}
	}
	return nil
}

func (s *saver) saveSketch(sketch overflow.SavedSketch, now int64) error {
	r := sketch.Limit.Label.(*rule)
	number, nextIndex, isBegun, kind := s.limitNumber(r, true), uint64(0), false, r.kind
	if !sketch.Limit.ExactRate {
		kind = anonymousPlan
	}
	for cell := range sketch.Cells {
		if !isBegun {
			s.Begin(sketchFrame)
			s.addFrameTime(now)
			s.Uint(cell.Width)
			s.Uint(number)
			s.Uint(sketch.Unit)
			s.Uint(min(nextIndex, 1)) // whether it continues the frame before
			s.Uint(uint64(kind))
		}
		s.Uint(cell.Place - nextIndex)
		s.Uint(cell.Amount)
		if nextIndex, isBegun = cell.Place+1, s.Len() < sketchFrameBytes; !isBegun {
			s.End()
			if err := s.send(); err != nil {
				return err
			}
		}
	}
	if isBegun {
		s.End()
	}
	return s.send()
}

// A sketchLoader is how far a sketch has been read, which may take several frames.
type sketchLoader struct {
	limit            *loadedLimit
	width, nextIndex uint64
	sketchCount      int
	importer         *overflow.Importer
	// defaultLimits are those of the sketches so far that were a default limit's.
	defaultLimits []overflow.Limit
}

// loadSketch counts what a window's sketch still holds as spent now.
func (in *loader) loadSketch() error {
	in.readFrameTime()
	state, width, l := &in.sketch, in.Uint(), in.limits[len(in.limits)-1]
	price, kind, isContinued := max(l.saved.enforced.PerToken, 1), uint64(l.saved.kind), l == state.limit
	if in.version > 1 {
		number := in.Uint()
		if price, isContinued, kind = in.Uint(), in.Uint() > 0, in.Uint(); !in.Require(number < uint64(len(in.limits)) && price > 0) {
			return nil
		}
		l = in.limits[number]
	}
	if !isContinued {
		state.limit, state.width, state.nextIndex, state.sketchCount = l, width, 0, state.sketchCount+1
	}
	if !in.Require(state.limit == l && state.width == width && state.sketchCount <= maxSavedSketches) || l.dated == nil {
		return nil
	}
	if !isContinued {
		saved, present := in.steps(l)
		limit := l.saved.sketchLimit()
		limit.ExactRate = kind < uint64(anonymousPlan)
		state.importer = in.core.sketches.NewImporter(&limit, price, present-saved, in.now)
		if kind == uint64(defaultPlan) {
			state.defaultLimits = append(state.defaultLimits, limit)
		}
	}
	for in.More() {
		index, amount := state.nextIndex+in.Uint(), in.Uint()
		if !in.Require(index >= state.nextIndex && index < math.MaxInt64) {
			return nil
		}
		if state.nextIndex = index + 1; !state.importer.Add(approx.Cell{Place: index, Width: width, Amount: amount}) {
			return errRestoreFull
		}
	}
	return nil
}

// mergeSketches has what was saved in the sketches of default limits count under the configured one.
func (in *loader) mergeSketches() {
	if r := in.core.defaultRule(); r.countsUsage() {
		for _, saved := range in.sketch.defaultLimits {
			in.core.sketches.Merge(&saved, new(r.sketchLimit()), false, in.core.clock.Exact())
		}
	}
}
