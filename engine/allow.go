package engine

import "github.com/weir/weir/shard"

// allowKey decides and counts a cost of 1, and returns the time. The key must be under the default rule.
func (c *core) allowKey(fingerprint uint64) (allowed bool, now int64) {
	probe := c.table.Locate(fingerprint)
	early := c.clock.Early()
	now = c.clock.Late(early.Now)
	hold := c.counts.Stripe(early.Processor).Hold()
	if r := ruleOf(probe); r.plainBucket != nil {
		allowed = r.plainBucket.allowAt(probe, now, false)
	} else {
		allowed = r.quick.allowAt(probe, now, false)
	}
	if allowed { // apart, so that no store's address waits for the key's cache line
		hold.Count(true)
		return true, now
	}
	hold.Count(false)
	return false, now
}

// allowSelected is [core.allowKey] for a key that may have a limit of its own. It takes the
// fields of a [selection], which then stay in registers.
func (c *core) allowSelected(fingerprint uint64, limit Limit, p *plan) (allowed bool, now int64) {
	probe := c.table.Locate(fingerprint)
	isDefault := p == nil && limit.isZero()
	if probe.Tagged() {
		probe.PrefetchTag()
	}
	early := c.clock.Early()
	now = c.clock.Late(early.Now)
	hold := c.counts.Stripe(early.Processor).Hold()
	// Only a bucket's admission ends here. Anything else reads the key again.
	if cell := probe.ReadQuickly(false); cell.Found() {
		if tag := probe.Tag(cell); tag != nil {
			tag.Prefetch()
			r := tag.Rule().(*rule)
			q, isSelected := r.bid(probe.WithEncoding(tag), now, 1), r.matches(limit, p) || isDefault && tag == probe.Encoding()
			if isSelected && !r.queues && q.passes(cell.State()) && cell.Swap(q.paid(cell.State())) {
				hold.Count(true)
				return true, now
			}
		}
	}
	probe, isWord := c.resolve(probe, &selection{limit, p})
	if r := ruleOf(probe); !isWord {
		allowed = allow(probe)
	} else {
		allowed = r.quick.allowAt(probe, now, true)
	}
	hold.Count(allowed)
	return allowed, now
}

// allow is Allow for the cases that a quick path leaves.
func allow(probe shard.Probe) bool {
	var out result
	decide(probe, request{cost: 1}, &out)
	out.rule.core.countCause(out.reason(out.outcome), out.outcome == approximately)
	return out.allowed()
}

// allowAgain takes over from a quick path that has lost its swap.
func allowAgain(probe shard.Probe) bool {
	backOff()
	return allow(probe)
}

// finishAllow takes over from a quick path that would admit with the state next,
// but has lost the swap or found no state to swap.
func (r *rule) finishAllow(probe shard.Probe, cell shard.Cell, next uint64, step int64) bool {
	if cell.State() != 0 {
		return allowAgain(probe)
	}
	return r.startsEmpty(step) && r.insert(probe, cell, next, step) || allow(probe)
}

type noQuickPath struct{}

func (noQuickPath) allowAt(probe shard.Probe, _ int64, _ bool) bool { return allow(probe) }

// A constant is the quick path of a limit that admits everything, or nothing.
type constant bool

func (c constant) allowAt(probe shard.Probe, _ int64, _ bool) bool {
	if probe.Read().Frozen() || ruleOf(probe).err() != nil { // if it is frozen, the limit may have changed
		return allow(probe)
	}
	if !c {
		ruleOf(probe).core.countCause(NeverFits, false)
	}
	return bool(c)
}
