package overflow

import (
	"fmt"
	"time"

	"github.com/weir/weir/engine/internal/grid"
)

// A Limit describes one limit to a [Store]. The store copies it, and may retain Grid and
// Label for as long as the limit's class has a sketch.
type Limit struct {
	// Capacity is a bucket's burst or a window's count.
	Capacity uint64
	// A bucket gains Count units in each Period. Period is also a sliding counter's window.
	Count  int64
	Period time.Duration
	// Grid numbers a window's slots, or a bucket's steps, which are Step long at full speed.
	Grid *grid.Grid
	Step time.Duration
	// Span is for how many slots a charge counts: 2 for a sliding counter, 0 for a bucket.
	Span int64
	// Shape is equal only for limits whose grids number their steps alike.
	Shape uint64
	// Label is returned by [Store.Export], to identify the class.
	Label fmt.Stringer
	// Queues marks a leaky bucket, and Weighted a sliding counter.
	Queues, Weighted bool
	// ExactRate gives a bucket a class of its own rate. Other rates are rounded down to a
	// power of two, in units a nanosecond.
	ExactRate bool
}
