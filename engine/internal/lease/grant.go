package lease

import (
	"go.uber.org/atomic"

	"github.com/weir/weir/engine/prefetch"
)

// A Grant is what the authority gave in one reply: a caller's own cost, or a lease. But
// for its counts, it never changes once it is seen.
type Grant struct {
	// refunded is what has gone back to the authority, and unspent what is yet to. They are
	// first, for their alignment on 32-bit platforms.
	refunded, unspent atomic.Int64
	// A lease is the tokens from start up to end, until its deadline.
	start, end uint64
	deadline   int64
	account    *account
	source
}

// A source is where a grant came from.
type source struct {
	node        *Node
	limit       *Limit
	fingerprint uint64
	key         prefetch.Key
	receipt     prefetch.Receipt
}

// Refund gives back units that were spent from the grant: to the key's leases while it is
// one of them, and otherwise to the authority. It reports whether anything was given back.
func (g *Grant) Refund(caller *Caller, units int64) bool {
	for a := g.account; g.deadline != 0; {
		// Read first: if the swap succeeds, no later lease has been spent from since the check.
		spent := a.spent.Load()
		if v := a.view.Load(); g != v.older && g != v.newer || g.node.clock.Now() >= g.deadline {
			break
		}
		if a.spent.CompareAndSwap(spent, spent-uint64(units)) {
			return true
		}
	}
	c := g.refund(units)
	return g.node.amend(caller, c) && c.reply.Granted > 0
}

func (g *Grant) refund(units int64) *call {
	c := g.node.newCall(Target{g.fingerprint, g.limit}, &g.key, prefetch.Refund, Ask{Cost: units})
	c.receipt, c.refundedBefore = g.receipt, g.refunded.Add(units)-units
	return c
}

// Owe charges the grant's key for units that it has spent already, under a limit that may
// have changed since. It returns false if the authority did not answer.
func (g *Grant) Owe(caller *Caller, limit *Limit, units int64) bool {
	n, t := g.node, Target{g.fingerprint, limit}
	ask := Ask{Cost: units}
	if a := n.find(t, n.clock.Now()); a != nil {
		if v := a.view.Load(); v.limit == limit {
			if _, lease := a.spend(v, ask, n.clock.Now()); lease != nil {
				return true
			}
		}
	}
	return n.amend(caller, n.newCall(t, &g.key, prefetch.Owe, ask))
}

// Reset has the authority forget a key once some channels are closed, and reports whether it
// answered. The channels have a timeout of their own, as waiting for them is no fault of the authority's.
func (n *Node) Reset(t Target, key *prefetch.Key, after []chan struct{}) bool {
	var behind Caller
	defer behind.begin(n).Stop()
	for _, closed := range after {
		if !behind.until(closed) {
			return false
		}
	}
	return n.amend(new(Caller), n.newCall(t, key, prefetch.Reset, Ask{}))
}
