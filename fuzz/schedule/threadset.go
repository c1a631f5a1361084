//go:build schedule

package schedule

import (
	"math/bits"
	"math/rand/v2"
)

const maxThreads = 8

// A threadSet has a bit for each thread.
type threadSet uint8

func only(thread int) threadSet { return 1 << thread }

func (s threadSet) has(thread int) bool { return s&only(thread) != 0 }

// from returns the first member at or after thread, wrapping round. The set
// must not be empty.
func (s threadSet) from(thread int) int {
	return (thread + bits.TrailingZeros8(bits.RotateLeft8(uint8(s), -thread))) % maxThreads
}

func (s threadSet) random(r *rand.Rand) int {
	for range r.IntN(bits.OnesCount8(uint8(s))) {
		s &= s - 1
	}
	return s.from(0)
}
