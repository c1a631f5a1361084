package overflow

import (
	"slices"
	"sort"

	"github.com/weir/weir/approx"
)

// Merge makes the usage in from's class count under to, as spent at now, in whole units
// and up to to's capacity. Charges may race with it. From's class is still read until
// it is empty, also if the pool has no memory for to's. From is nil if there was no limit before.
//
// isSoleLimit says that no other limit charges the store. The classes of the limits before
// from are then merged too, and are dropped if the pool is nearly exhausted.
func (s *Store) Merge(from, to *Limit, isSoleLimit bool, now int64) {
	source, destination := class{}, classify(to)
	if from != nil {
		source = classify(from)
	}
	if source == destination {
		return
	}
	if isSoleLimit && s.Pool.isNearlyExhausted() {
		s.replace(slices.DeleteFunc(slices.Clone(s.list.Load().all()), func(k *sketch) bool { return k.class == source || k.class == destination }), to, now)
	}
	// The newest sketch is the largest, and sizes the target.
	for _, k := range slices.Backward(s.list.Load().all()) {
		if (k.class == source || isSoleLimit && k.class != destination) && k.cells.Sweep(k.tickAt(now)) {
			s.absorb(k, to, now)
		}
	}
}

// replace drops sketches, and uses their bytes for to's class, which takes over their usage.
func (s *Store) replace(sketches []*sketch, to *Limit, now int64) {
	for _, k := range slices.Backward(sketches) {
		s.getReservation().release(k.poolBytes.Swap(0))
	}
	for _, k := range slices.Backward(sketches) {
		if !s.absorb(k, to, now) {
			return
		}
		for list := s.list.Load(); slices.Contains(list.all(), k); list = s.list.Load() {
			s.list.CompareAndSwap(list, &sketchList{sketches: slices.DeleteFunc(slices.Clone(list.sketches), func(other *sketch) bool { return other == k })})
		}
		s.absorb(k, to, now) // a caller with an outdated limit may have charged it meanwhile
	}
}

// absorb repeats if the list changes meanwhile, since the target may have been dropped.
// It returns false if there is no memory for a target.
func (s *Store) absorb(source *sketch, to *Limit, now int64) bool {
	c := classify(to)
	convert := func(amount uint64) uint64 {
		return c.toAmount(min(divideUp(amount, source.price), to.Capacity))
	}
	width := source.sketchConfig(source.cells.MaxBytes()).Width()
	for {
		list, target := s.prepareTarget(to, width, true)
		if target == nil {
			return false
		}
		now = max(now, s.droppedAt.Load())
		target.cells.Absorb(source.cells, source.tickAt(now), target.tickAt(now), convert)
		if s.list.Load() == list {
			return true
		}
	}
}

// prepareTarget returns a writable list, and its sketch for cells from rows of width. It
// adds one of at least the newest's size, or twice that if reuse is set. The target is
// nil if limit's class has no sketch and the pool has no memory.
func (s *Store) prepareTarget(limit *Limit, width uint64, reuse bool) (list *sketchList, target *sketch) {
	c := classify(limit)
	sketchBytes := c.findBytes(width, s.Pool.total)
	for added := false; ; {
		if list = s.list.Load(); !s.beginWrite(list) {
			continue
		}
		target = list.findNewest(&c)
		bytes := max(min(sketchBytes-list.getExtraBytes(), s.Pool.copyBytes()), s.chooseInitialBytes(limit))
		if target != nil && (added || reuse && bytes < 2*target.cells.MaxBytes() || bytes < target.cells.MaxBytes()) {
			return list, target
		}
		outcome := s.addSketch(list, limit, bytes)
		if outcome == NoMemory {
			return list, target
		}
		added = outcome == Added
	}
}

// findBytes returns the size of a sketch with rows of width cells, or about maxBytes if that
// is less. Where no size has that width, it aims for four times as many, because a cell
// that is copied raises every cell that it overlaps.
func (c *class) findBytes(width uint64, maxBytes int64) int64 {
	bytes := c.searchBytes(width, maxBytes)
	if c.sketchConfig(bytes).Width() > width {
		return c.searchBytes(4*width, maxBytes)
	}
	return bytes
}

func (c *class) searchBytes(minWidth uint64, maxBytes int64) int64 {
	const granularity = 8
	steps := sort.Search(int(min(maxBytes/granularity, 1<<30)), func(i int) bool {
		return c.sketchConfig(approx.MinBytes+int64(i)*granularity).Width() >= minWidth
	})
	return approx.MinBytes + int64(steps)*granularity
}
