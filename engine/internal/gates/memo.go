package gates

import (
	"math/rand/v2"

	"go.uber.org/atomic"
)

const (
	memoBits = 9
	// memoWays is how many places a value may be in. With one, two busy values could evict each
	// other for ever, and every call would build one and write a line that all cores read.
	memoWays = 8

	// Scramble spreads a number over a hash's high bits, which a [Memo] goes by.
	Scramble = 0x9e3779b97f4a7c15
)

// A Memo keeps recent values that are slow to build, in fixed memory. It takes no lock.
type Memo[T any] [1<<memoBits + memoWays - 1]atomic.Pointer[T]

func (m *Memo[T]) places(hash uint64) []atomic.Pointer[T] {
	return m[hash>>(64-memoBits):][:memoWays]
}

// Find returns the value that fits, or nil.
func (m *Memo[T]) Find(hash uint64, fits func(*T) bool) *T {
	places := m.places(hash)
	for i := range places {
		if value := places[i].Load(); value == nil || fits(value) {
			return value
		}
	}
	return nil
}

// Keep evicts at random if it must, so that values that are no longer asked for go in time.
func (m *Memo[T]) Keep(hash uint64, value *T) {
	places := m.places(hash)
	for i := range places {
		if places[i].Load() == nil && places[i].CompareAndSwap(nil, value) {
			return
		}
	}
	places[rand.IntN(memoWays)].Store(value)
}
