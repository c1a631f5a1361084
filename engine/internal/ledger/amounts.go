package ledger

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/weir/weir/ring"
)

// slotAmounts maps slots to amounts. It reads a key's frozen ring in place, and keeps every
// change since in a tree: later charges, and refunds as negative amounts.
type slotAmounts struct {
	base    *ring.View // nil if there is none
	changes *node
}

func (s *slotAmounts) add(slot int64, amount uint64) {
	if amount != 0 {
		s.changes = s.changes.add(slot, amount)
	}
}

// dropThrough frees the slots up to and including slot. No later call may ask about them.
func (s *slotAmounts) dropThrough(slot int64) {
	_, s.changes = s.changes.split(slot)
	if s.base != nil && s.baseSlot(s.base.Len()-1) <= slot {
		s.base = nil
	}
}

func (s *slotAmounts) baseSlot(index int) int64 {
	slot, _ := s.base.At(index)
	return slot
}

// runningTotal is meaningful only as the difference of two results.
func (s *slotAmounts) runningTotal(slot int64) uint64 {
	total := s.changes.sumThrough(slot)
	if s.base != nil {
		if count := sort.Search(s.base.Len(), func(i int) bool { return s.baseSlot(i) > slot }); count > 0 {
			_, recorded := s.base.At(count - 1)
			total += recorded
		}
	}
	return total
}

// sum returns the total of the slots later than after, up to and including through.
func (s *slotAmounts) sum(after, through int64) uint64 {
	return s.runningTotal(through) - s.runningTotal(after)
}

func (s *slotAmounts) at(slot int64) uint64 { return s.sum(slot-1, slot) }

// firstReaching returns the first slot at which sum(after, slot) is at least amount, which is above 0.
func (s *slotAmounts) firstReaching(after int64, amount uint64) int64 {
	start, first := s.runningTotal(after), int64(math.MaxInt64)
	reaches := func(slot int64) bool { return slot > after && s.runningTotal(slot)-start >= amount }
	for n := s.changes; n != nil; {
		if reaches(n.slot) {
			first, n = n.slot, n.left
		} else {
			n = n.right
		}
	}
	if s.base != nil {
		if i := sort.Search(s.base.Len(), func(i int) bool { return reaches(s.baseSlot(i)) }); i < s.base.Len() {
			first = min(first, s.baseSlot(i))
		}
	}
	return first
}

// entryCount returns the number of entries in memory, some of which may be empty or expired.
func (s *slotAmounts) entryCount() int {
	if s.base == nil {
		return s.changes.count()
	}
	return s.changes.count() + s.base.Len()
}

// list returns the slots later than after that hold anything, in order.
func (s *slotAmounts) list(after int64) []ring.Charge {
	all := s.changes.appendTo(make([]ring.Charge, 0, s.entryCount()))
	if s.base != nil {
		var before uint64
		for i := range s.base.Len() {
			slot, total := s.base.At(i)
			all, before = append(all, ring.Charge{Slot: slot, Amount: total - before}), total
		}
		slices.SortFunc(all, func(a, b ring.Charge) int { return cmp.Compare(a.Slot, b.Slot) })
	}
	merged := all[:0]
	for _, c := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].Slot == c.Slot {
			merged[last].Amount += c.Amount
		} else if c.Slot > after {
			merged = append(merged, c)
		}
	}
	return slices.DeleteFunc(merged, func(c ring.Charge) bool { return c.Amount == 0 })
}
