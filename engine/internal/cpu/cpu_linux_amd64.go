//go:build !purego

package cpu

import "os"

// hasProcessorID is set if there is an instruction for it. Linux keeps the number there.
var hasProcessorID = func() bool {
	const featureLeaf, rdpid = 7, 1 << 22
	highest, _ := cpuid(0)
	_, features := cpuid(featureLeaf)
	return highest >= featureLeaf && features&rdpid != 0
}()

func cpuid(leaf uint32) (eax, ecx uint32)

// lastCounts has what each processor last read, in two cache lines of its own.
var lastCounts [256][16]uint64 //nolint:unused // the assembly's

// Current returns the caller's processor or, failing that, goes by its stack.
func Current() Processor

// CyclesTrusted reports whether the kernel keeps its own time by the cycle counter, which it
// does only while that is steady and the same on every core. If it does not say, known is false.
func CyclesTrusted() (trusted, known bool) {
	source, err := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource")
	return string(source) == "tsc\n", err == nil
}

// Cycles reads the cycle counter. It also returns the count that was last read on that
// processor, and [Current].
func Cycles() (count, previous uint64, p Processor)
