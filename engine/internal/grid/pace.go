package grid

import (
	"math"
	"math/bits"
	"time"

	"go.uber.org/atomic"
)

// fullSpeed is a speed of 1, in fixed point.
const fullSpeed = 1 << 32

// A Pace is a time of its own, which can run slower than the clock. A bucket on it
// refills more slowly, though none of its words has changed. Any number of grids may share one.
type Pace struct {
	stretch atomic.Pointer[stretch]
}

// A stretch is own time since the speed was last set. It had a fraction of a nanosecond too.
type stretch struct {
	since, own, fraction, speed uint64
	// next is a speed that has been set, and has yet to begin.
	next *change
}

type change struct {
	speed uint64
	now   func() int64
}

// NewPace returns a pace whose own time equals the clock's until its speed is set.
func NewPace() *Pace {
	p := new(Pace)
	p.stretch.Store(&stretch{speed: fullSpeed})
	return p
}

// Paced returns a grid of even steps of a pace's own time. It is not lined up with Unix time.
func Paced(pace *Pace, step time.Duration) Grid {
	return Grid{perPeriod: 1, period: math.MaxInt64, pace: pace, paceStep: uint64(step)}
}

// SetSpeed has the pace go at a share of a clock's speed from now on. Calls must not overlap.
func (p *Pace) SetSpeed(now func() int64, share float64) {
	ending := *p.current()
	ending.next = &change{max(uint64(share*fullSpeed), 1), now}
	p.stretch.Store(&ending)
	p.current()
}

// current begins any speed that has been set. The clock is read after that is published, when
// nobody can use the old speed for a later time, so own time neither jumps nor goes back.
func (p *Pace) current() *stretch {
	for {
		s := p.stretch.Load()
		if s.next == nil {
			return s
		}
		p.begin(s)
	}
}

func (p *Pace) begin(ending *stretch) {
	now := ending.next.now()
	own, fraction := ending.at(now)
	p.stretch.CompareAndSwap(ending, &stretch{since: uint64(now), own: own, fraction: fraction, speed: ending.next.speed})
}

// at counts a time from before the stretch as its start.
func (s *stretch) at(now int64) (own, fraction uint64) {
	hi, lo := bits.Mul64(uint64(max(now-int64(s.since), 0)), s.speed)
	lo, carry := bits.Add64(lo, s.fraction, 0)
	return s.own + ((hi+carry)<<32 | lo>>32), lo % fullSpeed
}

func (p *Pace) own(now int64) uint64 {
	own, _ := p.current().at(now)
	return own
}

func (p *Pace) stepAt(now int64, stepLength uint64) int64 {
	if stepLength == 1 { // most need no division
		return int64(p.own(now))
	}
	return int64(p.own(now) / stepLength)
}

// until assumes that the speed stays as it is.
func (p *Pace) until(step, stepLength uint64, now int64) time.Duration {
	s := p.current()
	overflow, own := bits.Mul64(step, stepLength)
	ahead := own - min(s.own, own)
	if overflow != 0 || ahead>>31 >= s.speed {
		return math.MaxInt64
	}
	lo, borrow := bits.Sub64(ahead<<32, s.fraction*min(ahead, 1), 0)
	passed, rest := bits.Div64(ahead>>32-borrow, lo, s.speed)
	then := s.since + passed + min(rest, 1)
	return time.Duration(min(then-min(uint64(now), then), math.MaxInt64))
}
