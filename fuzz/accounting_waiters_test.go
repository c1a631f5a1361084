package fuzz

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/oracle"
)

// A steppingClock records the deadlines of its timers, so that the driver can stop at each,
// and date a waiter by the time at which it returns.
type steppingClock struct {
	*engine.FakeClock
	mutex     sync.Mutex
	deadlines []time.Time
}

func (c *steppingClock) AfterFunc(delay time.Duration, callback func()) (stop func() bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.deadlines = append(c.deadlines, c.Now().Add(delay))
	return c.FakeClock.AfterFunc(delay, callback)
}

// findNextStop returns the earliest future deadline, or end if that is earlier.
func (c *steppingClock) findNextStop(end time.Time) time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	now := c.Now()
	c.deadlines = slices.DeleteFunc(c.deadlines, func(deadline time.Time) bool { return !deadline.After(now) })
	return slices.MinFunc(append(slices.Clip(c.deadlines), end), time.Time.Compare)
}

// A blockedCall is an Acquire or Wait on its own goroutine.
type blockedCall struct {
	key     *auditedKey
	cost    int64
	request *oracle.Request
	cancel  context.CancelFunc
	result  chan engine.Ticket
}

// startBlockingCall returns the call's ticket, or nil if it was denied or has blocked.
func (d *accountingDriver) startBlockingCall(key *auditedKey, name string, cost int64, method blockingMethod) *recordedTicket {
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan engine.Ticket, 1)
	go func() {
		defer cancel()
		ticket, _ := method(ctx, key.id, cost) // every error comes with a ticket that is not Allowed
		result <- ticket
	}()
	synctest.Wait()
	if len(result) == 0 {
		d.logCall(fmt.Sprintf("%s(%d, %d) blocks", name, key.id, cost))
		d.waiters = append(d.waiters, &blockedCall{key, cost, d.beginRequest(key, oracle.Wait, cost), cancel, result})
		if d.capped {
			d.abortWaiters()
		}
		return nil
	}
	ticket := <-result
	d.logCall(fmt.Sprintf("%s(%d, %d): %s", name, key.id, cost, describeDecision(ticket.Decision)))
	request := d.beginRequest(key, oracle.Take, cost)
	d.recordDecision(key, request, ticket.Decision)
	return d.keepTicket(ticket, cost, recordedCharge{key.history, request})
}

// collectWaiters reports the blocked calls that have returned.
func (d *accountingDriver) collectWaiters() {
	synctest.Wait()
	for _, call := range slices.Clone(d.waiters) {
		if len(call.result) == 0 {
			continue
		}
		d.waiters = slices.DeleteFunc(d.waiters, func(other *blockedCall) bool { return other == call })
		ticket := <-call.result
		d.logCall(fmt.Sprintf("the waiter for key %d, cost %d returns: %s", call.key.id, call.cost, describeDecision(ticket.Decision)))
		if ticket.Allowed {
			d.requireNoError(call.key.history.Admit(call.request, d.clock.Now(), ticket.Approximate))
			d.keepTicket(ticket, call.cost, recordedCharge{call.key.history, call.request})
		}
	}
}

func (d *accountingDriver) cancelWaiter(*auditedKey) {
	if len(d.waiters) > 0 {
		oneOf(d.script, d.waiters...).cancel()
	}
}

// abortWaiters discards the results, which only lowers the oracle's bound. The last waiter
// goes first, so that no other is rescheduled.
func (d *accountingDriver) abortWaiters() {
	for _, call := range slices.Backward(d.waiters) {
		d.logCall(fmt.Sprintf("the waiter for key %d, cost %d is cancelled", call.key.id, call.cost))
		call.cancel()
		synctest.Wait()
	}
	d.waiters = nil
}

func (d *accountingDriver) advanceClock(duration time.Duration) {
	const maxStops = 50 // the sweep's timer would stop a month's pause very often
	end := d.clock.Now().Add(duration)
	d.collectWaiters()
	for stopCount := 0; len(d.waiters) > 0 && d.clock.Now().Before(end); stopCount++ {
		if stopCount == maxStops {
			d.abortWaiters()
			break
		}
		d.clock.Set(d.clock.findNextStop(end))
		d.collectWaiters()
	}
	d.clock.Set(end)
}
