package lease

import (
	"sync"
	"time"
	"unsafe"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/engine/prefetch"
)

// accountHolds is the most that an account points to: a view, its round with a channel,
// two leases and a timer, as the allocator rounds them.
const accountHolds = int64(unsafe.Sizeof(view{})+unsafe.Sizeof(round{})+2*unsafe.Sizeof(Grant{})) + 2*128 + 4*16

// An account is what a node keeps of a key that is busy or denied.
type account struct {
	// The atomics come first, for their alignment on 32-bit platforms.
	spent atomic.Uint64
	// unleased turns spent into demand: it adds what was admitted without a lease, and
	// takes off the tokens that were skipped.
	unleased atomic.Int64
	// waiting is the cost of the callers who wait for the round.
	waiting atomic.Int64
	// denials counts those since the last fetch, up to busyCalls.
	denials atomic.Int32
	view    atomic.Pointer[view]

	fingerprint uint64
	key         prefetch.Key

	mu      sync.Mutex // held to replace the view, and guards the rest. No decision takes it.
	demand  demand
	watched bool // by a timer, for its leases' deadlines
}

var noLease = new(Grant)

func (a *account) init(t Target, key *prefetch.Key) {
	a.fingerprint, a.key = t.Fingerprint, *key
	a.view.Store(&view{limit: t.Limit, older: noLease, newer: noLease, round: newRound()})
}

// spend takes a cost from the view's leases, and returns the position after it.
func (a *account) spend(v *view, ask Ask, now int64) (to uint64, from *Grant) {
	for {
		spent := a.spent.Load()
		first, lease := v.next(spent, now)
		switch to = first + uint64(ask.Cost); {
		case distance(first, v.newer.end) < ask.Cost:
			return 0, nil
		case ask.Mode != Take:
			return first, lease
		case a.spent.CompareAndSwap(spent, to):
			if first != spent {
				a.passOver(v, spent, first)
			}
			return to, lease
		}
	}
}

// decide answers a request from the account alone, if it can.
func (a *account) decide(n *Node, limit *Limit, ask Ask, now int64, out *Answer) Outcome {
	for {
		v := a.view.Load()
		if v.limit != limit {
			return Unknown
		}
		if position, lease := a.spend(v, ask, now); lease != nil {
			*out = Answer{Remaining: min(v.remaining+distance(position, v.newer.end), limit.Burst), ResetAfter: until(v.resetAt, now), Grant: lease}
			if ask.Mode == Take && (now >= v.refreshAt || v.refills && distance(v.refillAt, position) >= 0 && now >= v.pollAt) {
				n.fetchAhead(a, v, prefetch.Take, ask.Cost)
			}
			return Answered
		}
		if a.view.Load() == v { // or else a newer view may have tokens
			return a.deny(n, v, ask, now, out)
		}
	}
}

// deny answers a request that no lease can pay, if the authority need not be asked.
func (a *account) deny(n *Node, v *view, ask Ask, now int64, out *Answer) Outcome {
	l := v.limit
	wait, room := v.wait(l, ask, now)
	if v.pollAt != 0 && ask.Cost <= l.most && ask.Patience == 0 && ask.Mode != Peek && now < v.trustedUntil {
		if rationed := a.ration(n, v, ask.Cost, now); rationed > wait {
			wait, room = rationed, 0
		}
	}
	switch {
	case wait == 0 && now >= v.cutOffUntil:
		return Unknown
	case wait == 0:
		if now >= v.refreshAt {
			n.fetchAhead(a, v, prefetch.Peek, ask.Cost)
		}
		return CutOff
	case now >= v.trustedUntil-trust/2 && (now >= v.cutOffUntil || now >= v.refreshAt):
		n.fetchAhead(a, v, prefetch.Peek, ask.Cost)
	}
	if a.denials.Load() < busyCalls {
		a.denials.Inc()
	}
	*out = Answer{Remaining: room, RetryAfter: wait, ResetAfter: max(until(v.resetAt, now), wait)}
	return Answered
}

// ration polls if that is due, and returns how long callers are denied meanwhile. One who
// comes back after that finds the poll's tokens, or asks the authority.
func (a *account) ration(n *Node, v *view, cost, now int64) time.Duration {
	due := max(v.pollAt, v.fitsAt(v.limit, cost, now))
	wait := until(saturate.After(due, time.Duration(v.limit.grace)), now)
	if now >= due && wait > 0 {
		n.fetchAhead(a, v, prefetch.Take, cost)
	}
	return wait
}
