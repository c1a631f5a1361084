package overflow

import (
	"slices"

	"github.com/weir/weir/approx"
)

const (
	// maxSketches bounds the work of a reading.
	maxSketches = 64
	// sketchOverheadBytes covers a sketch struct and its list entry.
	sketchOverheadBytes = 256
	minSketchBytes      = approx.MinBytes + sketchOverheadBytes
	// maxOccupancy is where a class grows. The sketch that it leaves gives 0.4% of
	// new keys an estimate above 0.
	maxOccupancy = 0.25
	// One charge in occupancyInterval checks the occupancy.
	occupancyInterval = 16
)

// addSketch appends to list a sketch for limit, with up to bytes from the pool, or of
// the minimum size if that is more.
func (s *Store) addSketch(list *sketchList, limit *Limit, bytes int64) Outcome {
	prepaid, extraBytes := !list.hasPrepaid(), list.getExtraBytes()
	if len(list.all()) >= maxSketches || s.Pool.FreeBytes()+extraBytes < approx.MinBytes {
		return NoMemory
	}
	k := &sketch{meter: meter{classify(limit), limit.Grid}, limit: *limit, prepaid: prepaid}
	var err error
	if k.cells, err = approx.NewSketch(k.sketchConfig(max(bytes+extraBytes, approx.MinBytes))); err != nil {
		panic(err) // classify returns only valid parameters
	}
	poolBytes := max(k.cells.MaxBytes()-extraBytes, 0)
	if k.poolBytes.Store(poolBytes); !s.getReservation().reserve(poolBytes) {
		return Raced // the bytes were free when the caller chose the size
	}
	if !s.list.CompareAndSwap(list, &sketchList{sketches: append(slices.Clip(list.all()), k)}) {
		s.getReservation().release(poolBytes)
		return Raced
	}
	return Added
}

func (l *sketchList) hasPrepaid() bool {
	return slices.ContainsFunc(l.all(), func(k *sketch) bool { return k.prepaid })
}

// getExtraBytes returns by how much the list's next sketch may exceed its bytes from the pool.
func (l *sketchList) getExtraBytes() int64 {
	if l.hasPrepaid() {
		return -sketchOverheadBytes
	}
	return approx.MinBytes
}

func (s *Store) chooseInitialBytes(limit *Limit) int64 {
	if s.SketchOnly && limit.ExactRate {
		free := s.Pool.FreeBytes()
		return max(min(free/4*3, free-minSketchBytes), 0) // which leaves a sketch for a change of limit
	}
	return s.Pool.initialBytes()
}

// growIfLoaded gives k's class a sketch of at least twice the size, if k is loaded at
// tick and the pool has the bytes. Half of maxSketches is reserved for new classes.
func (s *Store) growIfLoaded(list *sketchList, k *sketch, tick int64) {
	current := k.cells.MaxBytes()
	bytes := min(growthFactor*max(current, s.Pool.total/initialDivisor), s.Pool.growthBytes())
	if bytes >= 2*current && len(list.sketches) < maxSketches/2 && k.cells.Occupancy(tick) > maxOccupancy {
		s.addSketch(list, &k.limit, bytes)
	}
}
