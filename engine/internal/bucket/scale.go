package bucket

import (
	"math/bits"
	"time"
)

const (
	// MaxCount bounds a count and a burst. It leaves over 4 million ticks for a
	// token, enough to round its price by under a millionth.
	MaxCount = 1_000_000_000_000
	// MinPeriod keeps the fastest rate within maxTicksPerNano.
	MinPeriod = time.Microsecond

	// A state is at most the sum of these two, which fits 63 bits.
	maxCapacityTicks = 1 << 62
	maxElapsedTicks  = 1 << 61

	// maxTicksPerNano lets a state count over a second, so that moving the
	// epoch stays rare.
	maxTicksPerNano = 1 << 31
	// roundedTicksPerNano is fine enough to round a rate by under a millionth.
	roundedTicksPerNano = 1 << 21
)

// New returns the bucket that holds burst tokens and gains count of them in each
// period. It is exact if the ticks fit a state. Otherwise it refills slower, by
// under one part in a million, and still holds exactly burst.
//
// The count must be from 1 to [MaxCount], and the burst from 1 to one more. The period must be at least [MinPeriod].
func New(count int64, period time.Duration, burst int64) Bucket {
	b := scale(uint64(count), uint64(period), maxCapacityTicks/uint64(burst))
	b.Capacity = uint64(burst) * b.PerToken
	return b
}

// scale picks ticks in which a token, worth period/count nanoseconds, costs at
// most maxPerToken.
func scale(count, period, maxPerToken uint64) Bucket {
	common := gcd(count, period)
	count, period = count/common, period/common
	if period <= maxPerToken && count <= maxTicksPerNano {
		return Bucket{PerToken: period, PerStep: count, Step: 1}
	}

	nanosPerToken := mulDivUp(period, 1, count)
	if nanosPerToken <= maxPerToken {
		perNano := min(roundedTicksPerNano, maxPerToken/nanosPerToken)
		perToken := mulDivUp(period, perNano, count)
		perNano, _ = mulDiv(perToken, count, period)
		return Bucket{PerToken: perToken, PerStep: perNano, Step: 1}
	}

	// Refilling takes over a century, so a tick must outlast a nanosecond. Time
	// is then rounded down by up to a tick, which one more on the price repays.
	for step := uint64(2); ; step *= 2 {
		if perToken := mulDivUp(nanosPerToken, 1, step) + 1; perToken <= maxPerToken {
			return Bucket{PerToken: perToken, PerStep: 1, Step: time.Duration(step)}
		}
	}
}

// mulDiv divides a×b by c. The quotient must fit 64 bits.
func mulDiv(a, b, c uint64) (quotient, remainder uint64) {
	hi, lo := bits.Mul64(a, b)
	return bits.Div64(hi, lo, c)
}

func mulDivUp(a, b, c uint64) uint64 {
	quotient, remainder := mulDiv(a, b, c)
	return quotient + min(remainder, 1)
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
