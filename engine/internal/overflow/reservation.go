package overflow

import (
	"runtime"

	"go.uber.org/atomic"
)

// A reservation is one store's part of a pool. It has no pointer to the store, so that it can
// be closed once that has been collected.
type reservation struct {
	bytes atomic.Int64 // first, for its alignment on 32-bit platforms
	pool  *Pool
}

func (s *Store) getReservation() *reservation {
	if s.reservation.Load() == nil {
		if r := (&reservation{pool: s.Pool}); s.reservation.CompareAndSwap(nil, r) {
			runtime.AddCleanup(s, (*reservation).close, r)
		}
	}
	return s.reservation.Load()
}

func (r *reservation) reserve(bytes int64) bool {
	if !r.pool.reserve(bytes) {
		return false
	}
	r.bytes.Add(bytes)
	return true
}

// overdraw takes bytes even if the pool does not have them.
func (r *reservation) overdraw(bytes int64) {
	r.pool.free.Sub(bytes)
	r.bytes.Add(bytes)
}

// release returns up to that many bytes, since a close may have returned them already.
func (r *reservation) release(bytes int64) {
	for {
		held := r.bytes.Load()
		if released := min(held, bytes); r.bytes.CompareAndSwap(held, held-released) {
			r.pool.free.Add(released)
			return
		}
	}
}

// close may be called again, and then returns what has been reserved since.
func (r *reservation) close() { r.pool.free.Add(r.bytes.Swap(0)) }
