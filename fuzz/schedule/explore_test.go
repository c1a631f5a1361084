//go:build schedule

package schedule

import (
	"fmt"
	"slices"
	"testing"

	"github.com/weir/weir/fuzz/internal/history"
)

// everySchedule, in place of a bound on preemptions, asks for [Exhaust]. It is
// what a race gets by default.
const everySchedule = 0

type namedSearch struct {
	name string
	run  func(Program) (schedules int, err error)
}

var (
	suspend = namedSearch{"suspend", func(p Program) (int, error) { return Suspend(p, 4) }}
	shuffle = namedSearch{"shuffle", func(p Program) (int, error) { return Shuffle(p, 2000) }}
)

// The loops that could livelock are in the table and the sketch, whose own races get
// many periodic schedules. A limiter's cost more to set up, and get few.
const manyRotations, fewRotations = 10_000, 1000

func rotate(count int) namedSearch {
	return namedSearch{"rotate", func(p Program) (int, error) { return Rotate(p, count) }}
}

func completeSearch(preemptions int) namedSearch {
	if preemptions == everySchedule {
		return namedSearch{"exhaust", Exhaust}
	}
	return namedSearch{fmt.Sprint("preempt=", preemptions), func(p Program) (int, error) { return Preempt(p, preemptions) }}
}

// explore puts a program through every kind of search, a subtest for each.
func explore(t *testing.T, preemptions, rotations int, newProgram func(*testing.T) Program) {
	runPendingCleanups()
	for _, s := range []namedSearch{suspend, shuffle, rotate(rotations), completeSearch(preemptions)} {
		t.Run(s.name, func(t *testing.T) {
			schedules, err := s.run(newProgram(t))
			t.Log(schedules, "schedules")
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

// interrupt runs one schedule: the first thread stops after that many writes, until the
// others have finished.
func interrupt(t *testing.T, program Program, writes int) {
	s := &search{program: program, maxSteps: maxSerialSteps}
	s.try(func(r *run, among threadSet) int {
		if r.writes() < writes {
			return among.from(0)
		}
		return among.from(1)
	})
	if s.err != nil {
		t.Fatal(s.err)
	}
}

// ensure fails the schedule that a thread is in.
func ensure(holds bool, otherwise string) {
	if !holds {
		panic(otherwise)
	}
}

// An action is something that a thread does to the system under test.
type action[Rig any] func(Rig)

// inOrder returns the action that does several.
func inOrder[Rig any](actions ...action[Rig]) action[Rig] {
	return func(rig Rig) {
		for _, act := range actions {
			act(rig)
		}
	}
}

// stage does what comes before a race, and returns its threads.
func stage[Rig any](rig Rig, before action[Rig], racers []action[Rig]) (threads []func()) {
	if before != nil {
		before(rig)
	}
	for _, act := range racers {
		threads = append(threads, func() { act(rig) })
	}
	return threads
}

// keysOf returns the keys of some calls, once each.
func keysOf[Op comparable](calls []history.Call[Op]) []uint64 {
	keys := make([]uint64, len(calls))
	for i, call := range calls {
		keys[i] = call.Key
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
