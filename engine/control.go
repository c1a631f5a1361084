package engine

import (
	"errors"
	"fmt"
)

// Peek tells whether [Limiter.Take] would charge a cost of n, and if not, when. It
// charges and stores nothing, so Remaining and ResetAfter are as they stand.
func (l *Limiter[K]) Peek(key K, n int64) (d Decision) {
	if l.digester != nil {
		return l.decisionShared(key, request{uint64(n), forever, peek})
	}
	var res result
	decide(l.probeFor(key), request{uint64(n), forever, peek}, &res)
	res.rule.report(res.answer, res.outcome, &d)
	return d
}

// Reset forgets what a key has spent, reserved and owes, under every limit that it has had.
// Its tickets so far refund nothing, and its waiters book again. It
// returns false if the key still has usage in the sketch, which cannot forget one key
// by itself, or if the authority did not answer.
func (l *Limiter[K]) Reset(key K) (asNew bool) {
	if l.digester != nil {
		return l.resetShared(key)
	}
	probe, ws := l.probeFor(key), &l.core.waiters
	if ws.lineCount.Load() > 0 {
		defer ws.unbookKey(probe.Fingerprint())()
	}
	return reset(probe)
}

// Name returns [Config.Name].
func (l *Limiter[K]) Name() string { return l.core.name }

// Limit returns the limit of keys that have neither a plan nor a limit of their own.
func (l *Limiter[K]) Limit() Limit { return l.core.defaultRule().configured }

// SetLimit changes [Config.Limit]. Decisions go on meanwhile. It visits every key, and each is
// under the new limit by the time that it returns.
//
// What a key has used carries over, so its remaining capacity is the new capacity less that. A
// bucket is at worst left empty, but for its waiters and debt. If a window's length changes, or
// the algorithm does, what is still held counts as spent at the change. A key that comes back to
// a limit has no more capacity than if it had stayed. Waiters book again, in order, unless a
// reservation is behind them.
func (l *Limiter[K]) SetLimit(limit Limit) error {
	c := l.core
	if err := c.validateLimit(limit); err != nil {
		return fmt.Errorf("engine: SetLimit: %w", err)
	}
	defer c.lockForChange()()
	if limit != c.defaultRule().configured {
		c.reconfigure(limit, nil)
	}
	return nil
}

// SetPlans replaces [Config.Plans]. Keys keep their usage, as with [Limiter.SetLimit]. After an
// error, nothing has changed.
func (l *Limiter[K]) SetPlans(plans map[string]Limit) error {
	if l.planOf == nil {
		return errors.New("engine: SetPlans: Config.Plan is not set, so no key would be on any: give New a function from a key to its plan's name")
	}
	defer l.core.lockForChange()()
	if err := l.core.setPlans(plans, l.core.clock.Exact()); err != nil {
		return fmt.Errorf("engine: SetPlans: %w", err)
	}
	return nil
}

func (c *core) lockForChange() (unlock func()) {
	c.clock.Exact() // see [core.anchor]
	c.changing.Lock()
	return c.changing.Unlock
}
