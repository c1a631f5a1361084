package engine

import (
	"time"

	"github.com/weir/weir/engine/internal/clock"
)

// A Clock is a limiter's source of time. It must be safe for concurrent use.
type Clock interface {
	// Now returns the time. A limiter subtracts readings with [time.Time.Sub],
	// and counts up to 292 years from its first decision. If they have a monotonic
	// part, only fixed windows follow steps of the wall clock. If the clock goes
	// back, the limiter's time stands still until it has caught up.
	Now() time.Time
	// AfterFunc arranges for f to be called once d has passed, and returns a
	// function that calls it off. A limiter uses it to drop idle keys, and to wake waiters.
	AfterFunc(d time.Duration, f func()) (stop func() bool)
}

// PortableClock is the [Clock] of package time. It is what the default falls
// back to where there is no cycle counter to trust.
type PortableClock struct{}

// Now calls [time.Now].
func (PortableClock) Now() time.Time { return time.Now() }

// AfterFunc calls [time.AfterFunc].
func (PortableClock) AfterFunc(d time.Duration, f func()) (stop func() bool) {
	return time.AfterFunc(d, f).Stop
}

// resolveClock returns the cheapest way to read a configured clock, and the
// clock to set timers on. A caller's clock gives anchor the date of its time 0.
func resolveClock(c Clock, anchor func(zero time.Time)) (*clock.Source, Clock) {
	var source *clock.Source
	switch c.(type) {
	case nil:
		source = clock.Fastest()
	case PortableClock:
		source = clock.Portable()
	default:
		return clock.From(c.Now, anchor), c
	}
	return source, PortableClock{}
}
