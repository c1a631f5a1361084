package approx

import "go.uber.org/atomic"

// frozen is set in every word of a page that is being replaced.
const frozen uint64 = 1 << 63

// A page is a run of one row's cells. A cell's value is its amount as of the epoch, so
// nothing has to be written for time to pass, and a value only ever rises.
type page struct {
	epoch int64
	words []atomic.Uint64
}

// allocate makes sure that a page has been there.
func (s *Sketch) allocate(at int, now int64) {
	if s.pages[at].Load() != nil {
		return
	}
	s.allocated.Inc()
	// The epoch must not be after latest, which under Keep this leaves as it is.
	if !s.pages[at].CompareAndSwap(nil, &page{epoch: s.advance(now), words: make([]atomic.Uint64, s.pageWords)}) {
		s.allocated.Dec()
	}
}

// renew replaces a page with one whose epoch is now, or with none if all its
// amounts have gone. Whoever meets a frozen word does the same, instead of waiting.
func (s *Sketch) renew(at int, old *page, now int64) {
	now = s.advance(now) // first, or what is dropped would be missed in the past
	drained := s.drained(old, now)
	var next *page
	for i := range old.words {
		word := old.words[i].Load()
		for word&frozen == 0 && !old.words[i].CompareAndSwap(word, word|frozen) {
			word = old.words[i].Load()
		}
		if word = s.subtract(word&^frozen, drained); word != 0 {
			if next == nil {
				next = &page{epoch: now, words: make([]atomic.Uint64, s.pageWords)}
			}
			next.words[i] = *atomic.NewUint64(word)
		}
	}
	if s.pages[at].CompareAndSwap(old, next) && next == nil {
		s.allocated.Dec()
	}
}

// Sweep frees the pages whose amounts have all gone by now, and reports whether
// any is left. It also renews those past half the horizon, so that readers need not
// allocate. Estimates do not depend on it.
func (s *Sketch) Sweep(now int64) (occupied bool) {
	for at := range s.pages {
		if p := s.pages[at].Load(); p != nil && (now-p.epoch > s.horizon/2 || s.isDrained(p, now)) {
			s.renew(at, p, now)
		}
	}
	return s.allocated.Load() > 0
}

func (s *Sketch) isDrained(p *page, now int64) bool {
	drained := s.drained(p, now)
	for i := range p.words {
		if s.subtract(p.words[i].Load()&^frozen, drained) != 0 {
			return false
		}
	}
	return true
}
