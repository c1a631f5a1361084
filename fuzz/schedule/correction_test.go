//go:build schedule

package schedule

import (
	"fmt"
	"testing"
	"time"
	"unsafe"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine"
)

// A correctedClock is a [steppedClock] with a monotonic part, whose wall time can be stepped.
type correctedClock struct {
	steppedClock
	offset atomic.Int64
	// hidesStep makes readings skip detection, as the cycle counter's estimates do.
	hidesStep atomic.Bool
	origin    time.Time
}

func (c *correctedClock) Now() time.Time {
	type layout struct {
		_         uint64
		monotonic int64
	}
	elapsed, offset := c.elapsed.Load(), c.offset.Load()+int64(clockStart.Sub(c.origin))
	if c.hidesStep.Load() {
		return clockStart.Add(time.Duration(elapsed))
	}
	now := c.origin.Add(time.Duration(elapsed + offset))
	(*layout)(unsafe.Pointer(&now)).monotonic -= offset
	return now
}

// The step extends the window from 60 s to 90 s, unless a caller has already passed 60 s.
// Either way, Allow must leave a key that is denied until the end of the window it charged.
func TestFixedWindow_CorrectionRacesWithLocate(t *testing.T) {
	limit, err := engine.ParseLimit("1/m fixed-window")
	if err != nil {
		t.Fatal(err)
	}
	for _, hidesStep := range []bool{false, true} {
		t.Run(fmt.Sprint("hidesStep=", hidesStep), func(t *testing.T) { exploreCorrection(t, limit, hidesStep) })
	}
}

func exploreCorrection(t *testing.T, limit engine.Limit, hidesStep bool) {
	explore(t, 2, fewRotations, func(t *testing.T) Program {
		return func() ([]func(), func() error) {
			clock := &correctedClock{origin: time.Now()}
			lim, err := engine.New(engine.Config[int]{Limit: limit, Clock: clock})
			if err != nil {
				t.Fatal(err)
			}
			lim.Allow(0)
			var allowed [2]bool
			correct := func() {
				clock.offset.Store(int64(-30 * time.Second))
				allowed[0] = lim.Allow(0)
			}
			crossEdge := func() {
				clock.hidesStep.Store(hidesStep)
				clock.elapsed.Store(int64(70 * time.Second))
				allowed[1] = lim.Allow(0)
			}
			return []func(){correct, crossEdge}, func() error {
				defer lim.Close()
				expected := 20 * time.Second
				if allowed[0] || allowed[1] {
					expected = 80 * time.Second
				}
				// A key that has never been charged shows the grid's own step.
				d, fresh := lim.Take(0, 1), lim.Take(1, 1)
				if expected == 80*time.Second && hidesStep && d.RetryAfter == 50*time.Second {
					expected = d.RetryAfter // the step was never detected
				}
				if allowed[0] && allowed[1] || d.Allowed || d.RetryAfter != expected || fresh.ResetAfter != expected {
					return fmt.Errorf("Allow returned %v, then Take %+v and %+v: expected waits of %v", allowed, d, fresh, expected)
				}
				return nil
			}
		}
	})
}
