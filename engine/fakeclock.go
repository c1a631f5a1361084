package engine

import (
	"slices"
	"sync"
	"time"
)

// A FakeClock is a [Clock] that moves only when told to, for tests and for
// replaying logs. It is safe for concurrent use.
type FakeClock struct {
	mu     sync.Mutex
	now    time.Time
	timers []*fakeTimer // soonest first
}

type fakeTimer struct {
	due time.Time
	f   func()
}

// NewFakeClock returns a clock that stands at start.
func NewFakeClock(start time.Time) *FakeClock {
	return &FakeClock{now: start}
}

// Now returns the clock's time.
func (c *FakeClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Advance is [FakeClock.Set] to a time d after the clock's.
func (c *FakeClock) Advance(d time.Duration) {
	c.mu.Lock()
	c.now = c.now.Add(d)
	c.mu.Unlock()
	c.runDue()
}

// Set jumps to t, which may be in the past. It then runs the timers that are
// due, soonest first, on the caller's goroutine.
func (c *FakeClock) Set(t time.Time) {
	c.mu.Lock()
	c.now = t
	c.mu.Unlock()
	c.runDue()
}

// AfterFunc calls f from the first Set or Advance that leaves the clock at least
// d later, unless stop is called first. stop reports whether it was in time.
func (c *FakeClock) AfterFunc(d time.Duration, f func()) (stop func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	timer := &fakeTimer{due: c.now.Add(d), f: f}
	at := len(c.timers)
	for at > 0 && c.timers[at-1].due.After(timer.due) {
		at--
	}
	c.timers = slices.Insert(c.timers, at, timer)
	return func() bool { return c.remove(timer) }
}

func (c *FakeClock) remove(timer *fakeTimer) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.Index(c.timers, timer)
	if at >= 0 {
		c.timers = slices.Delete(c.timers, at, at+1)
	}
	return at >= 0
}

// runDue holds no lock while a timer runs, so that it may use the clock.
func (c *FakeClock) runDue() {
	for timer := c.popDue(); timer != nil; timer = c.popDue() {
		timer.f()
	}
}

func (c *FakeClock) popDue() *fakeTimer {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.timers) == 0 || c.timers[0].due.After(c.now) {
		return nil
	}
	timer := c.timers[0]
	c.timers = slices.Delete(c.timers, 0, 1)
	return timer
}
