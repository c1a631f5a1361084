package overflow

import (
	"slices"

	"go.uber.org/atomic"

	"github.com/weir/weir/approx"
)

// A Store holds one limiter's sketches. Set Pool before use, and do not copy it after.
// On 32-bit platforms it must be 64-bit aligned.
type Store struct {
	// droppedAt is the latest time at which a sketch was dropped. Readings are no
	// earlier, or they would miss what it held.
	droppedAt   atomic.Int64
	list        atomic.Pointer[sketchList]  // nil if there is no sketch
	reservation atomic.Pointer[reservation] // nil until the first sketch
	Pool        *Pool
	// SketchOnly gives an ExactRate limit its largest sketch at once.
	SketchOnly bool
}

// A sketchList is immutable. A write counts only if the list was the same before and
// after it, and not sweeping.
type sketchList struct {
	sketches []*sketch // oldest first
	// sweeping is set while Sweep chooses the sketches to drop. A writer cancels that.
	sweeping bool
}

// A sketch is one generation of a class.
type sketch struct {
	// poolBytes is its reservation, until that is returned. It is first, for its alignment on 32-bit platforms.
	poolBytes atomic.Int64
	meter
	cells *approx.Sketch
	// limit is the one for which it was created.
	limit Limit
	// A prepaid sketch has approx.MinBytes beyond its reservation.
	prepaid bool
}

func (l *sketchList) all() []*sketch {
	if l == nil {
		return nil
	}
	return l.sketches
}

// findNewest returns the sketch in which a class is charged, or nil.
func (l *sketchList) findNewest(c *class) *sketch {
	for _, k := range slices.Backward(l.all()) {
		if k.class == *c {
			return k
		}
	}
	return nil
}

// Unused reports, with one load, that there is no sketch. Unlike [Store.Empty], it holds
// only for times read after the call.
func (s *Store) Unused() bool { return s.list.Load() == nil }

// Empty reports that every estimate is 0 from now on, until the next charge. It may be
// false although they are.
func (s *Store) Empty(now int64) bool {
	for _, k := range s.list.Load().all() {
		if !k.cells.Empty(k.tickAt(now)) {
			return false
		}
	}
	return s.droppedAt.Load() <= now
}

// Bytes returns the memory of the pages that are in use.
func (s *Store) Bytes() (bytes int64) {
	for _, k := range s.list.Load().all() {
		bytes += k.cells.Bytes()
	}
	return bytes
}

// Release returns the store's bytes to the pool, without waiting for the store to be collected.
// Its sketches stay in use.
func (s *Store) Release() {
	if r := s.reservation.Load(); r != nil {
		r.close()
	}
}

// Sweep frees the pages and sketches that are empty at now, and reports whether any
// sketch is left.
func (s *Store) Sweep(now int64) (occupied bool) {
	list, droppable := s.list.Load(), false
	for _, k := range list.all() {
		tick := k.tickAt(now)
		k.cells.Sweep(tick)
		droppable = droppable || k.cells.Empty(tick)
	}
	if droppable {
		s.dropEmpty(list, now)
	}
	return !s.Unused()
}

// dropEmpty replaces list before it tests the sketches. A racing write has then either
// allocated its page already, or will see that the list has changed.
func (s *Store) dropEmpty(list *sketchList, now int64) {
	sweeping := &sketchList{list.sketches, true}
	if !s.list.CompareAndSwap(list, sweeping) {
		return
	}
	var retained, dropped []*sketch
	for _, k := range list.sketches {
		if k.cells.Empty(k.tickAt(now)) {
			dropped = append(dropped, k)
		} else {
			retained = append(retained, k)
		}
	}
	for at := s.droppedAt.Load(); at < now && !s.droppedAt.CompareAndSwap(at, now); {
		at = s.droppedAt.Load()
	}
	var next *sketchList
	if retained != nil {
		next = &sketchList{sketches: retained}
	}
	// The bytes go back first, so that a writer that finds its sketch gone can afford another.
	for _, k := range dropped {
		s.getReservation().release(k.poolBytes.Load())
	}
	if !s.list.CompareAndSwap(sweeping, next) {
		for _, k := range dropped {
			s.getReservation().overdraw(k.poolBytes.Load())
		}
	}
}

// beginWrite reports whether list is current and writable. It cancels a sweep of list.
func (s *Store) beginWrite(list *sketchList) bool {
	if list != nil && list.sweeping {
		s.list.CompareAndSwap(list, &sketchList{sketches: list.sketches})
		return false
	}
	return s.list.Load() == list
}
