// Package grid cuts time into numbered steps: a fixed window's windows, a
// sliding window's slots, a bucket's nanoseconds. The table and the algorithms
// count in steps, and only a grid knows how long one is.
package grid

import (
	"math"
	"math/bits"
	"time"

	"go.uber.org/atomic"
)

// A Grid maps times, in nanoseconds from 0, to steps from 0. Its steps are lined
// up with Unix time once [Grid.Anchor] has been called.
type Grid struct {
	// phase is how far time 0 lies into a period, or for a calendar into a second.
	phase atomic.Uint64
	// There are perPeriod steps in a period. The two have no common factor.
	perPeriod, period uint64
	reciprocal        uint64 // perPeriod/period, as a fraction of 1<<64; 0 with a calendar or a pace
	paceStep          uint64 // the length of a step in the pace's own time
	calendar          *calendar
	pace              *Pace
	segment           atomic.Pointer[segment] // nil unless it follows the wall clock
}

// Even returns the grid with that many steps in each period, which must be at
// least as many nanoseconds.
func Even(steps int64, period time.Duration) Grid {
	perPeriod, nanos := uint64(steps), uint64(period)
	if perPeriod > 1 {
		divisor := computeGCD(nanos, perPeriod)
		perPeriod, nanos = perPeriod/divisor, nanos/divisor
	}
	reciprocal := uint64(math.MaxUint64)
	if nanos > 1 {
		reciprocal, _ = bits.Div64(perPeriod, 0, nanos)
	}
	return Grid{perPeriod: perPeriod, period: nanos, reciprocal: reciprocal}
}

func computeGCD(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// Anchor gives the date of time 0. Every call must give the same.
func (g *Grid) Anchor(zero time.Time) {
	if g.period == 1 || g.pace != nil {
		return
	}
	if g.calendar != nil {
		g.calendar.zero.Store(zero.Unix())
	}
	// The Unix nanosecond of zero may be negative, and may not fit in 64 bits.
	seconds := zero.Unix() % int64(g.period)
	if seconds < 0 {
		seconds += int64(g.period)
	}
	hi, lo := bits.Mul64(uint64(seconds), 1e9)
	lo, carry := bits.Add64(lo, uint64(zero.Nanosecond()), 0)
	_, phase := bits.Div64(hi+carry, lo, g.period)
	g.phase.Store(phase)
}

// Step returns the step of a time.
func (g *Grid) Step(now int64) int64 {
	if g.period > 1 {
		now, _ = g.Locate(now)
	}
	return now
}

// Ahead is [Grid.Step] for a time that has not come yet.
func (g *Grid) Ahead(then int64) int64 {
	if g.calendar == nil {
		return g.Step(then)
	}
	if s := g.loadSegment(); s != nil {
		return g.stepCorrected(s, then)
	}
	step, _ := g.calendar.loadNumbering().findStep((uint64(then) + g.phase.Load()) / 1e9)
	return int64(step)
}

// Locate returns the step of a time, and what is left of that step, in the units
// of [Grid.Scale].
func (g *Grid) Locate(now int64) (step int64, left uint64) {
	shifted := uint64(now) + g.phase.Load()
	s := g.segment.Load()
	if s != nil {
		if now < s.end || s.correction.Next() != nil {
			return g.locateCorrected(now)
		}
		step, shifted = s.base, shifted+s.shift
	}
	if g.reciprocal == 0 {
		if g.pace != nil {
			return g.pace.stepAt(now, g.paceStep), 0
		}
		c := g.calendar
		if s != nil && s.calendar != nil {
			c = s.calendar
		}
		steps, left := c.locate(shifted)
		return step + steps, left
	}
	// Multiplying is quicker than dividing, and falls short by one at most.
	steps, _ := bits.Mul64(shifted, g.reciprocal)
	into := shifted*g.perPeriod - steps*g.period
	if into >= g.period {
		steps, into = steps+1, into-g.period
	}
	return step + int64(steps), g.period - into
}

// Scale converts a short time into the units of [Grid.Locate], and into the most
// steps that can begin during it.
func (g *Grid) Scale(nanos int64) (scaled uint64, steps int64) {
	overflow, scaled := bits.Mul64(uint64(nanos), g.perPeriod)
	whole, part := bits.Div64(overflow, scaled, g.period)
	if overflow != 0 {
		scaled = math.MaxUint64
	}
	return scaled, int64(whole + min(part, 1))
}

// Until returns the time from now to the start of a step: 0 if it has begun, and
// at most the longest [time.Duration].
func (g *Grid) Until(step uint64, now int64) time.Duration {
	if g.period == 1 {
		return time.Duration(min(step-min(step, uint64(now)), math.MaxInt64))
	}
	return g.until(step, now)
}

func (g *Grid) until(step uint64, now int64) time.Duration {
	if g.pace != nil {
		return g.pace.until(step, g.paceStep, now)
	}
	if s := g.loadSegment(); s != nil {
		return g.untilCorrected(s, step, now)
	}
	if g.calendar != nil {
		step = g.calendar.start(step)
	}
	return g.untilShifted(step, uint64(now)+g.phase.Load())
}

// untilShifted takes the time since step 0 began. For a calendar, step is a second.
func (g *Grid) untilShifted(step, shifted uint64) time.Duration {
	startHi, startLo := bits.Mul64(step, g.period)
	nowHi, nowLo := bits.Mul64(shifted, g.perPeriod)
	// One is taken off before dividing, and added after, to round up.
	lo, borrow := bits.Sub64(startLo, nowLo, 1)
	hi, begun := bits.Sub64(startHi, nowHi, borrow)
	switch {
	case begun != 0:
		return 0
	case hi >= g.perPeriod:
		return math.MaxInt64
	case g.perPeriod > 1:
		lo, _ = bits.Div64(hi, lo, g.perPeriod)
	}
	return time.Duration(min(lo, math.MaxInt64-1) + 1)
}
