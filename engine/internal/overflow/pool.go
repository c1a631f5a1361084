package overflow

import "go.uber.org/atomic"

const (
	// A class's first sketch gets 1/initialDivisor of the pool, and each later one up to
	// growthFactor times the one before.
	initialDivisor = 128
	growthFactor   = 9
	// The largest sketch leaves 1/reserveDivisor of the pool for other classes and for
	// changes of limit. Their growth leaves 1/initialReserveDivisor for first sketches.
	reserveDivisor        = 3
	initialReserveDivisor = 8
)

// A Pool is the memory for the sketches of one or more stores. It is a hard cap, except
// that each store may have approx.MinBytes more.
type Pool struct {
	free  atomic.Int64 // first, for alignment on 32-bit platforms
	total int64
}

// NewPool returns a pool of maxBytes, or an empty one if that is negative.
func NewPool(maxBytes int64) *Pool {
	return &Pool{free: *atomic.NewInt64(max(maxBytes, 0)), total: max(maxBytes, 0)}
}

// FreeBytes returns the bytes that no sketch has reserved.
func (p *Pool) FreeBytes() int64 { return p.free.Load() }

func (p *Pool) reserve(bytes int64) bool {
	for {
		free := p.free.Load()
		if free < bytes {
			return false
		}
		if p.free.CompareAndSwap(free, free-bytes) {
			return true
		}
	}
}

// computeCopyableBytes returns the free bytes less a minimal sketch for each class that a store can
// have, or less a quarter of a small pool.
func (p *Pool) computeCopyableBytes() int64 {
	return max(p.free.Load()-min(maxSketches*minSketchBytes, p.total/4), 0)
}

// initialBytes shrinks as the pool runs out, so that later classes still get a sketch.
func (p *Pool) initialBytes() int64 { return min(p.total/initialDivisor, p.free.Load()/4) }

// growthBytes returns the most for the next sketch of a loaded class.
func (p *Pool) growthBytes() int64 {
	free := p.free.Load()
	return max(free-p.total/reserveDivisor, (free-p.total/initialReserveDivisor)/3, 0)
}

// copyBytes returns the most for a sketch that receives another's cells.
func (p *Pool) copyBytes() int64 { return max(p.growthBytes(), p.computeCopyableBytes()/3*2) }

// isNearlyExhausted reports whether another change of limit would get a much less accurate sketch, or none.
func (p *Pool) isNearlyExhausted() bool { return p.free.Load() < max(p.total/16, minSketchBytes) }
