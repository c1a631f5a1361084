// Package atomic stands in for go.uber.org/atomic under the test scheduler. Its
// types have the sizes and layout of the real ones, and ask the scheduler before
// every operation.
//
// The operations are plain reads and writes. They are atomic only because the
// scheduler runs one goroutine at a time.
package atomic

import "unsafe"

// A Stepper decides when each operation happens.
type Stepper interface {
	// Step returns when the calling goroutine may operate on the word.
	Step(word unsafe.Pointer)
	// Wrote reports that the operation just allowed was a write.
	Wrote()
}

// Scheduler steps every operation, unless it is nil.
var Scheduler Stepper

type word[T comparable] struct {
	_     [0]func() // as in the real types, this forbids == and sets the alignment
	value T
}

func (w *word[T]) Load() T {
	if Scheduler != nil {
		Scheduler.Step(unsafe.Pointer(w))
	}
	return w.value
}

// set is the second half of an operation that began with Load.
func (w *word[T]) set(value T) T {
	if Scheduler != nil {
		Scheduler.Wrote()
	}
	w.value = value
	return value
}

func (w *word[T]) Store(value T) { w.Swap(value) }

func (w *word[T]) Swap(value T) (old T) {
	old = w.Load()
	w.set(value)
	return old
}

func (w *word[T]) CompareAndSwap(old, value T) (swapped bool) {
	if w.Load() != old {
		return false
	}
	w.set(value)
	return true
}
