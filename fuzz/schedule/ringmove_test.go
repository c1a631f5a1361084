//go:build schedule

package schedule

import (
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/internal/history"
)

const longLogTicks = 70

var (
	longLog = engine.SlidingLog(100, longLogTicks*history.Tick)
	// So large a count leaves a head and an entry the bits for only a few periods.
	crampedLog = engine.SlidingLog(1<<28, 4*history.Tick)
)

// untilMove returns the action that goes on from a start, admitting key 0 that many
// ticks apart, until the next admission would move its history or rebuild its
// segment. Either takes more writes than an append.
func untilMove(t *testing.T, limit engine.Limit, start limiterAction, apart time.Duration) limiterAction {
	after := func(n uint64) limiterAction { return inOrder(start, repeat(n, apart), advance(apart)) }
	charge := func(n uint64) int {
		return writes(limiterRace{limit: limit, before: after(n), threads: []limiterAction{allow(0)}}.program(t))
	}
	return after(first(t, "a charge that moves a history", func(n uint64) bool { return charge(n) > charge(0) }))
}

func TestRingThatMoves(t *testing.T) {
	const slowly = longLogTicks - 10 // which just keeps a key alive
	outgrown := untilMove(t, longLog, repeat(2, 1), 1)
	keys := crowd(t, growsAfter+1)
	crowded, grow := allowEach(keys[1:growsAfter]), allow(keys[growsAfter])

	exploreLimiter(t, []limiterRace{
		{
			name:        "two callers grow a history",
			limit:       longLog,
			before:      outgrown,
			threads:     []limiterAction{allow(0), inOrder(spend(1), advance(longLogTicks-3), take(0, 0))},
			preemptions: 2,
		},
		{
			name:        "growth against an append that finds room later",
			limit:       longLog,
			before:      outgrown,
			threads:     []limiterAction{take(0, 1), inOrder(advance(longLogTicks-4), spend(1, 1))},
			preemptions: 2,
		},
		{
			name:        "growth stalled until the old history is in use again",
			limit:       longLog,
			before:      outgrown,
			threads:     []limiterAction{allow(0), inOrder(advance(longLogTicks), spend(1, 1), advance(longLogTicks-1), take(0, 0))},
			preemptions: 2,
		},
		{
			name:        "a history shrinks while another caller appends",
			limit:       longLog,
			before:      untilMove(t, longLog, repeat(longLogTicks, 1), slowly),
			threads:     []limiterAction{allow(0), inOrder(spend(1), take(0, 100))},
			preemptions: 1,
		},
		{
			name:        "the epoch moves, and a history runs out of slots",
			limit:       crampedLog,
			before:      untilMove(t, crampedLog, repeat(2, 1), 2),
			threads:     []limiterAction{allow(0), spend(1, 1)},
			preemptions: 2,
		},
		{
			name:        "a rebuild against the first history",
			limit:       shortLog,
			before:      inOrder(spend(1), crowded, advance(1)),
			threads:     []limiterAction{allow(0), inOrder(grow, advance(3), take(0, 0))},
			preemptions: 2,
		},
		{
			name:        "a rebuild against an append",
			limit:       shortLog,
			before:      inOrder(spend(1, 1), crowded, advance(1)),
			threads:     []limiterAction{allow(0), inOrder(grow, spend(1, 1))},
			preemptions: 2,
		},
		{
			name:        "a rebuild against a history's growth",
			limit:       longLog,
			before:      inOrder(outgrown, crowded),
			threads:     []limiterAction{allow(0), inOrder(grow, advance(longLogTicks-5), spend(1, 1))},
			preemptions: 2,
		},
	}...)
}
