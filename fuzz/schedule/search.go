//go:build schedule

package schedule

import (
	"fmt"
	"strings"
)

const (
	// maxSerialSteps catches a thread that cannot finish even alone.
	maxSerialSteps = 1 << 20
	// patience is how many times longer than the serial schedule another may be.
	patience = 100
)

// A search runs one program under many schedules, until one fails.
type search struct {
	program  Program
	maxSteps int
	// serial is the run in which the threads take turns whole. It sets the scale
	// of every bound, so that none depends on how the code under test is written.
	serial    *run
	trace     []step // of the latest run, and reused by the next
	schedules int
	err       error
}

func newSearch(program Program) *search {
	s := &search{program: program, maxSteps: maxSerialSteps}
	s.serial = s.try(carryOn)
	s.maxSteps, s.trace, s.schedules = patience*len(s.trace), nil, 0
	return s
}

// carryOn is the policy that never preempts.
func carryOn(r *run, among threadSet) int { return among.from(r.current) }

func (s *search) try(pick policy) *run {
	threads, check := s.program()
	r := &run{pick: pick, maxSteps: s.maxSteps, trace: s.trace[:0]}
	err := r.execute(threads)
	if err == nil {
		err = check()
	}
	if err != nil {
		s.err = fmt.Errorf("%w\nschedule: %s", err, describe(r.trace))
	}
	s.trace = r.trace
	s.schedules++
	return r
}

// describe writes a schedule as turns: "A3 B1" is three steps of the first
// thread and then one of the second.
func describe(trace []step) string {
	const maxTurns = 40
	var turns []string
	for len(trace) > 0 && len(turns) < maxTurns {
		length := 1
		for length < len(trace) && trace[length].thread == trace[0].thread {
			length++
		}
		turns = append(turns, fmt.Sprintf("%c%d", 'A'+trace[0].thread, length))
		trace = trace[length:]
	}
	if len(trace) > 0 {
		turns = append(turns, "...")
	}
	return strings.Join(turns, " ")
}
