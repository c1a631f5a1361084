package shard

// sweepSampleBuckets is how much of each segment a sweep reads. Keys fall on
// buckets at random, so a few speak for the rest.
const sweepSampleBuckets = 32

// Sweep shrinks the segments whose keys have mostly expired by now. Busy
// segments shed expired keys as they fill; idle ones need this. It also makes
// room in those that the budget kept from growing, if it can.
//
// The time is in the units of the rule, and segments under another are left as they
// are. It returns false only if the table was left empty, leaving aside calls to
// [Table.Claim] that overlap it.
func (t *Table) Sweep(rule Rule, now int64) (occupied bool) {
	for shard := range t.shards {
		d := t.shards[shard].Load()
		for entry := range d.entries {
			s := d.refresh(entry)
			if entry>>s.depth != 0 {
				continue // an earlier entry led to this segment
			}
			if s.rule == rule && t.worthRebuilding(s, now) {
				t.rebuild(s, uint64(entry)<<shardBits|uint64(shard), now, false)
				s = d.refresh(entry)
			}
			occupied = occupied || s.occupied()
		}
	}
	return occupied
}

func (s *segment) occupied() bool { return len(s.buckets) > 1 || s.tagged || s.taken() > 0 }

func (t *Table) worthRebuilding(s *segment, now int64) bool {
	decay := s.decayed(now)
	slots, written, live := s.sample(decay, now)
	if s.refusedBytes != 0 && (t.budget.affordsSlots(s.refusedBytes) || (written-live)*watchedKeys > written) {
		return true
	}
	return live*4 < slots && s.occupied() || s.holdsIdleExtras(decay, t.budget.tight())
}

// holdsIdleExtras reports whether a quarter of the bytes of a segment's annexes and records
// belong to expired keys. One large annex escapes a sample, so it reads every slot, but
// only if those bytes far outweigh the slots, or the budget is tight.
func (s *segment) holdsIdleExtras(decay uint64, tight bool) bool {
	held := s.extraBytes()
	if held == 0 || !tight && held < 8*int64(len(s.buckets))*bucketBytes {
		return false
	}
	var idle, total int64
	for slot := range len(s.buckets) * bucketSlots {
		key := s.keyAt(slot)
		bytes := key.Annex.bytes()
		if key.Record != nil {
			bytes += key.Record.Bytes
		}
		if total += bytes; bytes > 0 && s.isExpired(key, decay) {
			idle += bytes
		}
	}
	return idle > 0 && idle*4 >= total
}

// isExpired reports whether a rebuild would drop a key, or free its record.
func (s *segment) isExpired(key Key, decay uint64) bool {
	switch {
	case key.Record != nil:
		return key.Record.Value.Expired(key.State)
	case key.Tag != nil:
		return key.Tag.rule.(Expirer).Expired(key.State)
	}
	return key.State <= decay
}

// sample counts a run of buckets that moves with the time, so that no stretch of
// long-lived keys can hide the rest for good.
func (s *segment) sample(decay uint64, now int64) (slots, written, live uint) {
	const scramble = 0x9e3779b97f4a7c15
	first := s.home(uint64(now) * scramble)
	for i := range min(len(s.buckets), sweepSampleBuckets) {
		for slot := range bucketSlots {
			key := s.keyAt(s.wrap(first+i)*bucketSlots + slot)
			isWritten := key.State != 0 || key.Record != nil
			slots++
			written += oneIf(isWritten)
			live += oneIf(isWritten && !s.isExpired(key, decay))
		}
	}
	return slots, written, live
}
