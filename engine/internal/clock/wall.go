package clock

import "time"

// A Wall is one limiter's view of the wall clock: the date of time 0 when the limiter was
// created, and the corrections since. On a caller's clock, Zero, Start and Date are valid
// once the source has been read.
type Wall struct {
	source *Source
	start  *Correction
	zero   int64 // in Unix nanoseconds; unused on a caller's clock
}

// NewWall returns a view that excludes the system clock's earlier corrections. It does not
// read a caller's clock.
func (s *Source) NewWall() *Wall {
	if s.foreign != nil {
		return &Wall{source: s, start: &s.foreign.root}
	}
	s.corrections.detect(0)
	w := &Wall{source: s, start: s.corrections.loadLatest(), zero: s.Zero().UnixNano()}
	if !s.Simulated() && !isWithin(w.zero, w.start.zero, correctionThreshold) {
		// The reading was preempted, or follows a step that a later correction will report.
		w.zero = w.start.zero
	}
	return w
}

// Zero returns the date of time 0 before any of the view's corrections.
func (w *Wall) Zero() time.Time {
	if f := w.source.foreign; f != nil {
		return f.origin.Load().Round(0)
	}
	return time.Unix(0, w.zero)
}

// Start returns the list head whose [Correction.Next] is the view's first correction.
func (w *Wall) Start() *Correction { return w.start }

// Date returns the date of a monotonic time according to the latest correction.
func (w *Wall) Date(now int64) time.Time {
	if latest := w.source.corrections.loadLatest(); latest != w.start {
		return time.Unix(0, latest.zero).Add(time.Duration(now))
	}
	return w.Zero().Add(time.Duration(now))
}

// CorrectionCount returns how many corrections have been detected since the view was created.
// It does not read the clock.
func (w *Wall) CorrectionCount() uint64 {
	return w.source.corrections.loadLatest().ordinal - w.start.ordinal
}
