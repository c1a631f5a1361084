//go:build schedule

package schedule

import (
	"fmt"
	"testing"

	"github.com/weir/weir/engine"
)

// A call may see both speeds. The bucket earns one unit at most, whichever it sees.
func TestThrottleAgainstAMovingClock(t *testing.T) {
	for _, shares := range [][2]float64{{0.125, 1}, {1, 0.125}} {
		t.Run(fmt.Sprint("from ", shares[0], " to ", shares[1]), func(t *testing.T) {
			explore(t, 2, fewRotations, func(t *testing.T) Program {
				return func() ([]func(), func() error) {
					var ticket engine.Ticket
					var allowed bool
					ask := func(rig *limiterRig) {
						ticket = rig.Reserve(0, 1)
						allowed = rig.Limiter.Limiter.Allow(0)
					}
					rig, before := limiterRace{limit: bucketOf(1)}.newRig(t), inOrder(governed, throttle(shares[0]), allow(0))
					return stage(rig, before, []limiterAction{throttle(shares[1]), inOrder(advance(8), ask)}), func() error {
						if allowed && ticket.Allowed {
							return fmt.Errorf("Allow passed after a Reserve that gave %+v", ticket.Decision)
						}
						return nil
					}
				}
			})
		})
	}
}

// If a bucket's own time jumped or went back, a charge would seem to lie far in the future.
func TestAThrottleThatStallsDeniesNoKeyWithRoom(t *testing.T) {
	ask := func(rig *limiterRig) { ensure(rig.Limiter.Limiter.Allow(0), "a key with room is denied") }
	for _, shares := range [][2]float64{{0.01, 1}, {1, 0.01}} {
		t.Run(fmt.Sprint("from ", shares[0], " to ", shares[1]), func(t *testing.T) {
			explore(t, 2, fewRotations, func(t *testing.T) Program {
				return func() ([]func(), func() error) {
					rig, before := limiterRace{limit: bucketOf(4)}.newRig(t), inOrder(governed, throttle(shares[0]), ask)
					racers := []limiterAction{inOrder(throttle(shares[1]), ask), inOrder(advance(80), ask)}
					return stage(rig, before, racers), func() error { return nil }
				}
			})
		})
	}
}
