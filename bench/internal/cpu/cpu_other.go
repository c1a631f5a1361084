//go:build !amd64

// Package cpu has the two instructions that the benchmarks need.
package cpu

import "time"

var start = time.Now()

// Ticks reads the cheapest clock there is, in a unit of its own.
func Ticks() int64 { return int64(time.Since(start)) }

// Fence lets no later instruction start until all earlier ones have finished.
// Reading the system's clock does that, at a price that every row pays alike.
func Fence() { Ticks() }
