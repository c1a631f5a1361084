package engine

import (
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/shard"
)

// A plan is the keys that share a limit, whatever that is changed or recompiled to.
type plan struct {
	// countedUntil is the time until which the budget counts the plan's rule, or 0 if it never did.
	// Only a rule that is counted can be a tag. It is first, for its alignment on 32-bit platforms.
	countedUntil atomic.Int64
	rule         atomic.Pointer[rule] // not used by the default plan, whose rule is the table's
}

// A planKind says where a plan's limit comes from.
type planKind uint8

const (
	// defaultPlan has [Config.Limit].
	defaultPlan planKind = iota
	// namedPlan is one of [Config.Plans].
	namedPlan
	// anonymousPlan is the keys for which [Config.LimitFunc] returns one limit.
	anonymousPlan
)

const (
	// planBytes allows for a named plan's rule, its grid and its entry in the map of names.
	planBytes = 768

	// An anonymous plan is counted for planLifetime after its last use, or the last sweep that
	// found it in a tag. Sweeps look for tags at planScanInterval.
	planLifetime     = time.Minute
	planScanInterval = 20 * time.Second
	planRenewalAge   = planLifetime - planScanInterval - 2*maxSweepInterval
)

func (c *core) defaultRule() *rule { return c.table.Rule().(*rule) }

// latest returns the current rule of the rule's plan.
func (r *rule) latest(now int64) *rule {
	if r.kind == defaultPlan {
		return r.core.defaultRule()
	}
	return r.plan.ruleAt(now)
}

// ruleAt returns the rule of a plan other than the default. It first compiles that again if the
// limiter's settings have changed, or if its states are to count from a later epoch.
func (p *plan) ruleAt(now int64) *rule {
	for {
		r := p.rule.Load()
		if r.settings == r.core.settings.Load() && r.grid().Step(now)-r.encoding.Epoch() <= r.horizon/2 {
			return r
		}
		if next := r.core.newRule(p, r.kind, r.configured, r, now); p.rule.CompareAndSwap(r, next) {
			return next
		}
	}
}

// anonymousRule returns the rule for a limit from [Config.LimitFunc]. If the budget has no
// memory for it, that is compiled for this caller alone.
func (c *core) anonymousRule(limit Limit, now int64) *rule {
	plans, hash := c.anonymousPlans(), maphash.Comparable(c.limitSeed, limit)
	if plans != nil {
		if p, _ := plans.Load(hash, now); p != nil && p.rule.Load().configured == limit {
			return p.rule.Load().count(now)
		}
	}
	p := new(plan)
	r := c.newRule(p, anonymousPlan, limit, nil, now)
	p.rule.Store(r)
	return r.count(now)
}

func (p *plan) needsRenewal(now int64) bool {
	return time.Duration(p.countedUntil.Load()-now) < planLifetime-planRenewalAge
}

// count has the budget count the rule for a while longer, if it is anonymous and there is memory.
// It returns the latest rule of the plan that is counted for that limit, or else of its own.
func (r *rule) count(now int64) *rule {
	c, until := r.core, saturate.After(now, planLifetime)
	if r.kind != anonymousPlan || !r.plan.needsRenewal(now) || c.anonymousPlans() == nil {
		return r.latest(now)
	}
	p := c.anonymousPlans().KeepSized(maphash.Comparable(c.limitSeed, r.configured), now, until, r.sizeBytes(), func(p *plan) {
		p.rule.Store(c.newRule(p, anonymousPlan, r.configured, r, now))
	})
	if p == nil || p.rule.Load().configured != r.configured { // two limits may share a hash
		return r.latest(now)
	}
	p.countedUntil.Store(until)
	r.armSweep()
	return p.ruleAt(now)
}

// canBeTag reports whether keys can be words under the rule.
func (r *rule) canBeTag() bool { return r.plan.countedUntil.Load() > 0 }

// anonymousPlans returns the map from a limit's hash to its plan, or nil if there is no memory for one.
func (c *core) anonymousPlans() *shard.Map[plan] {
	if c.anonymous.Load() == nil {
		plans, err := shard.NewMap[plan](shard.Config{Budget: c.memory.budget.tables}, 0)
		if err != nil {
			return nil
		}
		if !c.anonymous.CompareAndSwap(nil, plans) {
			plans.Table().Release()
		} else if c.memory.borrowed {
			plans.Table().ReleaseWhenCollected()
		}
	}
	return c.anonymous.Load()
}

// sweepPlans frees the anonymous plans that are neither in use nor any key's tag. It reports
// whether any is left.
func (c *core) sweepPlans(now int64) (occupied bool) {
	plans := c.anonymous.Load()
	if plans == nil {
		return false
	}
	if time.Duration(now-c.plansScannedAt.Load()) >= planScanInterval {
		c.plansScannedAt.Store(now)
		for part := range c.table.Parts {
			for slot, shape := 0, part.Shape(); shape.Tagged && slot < shape.Slots; slot++ {
				if tag := part.At(slot).Tag; tag != nil && tag.Rule().(*rule).plan.needsRenewal(now) {
					tag.Rule().(*rule).count(now)
				}
			}
		}
	}
	return plans.Sweep(now)
}

// namedPlan returns the plan of that name, or nil.
func (c *core) namedPlan(name string) *plan { return (*c.named.Load())[name] }

// setPlans does all that can fail before it changes anything. The caller holds core.changing.
func (c *core) setPlans(limits map[string]Limit, now int64) error {
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if err := c.validateLimit(limits[name]); err != nil {
			return fmt.Errorf("plan %q: %w", name, err)
		}
	}
	before := *c.named.Load()
	if !c.table.Reserve(int64(len(limits)-len(before)) * planBytes) {
		return fmt.Errorf("no memory is left for %d plans, which take %d bytes each: raise MaxBytes, or the Budget", len(limits), planBytes)
	}
	after, changes := make(map[string]*plan, len(limits)), map[*plan]Limit{}
	for name, limit := range limits {
		if after[name] = before[name]; after[name] == nil {
			after[name] = &plan{countedUntil: *atomic.NewInt64(math.MaxInt64)}
			after[name].rule.Store(c.newRule(after[name], namedPlan, limit, nil, now))
		} else if after[name].rule.Load().configured != limit {
			changes[after[name]] = limit
		}
	}
	c.named.Store(&after)
	if len(changes) > 0 {
		c.reconfigure(c.defaultRule().configured, changes)
	}
	c.expectAnnexes()
	return nil
}

// configuredRules yields the rules of the default plan and of the named ones.
func (c *core) configuredRules(yield func(*rule) bool) {
	if c.table == nil || !yield(c.defaultRule()) {
		return
	}
	for _, p := range *c.named.Load() {
		if !yield(p.rule.Load()) {
			return
		}
	}
}

// expectAnnexes keeps memory free for rings, if a plan may need them. The map of anonymous plans does so by itself.
func (c *core) expectAnnexes() {
	expected := false
	for r := range c.configuredRules {
		expected = expected || r.hasHistory
	}
	c.table.ExpectAnnexes(expected)
}
