package ledger

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/weir/weir/engine/internal/bucket"
	"github.com/weir/weir/engine/internal/grid"
)

// MaxDebt is the most units that a key can owe.
const MaxDebt = 1_000_000_000_000_000

// A Limit is the arithmetic of a limit whose count is above 0. It is immutable.
type Limit struct {
	// Bucket is zero for a window.
	bucket.Bucket
	// Burst is the capacity, in units of cost.
	Burst uint64
	*Shape
	// Source is what the limit was compiled from.
	Source fmt.Stringer
}

// A Shape is how a limit divides time. Limits that differ only in their count can share one.
type Shape struct {
	Grid grid.Grid // first, for its atomic's alignment on 32-bit platforms
	// ID is equal for shapes whose steps and charges mean the same.
	ID uint64
	// Span is for how many slots a charge counts. It is 0 for a bucket.
	Span int64
	// CounterPeriod is set for the sliding counter, which weights the earlier of its two slots.
	CounterPeriod time.Duration
}

// IsBucket reports whether the limit is a token bucket or a leaky bucket.
func (s *Shape) IsBucket() bool { return s.Span == 0 }

// equal reports whether two limits admit alike. A throttle changes only a bucket's shape.
func (l *Limit) equal(other *Limit) bool {
	return l.Bucket == other.Bucket && l.Burst == other.Burst && (l.IsBucket() || l.ID == other.ID)
}

func (l *Limit) hasSameSlots(other *Limit) bool { return !l.IsBucket() && l.ID == other.ID }

// refillsFaster reports whether a bucket gains more tokens in a given time than another.
func (l *Limit) refillsFaster(other *Limit) bool {
	a, b := &l.Bucket, &other.Bucket
	if a.Step != b.Step { // a step is longer than a nanosecond only if refilling takes a century
		return float64(a.PerStep)/float64(a.PerToken)/float64(a.Step) > float64(b.PerStep)/float64(b.PerToken)/float64(b.Step)
	}
	ownHigh, ownLow := bits.Mul64(a.PerStep, b.PerToken)
	otherHigh, otherLow := bits.Mul64(b.PerStep, a.PerToken)
	return ownHigh > otherHigh || ownHigh == otherHigh && ownLow > otherLow
}
