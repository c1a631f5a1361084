package engine

import "context"

// SetShadow turns [Config.Shadow] on or off. Usage stays as it is, and so do callers who
// are waiting already.
func (l *Limiter[K]) SetShadow(on bool) { l.core.shadow.Store(on) }

// conclude counts a decision, and then overrules it in shadow mode.
func (c *core) conclude(d *Decision) {
	if c.countDecision(d); c.shadow.Load() {
		d.overrule()
	}
}

// overrule leaves a negative cost refused: that is the caller's fault, and not the limit's.
func (d *Decision) overrule() {
	d.Allowed, d.Shadow, d.Delay = d.Reason != NegativeCost, true, 0
}

// takeInShadow books nothing for a caller who would have waited, as that caller goes now.
// The error is the context's, or what Wait returns for a negative cost.
func (l *Limiter[K]) takeInShadow(ctx context.Context, key K, req request, t *Ticket) error {
	var res sharedResult
	err := l.decideShared(ctx, key, request{req.cost, patienceOf(ctx), take}, &res)
	t.holdShared(&res, req.cost)
	err = t.setCanceled(err)
	if l.core.countDecision(&t.Decision); err != nil {
		return err
	}
	if t.overrule(); !t.Allowed {
		return res.refusal(req)
	}
	return nil
}
