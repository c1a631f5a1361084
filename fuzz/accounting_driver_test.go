package fuzz

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/oracle"
)

// An accountingTarget says how to make the limiter under test, and what it supports.
type accountingTarget struct {
	// config is completed with limits, their selection and a clock.
	config     engine.Config[int64]
	newLimiter func(engine.Config[int64]) (*engine.Limiter[int64], error)
	features   featureSet
	// capped tells that the limiter may reach its memory cap.
	capped bool
}

// An accountingDriver makes a script's calls on a limiter, and reports them to the oracle.
// It must run in a synctest bubble.
type accountingDriver struct {
	accountingTarget
	t          *testing.T
	script     *script
	clock      *steppingClock
	limits     []engine.Limit
	limiter    *engine.Limiter[int64]
	keys       []*auditedKey
	operations []func(*auditedKey)
	// drainInterval is the mean number of steps between two drains.
	drainInterval int64

	// layers has limiter above globalLimiter, whose only key has globalHistory.
	layers        *engine.Layers[int64]
	globalLimiter *engine.Limiter[int64]
	globalHistory *oracle.History

	tickets      []*recordedTicket
	waiters      []*blockedCall
	nextOtherKey int64
	callLog      []string
}

type auditedKey struct {
	id      int64
	history *oracle.History
	// planName and ownLimit are the results of Plan and LimitFunc.
	planName string
	ownLimit engine.Limit
	// selectionPending is set from a change of those until the key's next request.
	selectionPending bool
	// mayHavePreviousPlan is set if the key's last move left its usage in the plan before: a limit
	// that counts nothing stores nothing, and a waiter keeps the plan that it selected.
	mayHavePreviousPlan bool
}

func newAccountingDriver(t *testing.T, target accountingTarget, limits []engine.Limit, startTime time.Time, s *script) *accountingDriver {
	d := &accountingDriver{
		accountingTarget: target, t: t, script: s, limits: limits,
		clock: &steppingClock{FakeClock: engine.NewFakeClock(startTime)}, drainInterval: oneOf[int64](s, 1, 3, 10),
	}
	d.config.Name, d.config.Limit, d.config.Clock, d.config.Snapshots = "audited", limits[0], d.clock, d.hasFeature(withRestarts)
	d.configureSelection()
	for id := range oneOf[int64](s, 1, 1, 2) {
		key := &auditedKey{id: id, history: oracle.NewHistory(startTime, limits[0])}
		key.history.Capped, key.history.MayLackSketch = d.capped, !d.config.SketchOnly
		d.keys = append(d.keys, key)
	}
	var err error
	d.logCall(fmt.Sprintf("New: %v, plans %v, MaxBytes %d, SketchOnly %t, WhenFull %d", limits[0], d.config.Plans, d.config.MaxBytes, d.config.SketchOnly, d.config.WhenFull))
	d.limiter, err = d.newLimiter(d.config)
	d.requireNoError(err)
	t.Cleanup(func() {
		d.abortWaiters()
		d.limiter.Close()
	})
	d.buildLayers()
	d.listOperations()
	if d.capped && d.hasFeature(withOtherKeys) {
		d.addOtherKeys(nil)
	}
	return d
}

func (d *accountingDriver) hasFeature(features featureSet) bool { return d.features&features != 0 }

func (d *accountingDriver) listOperations() {
	d.operations = append(d.operations, d.callAllow, d.callTake, d.callAcquire, d.callAcquire, d.retryDenial, d.pause, d.pause)
	addOperations := func(features featureSet, operations ...func(*auditedKey)) {
		if d.hasFeature(features) {
			d.operations = append(d.operations, operations...)
		}
	}
	addOperations(withRefunds|withOverages, d.callAcquire, d.useTicket, d.useTicket, d.useTicket)
	addOperations(withRefunds, d.refundImmediately, d.refundBetweenPauses)
	addOperations(withResets, d.callReset)
	addOperations(withReservations, d.callReserve, d.callReserve)
	addOperations(withWaiters, d.callWait, d.callWait, d.cancelWaiter)
	addOperations(withSetLimit, d.callSetLimit, d.callSetLimit)
	addOperations(withPlans, d.callSetPlans, d.changePlan, d.changePlan)
	addOperations(withLimitFunc, d.changeOwnLimit, d.changeOwnLimit)
	addOperations(withLayers, d.callLayers)
	addOperations(withRestarts, d.restartLimiter)
	addOperations(withOtherKeys, d.addOtherKeys)
}

// runStep runs one operation, and then looks for capacity that should not exist. Some runs
// drain after every step. The others leave capacity for tickets, and only read it.
func (d *accountingDriver) runStep() {
	oneOf(d.script, d.operations...)(oneOf(d.script, d.keys...))
	d.collectWaiters()
	drains := d.script.below(d.drainInterval) == 0
	for _, key := range d.keys {
		decision := d.limiter.Peek(key.id, 0)
		d.requireNoError(key.history.CheckRemaining(d.clock.Now(), decision.Remaining, decision.Approximate))
		if drains {
			d.drainKey(key)
		}
	}
}

// drainKey takes all of a key's capacity, part of it through a ticket.
func (d *accountingDriver) drainKey(key *auditedKey) {
	limit := d.resolveLimit(key)
	if limit.Count() == 0 {
		d.takeCost(key, 1)
		return
	}
	if cost := d.limiter.Peek(key.id, 0).Remaining / oneOf[int64](d.script, 1, 2); cost > 0 && !oracle.IsLeakyBucket(limit) {
		d.acquireCost(key, cost)
	}
	// The oracle ends the loop if the limiter never denies.
	for allowed := true; allowed; {
		allowed = d.takeCost(key, max(d.limiter.Peek(key.id, 0).Remaining, 1)).Allowed
	}
}

func (d *accountingDriver) pause(key *auditedKey) {
	limit := oneOf(d.script, d.resolveLimit(key), oneOf(d.script, d.limits...))
	period := max(limit.Period(), time.Second)
	fraction := period * time.Duration(1+d.script.below(16)) / 16
	d.advanceClock(oneOf(d.script, 1, unitTime(limit), fraction/8, fraction, fraction, period-1, period, period+fraction, 5*fraction))
}

// addOtherKeys inserts enough keys to rebuild the segments of the audited ones, or to fill the table.
func (d *accountingDriver) addOtherKeys(*auditedKey) {
	keyCount := max(d.config.MaxBytes/16, 300)
	d.logCall(fmt.Sprintf("Allow for %d other keys", keyCount))
	for range keyCount {
		d.nextOtherKey--
		d.limiter.Allow(d.nextOtherKey)
	}
}

func (d *accountingDriver) logCall(description string) {
	d.callLog = append(d.callLog, d.clock.Now().UTC().Format(time.RFC3339Nano)+" "+description)
}

func (d *accountingDriver) requireNoError(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatalf("%v\nafter these calls:\n%s", err, strings.Join(d.callLog, "\n"))
	}
}
