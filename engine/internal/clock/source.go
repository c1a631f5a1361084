// Package clock reads monotonic time for less than the standard library
// charges, where the processor's cycle counter allows it, and detects corrections
// of the wall clock.
package clock

import (
	"sync"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/cpu"
	"github.com/weir/weir/engine/internal/inline"
)

// headroom is how far ahead of a reading the ceiling is raised.
const headroom = int64(span) + maxLag

// A Source tells the nanoseconds since a moment no later than its first reading.
type Source struct {
	// ceiling is at or past every time that has been told, and moves about once
	// a span. The atomics come first, for their alignment on 32-bit platforms.
	ceiling atomic.Int64
	// lost is the time that has been left out since the counter stalled, which ends its use.
	lost    atomic.Int64
	counter counter
	counted bool // whether the counter may be used at all
	read    func() int64
	cycles  func() uint64
	trusted func() (trusted, known bool)
	start   time.Time // time 0 of the system's clock
	foreign *foreign  // nil on the system's clock

	corrections correctionLog
}

// processSource is shared by every limiter, so that it is calibrated once.
var processSource = sync.OnceValue(func() *Source {
	s := Portable()
	s.counted, _ = cpu.CyclesTrusted()
	s.trusted, s.cycles = cpu.CyclesTrusted, func() uint64 {
		count, _, _ := cpu.Cycles()
		return count
	}
	return s
})

// Fastest returns a source on the cycle counter if that can be trusted here,
// and otherwise one like [Portable].
func Fastest() *Source {
	if s := Portable(); s.Simulated() {
		return s
	}
	return processSource()
}

// Simulated reports whether the time is a caller's, or a testing/synctest bubble's.
func (s *Source) Simulated() bool { return !hasMonotonic(s.start) }

// Portable returns a source on the standard library's monotonic clock.
func Portable() *Source {
	start := time.Now()
	s := &Source{start: start, read: func() int64 { return int64(time.Since(start)) }}
	s.watchWall(start.UnixNano(), func() (wall, monotonic int64, ok bool) {
		now := time.Now()
		return now.UnixNano(), int64(now.Sub(start)), hasMonotonic(now) && hasMonotonic(start)
	})
	return s
}

// watchWall enables the detection of corrections. zero is the Unix nanosecond of time 0, and
// readBoth returns the current Unix nanosecond with the matching value of s.read.
func (s *Source) watchWall(zero int64, readBoth func() (wall, monotonic int64, ok bool)) {
	s.corrections.tail.Store(&Correction{zero: zero})
	s.corrections.readTime = func() int64 {
		lost := s.lost.Load()
		return s.read() - lost
	}
	s.corrections.readZero = func() (int64, bool) {
		wall, monotonic, ok := readBoth()
		return wall - monotonic + s.lost.Load(), ok
	}
}

// From returns a source on the caller's clock. Its time 0 is its first reading,
// which is given to anchor, perhaps more than once, before any time is told.
func From(now func() time.Time, anchor func(zero time.Time)) *Source {
	f := &foreign{now: now, anchor: anchor}
	s := &Source{read: f.read, foreign: f}
	f.corrections = &s.corrections
	s.corrections.origin = &f.origin
	s.corrections.tail.Store(&f.root)
	s.corrections.readTime, s.corrections.readZero = f.latest.Load, f.readZero
	return s
}

// Zero returns the date of time 0 of the system's clock, as the wall clock now
// implies it.
func (s *Source) Zero() time.Time {
	now := time.Now()
	return now.Round(0).Add(time.Duration(s.lost.Load()) - now.Sub(s.start))
}

// A Reading is a time, and the processor that read it.
type Reading struct {
	Now       int64
	Processor cpu.Processor
}

// Now returns the time, up to [Source.Lag] behind [Source.Exact].
func (s *Source) Now() int64 {
	if !s.counted {
		return s.Exact()
	}
	return s.Early().Now
}

// Early and [Source.Late] read the time around a load. The cycle counter is read
// before it, and so overlaps with its cache miss. Any other clock is read after it.
func (s *Source) Early() Reading {
	return inline.Body(func() Reading {
		if !s.counted {
			return Reading{Processor: cpu.Current()}
		}
		cycles, previous, processor := cpu.Cycles()
		if now, ok := s.counter.estimate(cycles, previous); ok {
			return Reading{now, processor}
		}
		return Reading{s.synchronize(), processor}
	})
}

// Late returns the time, given what [Source.Early] did.
func (s *Source) Late(now int64) int64 {
	if !s.counted {
		now = s.Exact()
	}
	return now
}

// Counted reports whether [Source.Late] changes nothing.
func (s *Source) Counted() bool { return s.counted }

// MayGoBack reports whether [Source.Behind] can be other than 0.
func (s *Source) MayGoBack() bool { return s.foreign != nil }

// Exact returns the time without estimating.
func (s *Source) Exact() int64 {
	lost := s.lost.Load() // first, or it could be taken off a reading from before the stall
	now := s.read() - lost
	if now <= s.ceiling.Load() {
		return now
	}
	if s.counted {
		return s.synchronize()
	}
	if s.foreign == nil { // a caller's clock is checked at every reading
		now = s.corrections.detect(now)
	}
	s.raiseCeiling(now)
	return now
}

// synchronize returns the monotonic time, checks the counter against it, and moves the anchor.
//
// Requests may have been decided while a stalled counter stood still. To jump ahead now would
// refill what they have only just spent, so the time that it missed is left out, as that of a
// suspended machine is.
func (s *Source) synchronize() int64 {
	version, ceiling := s.counter.version.Load(), s.ceiling.Load()
	before := s.cycles()
	now := s.read()
	after := s.cycles() // counted after the reading, so that estimates fall behind
	// Time that has been told stays, however old the anchor is.
	if missed := min(s.counter.missed(after, now), now-s.ceiling.Load()); missed > 0 {
		// While the kernel keeps time by the counter, that cannot have stalled by itself. A time
		// daemon has slewed the clock, or the machine has slept.
		if trusted, known := s.trusted(); known && !trusted {
			s.lost.CompareAndSwap(0, missed)
		}
	}
	if lost := s.lost.Load(); lost != 0 {
		if s.counter.spanCycles.Load() != 0 {
			s.counter.spanCycles.Store(0)
		}
		now = s.read() - lost
	} else if after-before <= maxReadCycles && now-s.counter.anchorNanos.Load() >= int64(span/2) {
		// An interrupted reading is older than its count by an unknown time. One from before the
		// anchor was taken in a testing/synctest bubble. Nor must every call move the anchor while
		// the counter is off.
		s.raiseCeiling(now) // above all estimates from the new anchor
		s.counter.moveAnchor(version, after, now)
	}
	// The wall clock is checked only as often as the ceiling moves, even while the counter is off.
	if now > ceiling || s.ceiling.Load() != ceiling {
		now = s.corrections.detect(now)
	}
	if now > s.ceiling.Load() {
		s.raiseCeiling(now)
	}
	return now
}

// Lag returns how many nanoseconds [Source.Now] may be behind.
func (s *Source) Lag() int64 {
	if !s.counted {
		return 0
	}
	return maxLag
}

// Behind returns how far a caller's clock has gone back from the latest time
// that it told. The source stands still until it has caught up.
func (s *Source) Behind() int64 {
	if s.foreign == nil {
		return 0
	}
	return s.foreign.behind()
}

// Ceiling returns, for the price of a load, a time that no reading so far has
// passed, even allowing for its lag. While the clock is being read, it is about
// half a millisecond ahead at most.
func (s *Source) Ceiling() int64 { return s.ceiling.Load() }

func (s *Source) raiseCeiling(now int64) {
	Raise(&s.ceiling, max(now, now+headroom)) // the sum can overflow on a fake clock
}

// Raise makes a value at least floor, and returns it.
func Raise(value *atomic.Int64, floor int64) int64 {
	for {
		if old := value.Load(); old >= floor {
			return old
		} else if value.CompareAndSwap(old, floor) {
			return floor
		}
	}
}
