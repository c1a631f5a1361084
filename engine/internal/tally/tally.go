// Package tally counts events exactly, without callers sharing a cache line.
package tally

import (
	"math/bits"
	"runtime"
	"sync/atomic" //nolint:depguard // no decision depends on a count, so the scheduler need not step them
	"unsafe"

	"github.com/weir/weir/engine/internal/cpu"
)

const (
	// Kinds is how many counts a tally has.
	Kinds = 12
	// StripeBytes is two cache lines, as some processors fetch them in pairs.
	StripeBytes = 128
	maxStripes  = 256
)

// A Stripe is a count of each kind.
type Stripe struct {
	counts [Kinds]atomic.Int64
	// own is more of the first two kinds, which only the caller who has set held writes.
	own  [2]int64
	held uint64
	_    [StripeBytes - (Kinds+3)*8]byte
}

// Add counts n events of a kind.
func (s *Stripe) Add(kind uint8, n int64) { s.counts[kind].Add(n) }

// A Hold is a stripe on which to count one event, of kind 0 or 1, once it is known which.
//
// An atomic instruction that follows a cache miss keeps the processor from starting on the
// next call's, which costs a third of a decision. So that instruction takes the stripe
// beforehand, and the count is a plain store. Nobody waits for a stripe that is held.
type Hold struct {
	*Stripe
	owned bool
}

// Hold must be followed by [Hold.Count].
func (s *Stripe) Hold() Hold {
	return Hold{s, storesAreOrdered && atomic.SwapUint64(&s.held, 1) == 0}
}

// Share is [Stripe.Hold] for a caller who may not count after all. It takes nothing.
func (s *Stripe) Share() Hold { return Hold{Stripe: s} }

// Count counts an event, of the first kind or else the second.
func (h Hold) Count(first bool) {
	switch {
	case !h.owned && first:
		h.counts[0].Add(1)
	case !h.owned:
		h.counts[1].Add(1)
	case first:
		h.own[0]++
		h.held = 0
	default:
		h.own[1]++
		h.held = 0
	}
}

// A Tally has one stripe at first, and one for each processor once it has been spread.
type Tally struct {
	// mask rises after first has moved, and is read before it.
	mask    atomic.Uintptr
	first   atomic.Pointer[Stripe]
	initial *Stripe
	stripes uintptr
}

// Stripes returns how many suit this machine, within that many bytes. It allows for a
// process whose processors' numbers are far apart.
func Stripes(bytes int64) int {
	most := min(int64(8*runtime.NumCPU()), maxStripes, bytes/StripeBytes)
	return 1 << (bits.Len64(uint64(max(most, 1))) - 1)
}

// Init takes what [Stripes] returned.
func (t *Tally) Init(stripes int) {
	t.initial, t.stripes = new(Stripe), uintptr(stripes)
	t.first.Store(t.initial)
}

// Spread takes the memory that a tally in use needs.
func (t *Tally) Spread() {
	if t.stripes > 1 && t.first.Load() == t.initial && t.first.CompareAndSwap(t.initial, &make([]Stripe, t.stripes)[0]) {
		t.mask.Store(t.stripes - 1)
	}
}

// Stripe returns the one for the caller's processor. Any other would do, but more slowly.
func (t *Tally) Stripe(p cpu.Processor) *Stripe {
	place := uintptr(p) & t.mask.Load()
	return (*Stripe)(unsafe.Add(unsafe.Pointer(t.first.Load()), place*StripeBytes))
}

// Add counts n events of a kind, on the caller's stripe.
func (t *Tally) Add(kind uint8, n int64) { t.Stripe(cpu.Current()).Add(kind, n) }

// Sums returns the count of each kind.
func (t *Tally) Sums() (sums [Kinds]int64) {
	add := func(s *Stripe) {
		for kind := range sums {
			sums[kind] += s.counts[kind].Load()
		}
		for kind := range s.own {
			sums[kind] += atomic.LoadInt64(&s.own[kind])
		}
	}
	add(t.initial)
	if first := t.first.Load(); first != t.initial {
		for i := range t.stripes {
			add((*Stripe)(unsafe.Add(unsafe.Pointer(first), i*StripeBytes)))
		}
	}
	return sums
}
