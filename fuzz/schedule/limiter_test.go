//go:build schedule

package schedule

import (
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/internal/history"
)

var (
	burstOfOne = engine.TokenBucket(1, 2*history.Tick)
	burstOfTwo = burstOfOne.WithBurst(2)
	// So fine a rate fills a state word with time in two ticks.
	shortHorizon = engine.TokenBucket(1<<31-1, history.Tick).WithBurst(2)
	fourACounter = engine.SlidingCounter(4, 4*history.Tick)
)

// idle is enough ticks for a key to expire.
const idle = 10

var limiterRaces = []limiterRace{
	{
		name:    "two callers for one token of a new key",
		limit:   burstOfOne,
		threads: []limiterAction{allow(0), take(0, 1)},
	},
	{
		name:        "three callers for two tokens of a new key",
		limit:       burstOfTwo,
		threads:     []limiterAction{allow(0), allow(0), allow(0)},
		preemptions: 2,
	},
	{
		name:    "a denial charges nothing",
		limit:   burstOfTwo,
		before:  allow(0),
		threads: []limiterAction{take(0, 2), take(0, 1), take(0, 0)},
	},
	{
		name:    "the clock moves during a call",
		limit:   burstOfTwo,
		before:  allow(0),
		threads: []limiterAction{take(0, 1), inOrder(advance(1), take(0, 1), advance(idle), take(0, 1))},
	},
	{
		name:    "a time older than the state denies nothing",
		limit:   burstOfTwo,
		threads: []limiterAction{allowBatch(0), inOrder(advance(idle), allow(0))},
	},
	{
		name:        "a dropped key is not fresh in the past",
		limit:       burstOfOne,
		before:      allow(0),
		threads:     []limiterAction{allowBatch(0, 0), inOrder(advance(idle), fireTimers)},
		preemptions: 2,
	},
	{
		name:        "a charge against the sweep that drops its key",
		limit:       burstOfTwo,
		before:      allow(0),
		threads:     []limiterAction{take(0, 1), inOrder(advance(idle), fireTimers, take(0, 2))},
		preemptions: 2,
	},
	{
		name:        "a charge against a move of the epoch",
		limit:       shortHorizon,
		before:      allow(0),
		threads:     []limiterAction{take(0, 1), inOrder(advance(idle), take(0, 2))},
		preemptions: 2,
	},
	{
		name:        "a batch against a move of the epoch",
		limit:       shortHorizon,
		before:      allow(0),
		threads:     []limiterAction{allowBatch(0), inOrder(advance(idle), allow(0))},
		preemptions: 2,
	},
	{
		name:    "two batches in opposite orders",
		limit:   burstOfOne,
		threads: []limiterAction{allowBatch(0, 1), allowBatch(1, 0)},
	},
	{
		name:        "an insert against the sweep that empties the table",
		limit:       burstOfOne,
		before:      inOrder(allow(0), advance(idle)),
		threads:     []limiterAction{allow(1), fireTimers},
		preemptions: 2,
	},
	{
		name:    "first inserts against Close",
		limit:   burstOfOne,
		threads: []limiterAction{allow(0), allow(1), closeLimiter},
	},
	{
		name:    "a sweep against Close",
		limit:   burstOfOne,
		before:  allow(0),
		threads: []limiterAction{fireTimers, closeLimiter},
	},
	{
		name:    "a timer that fires as it is set, and then Close",
		limit:   burstOfOne,
		threads: []limiterAction{allow(0), fireTimers, closeLimiter},
	},
	{
		name:        "callers for the places in a leaky bucket's queue",
		limit:       engine.LeakyBucket(1, 2*history.Tick).WithQueue(1),
		before:      inOrder(allow(0), advance(2)),
		threads:     []limiterAction{allow(0), take(0, 1), inOrder(advance(1), take(0, 1))},
		preemptions: 2,
	},
	{
		name:        "a sliding counter's callers across a window's edge",
		limit:       fourACounter,
		before:      inOrder(take(0, 2), advance(3)),
		threads:     []limiterAction{inOrder(allow(0), take(0, 1)), inOrder(advance(1), take(0, 2))},
		preemptions: 3,
	},
	{
		name:    "a time older than a sliding counter's state denies nothing",
		limit:   fourACounter,
		before:  inOrder(take(0, 3), advance(4)),
		threads: []limiterAction{allow(0), inOrder(advance(2), allow(0))},
	},
}

func TestLimiter(t *testing.T) {
	keys := crowd(t, growsAfter+1)
	exploreLimiter(t, limiterRaces...)
	exploreLimiter(t, limiterRace{
		name:        "two callers on a key that makes the table grow",
		limit:       burstOfOne,
		before:      allowEach(keys[:growsAfter]),
		threads:     []limiterAction{allow(keys[growsAfter]), take(keys[growsAfter], 1)},
		preemptions: 2,
	})
}
