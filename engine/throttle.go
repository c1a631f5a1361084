package engine

import (
	"errors"
	"fmt"
	"math"
	"time"
	"weak"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/grid"
	"github.com/weir/weir/engine/prefetch"
)

const (
	// A warm-up begins at coldShare of the limit, and rises in warmUpSteps.
	coldShare   = 0.1
	warmUpSteps = 100
)

// steering is what holds a limiter below its limits. core.changing guards what changes.
type steering struct {
	// share is throttle × warmth. The atomics come first, for their alignment on 32-bit platforms.
	share, warmth atomicFloat
	throttle      float64
	shedAbove     float64
	// pace is the time that governed buckets run on. It is nil until there are any.
	pace      *grid.Pace
	warmsUp   bool // if it ever did
	throttled bool // if it ever was
}

type atomicFloat struct{ bits atomic.Uint64 }

func (f *atomicFloat) load() float64 { return math.Float64frombits(f.bits.Load()) }

func (f *atomicFloat) store(value float64) { f.bits.Store(math.Float64bits(value)) }

func (s *steering) set(throttle, warmth float64) {
	s.throttle = throttle
	s.warmth.store(warmth)
	s.share.store(throttle * warmth)
}

// updatePace reports whether rules need a [governor], and if so sets the speed of their buckets.
func (c *core) updatePace() (isGoverned bool) {
	s := &c.steering
	if !s.throttled && s.warmth.load() == 1 && s.shedAbove == 0 {
		return false
	}
	if s.pace == nil {
		s.pace = grid.NewPace()
	}
	s.pace.SetSpeed(c.clock.Exact, s.share.load())
	return true
}

func (c Config[K]) validateSteering() error {
	switch {
	case !(c.InitialUsage >= 0 && c.InitialUsage <= 1):
		return fmt.Errorf("Config.InitialUsage: %v is out of range: use a share from 0 to 1", c.InitialUsage)
	case !(c.ShedAbove >= 0 && c.ShedAbove < 1):
		return fmt.Errorf("Config.ShedAbove: %v is out of range: use a share between 0 and 1, such as 0.8", c.ShedAbove)
	case c.WarmUp < 0:
		return fmt.Errorf("Config.WarmUp: %v is negative", c.WarmUp)
	case c.Authority != nil && (c.InitialUsage > 0 || c.WarmUp > 0 || c.ShedAbove > 0):
		return errors.New("Config.Authority: InitialUsage, WarmUp and ShedAbove are about one node, and its limit is the fleet's: put them on a limiter in another layer")
	}
	return nil
}

// Throttle holds every key to a share of its limit, above 0 and up to 1, until it is called
// again. A bucket keeps its burst and refills at that share of its rate. A window admits
// that share of its count, and at least 1.
//
// Usage stays as it is, so going down and up again gives nobody anything. Unlike
// [Limiter.SetLimit], it visits no key after its first call. Package adaptive calls it for you.
func (l *Limiter[K]) Throttle(share float64) error {
	if !(share > 0 && share <= 1) {
		return fmt.Errorf("engine: Throttle: %v is out of range: use a share above 0, and up to 1", share)
	}
	c := l.core
	defer c.lockForChange()()
	if share != c.steering.throttle {
		c.steering.throttled = true
		c.steer(share, c.steering.warmth.load())
	}
	return nil
}

// steer is called with core.changing held. Putting a governor in or taking it out is a change of
// every rule, and so a pass over the keys. With an authority, any throttle is.
func (c *core) steer(throttle, warmth float64) {
	c.steering.set(throttle, warmth)
	if !c.changeSettings(func(s *settings) {
		if c.fleet != nil {
			s.throttle = throttle
		} else {
			s.isGoverned = c.updatePace()
		}
	}) {
		c.waiters.bookAgain()
	}
}

// warmUp raises the limits from coldShare until a time. Its timer has only a weak pointer.
func (c *core) warmUp(length time.Duration) {
	target, began, interval := weak.Make(c), c.clock.Exact(), max(length/warmUpSteps, min(length, time.Millisecond))
	var step func()
	step = func() {
		c := target.Value()
		if c == nil {
			return
		}
		defer c.lockForChange()()
		left := max(length-time.Duration(c.clock.Exact()-began), 0)
		if c.steer(c.steering.throttle, 1-(1-coldShare)*float64(left)/float64(length)); left > 0 {
			c.timers.AfterFunc(min(interval, left), step)
		}
	}
	c.timers.AfterFunc(interval, step)
}

// throttledTo is the limit that an authority is asked for in place of a [governor].
func (l Limit) throttledTo(share float64) Limit {
	switch {
	case share == 1:
	case l.isRefillingBucket():
		l.period = time.Duration(min(float64(l.period)/share, float64(prefetch.MaxPeriod)))
	default:
		l.count = shareOf(l.count, share)
	}
	return l
}
