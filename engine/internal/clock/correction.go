package clock

import (
	"time"

	"go.uber.org/atomic"
)

const (
	// correctionThreshold is the smallest change of (wall time - monotonic time) that is recorded.
	// It exceeds the 15.6 ms tick of the coarsest system clocks.
	correctionThreshold = int64(20 * time.Millisecond)
	// confirmationTolerance is how closely two readings must agree. time.Now does not read its
	// two parts atomically, so a preemption between them looks like a step.
	confirmationTolerance = correctionThreshold / 4

	unresolved = -1
)

// A Correction is a step of the wall clock relative to monotonic time. Corrections link only
// forward, so those older than every live [Wall] are garbage collected.
type Correction struct {
	at      atomic.Int64 // first, for its alignment on 32-bit platforms
	zero    int64
	ordinal uint64
	// minAt keeps At in order, and valid if a testing/synctest bubble resolves it.
	minAt int64
	log   *correctionLog
	next  atomic.Pointer[Correction]
}

// Next returns the following correction, or nil.
func (c *Correction) Next() *Correction { return c.next.Load() }

// Zero returns the Unix nanosecond of the source's time 0, according to the corrected clock.
func (c *Correction) Zero() int64 { return c.zero }

// Ordinal increases by one with each correction of a source.
func (c *Correction) Ordinal() uint64 { return c.ordinal }

// At returns the monotonic time from which the correction applies. The first caller reads it
// after the correction is published, so no goroutine that missed the correction has a later time.
func (c *Correction) At() int64 {
	if c.at.Load() == unresolved {
		c.at.CompareAndSwap(unresolved, max(c.log.readTime(), c.minAt))
	}
	return c.at.Load()
}

// A correctionLog detects and records the corrections of one source.
type correctionLog struct {
	tail atomic.Pointer[Correction] // may lag behind the last correction
	// readZero measures [Correction.Zero]. ok is false if the reading has no monotonic part.
	readZero func() (zero int64, ok bool)
	// readTime returns a time at or after every time that the source has returned.
	readTime func() int64
	// origin is a caller's clock's first reading, and nil on the system's clock.
	origin *atomic.Pointer[time.Time]
}

// getZero is [Correction.Zero], also for the list head of a caller's clock, which is created
// before that clock is read.
func (l *correctionLog) getZero(c *Correction) int64 {
	if c.ordinal == 0 && l.origin != nil {
		return l.origin.Load().UnixNano()
	}
	return c.zero
}

func (l *correctionLog) loadLatest() *Correction {
	for {
		tail := l.tail.Load()
		next := tail.Next()
		if next == nil {
			return tail
		}
		l.tail.CompareAndSwap(tail, next)
	}
}

// detect records a correction if the wall clock has been stepped. It returns now, raised
// to the time of that correction so that the caller's own decision observes it.
func (l *correctionLog) detect(now int64) int64 {
	if l.readZero == nil {
		return now
	}
	latest := l.loadLatest() // before the readings, so that they cannot undo a newer correction
	first, ok := l.readZero()
	if !ok || isWithin(first, l.getZero(latest), correctionThreshold) {
		return now
	}
	second, ok := l.readZero()
	if !ok || !isWithin(first, second, confirmationTolerance) {
		return now
	}
	correction := &Correction{zero: second, ordinal: latest.ordinal + 1, minAt: max(now, latest.At()), log: l}
	correction.at.Store(unresolved)
	latest.next.CompareAndSwap(nil, correction)
	return max(now, l.loadLatest().At())
}

// isWithin reports whether a and b differ by less than tolerance.
func isWithin(a, b, tolerance int64) bool { return uint64(max(a, b)-min(a, b)) < uint64(tolerance) }

func hasMonotonic(t time.Time) bool {
	return t != t.Round(0) // Equal would ignore the monotonic reading
}
