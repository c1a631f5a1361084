package engine

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/weir/weir/engine/internal/clock"
	"github.com/weir/weir/engine/internal/grid"
	"github.com/weir/weir/engine/internal/lease"
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/shard"
)

// A rule is a compiled limit. It is immutable: a new limit is a new rule. The work is here, and
// not in [Limiter], because the compiler inlines far less into generic code.
//
// There may be one for each key, so it is small, and what a bucket's Allow reads is in two cache lines.
type rule struct {
	// encoding is the tag of the rule's keys. Those of the default rule use their segment's.
	encoding   shard.Encoding
	configured Limit
	plan       *plan
	// plainBucket is quick, if that is a bucket. It spares the commonest limits a dispatch.
	plainBucket *buckets
	// decay is how far a state falls in a step.
	decay uint64
	clock *clock.Source
	kind  planKind
	// hasHistory is set if keys may need an annex, and queues if what fits may still have to wait.
	hasHistory, queues bool
	// isConstant is set if the limit admits everything or nothing, and so changes no state.
	isConstant bool
	// isGoverned is set if a throttle, a warm-up or shedding applies.
	isGoverned bool
	// enforced is what states are under. With an authority that is the node's share of the
	// configured limit. A constant rule has that of the rule before it, or else a zero Burst.
	enforced ledger.Limit
	maxCost  uint64
	// horizon is how many steps past its epoch a state can count.
	horizon   int64
	quick     quickPath
	algorithm algorithm
	core      *core
	// maxCount is at least the highest count that the plan has had on the same slots. Words hold
	// totals up to it, so lowering a count changes none of them.
	maxCount int64
	settings *settings
	extras   *ruleExtras // nil for most rules
}

// ruleExtras are the fields that few rules need.
type ruleExtras struct {
	// shared is what an authority is asked for, and localShare what is enforced in an outage.
	shared     *lease.Limit
	localShare Limit
	// initial is what a key with no state holds under [Config.InitialUsage], before the step initialUntil.
	initial      *ledger.Account
	initialUntil int64
	// err is why the configured limit is invalid.
	err error
}

// newRule compiles a limit for a plan at a time, to follow the rule previous if that is not nil.
// An invalid limit gives a rule that denies everything, and has [rule.err] set.
func (c *core) newRule(p *plan, kind planKind, limit Limit, previous *rule, now int64) *rule {
	r := rule{configured: limit, plan: p, kind: kind, core: c, clock: c.clock, settings: c.settings.Load(), maxCount: limit.count}
	if err := c.validateLimit(limit); err != nil {
		r.extras = &ruleExtras{err: fmt.Errorf("%w: %q: %w", ErrInvalidLimit, limit, err)}
	}
	var compiled *rule
	if r.extras != nil || limit.count == 0 {
		compiled = newConstantRule(r, previous)
	} else {
		compiled = newCountingRule(r, previous)
	}

	var epoch int64
	if now > 0 { // a caller's clock must not be read before the first decision
		epoch = compiled.grid().Step(now)
	}
	compiled.encoding = shard.NewEncoding(compiled, epoch)
	compiled.setInitialUsage(previous, now)
	if compiled.isConstant || c.fleet != nil { // otherwise its first key does, so that an unused limiter stays small
		c.counts.Spread()
	}
	return compiled
}

func newCountingRule(base rule, previous *rule) *rule {
	if base.core.fleet != nil {
		base.core.fleet.attachAuthority(&base, previous)
	}
	limit := base.enforcedLimit()
	base.maxCost, base.maxCount, base.isGoverned = uint64(limit.Burst()), base.core.chooseMaxCount(limit, previous), base.settings.isGoverned
	r := newAlgorithm(base, limit)
	switch {
	case r.core.memory.sketchOnly:
		r.quick = noQuickPath{}
	case r.isGoverned:
		r.quick = governor{r}
	}
	r.plainBucket, _ = r.quick.(*buckets)
	return r
}

// newConstantRule leaves the plan's keys under the rule before, where their usage goes on expiring.
func newConstantRule(r rule, previous *rule) *rule {
	if previous != nil && previous.countsUsage() {
		r.enforced, r.algorithm, r.maxCount = previous.enforced, previous.algorithm, previous.maxCount
		r.decay, r.horizon, r.hasHistory = previous.decay, previous.horizon, previous.hasHistory
	} else {
		r.enforced.Shape, r.decay, r.horizon = nanosecondShape, 1, math.MaxInt64
	}
	r.isConstant, r.quick = true, constant(r.configured == Unlimited())
	if r.configured == Unlimited() {
		r.maxCost = math.MaxInt64
	}
	return &r
}

// differOnlyInCount reports whether two limits are the same windows but for their count.
func differOnlyInCount(a, b Limit) bool {
	a.count = b.count
	return a == b && !b.isRefillingBucket()
}

// countsUsage is false for a constant rule that no other came before. It has no keys.
func (r *rule) countsUsage() bool { return r.enforced.Burst > 0 }

// enforcedLimit returns the limit that rule.enforced is the arithmetic of.
func (r *rule) enforcedLimit() Limit {
	switch {
	case r.isConstant && r.countsUsage():
		return sourceRule(&r.enforced).enforcedLimit()
	case r.sharedLimit() != nil:
		return r.extras.localShare
	}
	return r.configured
}

// sourceRule returns the rule that a ledger's limit was compiled for.
func sourceRule(limit *ledger.Limit) *rule { return limit.Source.(*rule) }

// String returns the text of the enforced limit.
func (r *rule) String() string { return r.enforcedLimit().String() }

// sharedLimit returns what the authority is asked for, or nil if it is not asked.
func (r *rule) sharedLimit() *lease.Limit {
	if r.extras == nil {
		return nil
	}
	return r.extras.shared
}

// err returns why the rule's limit is invalid, or nil.
func (r *rule) err() error {
	if r.extras == nil {
		return nil
	}
	return r.extras.err
}

func (r *rule) grid() *grid.Grid { return &r.enforced.Grid }

// ruleOf returns the rule that a probe is for.
func ruleOf(probe shard.Probe) *rule { return probe.Rule().(*rule) }

// Decay implements [shard.Rule].
func (r *rule) Decay() uint64 { return r.decay }

// Expired implements [shard.Expirer], for the keys that have the rule as their tag.
func (r *rule) Expired(state uint64) bool {
	return r.isExpired(state, r.encoding.Epoch(), r.clock.Now())
}

func (r *rule) isExpired(state uint64, epoch, now int64) bool {
	return r.decayed(state, r.grid().Step(now)-epoch) == 0
}

// decayed returns what is left of a state after that many steps.
func (r *rule) decayed(state uint64, steps int64) uint64 {
	overflow, fall := bits.Mul64(uint64(max(steps, 0)), r.decay)
	if overflow != 0 {
		return 0
	}
	return state - min(fall, state)
}

// readsWordsOf reports whether a state and an annex under the rule old mean the same under this one.
func (r *rule) readsWordsOf(old *rule) bool {
	return r == old || r.enforced.ID == old.enforced.ID && r.enforced.Bucket == old.enforced.Bucket &&
		bits.Len64(uint64(r.maxCount)) == bits.Len64(uint64(old.maxCount)) && r.maxCount >= old.maxCount
}

// A moment is when a request is decided.
type moment struct {
	now int64
	// step is that of now on the limit's grid, or a later one that has begun.
	step int64
	// epoch is the step that the key's state counts from.
	epoch int64
}

func (r *rule) moment(probe shard.Probe, now int64) moment {
	return momentOf(probe, now, r.grid().Step(now))
}

// momentOf is [rule.moment] for the callers that cannot afford a call.
func momentOf(probe shard.Probe, now, step int64) moment {
	return moment{now, max(step, probe.Epoch()), probe.Epoch()}
}

// segmentStep returns a time in the units that the table expects with a probe.
func segmentStep(probe shard.Probe, now int64) int64 {
	return probe.SegmentEncoding().Rule().(*rule).grid().Step(now)
}
