//go:build schedule

package schedule

import (
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"unsafe"

	"go.uber.org/atomic"
)

// A Program sets up fresh state, and returns up to eight threads to run on it
// and a check of the outcome. Only the threads are stepped. Given the same
// schedule, it must do the same.
type Program func() (threads []func(), check func() error)

// ErrNoProgress means that a schedule took far more steps than the threads need
// in turn: they are waiting for one another, or undoing each other's work.
var ErrNoProgress = errors.New("no progress")

// errAbandoned unwinds the threads of a run that has failed.
var errAbandoned = errors.New("abandoned")

// A step is one atomic operation.
type step struct {
	thread int
	word   unsafe.Pointer
	wrote  bool
}

// A policy picks which of some threads takes the next step of a run.
type policy func(r *run, among threadSet) int

// A run is one execution of a program. Each thread is a coroutine, parked just
// before an atomic operation.
type run struct {
	pick     policy
	maxSteps int
	trace    []step
	threads  []thread
	runnable threadSet
	current  int
	started  bool
	err      error
}

type thread struct {
	resume  func() (struct{}, bool)
	park    func(struct{}) bool
	pending unsafe.Pointer // the word of its next operation
	steps   int
}

func (r *run) execute(bodies []func()) error {
	atomic.Scheduler = r
	defer func() { atomic.Scheduler = nil }()

	r.threads = make([]thread, len(bodies))
	for id, body := range bodies {
		resume, stop := iter.Pull(func(park func(struct{}) bool) {
			defer r.catchPanic()
			r.threads[id].park = park
			body()
		})
		defer stop()
		r.threads[id].resume = resume
		r.current = id
		if _, parked := resume(); parked {
			r.runnable |= only(id)
		}
	}

	r.current, r.started = 0, true
	r.choose()
	for r.runnable != 0 && r.err == nil {
		id := r.current
		if _, parked := r.threads[id].resume(); !parked {
			r.runnable &^= only(id)
			r.choose()
		}
	}
	return r.err
}

// choose gives the next step to a thread.
func (r *run) choose() {
	switch {
	case r.runnable == 0 || r.err != nil:
	case len(r.trace) == r.maxSteps:
		r.err = fmt.Errorf("%w in %d steps", ErrNoProgress, r.maxSteps)
	default:
		r.current = r.pick(r, r.runnable)
		t := &r.threads[r.current]
		t.steps++
		r.trace = append(r.trace, step{thread: r.current, word: t.pending})
	}
}

// Step implements [atomic.Stepper]. The thread chooses its own successor, so
// that carrying on costs no switch.
func (r *run) Step(word unsafe.Pointer) {
	id := r.current
	r.threads[id].pending = word
	if r.started {
		r.choose()
		if r.current == id && r.err == nil {
			return
		}
	}
	if !r.threads[id].park(struct{}{}) {
		panic(errAbandoned)
	}
}

// Wrote implements [atomic.Stepper].
func (r *run) Wrote() { r.trace[len(r.trace)-1].wrote = true }

func (r *run) writes() (count int) {
	for _, step := range r.trace {
		if step.wrote {
			count++
		}
	}
	return count
}

func (r *run) catchPanic() {
	if cause := recover(); cause != nil && r.err == nil {
		r.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}
