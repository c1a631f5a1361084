// Package cpu has the few instructions that Go has no name for, and their portable fallbacks.
package cpu

// A Processor is a number that callers who run at the same time are unlikely to share. It is
// a hint: its goroutine may have moved on already.
type Processor uint32

// scramble spreads goroutines' stacks over 256 numbers, where there is no better.
const scramble = 0x61c88647 //nolint:unused // but by the assembly, or the fallback
