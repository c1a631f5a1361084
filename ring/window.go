package ring

import (
	"fmt"
	"math"
	"math/bits"
)

// MaxLimit is the largest total that a window can hold.
const MaxLimit = 1<<40 - 1

const (
	// A head holds steps only in the bits that are left once its slot can count
	// 1<<horizonBits spans, and only if each can count a cost up to 1<<minCostBits.
	horizonBits = 8
	minCostBits = 2
	maxSteps    = 7
)

// A Window is a limit on the total in any span of slots, and the layout of its words.
type Window struct {
	limit uint64
	span  int64

	totalBits uint
	totalMask uint64
	lastSlot  int64 // that an entry can hold

	headBits           uint // below a head's slot
	stepBits, costBits uint
	maxCost            uint64 // in a step; 0 if heads hold none
	roomySteps         uint64 // a head whose steps are below this has room for another
}

// MaxSpan returns the longest span that fits a word beside a limit, with as many
// slots again for time to pass. It is over 4 million.
func MaxSpan(limit uint64) int64 {
	return 1 << (62 - min(bits.Len64(limit), 40))
}

// New returns the window in which at most limit may be spent in a slot and the
// span-1 before it.
func New(limit uint64, span int64) (Window, error) {
	switch {
	case limit < 1 || limit > MaxLimit:
		return Window{}, fmt.Errorf("ring: limit %d is out of range: use 1 to %d", limit, uint64(MaxLimit))
	case span < 1 || span > MaxSpan(limit):
		return Window{}, fmt.Errorf("ring: span %d is out of range: use 1 to %d, or longer slots", span, MaxSpan(limit))
	}
	w := Window{limit: limit, span: span, totalBits: uint(bits.Len64(limit))}
	w.totalMask, w.lastSlot, w.headBits = 1<<w.totalBits-1, math.MaxInt64>>w.totalBits, w.totalBits

	gapBits := bits.Len64(uint64(span - 1))
	spareBits := 63 - int(w.totalBits) - gapBits - horizonBits
	if steps := min(spareBits/(gapBits+minCostBits), maxSteps); steps > 0 && span > 1 {
		w.stepBits = uint(spareBits / steps)
		w.costBits = w.stepBits - uint(gapBits)
		w.maxCost, w.roomySteps = 1<<w.costBits, 1<<(uint(steps-1)*w.stepBits)
		w.headBits += uint(steps) * w.stepBits
	}
	return w, nil
}

// Lowered returns a window with the same words, and a limit from 0 to this one's.
// Totals that are above it stand, and leave as they would have.
func (w Window) Lowered(limit uint64) Window {
	w.limit = min(limit, w.limit)
	return w
}

// Limit returns the most that the window may hold.
func (w *Window) Limit() uint64 { return w.limit }

// Span returns for how many slots a charge counts, its own included.
func (w *Window) Span() int64 { return w.span }

// AlwaysConsults reports whether every charge in a later slot of the span needs
// the history, because a head has room for only one.
func (w *Window) AlwaysConsults() bool { return w.span > 1 && w.maxCost == 0 }

// Decay returns what to take off a packed head to move its epoch on by a slot.
// The head has left the window once that would bring it to 0 or below.
func (w *Window) Decay() uint64 { return 1 << w.headBits }

// Horizon returns how far past its epoch a packed head can lie.
func (w *Window) Horizon() int64 { return math.MaxInt64>>w.headBits - w.span + 1 }

// SameWords reports whether two windows can read each other's heads and histories.
func (w *Window) SameWords(other *Window) bool {
	return w.span == other.span && w.totalBits == other.totalBits
}
