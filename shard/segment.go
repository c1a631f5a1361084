package shard

import (
	"math"
	"math/bits"
	"unsafe"

	"go.uber.org/atomic"
)

const (
	// frozen is set in every state of a segment that is being replaced, and in that of a key with a record.
	frozen uint64 = 1 << 63

	bucketSlots = 4
	bucketBytes = int64(unsafe.Sizeof(bucket{}))
	headerBytes = 128 // a segment, as the allocator rounds it
)

// A bucket is four slots in one cache line. They are claimed in order.
type bucket struct {
	fingerprints [bucketSlots]atomic.Uint64
	states       [bucketSlots]atomic.Uint64
}

func oneIf(condition bool) uint {
	if condition {
		return 1
	}
	return 0
}

// A segment holds the keys whose fingerprints share their low shardBits+depth
// bits. Its plain fields do not change once it is published.
type segment struct {
	// The first cache line has the words that inserts write, and others that lookups
	// do not read, so that inserts do not take the second from other cores.

	// lowestWatched is the last result of lowestWatchedState, which spares a
	// flood that scan.
	lowestWatched atomic.Uint64
	// room is how many more slots may be claimed. It runs out before the slots
	// do, so every search ends at a free one.
	room atomic.Int64
	// vacated counts the states lowered to 0, if refusedBytes is set.
	vacated atomic.Int64
	// refusedBytes is the growth that the budget refused when this segment was
	// built, or 0.
	refusedBytes int64
	// tags is the first of one for each slot, if tagged is set.
	tags    *atomic.Pointer[Encoding]
	records atomic.Pointer[slotIndex[Record]]
	// successors is set once, after every state is frozen. The next bit of a
	// fingerprint picks one; both are the same unless the segment split.
	successors atomic.Pointer[[2]*segment]
	edit       atomic.Pointer[pendingEdit]

	buckets []bucket
	Encoding
	annexes atomic.Pointer[slotIndex[atomic.Uint64]]
	depth   uint8
	tagged  bool
}

func newSegment(sh shape, depth uint8, e Encoding) *segment {
	s := &segment{
		buckets:  make([]bucket, sh.buckets),
		Encoding: e,
		room:     *atomic.NewInt64(int64(capacity(sh.buckets) - sh.keys)),
		depth:    depth,
		tagged:   sh.tagged,
	}
	if sh.tagged {
		s.tags = &make([]atomic.Pointer[Encoding], sh.buckets*bucketSlots)[0]
	}
	return s
}

// slotBytes returns what the segment holds of the budget, annexes and records aside.
func (s *segment) slotBytes() int64 { return shape{buckets: len(s.buckets), tagged: s.tagged}.bytes() }

// extraBytes returns what its annexes and records hold.
func (s *segment) extraBytes() int64 {
	return s.annexes.Load().heldBytes() + s.records.Load().heldBytes()
}

// keyAt returns the key in a slot. Its annex and record may be newer than its state.
func (s *segment) keyAt(slot int) Key {
	b := &s.buckets[slot/bucketSlots]
	state := b.states[slot%bucketSlots].Load() &^ frozen
	record := s.recordAt(slot) // before the fingerprint, which a record or a state implies
	return Key{b.fingerprints[slot%bucketSlots].Load(), state, Annex{s.annexes.Load().load(slot)}, s.ownTagAt(slot), record}
}

// decayed returns how far the segment's states have fallen by now, saturating.
func (s *segment) decayed(now int64) uint64 {
	overflow, decay := bits.Mul64(uint64(max(now, s.epoch)-s.epoch), s.rule.Decay())
	if overflow != 0 {
		return math.MaxUint64
	}
	return decay
}

func (s *segment) home(fingerprint uint64) int { return homeAmong(len(s.buckets), fingerprint) }

func homeAmong(buckets int, fingerprint uint64) int {
	return int(fingerprint >> 32 * uint64(buckets) >> 32)
}

// wrap turns an index that is less than one lap past the end into a bucket's.
func (s *segment) wrap(i int) int {
	if i >= len(s.buckets) {
		return i - len(s.buckets)
	}
	return i
}

// half returns which successor a fingerprint belongs to.
func (s *segment) half(fingerprint uint64) uint64 {
	return fingerprint >> ((shardBits + s.depth) % 64) & 1
}

// taken returns how many slots are claimed or about to be.
func (s *segment) taken() int {
	return capacity(len(s.buckets)) - int(s.room.Load())
}
