//go:build linux

package soak_test

import (
	"time"

	"github.com/weir/weir/engine"
)

// burst stays as counts change, since a capacity that moves has a looser bound.
const burst = 12

// An algorithm is a limit at any count, and its formula.
type algorithm struct {
	name    string
	limit   func(count int64) engine.Limit
	ceiling func(*terms) ceiling
}

var (
	tokenBucket = algorithm{"token-bucket", func(count int64) engine.Limit { return engine.TokenBucket(count, period).WithBurst(burst) }, bucketOf}
	leakyBucket = algorithm{"leaky-bucket", func(count int64) engine.Limit { return engine.LeakyBucket(count, period).WithQueue(burst - 1) }, bucketOf}

	fixedWindow    = window("fixed-window", engine.FixedWindow, false)
	slidingWindow  = window("sliding-window", engine.SlidingWindow, true)
	slidingLog     = window("sliding-log", engine.SlidingLog, true)
	slidingCounter = window("sliding-counter", engine.SlidingCounter, false)

	algorithms = []algorithm{tokenBucket, leakyBucket, fixedWindow, slidingWindow, slidingLog, slidingCounter}
)

func bucketOf(t *terms) ceiling { return &bucketCeiling{terms: t, burst: burst} }

func window(name string, limit func(int64, time.Duration) engine.Limit, slides bool) algorithm {
	return algorithm{
		name,
		func(count int64) engine.Limit { return limit(count, period) },
		func(t *terms) ceiling { return &windowCeiling{terms: t, slides: slides} },
	}
}
