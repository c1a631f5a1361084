package shard

// An Entry is a key as a rebuild finds it. Its contents are final.
type Entry struct {
	Key
	// The state is under Rule and counts from Epoch: those of its tag, or else of its segment.
	Rule  Rule
	Epoch int64
	// Now is the time of the rebuild, in the units of the segment's rule.
	Now int64
	// Frugal is set once the budget has refused the rebuild: the key should take no more
	// memory than it has. It may get a tag only if Taggable is set.
	Frugal, Taggable bool
}

// NewAnnex returns an annex, all zero, to take the place of the entry's. It has
// that many words or more, unless the budget is short: then as many as the old one.
func (e *Entry) NewAnnex(words int) Annex {
	if e.Frugal {
		words = min(words, len(e.Annex.Words()))
	}
	if words == 0 {
		return Annex{}
	}
	return newAnnex(words)
}

// An Edit changes an entry's [Key]. A state of 0 with no record drops it. The edit must
// not write to the old annex. Any goroutine may run it, several times, and one of
// the results is kept.
type Edit func(*Entry)

type pendingEdit struct {
	fingerprint uint64
	now         int64
	apply       Edit
	enablesTags bool
}

// noEdit is that of every segment that was retired without one. No key has its
// fingerprint.
var noEdit = new(pendingEdit)

// Edit changes all that a key has at once, which no swap can, by rebuilding its segment. It
// needs no memory. The state that the edit leaves counts from the same epoch. A key that has
// expired under the segment's rule is not edited.
//
// It returns false if another rebuild came first: locate the key, and try again.
func (t *Table) Edit(p Probe, now int64, edit Edit) bool {
	// Whoever finishes the rebuild applies it, so a busy key cannot starve this caller.
	posted := p.segment.edit.CompareAndSwap(nil, &pendingEdit{fingerprint: p.fingerprint, now: now, apply: edit})
	t.rebuild(p.segment, p.fingerprint, now, false)
	return posted
}

// sealEdit returns the segment's edit, and keeps any from being posted later.
func (s *segment) sealEdit() *pendingEdit {
	if s.edit.CompareAndSwap(nil, noEdit) {
		return noEdit
	}
	return s.edit.Load()
}
