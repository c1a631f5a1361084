package engine

import (
	"hash/maphash"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/grid"
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/ring"
)

// A shapeKey is all that a [ledger.Shape] depends on.
type shapeKey struct {
	// limit has no count, and for a bucket only its step as the period.
	limit Limit
	// stepCount is the number of steps in a period, and span for how many of them a charge counts.
	stepCount, span int64
	isPaced         bool
}

var (
	shapeSeed = maphash.MakeSeed()
	// nanosecondShape is that of nearly every bucket.
	nanosecondShape = &ledger.Shape{Grid: grid.Even(1, time.Nanosecond)}
)

// A shapeCache lets the rules of many limits share a few shapes.
type shapeCache [16]atomic.Pointer[ledger.Shape]

func bucketShapeKey(step time.Duration, isPaced bool) shapeKey {
	return shapeKey{limit: Limit{period: step}, stepCount: 1, isPaced: isPaced}
}

// windowShapeKey takes a window whose words hold totals up to maxCount.
func windowShapeKey(limit Limit, maxCount int64) shapeKey {
	limit.count = 0
	switch longest := ring.MaxSpan(uint64(maxCount)); {
	case limit.kind == slidingWindowKind:
		return shapeKey{limit: limit, stepCount: limit.option, span: limit.option + 1}
	case limit.kind == slidingLogKind && int64(limit.period) <= longest:
		return shapeKey{limit: limit, stepCount: int64(limit.period), span: int64(limit.period)}
	case limit.kind == slidingLogKind: // nanoseconds do not fit beside the count
		longest /= 4 // still over a million, and leaves a word several periods until its horizon
		return shapeKey{limit: limit, stepCount: longest - 1, span: longest}
	case limit.kind == slidingCounterKind:
		return shapeKey{limit: limit, stepCount: 1, span: 2}
	}
	return shapeKey{limit: limit, stepCount: 1, span: 1}
}

// newGrid returns the key's grid, which is neither paced nor anchored.
func (k shapeKey) newGrid() grid.Grid {
	if k.limit.period != month && k.limit.zone() == "" {
		return grid.Even(k.stepCount, k.limit.period)
	}
	zone, _ := k.limit.location() // the limit is valid
	if k.limit.period == month {
		return grid.Months(zone)
	}
	return grid.Days(zone)
}

func (c *core) shapeFor(key shapeKey) *ledger.Shape {
	if key == bucketShapeKey(time.Nanosecond, false) {
		return nanosecondShape
	}
	// A handle's address could differ after a collection, and its value cannot.
	type identity struct {
		kind                    limitKind
		period, stepCount, span int64
		isPaced                 bool
	}
	id := maphash.Comparable(shapeSeed, identity{key.limit.kindValue(), int64(key.limit.period), key.stepCount, key.span, key.isPaced})
	cached := &c.shapes[id%uint64(len(c.shapes))]
	if shape := cached.Load(); shape != nil && shape.ID == id {
		return shape
	}
	shape := &ledger.Shape{Grid: key.newGrid(), ID: id, Span: key.span}
	if key.limit.kind == slidingCounterKind {
		shape.CounterPeriod = key.limit.period
	}
	c.attachGrid(shape, key)
	cached.Store(shape)
	return shape
}

// attachGrid ties a new shape's grid to the limiter's pace, or to the wall clock.
func (c *core) attachGrid(shape *ledger.Shape, key shapeKey) {
	if key.isPaced {
		shape.Grid = grid.Paced(c.steering.pace, key.limit.period)
	}
	if key.span == 1 {
		if c.follower.Load() == nil {
			c.follower.CompareAndSwap(nil, grid.NewFollower(c.wall))
		}
		shape.Grid.Follow(c.follower.Load())
	}
	if zero := c.zero.Load(); zero != nil && !shape.IsBucket() {
		shape.Grid.Anchor(*zero)
	}
}
