//go:build schedule

package schedule

import (
	"slices"
	"time"

	"go.uber.org/atomic"
)

var clockStart = time.Unix(0, 0)

// A steppedClock is an engine.Clock whose every use is a step, which those of
// engine.FakeClock are not. Its timers fire only when told to.
type steppedClock struct {
	elapsed atomic.Int64
	// changes is written just before each change to timers, to make that a step.
	changes atomic.Int64
	timers  []*func()
}

func (c *steppedClock) Now() time.Time { return clockStart.Add(time.Duration(c.elapsed.Load())) }

func (c *steppedClock) AfterFunc(_ time.Duration, f func()) (stop func() bool) {
	c.changes.Inc()
	c.timers = append(c.timers, &f)
	return func() bool {
		c.changes.Inc()
		pending := len(c.timers)
		c.timers = slices.DeleteFunc(c.timers, func(timer *func()) bool { return timer == &f })
		return len(c.timers) < pending
	}
}

// fire runs the timers that are set.
func (c *steppedClock) fire() {
	c.changes.Inc()
	due := c.timers
	c.timers = nil
	for _, timer := range due {
		(*timer)()
	}
}
