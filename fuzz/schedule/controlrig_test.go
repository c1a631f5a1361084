//go:build schedule

package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/internal/history"
)

// A controlRace is calls on key 0 that refund, book, reset or change the limit. Their
// answers must be those of the same calls made one at a time, in some order.
type controlRace struct {
	name  string
	limit engine.Limit
	// With maxBytes the limiter may instead answer more strictly than one with memory.
	maxBytes     int64
	sketchOnly   bool
	initialUsage float64
	hasLimitFunc bool
	before       limiterAction
	holding      []call // follow before, to get the tickets
	threads      [][]call
	// rooms lists what the specification lets key 0 have left, so that the limiter is
	// not its only judge. Each must be reached.
	rooms []int64
	// preemptions is 2 unless set, as a rebuild that two threads share is too long to exhaust.
	preemptions int
}

func exploreControl(t *testing.T, races ...controlRace) {
	for _, race := range races {
		t.Run(race.name, func(t *testing.T) {
			reached := map[int64]bool{}
			explore(t, cmp.Or(race.preemptions, 2), fewRotations, func(t *testing.T) Program { return race.program(t, reached) })
			for _, room := range race.rooms {
				if !reached[room] && len(reached) > 0 && race.maxBytes == 0 && !t.Failed() {
					t.Errorf("no schedule left the key room for %d", room)
				}
			}
		})
	}
}

type controlRig struct {
	*limiterRig
	tickets [2]engine.Ticket
}

func (race controlRace) newRig(t *testing.T) *controlRig {
	base := limiterRace{limiterName: "raced", limit: race.limit, maxBytes: race.maxBytes, sketchOnly: race.sketchOnly, initialUsage: race.initialUsage}
	base.hasLimitFunc = race.hasLimitFunc
	rig := &controlRig{limiterRig: base.newRig(t)}
	if race.before != nil {
		race.before(rig.limiterRig)
	}
	for _, c := range race.holding {
		c.do(rig)
	}
	return rig
}

// An answered is a call of a race, by its place among them, and what came of it.
type answered struct {
	place int
	name  string
	answer
}

func (a answered) String() string { return fmt.Sprintf("%s: %+v", a.name, a.answer) }

// program notes each room that a schedule has reached.
func (race controlRace) program(t *testing.T, reached map[int64]bool) Program {
	calls := append(slices.Concat(race.threads...), forecasting)
	checker := race.newChecker(t, calls)
	return func() (threads []func(), check func() error) {
		rig, log := race.newRig(t), new(history.Log[answered])
		run := func(from, to int) {
			for place := from; place < to; place++ {
				log.Record(0, func() answered { return answered{place, calls[place].name, calls[place].do(rig)} })
			}
		}
		next := 0
		for _, thread := range race.threads {
			from := next
			next += len(thread)
			threads = append(threads, func() { run(from, from+len(thread)) })
		}
		return threads, func() error {
			end := rig.Peek(0, 0)
			reached[end.Remaining] = true
			run(next, len(calls))
			return errors.Join(checker.Check(log.Calls()), race.checkRoom(end.Remaining), rig.checkTimers(end.ResetAfter > 0))
		}
	}
}

func (race controlRace) newChecker(t *testing.T, calls []call) *history.Checker[answered] {
	short, ample := race.maxBytes != 0, race
	ample.maxBytes, ample.sketchOnly = 0, false
	follows := func(earlier []answered, next answered) bool {
		rig := ample.newRig(t)
		for _, a := range earlier {
			calls[a.place].do(rig)
		}
		want := calls[next.place].do(rig)
		return next.answer == want || short && next.stricterThan(want)
	}
	return history.NewReplayChecker(follows, func(a answered) bool { return short && a.Reason != engine.NotDenied })
}

func (race controlRace) checkRoom(room int64) error {
	if slices.Contains(race.rooms, room) || race.maxBytes != 0 && room < slices.Max(race.rooms) {
		return nil
	}
	return fmt.Errorf("the key has room for %d, want one of %v", room, race.rooms)
}
