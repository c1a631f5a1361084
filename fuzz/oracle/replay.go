package oracle

import (
	"slices"
	"time"
)

// A replay applies events to an account, and defers each reservation until its date.
type replay struct {
	account
	pending []*Request // in order of date
	// isLimitUnknown holds from when a ticket charges a key that may have been evicted, and has
	// moved since, until its next request. The limiter has only the ticket's limit for it.
	isLimitUnknown bool
	mayLackSketch  bool
}

// computeMinUsage returns a lower bound of the usage that target was admitted on top of.
func (h *History) computeMinUsage(target *Request) float64 {
	p := replay{mayLackSketch: h.MayLackSketch, account: account{
		firstUse: map[string]time.Time{}, maxExpiry: map[string]time.Time{},
		hasDebt: h.hasOverage || h.hasDelay, hasApproximate: h.hasApproximate, hasExact: h.hasExact, isCapped: h.Capped, hasRefund: h.hasRefund, hasDelay: h.hasDelay,
	}}
	end := target.getChargeTime()
	for index, e := range h.events {
		if index >= target.index && !e.time.Before(end) {
			break
		}
		if index == target.index || index > target.index && e.kind == overageEvent {
			continue
		}
		p.chargePending(e.time, index)
		p.applyEvent(e)
	}
	p.chargePending(end, target.index)
	return p.computeUsage()
}

// chargePending advances to now, and charges the reservations that precede the event at index.
func (p *replay) chargePending(now time.Time, index int) {
	for ; len(p.pending) > 0; p.pending = p.pending[1:] {
		r := p.pending[0]
		if order := r.startTime.Compare(now); order > 0 || order == 0 && r.index > index {
			break
		}
		p.advanceTo(r.startTime)
		p.addReservation(float64(r.cost))
	}
	p.advanceTo(now)
}

func (p *replay) applyEvent(e event) {
	switch e.kind {
	case requestEvent:
		p.isLimitUnknown = false
		p.applyRequest(e.request)
	case overageEvent:
		if p.isLimitUnknown = p.isLimitUnknown || e.selected && p.computeUsage() <= tolerance; !p.isLimitUnknown {
			p.addCharge(float64(e.units), (*ledger).addOverage)
		}
	case resetEvent:
		p.pending = nil
		p.reset()
	case changeEvent:
		p.convertPending(e.definition)
		p.changeLimit(e.definition, e.selected || p.mayLackSketch)
	}
}

func (p *replay) applyRequest(r *Request) {
	switch {
	case !r.counted:
	case r.isDeferred():
		p.pending = append(p.pending, r)
		slices.SortStableFunc(p.pending, func(a, b *Request) int { return a.startTime.Compare(b.startTime) })
	default:
		p.addCharge(float64(r.cost), (*ledger).addCharge)
	}
}

// convertPending turns a bucket's reservations into debt. A window's keep their dates if only
// the count changes, and may otherwise exceed the next limit.
func (p *replay) convertPending(next *definition) {
	if len(p.pending) == 0 || next.countsUsage() && next.identity == p.current.identity {
		return
	}
	if p.current.isBucket() {
		for _, r := range p.pending {
			p.addReservation(float64(r.cost))
		}
	}
	p.pending = nil
}
