package grid

import (
	"math"
	"time"

	"github.com/weir/weir/engine/internal/clock"
)

// A mapping gives a fixed window's steps from one correction to the next. It depends only on
// the grid's shape, its anchor and the corrections, so equal grids compute equal mappings.
type mapping struct {
	correction *clock.Correction
	// The window that is current at the correction is step base-1, and ends at the monotonic
	// time end. Step base and later ones are whole windows of the corrected clock.
	base, end int64
	// shift turns a time plus the grid's phase into the time since end.
	shift uint64
	// at is the correction's monotonic time, and zero the Unix nanosecond of time 0 after it.
	at, zero int64
	// fullAt is the monotonic time at which step base-1 has lasted a whole period.
	fullAt int64
	// maxEndDate is the latest Unix nanosecond at which any window so far was due to end.
	maxEndDate int64
	// baseSecond is the Unix second from which a calendar numbers step base.
	baseSecond int64
}

// applyCorrection returns the mapping that follows m.
//
// The current window ends at the first edge of the corrected clock at or after the earlier of
// its scheduled end and maxEndDate. Ending it sooner would grant a window twice, and waiting
// for maxEndDate alone would deny every key for the length of a backward step.
func (g *Grid) applyCorrection(m mapping, c *clock.Correction) mapping {
	at, zero := c.At(), c.Zero()
	step, end := g.locateIn(m, at)
	fullAt := end
	if step < m.base {
		fullAt = m.fullAt
	}
	endDate := addSaturating(end, m.zero)
	maxEndDate := max(m.maxEndDate, endDate)
	earliest := min(addSaturating(end, zero), maxEndDate)
	if zero > m.zero {
		// A forward step does not add to an earlier extension. Otherwise, with maxEndDate far
		// in the future, one forward step in each period would extend a window indefinitely.
		earliest = max(endDate, min(earliest, addSaturating(fullAt, zero)))
	}
	endDate = g.roundUp(earliest)
	if date := addSaturating(at, zero); endDate <= date {
		step, endDate, fullAt = step+1, g.roundUp(addSaturating(date, 1)), addSaturating(at, g.nominalLength())
	}
	end = addSaturating(endDate, -zero)
	return mapping{
		correction: c, base: step + 1, end: end, shift: -uint64(end) - g.phase.Load(), at: at, zero: zero,
		fullAt: fullAt, maxEndDate: maxEndDate, baseSecond: endDate / 1e9,
	}
}

// locateIn returns the step of a time under m, and the monotonic time at which it ends.
func (g *Grid) locateIn(m mapping, now int64) (step, end int64) {
	if now < m.end {
		return m.base - 1, m.end
	}
	shifted := uint64(now) + g.phase.Load() + m.shift
	steps, left := shifted/g.period, g.period-shifted%g.period
	if g.calendar != nil {
		var endSecond uint64
		steps, endSecond = numbering{g.calendar.calendarUnit, m.baseSecond}.findStep(shifted / 1e9)
		left = endSecond*1e9 - shifted
	}
	return m.base + int64(steps), addSaturating(now, int64(left))
}

// untilIn is [Grid.Until] under m, for a step from m.base on. cache is m's calendar, or nil.
func (g *Grid) untilIn(m *mapping, cache *calendar, step uint64, now int64) time.Duration {
	step -= uint64(m.base)
	if cache != nil {
		step = cache.start(step)
	} else if g.calendar != nil {
		step = numbering{g.calendar.calendarUnit, m.baseSecond}.computeStart(step)
	}
	from := max(now, m.end)
	wait := g.untilShifted(step, uint64(from)+g.phase.Load()+m.shift)
	return time.Duration(addSaturating(int64(wait), from-now))
}

// roundUp returns the first window edge at or after date. Both are Unix nanoseconds.
func (g *Grid) roundUp(date int64) int64 {
	if g.calendar != nil {
		return g.calendar.roundUp(date)
	}
	remainder := date % int64(g.period)
	if remainder > 0 {
		remainder -= int64(g.period)
	}
	return addSaturating(date, -remainder)
}

func (g *Grid) nominalLength() int64 {
	if g.calendar != nil {
		return int64(g.calendar.nominalSeconds()) * 1e9
	}
	return int64(g.period)
}

// addSaturating returns a+b, or math.MaxInt64 if the sum is greater.
func addSaturating(a, b int64) int64 {
	if b > 0 && a > math.MaxInt64-b {
		return math.MaxInt64
	}
	return a + b
}
