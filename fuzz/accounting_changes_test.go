package fuzz

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/engine"
)

var auditedPlanNames = []string{"first", "second"}

// configureSelection sets Plan and LimitFunc. Keys that are not audited have negative ids.
func (d *accountingDriver) configureSelection() {
	if d.hasFeature(withPlans) {
		d.config.Plans = map[string]engine.Limit{}
		for _, name := range auditedPlanNames {
			d.config.Plans[name] = oneOf(d.script, d.limits...)
		}
		d.config.Plan = func(id int64) string {
			if id < 0 {
				return [...]string{"", "first", "second"}[-id%3]
			}
			return d.keys[id].planName
		}
	}
	if d.hasFeature(withLimitFunc) {
		d.config.LimitFunc = func(id int64) engine.Limit {
			if id >= 0 {
				return d.keys[id].ownLimit
			}
			if id%2 == 0 {
				return d.limits[int(-id/2)%len(d.limits)]
			}
			return engine.Limit{}
		}
	}
}

func (d *accountingDriver) resolveLimit(key *auditedKey) engine.Limit {
	if key.ownLimit != (engine.Limit{}) {
		return key.ownLimit
	}
	if limit, found := d.config.Plans[key.planName]; found {
		return limit
	}
	return d.config.Limit
}

func (d *accountingDriver) changePlan(key *auditedKey) {
	key.planName = oneOf(d.script, "", auditedPlanNames[0], auditedPlanNames[1])
	d.recordSelection(key)
}

func (d *accountingDriver) changeOwnLimit(key *auditedKey) {
	key.ownLimit = oneOf(d.script, engine.Limit{}, oneOf(d.script, d.limits...), oneOf(d.script, d.limits...))
	d.recordSelection(key)
}

func (d *accountingDriver) recordSelection(key *auditedKey) {
	d.logCall(fmt.Sprintf("key %d has plan %q and LimitFunc result %q: %v", key.id, key.planName, key.ownLimit, d.resolveLimit(key)))
	key.selectionPending = true
	key.mayHavePreviousPlan = d.resolveLimit(key).Count() == 0 || slices.ContainsFunc(d.waiters, func(call *blockedCall) bool { return call.key == key })
	key.history.SelectLimit(d.resolveLimit(key))
}

// applySelections makes a request for each key with a selection pending, so that it is
// unambiguous which keys a following SetLimit or SetPlans applies to.
func (d *accountingDriver) applySelections() {
	for _, key := range d.keys {
		if key.selectionPending {
			d.takeCost(key, 1)
		}
	}
}

// prepareLimitChange precedes SetLimit and SetPlans. The oracle has no plans, so it drops its
// bound for a key that they may convert to another limit than its own.
func (d *accountingDriver) prepareLimitChange() {
	d.applySelections()
	for _, key := range d.keys {
		if key.mayHavePreviousPlan {
			key.history.Reset(d.clock.Now())
		}
	}
}

func (d *accountingDriver) callSetLimit(*auditedKey) {
	d.prepareLimitChange()
	d.config.Limit = oneOf(d.script, d.limits...)
	d.logCall(fmt.Sprintf("SetLimit(%v)", d.config.Limit))
	d.requireNoError(d.limiter.SetLimit(d.config.Limit))
	for _, key := range d.keys {
		key.history.SetLimit(d.clock.Now(), d.resolveLimit(key))
	}
}

// callSetPlans changes, adds or removes one plan.
func (d *accountingDriver) callSetPlans(*auditedKey) {
	d.prepareLimitChange()
	name, plans := oneOf(d.script, auditedPlanNames...), maps.Clone(d.config.Plans)
	_, existed := plans[name]
	removes := d.script.below(4) == 0
	if plans[name] = oneOf(d.script, d.limits...); removes {
		delete(plans, name)
	}
	d.logCall(fmt.Sprintf("SetPlans(%v)", plans))
	err := d.limiter.SetPlans(plans)
	if err != nil && d.capped && !existed { // a new plan may find no memory, and then nothing changes
		return
	}
	d.requireNoError(err)
	d.config.Plans = plans
	for _, key := range d.keys {
		if key.planName == name && (removes || !existed) {
			d.recordSelection(key)
		} else {
			key.history.SetLimit(d.clock.Now(), d.resolveLimit(key))
		}
	}
	d.applySelections() // either time of effect is valid for a key whose plan was added or removed
}

// restartLimiter replaces the limiter through a snapshot. Its tickets end with it.
func (d *accountingDriver) restartLimiter(key *auditedKey) {
	d.abortWaiters()
	var snapshot bytes.Buffer
	d.logCall("Snapshot")
	d.requireNoError(d.limiter.Snapshot(&snapshot))
	d.limiter.Close()
	if d.script.below(2) == 0 {
		d.pause(key)
	}
	restored, err := engine.Restore(d.config, &snapshot)
	d.logCall("Restore")
	if err != nil && d.config.MaxBytes > 0 && strings.Contains(err.Error(), "do not fit") {
		*d.script = nil // so small a cap may have no sketch left for some limit
		return
	}
	d.requireNoError(err)
	d.limiter, d.tickets = restored, nil
	d.buildLayers()
}
