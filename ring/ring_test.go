package ring_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/atomic"

	"github.com/weir/weir/ring"
)

// waitFor is the window written out, over a list of every charge that counts.
func waitFor(charges []ring.Head, w *ring.Window, slot int64, cost uint64) int64 {
	for _, charge := range slices.Backward(charges) {
		if cost += charge.Total; cost > w.Limit() {
			return charge.Slot + w.Span() - slot
		}
	}
	return 0
}

func TestAWindowEqualsAListOfItsCharges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, limit := range []uint64{1, 2, 7, 8, 1000, ring.MaxLimit} {
		for _, span := range []int64{1, 2, 11, 61, 5000} {
			k := newKey(limit, span)
			var charges []ring.Head
			var slot int64
			for range 30 { // phases of dense and of sparse traffic
				stride, most := 1+span>>random.IntN(14), 1+limit>>random.IntN(12)/2
				for range 300 {
					slot = min(slot+random.Int64N(stride+1), k.window.Horizon())
					charges = slices.DeleteFunc(charges, func(c ring.Head) bool { return slot-c.Slot >= span })
					cost := 1 + random.Uint64N(most)
					want := waitFor(charges, &k.window, slot, cost)
					if got := k.spend(slot, cost); got != want {
						t.Fatalf("%d in %d slots: a cost of %d at %d waits %d, want %d", limit, span, cost, slot, got, want)
					}
					if want == 0 {
						charges = append(charges, ring.Head{Slot: slot, Total: cost})
					}
				}
			}
		}
	}
}

func TestHoldsIsTrueOnlyUntilAChargeLeaves(t *testing.T) {
	const cost, span = 1000, 10
	k := newKey(3*cost, span)
	for _, slot := range []int64{0, 4, 6, 10, 14, 16, 20} {
		k.spend(slot, cost)
	}
	head := k.window.Unpack(k.head.Load(), 0)
	for slot := head.Slot; slot < 40; slot++ {
		if got, want := k.window.Holds(head, *k.history.Load(), slot), slot < 14+span; got != want {
			t.Errorf("at %d, Holds = %t", slot, got)
		}
	}
}

func TestHoldsSeesPastAHistoryThatHasAllLeft(t *testing.T) {
	const limit, span = 100, 10
	k := newKey(limit, span)
	for slot := range int64(20) {
		k.spend(slot, 1)
	}
	k.spend(50, limit)
	k.spend(51, 1)
	if head := k.window.Unpack(k.head.Load(), 0); !k.window.Holds(head, *k.history.Load(), 59) {
		t.Error("a second denial needs more than Holds")
	}
}

func TestAFewSmallChargesNeedNoHistory(t *testing.T) {
	k := newKey(100, 61)
	for _, slot := range []int64{0, 0, 0, 0, 0, 0, 7, 7, 7, 7, 8, 30, 60, 120} {
		k.spend(slot, 1)
	}
	if words, wait := len(*k.history.Load()), k.spend(120, 99); words != 0 || wait != 1 {
		t.Errorf("the key has %d words of history, and waits %d slots", words, wait)
	}
}

func TestAHistoryFollowsTheTraffic(t *testing.T) {
	const limit, span = 1000, 1000
	k := newKey(limit, span)
	var slot int64
	wordsAfter := func(calls int, gap int64) int {
		for range calls {
			slot += gap
			k.spend(slot, 1)
		}
		return len(*k.history.Load())
	}
	if words := wordsAfter(5, 0) + wordsAfter(5, span); words != 0 {
		t.Errorf("charges in one slot, or a span apart, took %d words", words)
	}
	if words := wordsAfter(3*span, 1); words < limit || words > limit+4 {
		t.Errorf("a full window took %d words", words)
	}
	full := k.history.Load()
	for range 5 {
		wordsAfter(1, 2*span)
		wordsAfter(limit, 1)
	}
	if k.history.Load() != full {
		t.Error("regular bursts replaced the history")
	}
	if words := wordsAfter(20, span/2); words > 15 {
		t.Errorf("a trickle kept %d words", words)
	}
}

// Late callers may append between a verdict and its move.
func TestAMoveGivesUpOnAHistoryThatHasOutgrownTheNewOne(t *testing.T) {
	const limit, span, last = 100, 1 << 30, 20
	k := newKey(limit, span)
	for slot := range int64(last + 1) {
		k.spend(slot, 1)
	}
	if head := k.window.Unpack(k.head.Load(), 0); k.window.Move(head, last+1, *k.history.Load(), make(ring.History, last/2)) {
		t.Error("it moved")
	}
}

func TestRacingCallersFillEverySlotExactly(t *testing.T) {
	const perSlot, span, slots = 3, 20, 2000
	k := newKey(perSlot*span, span)
	for slot := range int64(span) {
		k.spend(slot, perSlot)
	}
	var passed atomic.Int64
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for slot := range int64(slots) {
				for k.spend(span+slot, 1) == 0 {
					passed.Inc()
				}
			}
		})
	}
	group.Wait()
	if passed.Load() != perSlot*slots {
		t.Errorf("%d passed, want %d", passed.Load(), perSlot*slots)
	}
}

func TestNewNamesWhatIsOutOfRange(t *testing.T) {
	for _, tc := range []struct {
		limit uint64
		span  int64
		cause string
	}{
		{0, 1, "limit 0"},
		{ring.MaxLimit + 1, 1, "limit 1099511627776"},
		{1, 0, "span 0"},
		{ring.MaxLimit, ring.MaxSpan(ring.MaxLimit) + 1, "use 1 to 4194304"},
	} {
		if _, err := ring.New(tc.limit, tc.span); err == nil || !strings.Contains(err.Error(), tc.cause) {
			t.Errorf("got error %v, want one with %q", err, tc.cause)
		}
	}
}
