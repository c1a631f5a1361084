package engine

import "github.com/weir/weir/engine/internal/lease"

// settings are what every rule of a limiter is compiled for. They are immutable, and a rule is
// out of date if its settings are not the limiter's.
type settings struct {
	// isGoverned is set if a throttle, a warm-up or shedding applies.
	isGoverned bool
	// With an authority, throttle scales the limit that is asked for, and nodeCount divides the local share.
	throttle  float64
	nodeCount int64
}

// reconfigure compiles the default limit again, gives some named plans new limits, and converts
// every key. The caller holds core.changing.
func (c *core) reconfigure(defaultLimit Limit, planLimits map[*plan]Limit) {
	old := c.defaultRule()
	c.activate(c.newRule(old.plan, defaultPlan, defaultLimit, old, c.clock.Exact()), planLimits)
}

// activate is [core.reconfigure] with the default rule compiled.
func (c *core) activate(nextDefault *rule, planLimits map[*plan]Limit) {
	now, oldDefault := c.clock.Exact(), c.defaultRule()
	replaced := map[*rule]*rule{oldDefault: nextDefault}

	bookAgain := c.waiters.unbookAll()
	for p, limit := range planLimits {
		old := p.rule.Load()
		replaced[old] = c.newRule(p, namedPlan, limit, old, now)
		p.rule.Store(replaced[old])
	}
	c.table.SetRule(nextDefault, c.conversionTo(nextDefault), bookAgain)
	c.expectAnnexes()
	for old, next := range replaced {
		next.mergeSketch(old)
	}
	if c.fleet != nil && (nextDefault.configured != oldDefault.configured || len(planLimits) > 0) {
		c.fleet.turnstiles.recallAll()
	}
}

// changeSettings has every rule compiled again, if change alters the settings. It reports
// whether it did. The caller holds core.changing.
func (c *core) changeSettings(change func(*settings)) bool {
	next := *c.settings.Load()
	if change(&next); next == *c.settings.Load() {
		return false
	}
	c.settings.Store(&next)
	c.reconfigure(c.defaultRule().configured, nil)
	return true
}

// validateLimit returns why the limiter cannot have a limit, or nil.
func (c *core) validateLimit(limit Limit) error {
	if err := limit.Validate(); err != nil || c.fleet == nil || limit.count == 0 {
		return err
	}
	return lease.ValidatePeriod(limit.Period())
}
