package lease

import (
	"math"
	"math/rand/v2"

	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/engine/prefetch"
)

// learn brings what a call has found out into its key's account.
func (n *Node) learn(c *call, received int64) {
	if n.accounts == nil || c.handsBack {
		return
	}
	if c.amends() {
		// Before the account is looked for: a reply that misses this has stored its view by then.
		n.amendments(c.fingerprint).Inc()
	}
	a := c.account
	if a == nil {
		a, _ = n.accounts.Load(c.fingerprint, received)
	}
	// A failure that is quick costs the next caller little, and is not worth the memory.
	if stalled := c.reply.Err != nil && received-c.sent >= int64(n.timeout/2); a == nil && (stalled || c.reply.RetryAfter > 0) {
		a = n.open(Target{c.fingerprint, c.limit}, &c.key, received)
	}
	if a == nil {
		return
	}

	a.mu.Lock()
	v := *a.view.Load()
	switch {
	case c.amends():
		v.trustedUntil, v.pollAt = 0, 0
		if c.verb == prefetch.Reset {
			v.dropLeases()
		}
		if c.reply.Err == nil && v.limit == c.limit {
			v.remaining, v.resetAt = c.reply.Remaining, saturate.After(received, c.reply.ResetAfter)
		}
	case c.reply.Err != nil:
		a.adopt(&v, c.limit)
		v.cutOff(n, c.sent, received)
	default:
		a.adopt(&v, c.limit)
		a.credit(n, &v, c, received)
	}
	a.publish(&v, c.round)
	a.mu.Unlock()
	// It must outlast any fetch that is begun from this view.
	n.accounts.Keep(a.fingerprint, received, saturate.After(max(received+trust, v.newer.deadline, v.cutOffUntil), n.timeout), nil)
}

// publish makes a view the account's, and ends a round if one is given. The caller holds mu.
func (a *account) publish(v *view, ended *round) {
	if ended != nil {
		v.round = newRound()
		defer close(ended.ended)
	}
	a.view.Store(v)
}

// giveUp ends a round whose caller has left before it was sent.
func (a *account) giveUp(r *round) {
	a.mu.Lock()
	defer a.mu.Unlock()
	v := *a.view.Load()
	a.publish(&v, r)
}

// adopt hands back the leases of another limit.
func (a *account) adopt(v *view, limit *Limit) {
	if v.limit != limit {
		a.handBack(v, math.MaxInt64)
		v.dropLeases()
		*v = view{limit: limit, older: v.older, newer: v.newer, round: v.round}
	}
}

// cutOff has the next attempt made without a caller, at a time that differs from key to key.
// A key that was known to be over its limit stays so, and gets no share on top.
func (v *view) cutOff(n *Node, sent, now int64) {
	v.refills, v.pollAt = false, 0
	v.refreshAt = now + n.lifetime + rand.Int64N(n.lifetime)
	if v.cutOffUntil = saturate.After(v.refreshAt+n.lifetime, n.timeout); sent < v.trustedUntil {
		v.trustedUntil = max(v.trustedUntil, v.cutOffUntil)
	}
}

// credit adds a reply's lease and balance to a view that is not yet published.
func (a *account) credit(n *Node, v *view, c *call, received int64) {
	l, leased := c.limit, c.reply.Granted
	if c.done != nil && leased > 0 {
		a.unleased.Add(min(c.ask.Cost, l.most))
		leased -= c.ask.Cost
	}
	if c.round != nil && leased > 0 {
		v.older.handBack()
		v.older, v.newer = v.newer, n.leaseOf(c, v.newer.end, leased)
		a.watch(v, received)
		n.health.leases.Inc()
		n.health.leased.Add(leased)
	}
	// A fetch on its way may have taken what this reply found missing.
	if v.cutOffUntil = 0; c.round == nil && v.round.claimed.Load() {
		return
	}
	v.balance = balanceOf(c, received)
	if c.amendments != n.amendments(c.fingerprint).Load() {
		v.trustedUntil = 0
	}
	if c.round == nil {
		return
	}

	dry := v.remaining < c.ask.Cost || v.pollAt != 0 && v.remaining < a.demand.part(1, l)
	if v.pollAt = 0; dry && a.demand.busy && l.isBucket() && n.leases(l, c.ask.Cost) {
		// Nodes that polled in step would keep their order, and the last would get nothing.
		v.pollAt = received + l.pause/2 + rand.Int64N(l.pause/2+1)
	}
	v.refills = leased > 0 && (v.pollAt != 0 || v.remaining/c.parts >= c.ask.Cost)
	v.refillAt = later(v.newer.end-uint64(float64(a.demand.part(1, l))*lowWater), v.older.end)
	if v.refreshAt = received + trust/2; leased > 0 {
		v.refreshAt = c.sent + n.lifetime*3/4
	}
}
