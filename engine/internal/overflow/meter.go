package overflow

import (
	"math"
	"math/bits"
	"time"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/engine/internal/grid"
	"github.com/weir/weir/engine/internal/saturate"
)

// A meter converts a class's estimates to units of cost and to durations.
type meter struct {
	class
	grid *grid.Grid
}

func (m *meter) tickAt(now int64) int64 { return m.grid.Step(now) / m.stepsPerTick }

// timeUntil returns the time from now to the start of the tick that is ticks after e.At.
func (m *meter) timeUntil(e *approx.Estimate, ticks uint64, now int64) time.Duration {
	high, step := bits.Mul64(uint64(e.At)+ticks, uint64(m.stepsPerTick))
	if high != 0 {
		return math.MaxInt64
	}
	return m.grid.Until(step, now)
}

// countUnits returns the usage in e, rounded up.
func (m *meter) countUnits(e *approx.Estimate, now int64) uint64 {
	if m.weightedPeriod == 0 {
		return divideUp(e.Total(), m.price)
	}
	left := min(uint64(m.timeUntil(e, 1, now)), m.weightedPeriod)
	return e.Amounts[0] + saturate.ScaleUp(e.Amounts[1], left, m.weightedPeriod)
}

// computeWait returns the time from now until the usage in e is at most units.
func (m *meter) computeWait(e *approx.Estimate, units uint64, now int64) (wait time.Duration) {
	switch {
	case m.countUnits(e, now) <= units:
		return 0
	case m.keep == 0:
		wait = m.timeUntil(e, divideUp(e.Total()-units*m.price, m.drain), now)
	case m.weightedPeriod != 0:
		current, previous, windows := e.Amounts[0], e.Amounts[1], uint64(1)
		if current > units {
			current, previous, windows = 0, current, 2
		}
		early := saturate.ScaleDown(int64(units-current), int64(m.weightedPeriod), int64(previous))
		// The end of the second window may saturate, so its part is added last.
		if wait = m.timeUntil(e, 1, now); windows == 2 {
			wait = time.Duration(saturate.After(int64(wait), time.Duration(int64(m.weightedPeriod)-early)))
		} else {
			wait -= time.Duration(early)
		}
	default:
		var expired uint64
		for total := e.Total(); total > units; expired++ {
			total -= e.Amounts[uint64(m.keep-1)-expired]
		}
		wait = m.timeUntil(e, expired, now)
	}
	// A paced grid may have sped up since e was read, and 0 would mean admission.
	return max(wait, 1)
}

// computeDeficit returns what own's current tick lacks for own to be at least other,
// now and at every later time. Both have the meter's timing and the same At.
func (m *meter) computeDeficit(own, other *approx.Estimate, now int64) (deficit uint64) {
	if m.weightedPeriod != 0 {
		difference := *other
		difference.Amounts[1] = subtract(other.Amounts[1], own.Amounts[1])
		return subtract(m.countUnits(&difference, now), own.Amounts[0])
	}
	var ownSum, otherSum uint64
	for age := range own.Amounts {
		ownSum, otherSum = ownSum+own.Amounts[age], otherSum+other.Amounts[age]
		deficit = max(deficit, subtract(otherSum, ownSum))
	}
	return deficit
}

// computeUnitDeficit returns what own's current tick lacks for its usage to be units.
func (m *meter) computeUnitDeficit(own *approx.Estimate, units uint64, now int64) uint64 {
	if m.weightedPeriod != 0 {
		return subtract(units, m.countUnits(own, now))
	}
	return subtract(m.toAmount(units), own.Total())
}

// subtract saturates at 0.
func subtract(a, b uint64) uint64 { return a - min(a, b) }
