package shard

import (
	"math"
	"unsafe"

	"go.uber.org/atomic"
)

const (
	pointerBytes = int64(unsafe.Sizeof(uintptr(0)))
	chunkSlots   = 32
	chunkBytes   = chunkSlots * pointerBytes
	// sealed is set in an index's bytes once a rebuild has taken them over.
	sealed = math.MinInt64
)

// A slotIndex holds a pointer for each slot of a segment, in chunks that are allocated on
// first use. A segment has none until its first pointer, so plain keys cost the collector nothing.
type slotIndex[T Record | atomic.Uint64] struct {
	// bytes is what the index and its values hold of the budget. It rises before
	// a value grows and falls after one shrinks, so it never understates.
	bytes  atomic.Int64
	chunks []atomic.Pointer[chunk[T]]
}

type chunk[T Record | atomic.Uint64] [chunkSlots]atomic.Pointer[T]

// mostAllocated returns the most that the allocator takes for that many bytes.
func mostAllocated(bytes int64) int64 { return bytes + bytes/4 + 16 }

func chunkCount(buckets int) int { return (buckets*bucketSlots + chunkSlots - 1) / chunkSlots }

// indexBytes returns the size of an index that has no chunk.
func indexBytes(buckets int) int64 {
	return int64(unsafe.Sizeof(slotIndex[Record]{})) + mostAllocated(int64(chunkCount(buckets))*pointerBytes)
}

func newSlotIndex[T Record | atomic.Uint64](buckets int) *slotIndex[T] {
	return &slotIndex[T]{bytes: *atomic.NewInt64(indexBytes(buckets)), chunks: make([]atomic.Pointer[chunk[T]], chunkCount(buckets))}
}

// find returns the pointer of a slot, or nil if it has no chunk. The index may be nil.
func (x *slotIndex[T]) find(slot int) *atomic.Pointer[T] {
	if x == nil || slot/chunkSlots >= len(x.chunks) {
		return nil
	}
	if c := x.chunks[slot/chunkSlots].Load(); c != nil {
		return &c[slot%chunkSlots]
	}
	return nil
}

// load returns the value of a slot, or nil. The index may be nil.
func (x *slotIndex[T]) load(slot int) *T {
	if pointer := x.find(slot); pointer != nil {
		return pointer.Load()
	}
	return nil
}

// addBytes adds to the index's bytes, unless they are sealed.
func (x *slotIndex[T]) addBytes(bytes int64) bool {
	for {
		held := x.bytes.Load()
		if held&sealed != 0 {
			return false
		}
		if x.bytes.CompareAndSwap(held, held+bytes) {
			return true
		}
	}
}

// heldBytes returns the index's bytes. The index may be nil.
func (x *slotIndex[T]) heldBytes() int64 {
	if x == nil {
		return 0
	}
	return x.bytes.Load() &^ sealed
}

// resize pays growth bytes from the budget for swap, and returns them if swap fails. A
// negative growth is returned to the budget if swap succeeds.
func (x *slotIndex[T]) resize(budget *account, growth int64, swap func() bool) Outcome {
	reserved := max(growth, 0)
	if !budget.reserve(reserved) {
		return Full
	}
	if reserved > 0 && !x.addBytes(reserved) {
		budget.release(reserved)
		return Retry
	}
	outcome, unused := Retry, reserved
	if swap() {
		outcome, unused = Done, reserved-growth
	}
	if unused > 0 && x.addBytes(-unused) { // or else the rebuild gives them back
		budget.release(unused)
	}
	return outcome
}

// allocateSlot returns the index at root and its pointer for a slot, and allocates what is
// missing of them. The pointer is nil unless the outcome is [Done].
func allocateSlot[T Record | atomic.Uint64](budget *account, root *atomic.Pointer[slotIndex[T]], buckets, slot int) (*slotIndex[T], *atomic.Pointer[T], Outcome) {
	if bytes := indexBytes(buckets); root.Load() == nil && budget.reserve(bytes) && !root.CompareAndSwap(nil, newSlotIndex[T](buckets)) {
		budget.release(bytes)
	}
	x := root.Load()
	if x == nil {
		return nil, nil, Full
	}
	outcome := Retry
	if x.find(slot) == nil && len(x.chunks) > 0 {
		outcome = x.resize(budget, chunkBytes, func() bool { return x.chunks[slot/chunkSlots].CompareAndSwap(nil, new(chunk[T])) })
	}
	if pointer := x.find(slot); pointer != nil {
		return x, pointer, Done
	}
	return x, nil, outcome
}

// sealIndex makes the bytes of the index at root final, so that whoever replaces its segment
// can settle them. A root that has no index gets empty, whose bytes are sealed.
func sealIndex[T Record | atomic.Uint64](root *atomic.Pointer[slotIndex[T]], empty *slotIndex[T]) *slotIndex[T] {
	root.CompareAndSwap(nil, empty)
	x := root.Load()
	x.addBytes(sealed)
	return x
}

// setPrivate stores a value of that many bytes in the index of a segment that is not yet published.
func setPrivate[T Record | atomic.Uint64](root *atomic.Pointer[slotIndex[T]], buckets, slot int, value *T, bytes int64) {
	x := root.Load()
	if x == nil {
		x = newSlotIndex[T](buckets)
		*root = *atomic.NewPointer(x)
	}
	if x.find(slot) == nil {
		x.chunks[slot/chunkSlots], bytes = *atomic.NewPointer(new(chunk[T])), bytes+chunkBytes
	}
	x.bytes, *x.find(slot) = *atomic.NewInt64(x.bytes.Load() + bytes), *atomic.NewPointer(value)
}
