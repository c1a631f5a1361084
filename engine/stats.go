package engine

import (
	"github.com/weir/weir/engine/internal/clock"
	"github.com/weir/weir/engine/internal/cpu"
	"github.com/weir/weir/engine/prefetch"
)

// A limiter's counts are by [Reason], but that OverLimit has every denial: the quick paths
// of Allow say only yes or no, and the others add their cause.
const countApproximate = uint8(reasonCount)

// Stats are a limiter's figures. The counts are exact, run from [New], and never fall.
type Stats struct {
	// Admitted and Denied count requests, whatever their cost. In shadow mode, Denied is
	// those that would have been. A layer counts a denial only if it refused.
	Admitted, Denied int64
	// DeniedFor divides Denied by [Reason].
	DeniedFor [InvalidLimit + 1]int64
	// Overflow counts the requests that were [Decision.Approximate] for want of memory, and
	// Degraded those that the outage policy decided.
	Overflow, Degraded int64

	// Keys have a place in memory, though some may have expired. Evictions counts the
	// expired ones that have been dropped.
	Keys, Evictions int64
	// Bytes is what the limiter holds of its [Config.MaxBytes], or of its Budget.
	Bytes int64

	// Throttle is the share of its limits that is in force, after [Limiter.Throttle] and warm-up.
	Throttle float64
	// Shadow is set in shadow mode.
	Shadow bool
	// Authority is zero unless there is one.
	Authority prefetch.Status
}

// Stats returns the figures as they stand. It holds up no decision, and takes time in
// proportion to a thousandth of the keys.
func (l *Limiter[K]) Stats() Stats {
	c := l.core
	// Denials first: each has been counted for its cause by then.
	overLimit := c.counts.Sums()[OverLimit]
	counts := c.counts.Sums()
	s := Stats{Admitted: counts[NotDenied], Throttle: c.steering.share.load(), Shadow: c.shadow.Load()}
	for reason := NeverFits; reason < reasonCount; reason++ {
		s.DeniedFor[reason], s.Denied, overLimit = counts[reason], s.Denied+counts[reason], overLimit-counts[reason]
	}
	// A call that has been counted for its cause alone would make it dip.
	s.DeniedFor[OverLimit] = clock.Raise(&c.overLimit, overLimit)
	s.Denied += s.DeniedFor[OverLimit]

	s.Keys, s.Bytes = c.table.Len(), c.table.Bytes()+c.sketches.Bytes()
	if plans := c.anonymous.Load(); plans != nil {
		s.Bytes += plans.Table().Bytes()
	}
	s.Evictions = c.evictions.Load()
	if c.fleet == nil {
		s.Overflow = counts[countApproximate]
		return s
	}
	keys, bytes := c.fleet.Memory()
	s.Keys, s.Bytes = s.Keys+keys, s.Bytes+bytes
	s.Degraded, s.Authority = counts[countApproximate]+counts[Unavailable], c.fleet.Status()
	return s
}

// count is for every request, and countCause before it for one that is not plainly
// admitted or over its limit. Allow and Take count through a [tally.Hold] instead.
func (c *core) count(allowed bool) { c.countOn(cpu.Current(), allowed) }

func (c *core) countOn(p cpu.Processor, allowed bool) {
	kind := OverLimit
	if allowed {
		kind = NotDenied
	}
	c.counts.Stripe(p).Add(uint8(kind), 1)
}

func (c *core) countCause(reason Reason, approximate bool) {
	if reason > OverLimit {
		c.counts.Add(uint8(reason), 1)
	}
	if approximate {
		c.counts.Add(countApproximate, 1)
	}
}

func (c *core) countDecision(d *Decision) {
	if d.Reason > OverLimit || d.Approximate {
		c.countCause(d.Reason, d.Approximate)
	}
	c.count(d.Allowed)
}
