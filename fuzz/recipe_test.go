package fuzz

import (
	"math"
	"time"

	"github.com/weir/weir/engine"
)

// A recipe is a limit in a form that can be varied.
type recipe struct {
	family family
	numbers
}

var noLimit = family{name: "unlimited", build: func(numbers) engine.Limit { return engine.Unlimited() }}

func (r recipe) limit() engine.Limit { return r.family.limit(r.numbers) }

// varied returns what an operator might change a limit to. Given the first limit
// each time, it also goes back and forth.
func (r recipe) varied(s *script) recipe {
	near := func(n int64) int64 { return pickNear(s, n) }
	switch s.below(16) {
	case 0, 1, 2, 3, 4:
		return r.recounted(s)
	case 5, 6:
		r.option = near(r.option)
	case 7:
		r.count, r.option = near(r.count), near(r.option)
	case 8:
		r.period = time.Duration(near(int64(r.period)))
	case 9, 10:
		r.family = oneOf(s, families...)
	case 11:
		r.family, r.option = oneOf(s, tokenBuckets, leakyBuckets), near(r.count)
	case 12:
		r.count = 0
	case 13:
		r.family = noLimit
	}
	return r
}

func (r recipe) recounted(s *script) recipe {
	r.count = pickNear(s, r.count)
	return r
}

func pickNear(s *script, n int64) int64 {
	n = clamp(n, 0, math.MaxInt64/4)
	return oneOf(s, n+1, n-1, n*2, n*4, n/2, n+n/3, n-n/3, 1+s.magnitude(12), 1+s.magnitude(40))
}

// exactLimit shrinks the numbers until every result is exact, and a few periods are
// far from the longest [time.Duration].
func (r recipe) exactLimit() engine.Limit {
	for r.period > 4*year {
		r.period /= 2
	}
	for !isExact(r.limit()) {
		r.count, r.option = r.count/2, r.option/2
	}
	return r.limit()
}
