//go:build schedule

package schedule

import "testing"

// The code under test hides where keys land and when it moves memory. A race that
// depends on those finds them by the work that a call does alone, so that it
// cannot pass idly once sizes change.

const probeTries = 400

func steps(program Program) int { return len(newSearch(program).serial.trace) }

func writes(program Program) int { return newSearch(program).serial.writes() }

// first returns the least number that fits a description.
func first(t *testing.T, description string, fits func(n uint64) bool) uint64 {
	for n := range uint64(probeTries) {
		if fits(n) {
			return n
		}
	}
	t.Fatalf("%d tries did not find %s", probeTries, description)
	return 0
}
