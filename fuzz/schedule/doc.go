//go:build schedule

// Package schedule runs concurrent code one atomic operation at a time, in an
// order of its choosing. The go.work file here replaces go.uber.org/atomic with
// a stand-in that asks first, so the table and the limiter run unchanged:
//
//	go test -C fuzz/schedule -tags schedule
//
// Each search returns how many schedules it ran, and the first that failed.
//
//	[Exhaust]  every interleaving, up to the order of operations that commute
//	[Preempt]  every interleaving with a bounded number of preemptions
//	[Suspend]  each thread stopped at each operation until the others finish
//	[Shuffle]  random schedules
//	[Rotate]   periodic schedules, which sustain a livelock that chance would break
//
// Threads must share memory only through atomics, or as those publish it. The
// stand-in has one scheduler, so searches cannot run in parallel.
package schedule
