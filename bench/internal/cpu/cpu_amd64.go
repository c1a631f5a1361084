// Package cpu has the two instructions that the benchmarks need.
package cpu

// Ticks reads the cheapest clock there is, in a unit of its own.
func Ticks() int64

// Fence lets no later instruction start until all earlier ones have finished.
func Fence()
