//go:build schedule

package schedule

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"go.uber.org/atomic"
)

var errLostUpdate = errors.New("lost update")

// counting is a program in which two threads add one to a counter.
func counting(increment func(counter *atomic.Int64, lock *atomic.Bool)) Program {
	return func() ([]func(), func() error) {
		var counter atomic.Int64
		var lock atomic.Bool
		thread := func() { increment(&counter, &lock) }
		return []func(){thread, thread}, func() error {
			if counter.Load() != 2 {
				return errLostUpdate
			}
			return nil
		}
	}
}

func racyIncrement(counter *atomic.Int64, _ *atomic.Bool) {
	counter.Store(counter.Load() + 1)
}

func lockFreeIncrement(counter *atomic.Int64, _ *atomic.Bool) {
	for old := counter.Load(); !counter.CompareAndSwap(old, old+1); {
		old = counter.Load()
	}
}

func lockedIncrement(counter *atomic.Int64, lock *atomic.Bool) {
	for acquired := false; !acquired; {
		acquired = lock.CompareAndSwap(false, true)
	}
	racyIncrement(counter, lock)
	lock.Store(false)
}

func TestSearchesTellARaceFromARetry(t *testing.T) {
	for _, s := range []namedSearch{suspend, shuffle, completeSearch(everySchedule), completeSearch(1)} {
		if _, err := s.run(counting(racyIncrement)); !errors.Is(err, errLostUpdate) {
			t.Errorf("%s of a racy counter: got %v, want a lost update", s.name, err)
		}
		if _, err := s.run(counting(lockFreeIncrement)); err != nil {
			t.Errorf("%s of a lock-free counter: %v", s.name, err)
		}
	}
}

func TestSuspendCatchesASpinLock(t *testing.T) {
	if _, err := Preempt(counting(lockedIncrement), 0); err != nil {
		t.Fatalf("without preemption: %v", err)
	}
	if _, err := Suspend(counting(lockedIncrement), 0); !errors.Is(err, ErrNoProgress) {
		t.Errorf("got %v, want no progress", err)
	}
}

// Each thread here finishes if left alone, so it is obstruction-free, but two
// can overwrite each other's claim for ever.
func TestRotateCatchesALivelock(t *testing.T) {
	program := func() ([]func(), func() error) {
		var owner atomic.Int64
		claim := func(id int64) func() {
			return func() {
				for owner.Load() != id {
					owner.Store(id)
				}
			}
		}
		return []func(){claim(1), claim(2)}, func() error { return nil }
	}
	if _, err := Suspend(program, 0); err != nil {
		t.Fatalf("with a thread suspended: %v", err)
	}
	if _, err := Rotate(program, 100); !errors.Is(err, ErrNoProgress) {
		t.Errorf("got %v, want no progress", err)
	}
}

func TestPanicIsReportedWithItsSchedule(t *testing.T) {
	_, err := Exhaust(counting(func(counter *atomic.Int64, _ *atomic.Bool) {
		if counter.Inc() != counter.Load() {
			panic("overtaken")
		}
	}))
	if err == nil || !strings.Contains(err.Error(), "overtaken") || !strings.Contains(err.Error(), "schedule: A1 B") {
		t.Errorf("got %v, want the panic and its schedule", err)
	}
}

func TestPreemptRunsEachScheduleOnce(t *testing.T) {
	program := counting(func(counter *atomic.Int64, lock *atomic.Bool) {
		lock.Load()
		lock.Load()
		counter.Inc()
	})
	// Two threads of three steps interleave in 20 ways.
	for bound, want := range []int{2, 6, 14, 18, 20, 20} {
		if got, err := Preempt(program, bound); got != want || err != nil {
			t.Errorf("Preempt(%d) = %d, %v, want %d", bound, got, err, want)
		}
	}
}

func TestExhaustMissesNoOutcome(t *testing.T) {
	var reduced, all int
	for seed := range uint64(200) {
		got, want := map[outcome]bool{}, map[outcome]bool{}
		few, err := Exhaust(randomProgram(seed, got))
		many, bruteErr := Preempt(randomProgram(seed, want), math.MaxInt)
		if err := errors.Join(err, bruteErr); err != nil {
			t.Fatal(err)
		}
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d: %d outcomes, but all the interleavings give %d", seed, len(got), len(want))
		}
		reduced, all = reduced+few, all+many
	}
	if reduced*10 > all {
		t.Errorf("ran %d of %d schedules, want under a tenth", reduced, all)
	}
}

// An outcome is what each of three threads saw at each of its three steps, and
// what they left.
type outcome struct {
	seen [3][3]int64
	left [3]int64
}

// randomProgram adds the outcome of each run to outcomes. What a thread does
// depends on what it has seen.
func randomProgram(seed uint64, outcomes map[outcome]bool) Program {
	return func() (threads []func(), check func() error) {
		var o outcome
		var words [len(o.left)]atomic.Int64
		for id := range o.seen {
			threads = append(threads, func() {
				random := rand.New(rand.NewPCG(seed, uint64(id)))
				var last int64
				for i := range o.seen[id] {
					last = randomOperation(random, &words[(random.IntN(2)+int(last))%len(words)])
					o.seen[id][i] = last
				}
			})
		}
		return threads, func() error {
			for i := range words {
				o.left[i] = words[i].Load()
			}
			outcomes[o] = true
			return nil
		}
	}
}

func randomOperation(random *rand.Rand, word *atomic.Int64) int64 {
	switch random.IntN(4) {
	case 0:
		return word.Swap(random.Int64N(3))
	case 1:
		if word.CompareAndSwap(random.Int64N(2), 1+random.Int64N(2)) {
			return 1
		}
		return 0
	default:
		return word.Load()
	}
}
