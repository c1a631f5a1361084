package lease

import (
	"fmt"
	"math"
	"time"

	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/engine/prefetch"
)

// A Limit is a limit, and how it is leased. Tokens serve only the one that they were
// fetched under, so make a new one only when the limit changes.
type Limit struct {
	prefetch.Limit
	// most is the largest lease, or 0 if there are none.
	most int64
	// A rationed key is polled after a pause. Its callers wait for that once a grace has passed too.
	pause, grace int64
}

// NewLimit prepares a limit for the node's lifetime.
func (n *Node) NewLimit(limit prefetch.Limit) *Limit {
	l := &Limit{Limit: limit}
	if l.isLeased() && n.accounts != nil {
		l.most = min(l.refilledIn(n.lifetime), l.Burst)
	}
	// A small bucket must be polled before it overflows.
	span := min(n.lifetime, l.timeToRefill(l.Burst))
	l.pause, l.grace = span/5, span*3/10
	return l
}

func (l *Limit) isLeased() bool {
	return l.Algorithm == prefetch.TokenBucket || l.Algorithm == prefetch.FixedWindow
}

func (l *Limit) isBucket() bool {
	return l.Algorithm == prefetch.TokenBucket || l.queues()
}

func (l *Limit) queues() bool { return l.Algorithm == prefetch.LeakyBucket }

func (l *Limit) refilledIn(nanos int64) int64 {
	return saturate.ScaleDown(nanos, l.Count, int64(l.Period))
}

func (l *Limit) timeToRefill(units int64) int64 {
	return saturate.ScaleDown(units, int64(l.Period), l.Count)
}

// until returns the time that is left, which stays the longest if it has saturated.
func until(then, now int64) time.Duration {
	if then == math.MaxInt64 {
		return math.MaxInt64
	}
	return time.Duration(max(then-now, 0))
}

// ValidatePeriod returns why an authority cannot have a limit with that period, or nil.
func ValidatePeriod(period time.Duration) error {
	const day = 24 * time.Hour
	if period > prefetch.MaxPeriod {
		return fmt.Errorf("the period is too long for an authority: use at most %dd", prefetch.MaxPeriod/day)
	}
	return nil
}
