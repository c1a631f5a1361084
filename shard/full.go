package shard

import "math"

// watchedKeys is how many keys a segment that cannot grow watches for expiry.
// Watching them all would cost a flood one rebuild for every key that expires;
// watching 32 frees a thirty-third of the segment a rebuild, on average.
const watchedKeys = 32

// makeRoom rebuilds a crowded segment, unless that is known to be useless.
func (t *Table) makeRoom(p Probe, now int64) Outcome {
	// Once the budget has refused, only a sweep asks it again. Racing inserters
	// who did could refuse each other's growth for ever.
	if s := p.segment; s.refusedBytes == 0 || s.worthVacating() || s.watchedKeyExpired(s.decayed(now)) {
		t.rebuild(s, p.fingerprint, now, t.budget.shared.Used() < t.roomyBytes)
		return Retry
	}
	// The last slot may have gone to this very key.
	if c := p.Read(); c.Found() || c.Frozen() {
		return Retry
	}
	return Full
}

// Lower is [Cell.Swap] for a state that may be 0. A full table cannot otherwise tell
// such a slot from one whose insert is under way, and would not take it back.
func (p Probe) Lower(c Cell, state uint64) bool {
	swapped := c.Swap(state)
	if swapped && state == 0 && p.segment.refusedBytes != 0 {
		p.segment.vacated.Inc()
	}
	return swapped
}

func (s *segment) worthVacating() bool {
	return s.vacated.Load()*watchedKeys > int64(capacity(len(s.buckets)))
}

// RoomAfter returns how long after the segment's epoch a key that found the table
// [Full] will get a slot, if nothing else changes. It is 0 if only a sweep can tell.
func (t *Table) RoomAfter(p Probe) int64 {
	state, decay := p.segment.lowestWatchedState(), p.segment.rule.Decay()
	return int64(state/decay + min(state%decay, 1))
}

func (s *segment) watchedKeyExpired(decay uint64) bool {
	if s.lowestWatched.Load() > decay {
		return false
	}
	lowest := s.lowestWatchedState()
	s.lowestWatched.Store(lowest)
	return lowest != 0 && lowest <= decay
}

// lowestWatchedState returns the state that expires first among the segment's first keys,
// or 0 if none has been written. Keys with a tag or a record are left to the sweep.
func (s *segment) lowestWatchedState() uint64 {
	var seen uint
	lowest := uint64(math.MaxUint64) // less one, so that 0 is never the least
	for i := 0; i < len(s.buckets) && seen < watchedKeys; i++ {
		for slot := range bucketSlots {
			state := s.buckets[i].states[slot].Load() &^ frozen
			seen += oneIf(state != 0)
			if index := i*bucketSlots + slot; s.ownTagAt(index) == nil && s.recordAt(index) == nil {
				lowest = min(lowest, state-1)
			}
		}
	}
	return lowest + 1
}
