package lease

import "go.uber.org/atomic"

// A view is all that a decision reads of an account, but for what has been spent. It
// never changes.
type view struct {
	limit        *Limit
	older, newer *Grant
	// A spender fetches ahead once it has passed the position refillAt, if refills is
	// set, or the time refreshAt.
	refillAt  uint64
	refills   bool
	refreshAt int64
	balance
	// pollAt is when a rationed key is next polled, or else 0.
	pollAt int64
	// cutOffUntil is for how long callers are spared an authority that has just failed.
	cutOffUntil int64
	round       *round
}

// A round is the next fetch for a key. Views share it until it has ended.
type round struct {
	claimed atomic.Bool
	ended   chan struct{}
	// ahead is made beforehand, so that a spender can fetch without allocating.
	ahead job
}

func newRound() *round { return &round{ended: make(chan struct{})} }

// claim reads first, so that callers who are too late leave the cache line shared.
func (r *round) claim() bool { return !r.claimed.Load() && r.claimed.CompareAndSwap(false, true) }

// Positions wrap around, and are compared by their distance.
func distance(from, to uint64) int64 { return int64(to - from) }

func later(a, b uint64) uint64 { return a + uint64(max(distance(a, b), 0)) }

// next returns the position of the first token that can still be spent, and its lease.
func (v *view) next(spent uint64, now int64) (uint64, *Grant) {
	switch {
	case now >= v.newer.deadline:
		return v.newer.end, v.newer
	case now < v.older.deadline && distance(spent, v.older.end) > 0:
		return later(spent, v.older.start), v.older
	}
	return later(spent, v.newer.start), v.newer
}

// inHand returns how many tokens can still be spent.
func (v *view) inHand(spent uint64, now int64) int64 {
	from, _ := v.next(spent, now)
	return max(distance(from, v.newer.end), 0)
}

// dropLeases leaves the view no tokens, and keeps their numbers from being used again.
func (v *view) dropLeases() {
	none := &Grant{start: v.newer.end, end: v.newer.end}
	v.older, v.newer, v.refills = none, none, false
}
