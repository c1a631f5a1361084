package engine

import (
	"context"
	"time"

	"github.com/weir/weir/engine/internal/cpu"
	"github.com/weir/weir/engine/internal/lease"
	"github.com/weir/weir/engine/prefetch"
)

// turns is a request at [Layers] that are asked one after another, since some have an
// authority, shed, or are in shadow mode.
type turns struct {
	verdict
	levels   [MaxLayers]level
	grants   [MaxLayers]*lease.Grant
	layers   int
	costs    costs
	patience time.Duration
	// shadows has a bit for each level in shadow mode, and overruled for those that refused.
	shadows, overruled uint16
}

// anyInShadow is kept out of generic code, where each load would be a call.
//
//go:noinline
func anyInShadow(cores []*core) bool {
	for _, c := range cores {
		if c.shadow.Load() {
			return true
		}
	}
	return false
}

// decideInTurn decides a request. Unless it is to be thorough, it stops at the first refusal.
func (l *Layers[R]) decideInTurn(caller *lease.Caller, req R, s *turns, thorough bool) error {
	s.layers, s.early.Processor = len(l.layers), cpu.Current()
	for i := range l.layers {
		s.levels[i].probe, _ = l.layers[i].place(req)
		if l.layers[i].core.shadow.Load() && int64(s.costs.cost) >= 0 {
			s.shadows |= 1 << i
		}
	}
	err := s.decide(caller, func(level int) prefetch.Key { return l.layers[level].digest(req) }, thorough)
	if s.count(l.cores, s.overruled); l.observes {
		l.observe(req, s.refusers|s.overruled)
	}
	return err
}

func (l *Layers[R]) allowInTurn(req R) bool {
	s := turns{costs: costs{cost: 1}}
	_ = l.decideInTurn(new(lease.Caller), req, &s, false) // it has no context to end
	return s.refusers == 0
}

func (l *Layers[R]) acquireInTurn(ctx context.Context, req R, c costs, waits bool, t *Ticket) error {
	s := turns{costs: c, patience: patienceOf(ctx)}
	if err := l.decideInTurn(&lease.Caller{Context: ctx}, req, &s, true); err != nil {
		t.report(ruleOf(s.levels[s.speaker].probe), s.answer, s.outcome)
		return t.setCanceled(err)
	}
	if s.speaker < 0 { // none is enforced
		s.speaker, s.outcome, t.Shadow = 0, exactly, true
	}
	s.issue(s.levels[:s.layers], c, t)
	for i := 0; t.Allowed && i < s.layers; i++ {
		if t.chargeAt(i).grant = s.grants[i]; s.overruled>>i&1 != 0 {
			*t.chargeAt(i) = heldCharge{}
		}
	}
	return s.sleep(ctx, s.levels[:s.layers], waits, t)
}

// decide first looks for a refusal that is certain without a round trip. It then charges
// each level in turn, and refunds those before one that refuses.
func (s *turns) decide(caller *lease.Caller, digest func(level int) prefetch.Key, thorough bool) (err error) {
	var res sharedResult
	s.speaker = -1
	for i := 0; i < s.layers && (s.refusers == 0 || thorough); i++ {
		if res.check(s.levels[i].probe, s.request(i)); !res.allowed() && !s.inShadow(i) && !res.isShed() {
			s.refuse(i, res.answer, res.outcome)
		}
	}
	if s.refusers != 0 {
		return nil
	}
	for i := 0; i < s.layers && (s.refusers == 0 || thorough) && err == nil; i++ {
		l, req := &s.levels[i], s.request(i)
		if s.refusers != 0 { // a wider limit may have a longer wait
			req = req.asCheck()
		}
		err = res.decide(caller, l.probe, func() prefetch.Key { return digest(i) }, req)
		switch {
		case s.inShadow(i) && s.refusers != 0: // the request would not have reached it
		case !res.allowed() && s.inShadow(i) && err == nil:
			res.rule.core.countCause(res.reason(res.outcome), res.outcome == approximately)
			s.overruled |= 1 << i
		case !res.allowed():
			if s.refusers == 0 {
				s.refund(caller, i)
			}
			s.refuse(i, res.answer, res.outcome)
		case s.refusers == 0:
			l.keep(res.probe, &res.result)
			if s.grants[i], s.now = res.grant, res.now; s.inShadow(i) {
				s.note(i, res.outcome)
			} else {
				s.admit(i, res.answer, res.outcome)
			}
		}
	}
	return err
}

func (s *turns) inShadow(level int) bool { return s.shadows>>level&1 != 0 }

func (s *turns) request(level int) request { return request{s.costs.at(level), s.patience, take} }

func (s *turns) refund(caller *lease.Caller, levels int) {
	for i := levels - 1; i >= 0; i-- {
		if cost := s.costs.at(i); s.grants[i] == nil {
			new(s.levels[i].charge(cost)).refund(cost, false)
		} else if cost > 0 {
			s.grants[i].Refund(caller, int64(cost))
		}
	}
}
