//go:build schedule

package schedule

import (
	"iter"
	"slices"
	"unsafe"
)

// A vectorClock holds, for each thread, one more than the index of its last
// step that happens before a given step, or is that step.
type vectorClock [maxThreads]int32

func (c *vectorClock) follows(trace []step, i int) bool {
	return int(c[trace[i].thread]) > i
}

func (c *vectorClock) join(other *vectorClock) {
	for id := range c {
		c[id] = max(c[id], other[id])
	}
}

// A causality works out which steps of a trace happen before which. It keeps
// its memory from one trace to the next.
type causality struct {
	clocks   []vectorClock
	previous []int                  // the step before on the same word, or -1
	latest   map[unsafe.Pointer]int // one more than the last step on each word
}

func newCausality() *causality {
	return &causality{latest: map[unsafe.Pointer]int{}}
}

// races yields each pair of conflicting steps that nothing else orders, if the
// later has an index of at least from. A pair is given as the index of the
// earlier, and the threads that could go in its place to reverse the two.
func (c *causality) races(trace []step, from int) iter.Seq2[int, threadSet] {
	return func(yield func(int, threadSet) bool) {
		c.clocks, c.previous = c.clocks[:0], c.previous[:0]
		clear(c.latest)
		var threads [maxThreads]vectorClock
		for later, s := range trace {
			c.previous = append(c.previous, c.latest[s.word]-1)
			c.latest[s.word] = later + 1

			clock := &threads[s.thread]
			var rivals []int
			for i := c.previous[later]; i >= 0; i = c.previous[i] {
				if (s.wrote || trace[i].wrote) && !clock.follows(trace, i) {
					rivals = append(rivals, i)
					clock.join(&c.clocks[i])
				}
				if trace[i].wrote {
					break // it follows all the earlier steps on this word
				}
			}
			clock[s.thread] = int32(later + 1)
			c.clocks = append(c.clocks, *clock)

			for _, earlier := range rivals {
				if later >= from && !yield(earlier, c.openers(trace, earlier, later)) {
					return
				}
			}
		}
	}
}

// openers returns the threads that can begin the reversal of a race. That is
// made of the steps between the two that do not follow the earlier, and then
// the later; a thread can begin it if its first step there follows no other.
func (c *causality) openers(trace []step, earlier, later int) (openers threadSet) {
	var seen threadSet
	var firsts []int
	for i := earlier + 1; i <= later; i++ {
		id, clock := trace[i].thread, &c.clocks[i]
		if seen.has(id) || i < later && clock.follows(trace, earlier) {
			continue
		}
		if !slices.ContainsFunc(firsts, func(first int) bool { return clock.follows(trace, first) }) {
			openers |= only(id)
		}
		seen, firsts = seen|only(id), append(firsts, i)
	}
	return openers
}
