package shard

import "go.uber.org/atomic"

// An Outcome is the result of asking a table for memory.
type Outcome uint8

const (
	// Done means that the key has what was asked for.
	Done Outcome = iota
	// Retry means that the table has changed: read the key again.
	Retry
	// Full means that the budget does not allow it. A live key is never evicted
	// to make room.
	Full
)

// Claim gives a slot to the probe's key, whose cell was neither found nor frozen.
// If that is [Done], every later read finds the key or a frozen cell, and the
// cell returned is there to [Cell.Swap] for its first state.
func (t *Table) Claim(p Probe, c Cell, now int64) (Cell, Outcome) {
	if !p.segment.reserveSlot() {
		return c, t.makeRoom(p, now)
	}
	return Cell{word: p.claim(c.distance)}, Done
}

func (s *segment) reserveSlot() bool {
	for {
		room := s.room.Load()
		if room == 0 {
			return false
		}
		if s.room.CompareAndSwap(room, room-1) {
			return true
		}
	}
}

// claim spends a reserved slot on the key and returns its state word. A claim
// made behind a freezer is harmless: that word can no longer be written.
func (p Probe) claim(distance int) *atomic.Uint64 {
	for ; ; distance++ {
		b := p.bucket(distance)
		for slot := range bucketSlots {
			owner := b.fingerprints[slot].Load()
			if owner == 0 {
				if b.fingerprints[slot].CompareAndSwap(0, p.fingerprint) {
					return &b.states[slot]
				}
				owner = b.fingerprints[slot].Load()
			}
			if owner == p.fingerprint {
				p.segment.room.Inc() // a racing insert of this key paid for the slot
				return &b.states[slot]
			}
		}
	}
}
