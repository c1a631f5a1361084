package ledger

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weir/weir/ring"
)

func listSorted(amounts map[int64]uint64) (charges []ring.Charge) {
	for _, slot := range slices.Sorted(maps.Keys(amounts)) {
		if amounts[slot] > 0 {
			charges = append(charges, ring.Charge{Slot: slot, Amount: amounts[slot]})
		}
	}
	return charges
}

func TestSlotAmounts_AgreesWithAMapAndLeavesCopiesUnchanged(t *testing.T) {
	random, expected := rand.New(rand.NewPCG(1, 1)), map[int64]uint64{}
	var amounts slotAmounts
	for expiredSlot := int64(-50); expiredSlot < 2000; expiredSlot++ {
		earlier, expectedEarlier := amounts, listSorted(expected)
		slot, amount := expiredSlot+1+random.Int64N(100), random.Uint64N(10)
		if random.IntN(3) == 0 {
			amount = -min(amount, expected[slot])
		}
		amounts.add(slot, amount)
		amounts.dropThrough(expiredSlot)
		expected[slot] += amount
		delete(expected, expiredSlot)
		if actual := earlier.list(math.MinInt64); !slices.Equal(actual, expectedEarlier) {
			t.Fatalf("a copy changed to %v, expected %v", actual, expectedEarlier)
		}

		var total uint64
		for _, charge := range listSorted(expected) {
			first := amounts.firstReaching(expiredSlot, total+1)
			if total += charge.Amount; first != charge.Slot || amounts.sum(expiredSlot, first) != total {
				t.Fatalf("got slot %d with a sum of %d, expected %d with %d", first, amounts.sum(expiredSlot, first), charge.Slot, total)
			}
		}
	}
}

func measureDepth(n *node) int {
	if n == nil {
		return 0
	}
	return 1 + max(measureDepth(n.left), measureDepth(n.right))
}

func TestSlotAmounts_StaysBalancedOnEvenlySpacedSlots(t *testing.T) {
	const slotCount, maxDepth = 1 << 14, 3 * 14
	for _, spacing := range []int64{1, 1000, 1 << 30} {
		var amounts slotAmounts
		for index := range int64(slotCount) {
			amounts.add(index*spacing, 1)
		}
		if depth := measureDepth(amounts.changes); depth > maxDepth {
			t.Errorf("spacing %d: the depth is %d, expected at most %d", spacing, depth, maxDepth)
		}
	}
}
