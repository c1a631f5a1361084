// Package saturate is arithmetic on times and amounts that stops at [math.MaxInt64]
// instead of overflowing. No argument may be negative, but for a wait.
package saturate

import (
	"math"
	"math/bits"
	"time"
)

// After returns the time at which a wait ends.
func After(now int64, wait time.Duration) int64 { return now + min(int64(wait), math.MaxInt64-now) }

// ScaleDown returns x × numerator / denominator, rounded down.
func ScaleDown(x, numerator, denominator int64) int64 {
	quotient, _ := scale(uint64(x), uint64(numerator), uint64(denominator))
	return int64(quotient)
}

// ScaleUp returns x × numerator / denominator, rounded up.
func ScaleUp(x, numerator, denominator uint64) uint64 {
	quotient, remainder := scale(x, numerator, denominator)
	return min(quotient+min(remainder, 1), math.MaxInt64)
}

func scale(x, numerator, denominator uint64) (quotient, remainder uint64) {
	hi, lo := bits.Mul64(x, numerator)
	if hi >= denominator {
		return math.MaxInt64, 0
	}
	quotient, remainder = bits.Div64(hi, lo, denominator)
	return min(quotient, math.MaxInt64), remainder
}
