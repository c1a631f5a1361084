package engine

import (
	"context"
	"math/bits"
	"time"

	"github.com/weir/weir/engine/internal/clock"
	"github.com/weir/weir/engine/internal/lease"
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/engine/internal/once"
	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/shard"
)

// A level is a request at one of its [Layers].
type level struct {
	probe  shard.Probe
	isWord bool // see [Limiter.locate]
	cell   shard.Cell
	// state is the one that pays, if a swap of the cell will do. Once the level is
	// charged, it and detail are those of its receipt.
	state  uint64
	now    int64
	detail *ledger.Receipt
}

func (l *level) charge(cost uint64) charge {
	c := charge{ruleOf(l.probe).receipt(l.probe, l.state, l.now), cost}
	c.detail = l.detail
	return c
}

// keep takes over the receipt of a request that was not plain.
func (l *level) keep(probe shard.Probe, res *result) {
	l.probe, l.isWord, l.state, l.now, l.detail = probe, false, res.state, res.now, res.detail
}

// A verdict is what the levels of a request say between them.
type verdict struct {
	// speaker is the level that refuses longest or, if none does, has the least remaining.
	speaker int
	answer
	outcome outcome
	// refusers has a bit for each level that refused, and inexact for each whose answer was approximate.
	refusers, inexact uint16
	// slowest is the level with the longest delay, which ends at due.
	slowest      int
	longestDelay time.Duration
	due, now     int64
	// terse is set if only the refusers matter, and a level need not speak.
	terse bool
	// early is the last reading of a clock, which was source.
	source *clock.Source
	early  clock.Reading
}

// costs are those of a request at each level.
type costs struct {
	cost       uint64
	perRequest uint16
}

func (c costs) at(level int) uint64 {
	if c.perRequest>>(level%16)&1 != 0 && int64(c.cost) >= 0 {
		return 1
	}
	return c.cost
}

// check weighs the request at a level, and charges nothing.
func (v *verdict) check(l *level, i int, req request) {
	probe := l.probe
	r := ruleOf(probe)
	if r.clock != v.source { // one early reading serves all that share a clock
		v.source, v.early = r.clock, r.clock.Early()
	}
	if !l.isWord {
		v.ask(l, i, req)
		return
	}
	cell := probe.ReadQuickly(false)
	v.now = r.clock.Late(v.early.Now)
	l.cell, l.state, l.now = cell, 0, v.now
	if v.terse && !r.queues {
		q := r.bid(probe, v.now, req.cost)
		if q.passes(cell.State()) {
			l.state = q.paid(cell.State())
			return
		}
		if q.price != 0 && int64(cell.State()) > 0 && r.plainBucket.outlasts(cell.State()-q.latest, r.clock.Ceiling()-v.now) {
			v.refusers |= 1 << i
			return
		}
	}
	switch a := r.quote(probe, cell.State(), v.now, req.cost, &l.state); {
	case l.state != 0 && a.delay <= req.patience:
		v.admit(i, a, exactly)
	case a.retryAfter > 0:
		v.refuse(i, a, exactly)
	default:
		v.ask(l, i, req)
	}
}

// charge charges each level in turn, unless one has refused. It refunds those before one that
// has lost its room since the check.
func (v *verdict) charge(levels []level, c costs, patience time.Duration) {
	for i := 0; i < len(levels) && v.refusers == 0; i++ {
		l := &levels[i]
		if l.state != 0 {
			if l.cell.Swap(l.state) {
				continue
			}
			backOff()
		}
		if v.ask(l, i, request{c.at(i), patience, take}); v.refusers != 0 {
			for i--; i >= 0; i-- {
				new(levels[i].charge(c.at(i))).refund(c.at(i), false)
			}
			return
		}
	}
}

// ask makes a request that is not plain.
func (v *verdict) ask(l *level, i int, req request) {
	var res result
	l.keep(decide(l.probe, req, &res), &res)
	v.now = res.now
	if !res.allowed() {
		v.refuse(i, res.answer, res.outcome)
	} else if req.verb != peek {
		v.admit(i, res.answer, res.outcome)
	}
}

func (v *verdict) note(i int, o outcome) {
	if o == approximately {
		v.inexact |= 1 << i
	}
}

func (v *verdict) admit(i int, a answer, o outcome) {
	v.note(i, o)
	if a.delay > v.longestDelay {
		v.slowest, v.longestDelay, v.due = i, a.delay, saturate.After(v.now, a.delay)
	}
	if v.refusers == 0 && (v.speaker < 0 || i == v.speaker || a.remaining < v.remaining || a.remaining == v.remaining && i < v.speaker) {
		v.speaker, v.answer, v.outcome = i, a, o
	}
}

// refuse ranks denials: one that is final, then by the wait, and last one that
// patience would undo.
func (v *verdict) refuse(i int, a answer, o outcome) {
	v.note(i, o)
	speaks := a.retryAfter > v.retryAfter
	switch {
	case v.refusers == 0:
		speaks = true
	case v.outcome >= neverFits || o >= neverFits:
		speaks = v.outcome < neverFits
	case (o == tooSlow) != (v.outcome == tooSlow):
		speaks = v.outcome == tooSlow
	}
	if v.refusers |= 1 << i; speaks {
		v.speaker, v.answer, v.outcome = i, a, o
	}
}

// decide checks every level, and then charges them.
func (v *verdict) decide(levels []level, c costs, patience time.Duration) {
	*v = verdict{speaker: -1}
	for i := range levels {
		v.check(&levels[i], i, request{c.at(i), patience, take}.asCheck())
	}
	v.charge(levels, c, patience)
}

// count counts a request in each limiter: as denied in those that refused or were overruled,
// and as admitted in the rest if it passed.
func (v *verdict) count(cores []*core, overruled uint16) {
	if v.speaker >= 0 && (v.outcome != exactly || v.isShed()) {
		cores[v.speaker].countCause(v.reason(v.outcome), false)
	}
	for inexact := v.inexact; inexact != 0; inexact &= inexact - 1 {
		cores[bits.TrailingZeros16(inexact)].countCause(OverLimit, true)
	}
	processor, counted := v.early.Processor, uint(v.refusers|overruled)
	for _, c := range cores {
		if denied := counted&1 != 0; denied || v.refusers == 0 {
			c.countOn(processor, !denied)
		} else if counted == 0 {
			return
		}
		counted >>= 1
	}
}

// issue fills in a ticket.
func (v *verdict) issue(levels []level, c costs, t *Ticket) {
	if t.report(ruleOf(levels[v.speaker].probe), v.answer, v.outcome); !t.Allowed {
		return
	}
	if t.use, t.Delay = once.New(v.early.Processor), v.longestDelay; len(levels) > 1 {
		t.rest = allocateCharges(len(levels) - 1)
	}
	for i := range levels {
		// Field by field, since a copy of a whole charge would go through the stack.
		held, l := t.chargeAt(i), &levels[i]
		held.rule, held.fingerprint, held.state, held.epoch = ruleOf(l.probe), l.probe.Fingerprint(), l.state, l.probe.Epoch()
		held.now, held.detail, held.cost, held.perRequest = l.now, l.detail, c.at(i), c.perRequest>>i&1 != 0
	}
}

// sleep waits out the longest delay of a ticket, if the caller waits.
func (v *verdict) sleep(ctx context.Context, levels []level, waits bool, t *Ticket) error {
	if !t.Allowed || t.Delay == 0 || !waits {
		return nil
	}
	slowest := ruleOf(levels[v.slowest].probe)
	if left := slowest.core.sleep(ctx, v.due); left > 0 {
		t.cancel(&lease.Caller{Context: ctx})
		t.Decision, t.speaker = Decision{Name: slowest.core.name, RetryAfter: left}, slowest
		return t.setCanceled(ctx.Err())
	}
	return nil
}
