// Package bucket is the token bucket and the leaky bucket, as pure functions of
// one word.
//
// Time is measured in ticks, chosen for each limit so that a step of time (for
// all but the slowest, a nanosecond) and a token are both a whole number of
// them. A key's state is the tick at which its bucket will be full again (the
// generic cell rate algorithm's arrival time), counted from the table's epoch.
// Its backlog is how far off that is: 0 for a full bucket, the capacity for an
// empty one. To a leaky bucket, the backlog is the queue.
package bucket

import (
	"math"
	"time"

	"github.com/weir/weir/engine/internal/saturate"
)

// A Bucket is one limit in ticks.
type Bucket struct {
	Capacity uint64
	PerToken uint64
	PerStep  uint64
	Step     time.Duration
	// Queues makes it a leaky bucket.
	Queues bool
}

// Horizon returns how many steps past the epoch a state can count.
func (b *Bucket) Horizon() int64 { return int64(maxElapsedTicks / b.PerStep) }

// MaxBacklog is the most that a state can hold at any tick up to the horizon.
const MaxBacklog = math.MaxInt64 - maxElapsedTicks

// Rescale returns ticks, at one price of a token, at another: rounded up, and at
// most a ceiling.
func Rescale(ticks, from, to, ceiling uint64) uint64 {
	return min(saturate.ScaleUp(ticks, to, from), ceiling)
}

// Backlog returns what is left of a state at a tick.
func Backlog(state, tick uint64) uint64 {
	return max(state, tick) - tick
}

// Remaining returns the whole tokens left with that backlog.
func (b *Bucket) Remaining(backlog uint64) int64 {
	return int64((b.Capacity - min(backlog, b.Capacity)) / b.PerToken)
}

// Steps returns how many steps it takes for that many ticks to pass.
func (b *Bucket) Steps(ticks uint64) uint64 {
	if b.PerStep == 1 { // most limits need no division
		return ticks
	}
	return (ticks + b.PerStep - 1) / b.PerStep
}
