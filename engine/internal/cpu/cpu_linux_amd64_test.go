//go:build !purego

package cpu

import (
	"runtime"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAPinnedThreadGetsItsProcessorAndItsLastCount(t *testing.T) {
	if !hasProcessorID {
		t.Skip("this processor cannot tell its number")
	}
	runtime.LockOSThread() // for good, so that the pinned thread ends with the test
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		t.Fatal(err)
	}
	for number := range 256 {
		var only unix.CPUSet
		if only.Set(number); !allowed.IsSet(number) || unix.SchedSetaffinity(0, &only) != nil {
			continue
		}
		first, _, _ := Cycles()
		second, previous, p := Cycles()
		if int(p%256) != number || p != Current() || previous != first || second < first {
			t.Errorf("on %d: processor %d and %d, and counts %d, %d after %d", number, p, Current(), first, second, previous)
		}
	}
}

func TestWithoutANumberGoroutinesAreToldApartByTheirStacks(t *testing.T) {
	defer func(had bool) { hasProcessorID = had }(hasProcessorID)
	hasProcessorID = false
	var numbers [64]Processor
	var started, all sync.WaitGroup
	started.Add(len(numbers))
	for i := range numbers {
		all.Go(func() {
			// A stack that was outgrown goes to the next goroutine, so all must be on their own first.
			started.Done()
			started.Wait()
			_, _, numbers[i] = Cycles()
		})
	}
	all.Wait()
	seen := map[Processor]bool{}
	for _, p := range numbers {
		seen[p] = true
	}
	if len(seen) < 32 {
		t.Errorf("64 goroutines got %d numbers", len(seen))
	}
}
