package fuzz

import (
	"maps"
	"slices"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

// resolvePlan returns the plan whose limit applies under a name: that one if it exists, or else the default.
func resolvePlan(name string, limits map[string]engine.Limit) string {
	if _, exists := limits[name]; exists {
		return name
	}
	return noPlan
}

func (m *twin) hasWaiters(key int64) bool {
	return slices.ContainsFunc(m.waiters, func(w waiter) bool { return w.key == key })
}

func (m *twin) setLimit(limit engine.Limit) {
	limits := maps.Clone(m.limits)
	if limits[noPlan] = limit; !m.convertKeys(limits) {
		return
	}
	m.t.Logf("at %d, %s: SetLimit(%v)", m.now(), m.name, limit)
	if m.limiter.SetLimit(limit) != nil || m.limiter.Limit() != limit {
		m.t.Fatal("it was not set")
	}
}

// convertKeys gives the model new limits for existing plans, unless that takes a key out of range.
// It first resets each key whose conversion would depend on a former limit.
func (m *twin) convertKeys(limits map[string]engine.Limit) (ok bool) {
	if maps.Equal(limits, m.limits) {
		return true
	}
	getLimit := func(key int64) engine.Limit { return limits[resolvePlan(m.planOf[key], limits)] }
	for key := range int64(twinKeys) {
		if k := m.key(key); getLimit(key) != k.Limit() && k.MayHaveFormer() && !m.reset(key) {
			return false
		}
	}
	m.collectWaiters()
	next := m.copyState()
	for key := range int64(twinKeys) {
		if !next.beforeWaiters(key, false, func(k model.Key) (model.Key, bool) { return k.WithLimit(getLimit(key)), true }) {
			return false
		}
	}
	m.twinState, m.limits = next, limits
	return true
}

// setPlan changes, adds or, if limit is zero, removes a named plan.
func (m *twin) setPlan(name string, limit engine.Limit) {
	limits := maps.Clone(m.limits)
	if limits[name] = limit; limit == (engine.Limit{}) {
		delete(limits, name)
	}
	apply := func() {
		m.limits, limits = limits, maps.Clone(limits)
		delete(limits, noPlan)
		m.t.Logf("at %d, %s: SetPlans(%v)", m.now(), m.name, limits)
		if err := m.limiter.SetPlans(limits); err != nil {
			m.t.Fatal(err)
		}
	}
	if len(limits) != len(m.limits) {
		m.moveKeys(m.planOf, limits, apply)
	} else if m.convertKeys(limits) {
		apply()
	}
}

func (m *twin) assignPlan(key int64, name string) {
	planOf := m.planOf
	planOf[key] = name
	m.moveKeys(planOf, m.limits, func() {
		m.t.Logf("key %d is on plan %q", key, name)
		m.planOf = planOf
	})
}

// moveKeys calls apply, which moves keys between plans, unless one of them has waiters: those stay on their plan.
func (m *twin) moveKeys(planOf [twinKeys]string, limits map[string]engine.Limit, apply func()) {
	var moved []int64
	for key := range int64(twinKeys) {
		if resolvePlan(planOf[key], limits) != resolvePlan(m.planOf[key], m.limits) {
			moved = append(moved, key)
		}
	}
	if slices.ContainsFunc(moved, m.hasWaiters) {
		return
	}
	for _, key := range moved {
		// A plan that counts nothing would leave the key's usage under its previous plan.
		k, limit := m.key(key), limits[resolvePlan(planOf[key], limits)]
		if k.MayHaveFormer() || limit.Count() == 0 || !isInRange(k.WithLimit(limit)) {
			m.reset(key)
		}
		*k = k.WithLimit(limit)
		m.moveCounts[key]++
	}
	apply()
	for _, key := range moved {
		m.verifyKey(key)
		m.reserve(key, 0) // a move is stored by the key's next request
	}
}
