package engine

import (
	"cmp"
	"time"

	"github.com/weir/weir/engine/internal/cpu"
	"github.com/weir/weir/engine/internal/lease"
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/engine/prefetch"
	"github.com/weir/weir/shard"
)

// outageRetry is the RetryAfter of a request that only the authority could admit.
const outageRetry = time.Second

// A digest returns a key as an authority knows it. It is called only if that is asked.
type digest func() prefetch.Key

// A sharedResult has a grant if the authority admitted the request, and else its receipt.
type sharedResult struct {
	result
	grant *lease.Grant
	probe shard.Probe // that the receipt is for
}

func (r *rule) target(probe shard.Probe) lease.Target {
	return lease.Target{Fingerprint: probe.Fingerprint(), Limit: r.sharedLimit()}
}

// ask puts a request as the authority is asked it. A cost that can never pass is a
// look at the balance.
func (r *rule) ask(req request) lease.Ask {
	if req.cost > uint64(r.sharedLimit().Burst) {
		return lease.Ask{Mode: lease.Peek}
	}
	ask := lease.Ask{Cost: int64(req.cost)}
	if req.verb == peek {
		ask.Mode = lease.Peek
	}
	if r.queues || req.verb >= book {
		ask.Patience = req.patience
	}
	return ask
}

// decide is [decide] for a key that may have an authority. The error is the context's.
func (out *sharedResult) decide(caller *lease.Caller, probe shard.Probe, digest digest, req request) (err error) {
	r := ruleOf(probe)
	if r.sharedLimit() == nil {
		if out.decideHere(probe, req); out.rule.sharedLimit() == nil {
			return nil
		}
		// A limit was set meanwhile, and has decided by its share. That is no outage.
		(&charge{out.receipt, req.cost}).refund(req.cost, false)
		probe, r = out.probe, out.rule
	}
	var a lease.Answer
	node, target, ask, now := r.core.fleet.Node, r.target(probe), r.ask(req), r.clock.Now()
	outcome := node.Local(target, ask, now, &a)
	if outcome == lease.Unknown {
		key := digest()
		outcome, err = node.Remote(caller, target, &key, ask, &a)
		now = r.clock.Now()
	}
	switch {
	case err != nil:
		out.refuse(r, probe, now)
		out.outcome = exactly // the caller has left, which says nothing of the authority
		return err
	case outcome == lease.CutOff:
		out.decideAlone(probe, req, a.Pending)
	default:
		if out.accept(r, probe, &a, now); r.queues && a.RetryAfter > 0 && a.Remaining >= ask.Cost {
			out.outcome = tooSlow
		}
	}
	switch {
	case int64(req.cost) < 0:
		out.retryAfter, out.outcome = 0, negativeCost
	case req.cost > uint64(r.sharedLimit().Burst):
		out.retryAfter, out.outcome = 0, neverFits
	case req.cost == 0 && req.verb == peek: // an authority denies it to a key in debt
		out.retryAfter, out.delay = 0, 0
	}
	return nil
}

// check is a peek that never asks the authority, and so may admit what it would not.
func (out *sharedResult) check(probe shard.Probe, req request) {
	r := ruleOf(probe)
	if req = req.asCheck(); r.sharedLimit() == nil {
		out.decideHere(probe, req)
		return
	}
	var a lease.Answer
	ask, now := r.ask(req), r.clock.Now()
	ask.Mode = lease.Check
	r.core.fleet.Local(r.target(probe), ask, now, &a)
	out.accept(r, probe, &a, now)
}

func (out *sharedResult) decideHere(probe shard.Probe, req request) {
	out.probe, out.grant = decide(probe, req, &out.result), nil
}

func (out *sharedResult) accept(r *rule, probe shard.Probe, a *lease.Answer, now int64) {
	out.answer, out.outcome = answer{a.Remaining, a.RetryAfter, a.ResetAfter, a.Delay}, exactly
	out.receipt, out.grant, out.probe = r.receipt(probe, 0, now), a.Grant, probe
}

func (out *sharedResult) refuse(r *rule, probe shard.Probe, now int64) {
	out.accept(r, probe, &lease.Answer{RetryAfter: outageRetry}, now)
	out.outcome = unavailable
}

// decideAlone applies the outage policy. A waiter books nothing on the share, whose turns
// come far more slowly than they will once the authority is back.
func (out *sharedResult) decideAlone(probe shard.Probe, req request, pending *lease.Pending) {
	r := ruleOf(probe)
	switch policy, now := r.core.fleet.outage, r.clock.Now(); {
	case r.sharedLimit() == nil: // the limit has changed
		out.decideHere(probe, req)
	case policy == prefetch.AllowAll:
		out.accept(r, probe, &lease.Answer{Remaining: r.sharedLimit().Burst}, now)
		out.outcome = approximately
	case (req.cost > 0 || req.verb != peek) && (policy == prefetch.DenyAll || req.cost > r.maxCost):
		out.refuse(r, probe, now)
	default:
		if req.verb == book {
			req.verb = take
		}
		if out.decideHere(probe, req); out.outcome == exactly {
			out.outcome = approximately
		}
	}
	if !out.allowed() {
		pending.Withdraw()
	}
}

// holdShared fills in the ticket of one limiter.
func (t *Ticket) holdShared(res *sharedResult, cost uint64) {
	t.report(res.rule, res.answer, res.outcome)
	t.hold(cpu.Current(), res.receipt, cost)
	t.first.grant = res.grant
}

// settleGrant is [settlement.submit] for what the authority admitted. A debt that cannot
// reach it goes to the node's share.
func (s *settlement) settleGrant(caller *lease.Caller, grant *lease.Grant) (given bool, err error) {
	if !s.isDebt {
		return grant.Refund(caller, int64(s.units)), nil
	}
	limit := cmp.Or(s.rule.latest(s.rule.clock.Now()).sharedLimit(), s.rule.sharedLimit())
	if grant.Owe(caller, limit, int64(min(s.units, ledger.MaxDebt+uint64(limit.Burst)))) {
		return false, nil
	}
	return s.submit()
}
