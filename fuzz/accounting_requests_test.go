package fuzz

import (
	"context"
	"fmt"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/oracle"
)

// pickRequestCost returns a cost of at least minCost. It exceeds the capacity only with no
// selection pending, as whether such a request changes the key's limit is not specified.
func (d *accountingDriver) pickRequestCost(key *auditedKey, minCost int64) int64 {
	capacity := max(d.resolveLimit(key).Burst(), 1)
	cost := oneOf(d.script, 0, 1, 1, capacity/10, capacity/3, capacity/2, 1+d.script.below(capacity), capacity, capacity+1)
	if key.selectionPending {
		cost = min(cost, capacity)
	}
	return max(cost, minCost)
}

func (d *accountingDriver) beginRequest(key *auditedKey, method oracle.Method, cost int64) *oracle.Request {
	key.selectionPending = false
	return key.history.BeginRequest(d.clock.Now(), method, cost)
}

// recordDecision reports the result of a call that did not block.
func (d *accountingDriver) recordDecision(key *auditedKey, request *oracle.Request, decision engine.Decision) {
	if decision.Allowed {
		d.requireNoError(key.history.Admit(request, d.clock.Now().Add(decision.Delay), decision.Approximate))
	} else {
		d.requireNoError(key.history.Deny(request, decision.RetryAfter, decision.Approximate))
	}
}

func describeDecision(decision engine.Decision) string {
	return fmt.Sprintf("%v, remaining %d, delay %v, retry after %v, approximate %t",
		decision.Reason, decision.Remaining, decision.Delay, decision.RetryAfter, decision.Approximate)
}

func (d *accountingDriver) callAllow(key *auditedKey) {
	if d.capped { // Allow does not tell whether the sketch decided
		d.takeCost(key, 1)
		return
	}
	allowed := d.limiter.Allow(key.id)
	d.logCall(fmt.Sprintf("Allow(%d): %t", key.id, allowed))
	d.recordDecision(key, d.beginRequest(key, oracle.Allow, 1), engine.Decision{Allowed: allowed})
}

func (d *accountingDriver) callTake(key *auditedKey) { d.takeCost(key, d.pickRequestCost(key, 0)) }

func (d *accountingDriver) takeCost(key *auditedKey, cost int64) engine.Decision {
	decision := d.limiter.Take(key.id, cost)
	d.logCall(fmt.Sprintf("Take(%d, %d): %s", key.id, cost, describeDecision(decision)))
	if cost > 0 { // a cost of 0 only reads
		d.recordDecision(key, d.beginRequest(key, oracle.Take, cost), decision)
	}
	return decision
}

// retryDenial repeats a denied request after exactly its RetryAfter.
func (d *accountingDriver) retryDenial(key *auditedKey) {
	cost := d.pickRequestCost(key, 1)
	if decision := d.takeCost(key, cost); decision.RetryAfter > 0 && decision.RetryAfter < year {
		d.advanceClock(decision.RetryAfter)
		d.takeCost(key, cost)
	}
}

func (d *accountingDriver) callAcquire(key *auditedKey) {
	d.acquireCost(key, d.pickRequestCost(key, 0))
}

func (d *accountingDriver) acquireCost(key *auditedKey, cost int64) *recordedTicket {
	return d.startBlockingCall(key, "Acquire", cost, d.limiter.Acquire)
}

func (d *accountingDriver) callWait(key *auditedKey) {
	d.startBlockingCall(key, "Wait", d.pickRequestCost(key, 0), d.limiter.Wait)
}

func (d *accountingDriver) callReserve(key *auditedKey) {
	cost := d.pickRequestCost(key, 1)
	ticket := d.limiter.Reserve(key.id, cost)
	d.logCall(fmt.Sprintf("Reserve(%d, %d): %s", key.id, cost, describeDecision(ticket.Decision)))
	request := d.beginRequest(key, oracle.Take, cost)
	d.recordDecision(key, request, ticket.Decision)
	d.keepTicket(ticket, cost, recordedCharge{key.history, request})
}

func (d *accountingDriver) callReset(key *auditedKey) {
	forgotten := d.limiter.Reset(key.id)
	d.logCall(fmt.Sprintf("Reset(%d): %t", key.id, forgotten))
	key.history.Reset(d.clock.Now())
}

func (d *accountingDriver) buildLayers() {
	if !d.hasFeature(withLayers) {
		return
	}
	var err error
	if d.globalLimiter == nil {
		limit := engine.SlidingLog(3*d.limits[0].Burst(), min(d.limits[0].Period(), time.Hour))
		d.globalLimiter, err = engine.New(engine.Config[int64]{Name: "global", Limit: limit, Clock: d.clock})
		d.requireNoError(err)
		d.t.Cleanup(func() { d.globalLimiter.Close() })
		d.globalHistory = oracle.NewHistory(d.clock.Now(), limit)
	}
	d.layers, err = engine.NewLayers(
		engine.By(d.limiter, func(id int64) int64 { return id }),
		engine.By(d.globalLimiter, func(int64) int64 { return 0 }))
	d.requireNoError(err)
}

func (d *accountingDriver) callLayers(key *auditedKey) {
	d.applySelections() // a request that another layer denies need not change the key's limit
	cost, now := d.pickRequestCost(key, 1), d.clock.Now()
	ticket := d.layers.Take(key.id, cost)
	d.logCall(fmt.Sprintf("Layers.Take(%d, %d): %s", key.id, cost, describeDecision(ticket.Decision)))
	if !ticket.Allowed {
		return
	}
	request, globalRequest := d.beginRequest(key, oracle.Take, cost), d.globalHistory.BeginRequest(now, oracle.Take, cost)
	d.recordDecision(key, request, ticket.Decision)
	d.requireNoError(d.globalHistory.Admit(globalRequest, now, false))
	d.keepTicket(ticket, cost, recordedCharge{key.history, request}, recordedCharge{d.globalHistory, globalRequest})
}

// A blockingMethod is Acquire or Wait.
type blockingMethod func(ctx context.Context, key, cost int64) (engine.Ticket, error)
