package shard

import (
	"unsafe"

	"go.uber.org/atomic"
)

// A Probe is where the search for a key begins. To change the key's state, a
// caller loops: [Probe.Read] it, [Table.Rebuild] and start again if it is
// [Cell.Frozen], [Table.Claim] a slot unless it is [Cell.Found], then
// [Cell.Swap] in the next state.
type Probe struct {
	segment     *segment
	home        *bucket
	fingerprint uint64
	encoding    *Encoding
}

// Locate finds where a key belongs, and starts to load that memory. Whatever
// the caller does before [Probe.Read], such as locating other keys or reading
// the time, overlaps with the cache miss.
func (t *Table) Locate(fingerprint uint64) Probe {
	return inlined(func() Probe {
		fingerprint := max(fingerprint, 1) // 0 marks a free slot
		entries := t.shards[fingerprint%shardCount].Load().entries
		e := at(entries, fingerprint>>shardBits&uint64(len(entries)-1))
		if hintsAreSafe && len(entries) > 1 { // otherwise the whole table fits the nearest caches
			prefetchAddress(e.hintedHome(fingerprint))
		}
		s := e.segment.Load()
		home := at(s.buckets, uint64(s.home(fingerprint)))
		if !hintsAreSafe {
			prefetch(unsafe.Pointer(home))
		}
		return Probe{s, home, fingerprint, &s.Encoding}
	})
}

// LocateLatest is [Table.Locate] for a caller who trusts [Probe.Rule] without reading the key.
// A directory may lag, even behind a [Table.SetRule] that has returned.
func (t *Table) LocateLatest(fingerprint uint64) Probe {
	for {
		p := t.Locate(fingerprint)
		if p.segment.successors.Load() == nil {
			return p
		}
		t.redirect(p.segment, p.fingerprint)
	}
}

// at is &items[i] for an index that is in range by construction. The compiler keeps this in
// one register, and that in two.
func at[T any](items []T, i uint64) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(items)), uintptr(i)*unsafe.Sizeof(items[0])))
}

// Fingerprint returns the probe's key.
func (p Probe) Fingerprint() uint64 { return p.fingerprint }

// Epoch returns the time that the key's state counts from. Keys that had expired
// by then are gone, so a caller must treat any earlier time as the epoch.
func (p Probe) Epoch() int64 { return p.encoding.epoch }

// Rule returns the rule that the key's state is under. Times given with the probe are
// in its units.
func (p Probe) Rule() Rule { return p.encoding.rule }

// Read returns the key's state. It writes nothing.
func (p Probe) Read() Cell {
	for b, distance := p.home, 0; ; b = p.bucket(distance) {
		// Slots fill in order. Reading the last one first means that a bucket
		// seen as full is also seen whole, and may be passed over.
		last := b.fingerprints[3].Load()
		if slot := slotFor(p.fingerprint, b.fingerprints[1].Load(), b.fingerprints[2].Load(), last); b.fingerprints[slot].Load() == p.fingerprint {
			return b.cell(slot)
		}
		if last == 0 {
			// A miss counts only if the segment was still in use, which any
			// state that is not frozen afterwards proves.
			if b.states[0].Load()&frozen != 0 && p.Retired() {
				return Cell{state: frozen}
			}
			return Cell{distance: distance}
		}
		distance++
	}
}

// ReadQuickly is [Probe.Read] compiled into its caller, and tuned for a key that is known.
// Set arrived if the key was located so long ago that its memory will be there.
func (p Probe) ReadQuickly(arrived bool) Cell {
	return inlined(func() Cell {
		b := p.home
		if arrived || p.segment.depth < uncachedDepth {
			if slot := slotFor(p.fingerprint, b.fingerprints[1].Load(), b.fingerprints[2].Load(), b.fingerprints[3].Load()); b.fingerprints[slot].Load() == p.fingerprint {
				return b.cell(slot)
			}
			return p.Read()
		}
		// A processor starts on the next call's cache miss during this one's only if it has
		// guessed the slot, and if under about 200 instructions lie between the two. So this
		// search is short and branches. Taking slots in pairs makes every likely guess a hit.
		if x, y := b.fingerprints[0].Load()^p.fingerprint, b.fingerprints[1].Load()^p.fingerprint; x*y == 0 {
			if x == 0 {
				return b.cell(0)
			} else if y == 0 {
				return b.cell(1)
			}
		}
		if x, y := b.fingerprints[2].Load()^p.fingerprint, b.fingerprints[3].Load()^p.fingerprint; x*y == 0 {
			if x == 0 {
				return b.cell(2)
			} else if y == 0 {
				return b.cell(3)
			}
		}
		return p.Read()
	})
}

// slotFor returns the slot that has a fingerprint, or else 0, given those of the last three.
// Which one that is cannot be predicted, so it takes no branch.
func slotFor(fingerprint, second, third, fourth uint64) uint {
	return oneIf(second == fingerprint) | oneIf(third == fingerprint)<<1 | oneIf(fourth == fingerprint)*3
}

// uncachedDepth is that of a table of about 3 MB.
const uncachedDepth = 4

func (b *bucket) cell(slot uint) Cell {
	return Cell{word: &b.states[slot], state: b.states[slot].Load()}
}

// bucket returns the bucket that lies that far past the key's home.
func (p Probe) bucket(distance int) *bucket {
	s := p.segment
	return &s.buckets[s.wrap(s.home(p.fingerprint)+distance)]
}

// A Cell is one reading of a key's state.
type Cell struct {
	word     *atomic.Uint64 // nil if the key has no slot
	state    uint64
	distance int // from its home to the first bucket with room, if it has no slot
}

// State returns the state that was read: 0 if the key has none, and more than
// [MaxState] if the cell is frozen.
func (c Cell) State() uint64 { return c.state }

// FinalState returns the state of a cell that is frozen, as it was before.
func (c Cell) FinalState() uint64 { return c.state &^ frozen }

// Frozen reports whether the cell can no longer be swapped: its segment is
// [Probe.Retired], or its key is to have a [Record].
func (c Cell) Frozen() bool { return c.state&frozen != 0 }

// Found reports whether the key has a slot.
func (c Cell) Found() bool { return c.word != nil }

// Swap replaces the state of a cell that is found and not frozen with one of at
// most [MaxState], unless it has changed since it was read.
func (c Cell) Swap(state uint64) bool {
	return c.word.CompareAndSwap(c.state, state)
}
