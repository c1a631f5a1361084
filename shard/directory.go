package shard

import (
	unstepped "sync/atomic" //nolint:depguard // nothing depends on a hint, so the scheduler need not step it
	"unsafe"

	"go.uber.org/atomic"
)

const (
	directoryBytes = int64(unsafe.Sizeof(directory{}))
	entryBytes     = int64(unsafe.Sizeof(entry{}))
)

// A directory leads from a fingerprint's low bits to its segment. Its length is
// a power of two. An entry may hold a retired segment, but always one that
// covers every fingerprint of that entry.
type directory struct {
	entries []entry
}

type entry struct {
	segment atomic.Pointer[segment]
	// hint has the address and number of the segment's buckets, so that in a large table a
	// key's cache miss need not wait for its segment's. It may be stale, and is only prefetched.
	hint unstepped.Uint64
}

const hintSizeBits = 16

func (e *entry) setHint(s *segment) {
	hint := uint64(uintptr(unsafe.Pointer(&s.buckets[0])))<<hintSizeBits | uint64(len(s.buckets))
	if e.hint.Load() != hint { // a sweep must not take the line from every other core
		e.hint.Store(hint)
	}
}

// hintedHome returns the likely address of a key's home bucket.
func (e *entry) hintedHome(fingerprint uint64) uintptr {
	hint := e.hint.Load()
	return uintptr(hint>>hintSizeBits) + uintptr(homeAmong(int(hint%(1<<hintSizeBits)), fingerprint))*uintptr(bucketBytes)
}

// fill is for an entry that nobody else can see yet.
func (e *entry) fill(s *segment) {
	e.segment = *atomic.NewPointer(s)
	e.setHint(s)
}

func newDirectory(s *segment) *directory {
	d := &directory{entries: make([]entry, 1)}
	d.entries[0].fill(s)
	return d
}

// resolves reports whether the directory tells segments of that depth apart.
func (d *directory) resolves(depth uint8) bool {
	return len(d.entries)>>depth != 0
}

// refresh moves an entry along the successor links as far as this directory
// resolves them, and returns the segment there.
func (d *directory) refresh(entry int) *segment {
	for {
		s := d.entries[entry].segment.Load()
		successors := s.successors.Load()
		if successors == nil || !d.resolves(successors[0].depth) {
			d.entries[entry].setHint(s)
			return s
		}
		// Only ever forward, so that a slow caller cannot undo a newer refresh.
		d.entries[entry].segment.CompareAndSwap(s, successors[s.half(uint64(entry)<<shardBits)])
	}
}

// redirect refreshes every entry of the retired segment that held fingerprint.
func (t *Table) redirect(s *segment, fingerprint uint64) {
	// Loaded after the successors were published, and so deep enough for them.
	d := t.shards[fingerprint%shardCount].Load()
	stride := 1 << s.depth
	for entry := int(fingerprint>>shardBits) & (stride - 1); entry < len(d.entries); entry += stride {
		d.refresh(entry)
	}
}

// deepen doubles the fingerprint's directory until it resolves depth. It
// returns the bytes that the budget refused, or 0.
func (t *Table) deepen(fingerprint uint64, depth uint8) (refusedBytes int64) {
	shard := &t.shards[fingerprint%shardCount]
	for {
		d := shard.Load()
		if d.resolves(depth) {
			return 0
		}
		size := len(d.entries)
		growth := int64(size) * entryBytes
		if !t.budget.reserve(growth) {
			return growth
		}
		entries := make([]entry, 2*size)
		for i := range size {
			s := d.entries[i].segment.Load()
			entries[i].fill(s)
			entries[size+i].fill(s)
		}
		if !shard.CompareAndSwap(d, &directory{entries: entries}) {
			t.budget.release(growth)
		}
	}
}
