package clock

import (
	"time"

	"go.uber.org/atomic"
)

// A foreign clock is a caller's, and may be anywhere in history or go back.
type foreign struct {
	latest atomic.Int64 // first, for its alignment on 32-bit platforms
	// root heads the list of corrections. Its zero is unset: the origin gives that.
	root        Correction
	corrections *correctionLog
	// origin is the first reading. A fake clock is often made at the zero time
	// and set afterwards, which no Duration could span.
	origin   atomic.Pointer[time.Time]
	anchored atomic.Bool
	// wentBack is set for good at the first reading that is not the latest.
	wentBack atomic.Bool
	now      func() time.Time
	anchor   func(zero time.Time)
}

// read returns the latest time that the clock has told.
func (f *foreign) read() int64 {
	now := f.now()
	if !f.anchored.Load() {
		f.origin.CompareAndSwap(nil, new(now))
		f.anchor(*f.origin.Load())
		f.anchored.Store(true)
	}
	origin := f.origin.Load()
	told := int64(now.Sub(*origin))
	latest := Raise(&f.latest, told)
	if told < latest && !f.wentBack.Load() {
		f.wentBack.Store(true)
	}
	// A fake clock can be stepped while its monotonic time stands still, so every reading is checked.
	if hasMonotonic(now) && hasMonotonic(*origin) &&
		!isWithin(now.UnixNano()-told, f.corrections.getZero(f.corrections.loadLatest()), correctionThreshold) {
		return f.corrections.detect(latest)
	}
	return latest
}

func (f *foreign) readZero() (zero int64, ok bool) {
	now, origin := f.now(), *f.origin.Load()
	return now.UnixNano() - int64(now.Sub(origin)), hasMonotonic(now) && hasMonotonic(origin)
}

// behind may be called only after read.
func (f *foreign) behind() int64 {
	if !f.wentBack.Load() {
		return 0
	}
	latest := f.origin.Load().Add(time.Duration(f.latest.Load()))
	return int64(max(latest.Sub(f.now()), 0))
}
