package shard

// Rebuild replaces the probe's segment with one or two whose epoch is now, that
// hold only its live keys and are sized for them. If another goroutine has
// begun that, Rebuild finishes it. It returns a new probe for the key.
func (t *Table) Rebuild(p Probe, now int64) Probe {
	t.rebuild(p.segment, p.fingerprint, now, false)
	return t.Locate(p.fingerprint)
}

// rebuild needs only the low bits of the fingerprint, to find the directory.
// If it is to be roomy, the successors have room for the expired keys too.
func (t *Table) rebuild(s *segment, fingerprint uint64, now int64, roomy bool) {
	if s.successors.Load() == nil {
		t.replace(s, fingerprint, max(now, s.epoch), roomy)
	}
	t.redirect(s, fingerprint)
}

func (t *Table) replace(s *segment, fingerprint uint64, now int64, roomy bool) {
	edit := s.sealEdit()
	now = max(now, edit.now) // whoever applies an edit must not do so in its caller's past
	job := copying{decay: s.decayed(now), Encoding: Encoding{now, s.rule}, edit: edit}
	counted := s.freeze(job.decay)
	job.annexes = sealIndex(&s.annexes, noAnnexes)
	needsRewrite := s.sealRecords() != noRecords || s.tagged || edit.apply != nil
	// Read before the successors: while there are none, this target follows s's rule.
	to := t.target.Load()
	for refusedBytes := int64(0); s.successors.Load() == nil; job.frugal = true {
		if job.converts = to.rule != s.rule; job.converts {
			job.rule = to.rule
			job.epoch, job.rewrite = to.convert()
		} else if needsRewrite && t.rewrite != nil {
			job.rewrite = t.rewrite(job.Encoding)
		}
		c := s.rewriteKeys(&job, counted, now)
		expired := int64(c.expected)
		if !roomy {
			c.expected = 0
		}
		p := t.plan(s, c, fingerprint, refusedBytes)
		successors := s.copyLive(p, &job)
		growth := p.slotGrowth + successors[0].extraBytes() - s.extraBytes()
		if successors[1] != successors[0] {
			growth += successors[1].extraBytes()
		}
		// Reserved last, so that helpers with a copy each do not use up the
		// budget between them.
		if !t.budget.reserve(growth) {
			if !job.frugal {
				continue
			}
			// The slots alone may be affordable, so plan would not refuse them by itself.
			if p.refusedBytes == 0 && (p.slotGrowth > 0 || successors[0] != successors[1]) {
				refusedBytes = growth
				continue
			}
			// A rebuild must end. The same annexes and records can take more chunks in new slots.
			t.budget.overdraw(growth)
		}
		if s.successors.CompareAndSwap(nil, successors) {
			t.budget.release(-growth)
			if expired > 0 && t.evictions != nil {
				t.evictions.Add(expired)
			}
			return
		}
		t.budget.release(growth)
	}
}

// A census counts the keys of a frozen segment.
type census struct {
	live      int
	liveUpper int // those of them that a split would send to the second half
	// pending counts inserts that the freeze cut off. Leaving room for them
	// keeps racing inserters from rebuilding each other's claims away for ever.
	pending int
	// expected counts expired keys that are to have room, should they come back.
	expected int
	// tagged is set if the successors need tags.
	tagged bool
}

// freeze makes the segment's contents final, and counts them.
func (s *segment) freeze(decay uint64) census {
	var written, live, liveUpper uint
	for i := range s.buckets {
		b := &s.buckets[i]
		for slot := range bucketSlots {
			word := &b.states[slot]
			state := word.Load()
			for state&frozen == 0 && !word.CompareAndSwap(state, state|frozen) {
				state = word.Load()
			}
			state &^= frozen
			isLive := oneIf(state > decay)
			written += oneIf(state != 0)
			live += isLive
			// Read after the state: a written state implies its fingerprint.
			liveUpper += isLive & uint(s.half(b.fingerprints[slot].Load()))
		}
	}
	return census{live: int(live), liveUpper: int(liveUpper), pending: s.taken() - int(written), expected: int(written - live)}
}

// A plan describes a segment's successors.
type plan struct {
	shapes [2]shape // the second only for a split
	// slotGrowth is how many more bytes they take than the segment, or fewer,
	// leaving annexes and records aside.
	slotGrowth   int64
	refusedBytes int64
}

// plan sizes the successors. It keeps the old size if the budget refuses that, or has
// refused an earlier copy refusedBytes.
func (t *Table) plan(s *segment, c census, fingerprint uint64, refusedBytes int64) plan {
	shapeFor := func(keys, expected int) shape {
		return shape{keys, t.bucketsFor(keys + c.pending + expected), c.tagged}
	}
	refuse := func(bytes int64) plan {
		unchanged := shape{c.live, len(s.buckets), c.tagged}
		return plan{[2]shape{unchanged}, unchanged.bytes() - s.slotBytes(), bytes}
	}
	if refusedBytes != 0 {
		return refuse(refusedBytes)
	}

	p := plan{shapes: [2]shape{shapeFor(c.live, c.expected)}}
	if t.mustSplit(c.live + c.pending + c.expected) {
		// The directory goes first, so that it can always name the successors.
		if refused := t.deepen(fingerprint, s.depth+1); refused != 0 {
			return refuse(refused)
		}
		p.shapes = [2]shape{shapeFor(c.live-c.liveUpper, c.expected/2), shapeFor(c.liveUpper, c.expected/2)}
	}
	p.slotGrowth = p.shapes[0].bytes() + p.shapes[1].bytes() - s.slotBytes()
	if !t.budget.affordsSlots(p.slotGrowth) {
		return refuse(p.slotGrowth)
	}
	return p
}
