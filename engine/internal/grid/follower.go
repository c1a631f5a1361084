package grid

import (
	"math"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/clock"
)

// cachedShapeCount is how many shapes of grid can share their segments.
const cachedShapeCount = 16

// A Follower applies the corrections of a wall clock to the fixed windows of one limiter.
type Follower struct {
	wall *clock.Wall
	// initial is the segment of every grid before the first correction, whatever its shape.
	initial segment
	// cache has a recent segment for each shape, so that a new grid neither replays every
	// correction nor allocates. It is nil until the first correction.
	cache atomic.Pointer[segmentCache]
}

type segmentCache [cachedShapeCount]atomic.Pointer[segment]

// A segment is a published mapping. It is immutable, except for its calendar's cache.
type segment struct {
	mapping
	calendar *calendar // nil for even windows, and in the initial segment
	follower *Follower
	period   uint64 // of the grids that it is for
}

// matchesShape reports whether a corrected segment is for grids of g's shape.
func (s *segment) matchesShape(g *Grid) bool {
	if s.calendar == nil || g.calendar == nil {
		return s.calendar == g.calendar && s.period == g.period
	}
	return s.calendar.calendarUnit == g.calendar.calendarUnit
}

// NewFollower returns a follower of wall's corrections.
func NewFollower(wall *clock.Wall) *Follower {
	f := &Follower{wall: wall}
	f.initial = segment{follower: f, mapping: mapping{
		correction: wall.Start(), end: math.MinInt64, at: math.MinInt64, maxEndDate: math.MinInt64,
	}}
	return f
}

// Follow makes a fixed window's grid follow corrections of the wall clock. The grid must be from
// [Days], [Months], or [Even] with one step, must not be in use yet, and must be anchored
// at the [clock.Wall.Zero] of f's wall before it is used.
func (g *Grid) Follow(f *Follower) {
	if g.period > 1 { // every nanosecond is an edge of any clock
		g.segment.Store(&f.initial)
	}
}

// loadSegment returns the segment of the latest correction, or nil if the grid follows none
// or there has been none.
func (g *Grid) loadSegment() *segment {
	s := g.segment.Load()
	if s == nil {
		return nil
	}
	if s.correction.Next() != nil {
		return g.advanceSegment(s)
	}
	if s == &s.follower.initial {
		return nil
	}
	return s
}

// advanceSegment applies the corrections after old's. If it loses a race to publish the result,
// the winner's is equal, or is advanced by the next call.
func (g *Grid) advanceSegment(old *segment) *segment {
	f, s := old.follower, old
	slot, cached := f.findSlot(g)
	if cached != nil && cached.correction.Ordinal() > s.correction.Ordinal() {
		s = cached
	}
	if s.correction.Next() != nil {
		m := s.mapping
		if s == &f.initial {
			m = g.makeInitialMapping(f)
		}
		for c := m.correction.Next(); c != nil; c = c.Next() {
			m = g.applyCorrection(m, c)
		}
		s = &segment{mapping: m, follower: f, period: g.period}
		if g.calendar != nil {
			s.calendar = &calendar{calendarUnit: g.calendar.calendarUnit}
			s.calendar.zero.Store(m.baseSecond)
		}
		if slot != nil {
			slot.CompareAndSwap(cached, s)
		}
	}
	g.segment.CompareAndSwap(old, s)
	return s
}

// findSlot returns the cache slot of g's shape and its content, or nil if the cache is full.
func (f *Follower) findSlot(g *Grid) (*atomic.Pointer[segment], *segment) {
	if f.cache.Load() == nil {
		f.cache.CompareAndSwap(nil, new(segmentCache))
	}
	cache := f.cache.Load()
	for i := range cache {
		if s := cache[i].Load(); s == nil || s.matchesShape(g) {
			return &cache[i], s
		}
	}
	return nil, nil
}

// makeInitialMapping adds the anchor, which a caller's clock has not given when f is created.
func (g *Grid) makeInitialMapping(f *Follower) mapping {
	m, zero := f.initial.mapping, f.wall.Zero()
	m.zero, m.baseSecond = zero.UnixNano(), zero.Unix()
	return m
}

// locateCorrected is [Grid.Locate] for a grid that has a correction.
func (g *Grid) locateCorrected(now int64) (step int64, left uint64) {
	s := g.loadSegment()
	if step = g.stepCorrected(s, now); now >= s.at && now < s.end {
		return step, uint64(s.end - now)
	}
	return step, uint64(g.untilCorrected(s, uint64(step)+1, now))
}

// stepCorrected replays the corrections for a time before s, so that a late caller gets the
// same step as an earlier one did.
func (g *Grid) stepCorrected(s *segment, now int64) int64 {
	m := s.mapping
	if now < s.at {
		m = g.makeInitialMapping(s.follower)
		for c := m.correction.Next(); c.At() <= now; c = c.Next() {
			m = g.applyCorrection(m, c)
		}
	}
	step, _ := g.locateIn(m, now)
	return step
}

func (g *Grid) untilCorrected(s *segment, step uint64, now int64) time.Duration {
	if step >= uint64(s.base) {
		return g.untilIn(&s.mapping, s.calendar, step, now)
	}
	if now >= s.at {
		return 0
	}
	for m := g.makeInitialMapping(s.follower); ; {
		next := g.applyCorrection(m, m.correction.Next())
		if step < uint64(next.base) { // it began under m, or at the next correction
			return min(g.untilIn(&m, nil, step, now), time.Duration(max(next.at-now, 0)))
		}
		m = next
	}
}
