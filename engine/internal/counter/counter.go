// Package counter is the two-window sliding counter, as pure functions of one
// word:
//
//	| window + 1 | the total of the window before it | its own total |
//
// The window is that of the key's last charge, counted from the table's epoch.
// Its total matters through the next window too, hence the one that is added.
package counter

import (
	"math"
	"math/bits"
	"time"
)

// MaxCount leaves three bits for the window.
const MaxCount = 1_000_000_000

// A Counter is one limit.
type Counter struct {
	limit     uint64
	period    uint64
	totalBits uint
	totalMask uint64
}

// New returns the counter for a count, whose words hold totals up to most: at least
// that count and 1, and at most [MaxCount].
func New(count, most int64, period time.Duration) Counter {
	totalBits := uint(bits.Len64(uint64(most)))
	return Counter{uint64(count), uint64(period), totalBits, 1<<totalBits - 1}
}

// Decay returns how far a state falls with each window.
func (c *Counter) Decay() uint64 { return 1 << (2 * c.totalBits) }

// Horizon returns the last window that a state can name.
func (c *Counter) Horizon() int64 { return 1<<(63-2*c.totalBits) - 2 }

// Totals are what a key has spent in a window and the one before.
type Totals struct{ Previous, Current uint64 }

// Window returns the window of a state's last charge, which may be -1.
func (c *Counter) Window(state uint64) int64 {
	return int64(state>>(2*c.totalBits%64)) - 1
}

// Unpack returns a state's totals in a window no earlier than its own.
func (c *Counter) Unpack(state uint64, window int64) Totals {
	shift, mask := c.totalBits%64, c.totalMask
	switch window - c.Window(state) {
	case 0:
		return Totals{state >> shift & mask, state & mask}
	case 1:
		return Totals{state & mask, 0}
	}
	return Totals{}
}

// Above is a quicker [Counter.Unpack], given the state that has spent nothing in a window.
// It returns false unless the state is of that window too.
func (c *Counter) Above(state, unspent uint64) (t Totals, ok bool) {
	t = Totals{(state - unspent) >> (c.totalBits % 64), state & c.totalMask}
	return t, t.Previous <= c.totalMask
}

// Pack returns the state with totals that fit its word.
func (c *Counter) Pack(t Totals, window int64) uint64 {
	shift := c.totalBits % 64
	return (uint64(window+1)<<shift|t.Previous)<<shift | t.Current
}

// Within reports whether totals obey the limit, with that many nanoseconds of
// the current window left.
func (c *Counter) Within(t Totals, left uint64) bool {
	usedHi, usedLo := bits.Mul64(t.Previous, left)
	roomHi, roomLo := bits.Mul64(c.limit-t.Current, c.period)
	return t.Current <= c.limit && (usedHi < roomHi || usedHi == roomHi && usedLo <= roomLo)
}

// Evaluate answers a cost up to the limit, and returns the totals after it if it fits. A cost
// of 0 is denied while the totals are over the limit.
func (c *Counter) Evaluate(t Totals, left, cost uint64) (after Totals, remaining int64, retryAfter, resetAfter time.Duration) {
	if after = (Totals{t.Previous, t.Current + cost}); !c.Within(after, left) {
		after, retryAfter = t, time.Duration(min(c.Wait(t, left, cost), math.MaxInt64))
	}
	return after, c.Remaining(after, left), retryAfter, time.Duration(min(c.Lifetime(after, left), math.MaxInt64))
}

// Used returns the estimate of what counts, rounded up.
func (c *Counter) Used(t Totals, left uint64) uint64 {
	hi, lo := bits.Mul64(t.Previous, left)
	carried, fraction := bits.Div64(hi, lo, c.period)
	return t.Current + carried + min(fraction, 1)
}

// Remaining returns the largest cost that fits.
func (c *Counter) Remaining(t Totals, left uint64) int64 {
	return int64(c.limit - min(c.Used(t, left), c.limit))
}

// Wait returns the nanoseconds until a cost fits that does not fit now, and is
// at most the limit.
func (c *Counter) Wait(t Totals, left, cost uint64) uint64 {
	if t.Current+cost > c.limit {
		t, left = Totals{Previous: t.Current}, left+c.period
	}
	hi, lo := bits.Mul64(c.limit-t.Current-cost, c.period)
	leftThen, _ := bits.Div64(hi, lo, t.Previous)
	return left - leftThen
}

// Lifetime returns the nanoseconds until totals no longer count.
func (c *Counter) Lifetime(t Totals, left uint64) uint64 {
	switch {
	case t.Current > 0:
		return left + c.period
	case t.Previous > 0:
		return left
	}
	return 0
}
