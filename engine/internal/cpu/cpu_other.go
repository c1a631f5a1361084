//go:build !linux || !amd64 || purego

package cpu

import "unsafe"

// Current goes by the goroutine's stack, which is the next best thing to its processor.
func Current() Processor {
	var local byte
	return Processor(uintptr(unsafe.Pointer(&local))>>11) * scramble >> 24
}

// CyclesTrusted is false here.
func CyclesTrusted() (trusted, known bool) { return false, true }

// Cycles is never trusted here.
func Cycles() (count, previous uint64, p Processor) { return 0, 0, Current() }
