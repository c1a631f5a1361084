package engine

import "github.com/weir/weir/shard"

// A selection is the limit that a request is for: that of [Config.LimitFunc] unless it is
// zero, or else that of a named plan unless it is nil, or else the default.
type selection struct {
	limit Limit
	plan  *plan
}

// selectLimit fills in a zero selection. Returning one would copy it through memory, which stalls.
func (l *Limiter[K]) selectLimit(key K, s *selection) {
	if l.limitOf != nil {
		s.limit = l.limitOf(key)
	}
	if l.planOf != nil && s.limit.isZero() {
		s.plan = l.core.namedPlan(l.planOf(key))
	}
}

// matches reports whether the rule is that of a selection other than the default.
func (r *rule) matches(limit Limit, p *plan) bool {
	own := &r.configured
	return r.plan == p || own.count == limit.count && own.period == limit.period && own.option == limit.option && own.kind == limit.kind && r.kind == anonymousPlan
}

// locate returns a probe for the key and the rule of its limit. If isWord is set, a quick path
// may use the probe: the key has no state under another rule.
func (l *Limiter[K]) locate(key K) (probe shard.Probe, isWord bool) {
	probe = l.core.prefetchKey(l.hasher.Sum(key))
	if !l.core.selects {
		return probe, true
	}
	var s selection
	l.selectLimit(key, &s)
	return l.core.resolve(probe, &s)
}

// probeFor is [Limiter.locate] for a caller who takes no quick path.
func (l *Limiter[K]) probeFor(key K) shard.Probe {
	probe, _ := l.locate(key)
	return probe
}

// prefetchKey starts to load a key's state and tag, so that finding its limit overlaps with that.
//
//go:noinline
func (c *core) prefetchKey(fingerprint uint64) shard.Probe {
	if c.fleet != nil { // nothing will read the key's state, which would show that its rule is out of date
		return c.table.LocateLatest(fingerprint)
	}
	probe := c.table.Locate(fingerprint)
	if probe.Tagged() {
		probe.PrefetchTag()
	}
	return probe
}

// resolve is the second half of [Limiter.locate]. A known key's tag avoids the lookup of its limit.
func (c *core) resolve(probe shard.Probe, s *selection) (_ shard.Probe, isWord bool) {
	isDefault := s.plan == nil && s.limit.isZero()
	if !probe.Tagged() && isDefault {
		return probe, true
	}
	if cell := probe.ReadQuickly(false); cell.Found() && c.fleet == nil {
		switch tag := probe.Tag(cell); {
		case tag == probe.Encoding():
			if isDefault {
				return probe, true
			}
		case tag != nil:
			if tag.Prefetch(); tag.Rule().(*rule).matches(s.limit, s.plan) {
				return probe.WithEncoding(tag), true
			}
		}
	}
	switch {
	case isDefault:
		return probe, false
	case s.plan != nil:
		return probe.WithEncoding(&s.plan.ruleAt(c.clock.Now()).encoding), false
	}
	return probe.WithEncoding(&c.anonymousRule(s.limit, c.clock.Now()).encoding), false
}

// locate returns a probe for a key and the rule's plan, for any path but a quick one.
func (r *rule) locate(fingerprint uint64) shard.Probe {
	probe := r.core.table.Locate(fingerprint)
	if r.kind == defaultPlan {
		return probe
	}
	return probe.WithEncoding(&r.encoding)
}

// locateLatest is [rule.locate] for a caller who must not use a rule that is being replaced.
// It converts the key's segment, if a change of limit has yet to.
func (r *rule) locateLatest(fingerprint uint64) shard.Probe {
	for {
		now := r.clock.Now()
		latest := r.latest(now)
		probe := latest.locate(fingerprint)
		if ruleOf(probe) == latest {
			return probe
		}
		r.core.table.Rebuild(probe, segmentStep(probe, now))
	}
}
