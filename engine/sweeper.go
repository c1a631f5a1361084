package engine

import (
	"time"
	"weak"

	"go.uber.org/atomic"
)

const (
	minSweepInterval = time.Second
	maxSweepInterval = 10 * time.Second
)

// A sweeper gives back the memory of idle keys. It has no goroutine, and a
// timer only while there are keys.
type sweeper struct {
	pending atomic.Pointer[sweepTimer] // nil if no sweep is coming
	closed  atomic.Bool
	fire    func()
}

// A sweepTimer is published before it is set, so that only one caller sets it.
type sweepTimer struct {
	stop atomic.Pointer[func() bool]
}

// init leaves the timer only a weak pointer, so that a limiter dropped without
// Close is collected, and its timer then lapses.
func (s *sweeper) init(c *core) {
	target := weak.Make(c)
	s.fire = func() {
		if c := target.Value(); c != nil {
			c.sweep()
		}
	}
}

func (c *core) sweep() {
	// Disarm first: an insert that the sweep misses then sets the timer itself.
	c.sweeper.pending.Store(nil)
	now := c.clock.Exact()
	if count := int64(c.wall.CorrectionCount()); c.correctionCount.Swap(count) != count {
		c.waiters.bookAgain() // the fixed windows that they wait for have moved
	}
	r := c.defaultRule()
	hasKeys := c.table.Sweep(r, r.grid().Step(now))
	hasPlans := c.sweepPlans(now)
	if c.sketches.Sweep(now) || hasKeys || hasPlans {
		r.armSweep()
	}
}

// sweepInterval is about the least time for which a key is kept. Sweeping faster would find nothing new.
func (r *rule) sweepInterval() time.Duration {
	lifetime := r.configured.Period()
	if r.configured.isRefillingBucket() {
		lifetime /= time.Duration(r.configured.count)
	}
	return min(max(lifetime, minSweepInterval), maxSweepInterval)
}

// armSweep makes sure that a sweep is coming.
func (r *rule) armSweep() {
	s := &r.core.sweeper
	if s.pending.Load() != nil || s.closed.Load() {
		return
	}
	timer := new(sweepTimer)
	if !s.pending.CompareAndSwap(nil, timer) {
		return
	}
	r.core.counts.Spread()
	stop := r.core.timers.AfterFunc(r.sweepInterval(), s.fire)
	timer.stop.Store(&stop)
	// A close that came before the store has missed this timer.
	if s.closed.Load() {
		stop()
	}
}

func (s *sweeper) close() {
	s.closed.Store(true)
	if timer := s.pending.Load(); timer != nil {
		if stop := timer.stop.Load(); stop != nil {
			(*stop)()
		}
	}
}
