package overflow

import (
	"math"
	"math/bits"
	"time"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/engine/internal/saturate"
)

// A class is the parameters of a sketch. Limits with equal classes share one.
type class struct {
	timing
	maxAmount uint64
}

// A timing says how amounts expire. Estimates of equal timings are comparable tick by tick.
type timing struct {
	shape uint64
	// A tick is the sketch's unit of time.
	stepsPerTick int64
	// price is the amount of one unit of cost.
	price uint64
	// drain is how far a bucket's amount falls in a tick.
	drain uint64
	// weightedPeriod is the window of a sliding counter, in nanoseconds, and otherwise 0.
	weightedPeriod uint64
	// keep is for how many ticks a window's charge counts, and 0 for a bucket.
	keep int
	// floored is set if price includes a tick that compensates for rounding time down.
	floored bool
}

// windowMaxAmounts are the largest amounts with 16, 8, 4, 2 and 1 cells in a word.
var windowMaxAmounts = [...]uint64{1<<3 - 1, 1<<6 - 1, 1<<12 - 1, 1<<24 - 1, approx.MaxKept}

// bucketCells are the sizes with 5, 4, 3, 2 and 1 cells in a word. The ratio of the two
// fields is the number of ticks in a token, whose inverse is the loss of refill rate.
var bucketCells = [...]struct{ maxCapacity, maxAmount uint64 }{
	{7, 1<<8 - 1}, {31, 1<<11 - 1}, {511, 1<<17 - 1}, {1 << 20, 1<<27 - 1}, {1 << 40, approx.MaxDraining},
}

// maxDrain keeps a page of the widest cells valid for about a second at any rate.
const maxDrain = 1 << 31

func classify(limit *Limit) class {
	capacity := limit.Capacity
	if limit.Span == 0 {
		return classifyBucket(limit, capacity)
	}
	// A sketch keeps few ticks, so each covers several slots.
	stepsPerTick := max((limit.Span+approx.MaxKeep-3)/(approx.MaxKeep-1), 1)
	c := class{timing: timing{shape: limit.Shape, stepsPerTick: stepsPerTick, price: 1}}
	c.keep = int((limit.Span+stepsPerTick-2)/stepsPerTick) + 1
	if limit.Weighted {
		c.weightedPeriod = uint64(limit.Period)
	}
	for _, c.maxAmount = range windowMaxAmounts {
		if capacity <= c.maxAmount {
			break
		}
	}
	return c
}

func classifyBucket(limit *Limit, capacity uint64) class {
	count, period := uint64(max(limit.Count, 1)), uint64(max(limit.Period, 1))
	if !limit.ExactRate {
		count, period = roundRateDown(count, period)
	}
	// Cells that hold a second's refill need a page renewal at most every 15 seconds.
	capacity = max(capacity, saturate.ScaleUp(count, uint64(time.Second), period))
	size := bucketCells[0]
	for _, size = range bucketCells {
		if capacity <= size.maxCapacity {
			break
		}
	}
	c := class{timing{shape: limit.Shape, stepsPerTick: 1, drain: 1}, size.maxAmount}
	maxPrice, nanosPerToken := size.maxAmount/size.maxCapacity, divideUp(period, count)
	if limit.Step <= 1 && nanosPerToken <= maxPrice {
		c.price = saturate.ScaleUp(period, min(maxPrice/nanosPerToken, maxDrain), count)
		c.drain = uint64(saturate.ScaleDown(int64(c.price), int64(count), int64(period)))
		return c
	}
	stepsPerToken := divideUp(nanosPerToken, uint64(max(limit.Step, 1)))
	stepsPerTick := divideUp(stepsPerToken, maxPrice-1)
	c.stepsPerTick, c.price, c.floored = int64(stepsPerTick), divideUp(stepsPerToken, stepsPerTick)+1, true
	return c
}

// roundRateDown returns the highest power of two that is at most count/period, as a fraction.
func roundRateDown(count, period uint64) (roundedCount, roundedPeriod uint64) {
	if count >= period {
		return 1 << (bits.Len64(count/period) - 1), 1
	}
	return 1, min(uint64(1)<<bits.Len64(divideUp(period, count)-1), math.MaxInt64)
}

func (c *class) sketchConfig(maxBytes int64) approx.Config {
	return approx.Config{Size: approx.Size{MaxBytes: maxBytes}, Keep: c.keep, Drain: c.drain, MaxAmount: c.maxAmount}
}

// toAmount converts units of cost, saturating so that sums of amounts cannot overflow.
func (t *timing) toAmount(units uint64) uint64 {
	high, amount := bits.Mul64(units, t.price)
	if high != 0 {
		return approx.MaxDraining
	}
	return min(amount, approx.MaxDraining)
}

func divideUp(dividend, divisor uint64) uint64 {
	return dividend/divisor + min(dividend%divisor, 1)
}
