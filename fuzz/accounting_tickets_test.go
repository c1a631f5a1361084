package fuzz

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/oracle"
)

// A recordedTicket is an allowed ticket, and its request in the history of each layer.
type recordedTicket struct {
	ticket  engine.Ticket
	cost    int64
	charges []recordedCharge
	used    bool
	// logIndex is the line of the call that returned the ticket.
	logIndex int
}

type recordedCharge struct {
	history *oracle.History
	request *oracle.Request
}

func (d *accountingDriver) keepTicket(ticket engine.Ticket, cost int64, charges ...recordedCharge) *recordedTicket {
	if !ticket.Allowed {
		return nil
	}
	recorded := &recordedTicket{ticket: ticket, cost: cost, charges: charges, logIndex: len(d.callLog) - 1}
	d.callLog[recorded.logIndex] += fmt.Sprintf(" (ticket %d)", recorded.logIndex)
	d.tickets = append(d.tickets, recorded)
	return recorded
}

// useTicket prefers recent tickets, whose charges still count.
func (d *accountingDriver) useTicket(key *auditedKey) {
	if len(d.tickets) == 0 {
		return
	}
	candidateCount := min(len(d.tickets), oneOf(d.script, 1, 3, 3, len(d.tickets)))
	recorded := oneOf(d.script, d.tickets[len(d.tickets)-candidateCount:]...)
	var costs []int64
	if d.hasFeature(withRefunds) {
		costs = append(costs, 0, 0, 0, recorded.cost/2, max(recorded.cost-1, 0))
	}
	if capacity := d.resolveLimit(key).Burst(); d.hasFeature(withOverages) {
		costs = append(costs, recorded.cost+1, recorded.cost+capacity/2, recorded.cost+capacity*(1+d.script.below(12)))
	}
	d.settleTicket(recorded, oneOf(d.script, costs...))
}

func (d *accountingDriver) settleTicket(recorded *recordedTicket, cost int64) {
	ticket := &recorded.ticket
	if d.hasFeature(withTicketCopies) {
		copied := recorded.ticket
		ticket = &copied
	} else {
		d.tickets = slices.DeleteFunc(d.tickets, func(other *recordedTicket) bool { return other == recorded })
	}
	var err error
	if cost == 0 && d.script.below(2) == 0 {
		refunded := ticket.Cancel()
		d.logCall(fmt.Sprintf("Cancel of ticket %d: %t", recorded.logIndex, refunded))
	} else {
		err = ticket.Settle(cost)
		d.logCall(fmt.Sprintf("Settle(%d) of ticket %d: %v", cost, recorded.logIndex, err))
	}
	if recorded.used && errors.Is(err, engine.ErrNotHeld) || d.capped && errors.Is(err, engine.ErrNoMemory) {
		// Whether a failed Settle uses the ticket is not specified, so it is not used again.
		d.tickets = slices.DeleteFunc(d.tickets, func(other *recordedTicket) bool { return other == recorded && !other.used })
		return
	}
	d.requireNoError(err)
	recorded.used = true
	for _, charge := range recorded.charges {
		charge.history.Settle(d.clock.Now(), charge.request, cost)
	}
}

// refundImmediately settles several tickets in a random order, with no time passing.
func (d *accountingDriver) refundImmediately(key *auditedKey) {
	if !key.history.OwesFullRefunds() {
		return
	}
	expected := d.limiter.Peek(key.id, 0).Remaining
	var tickets []*recordedTicket
	for range min(expected, 4) {
		if recorded := d.acquireCost(key, max(expected/4, 1)); recorded != nil {
			tickets = slices.Insert(tickets, int(d.script.below(int64(len(tickets)+1))), recorded)
		}
	}
	for _, recorded := range tickets {
		cost := oneOf(d.script, 0, recorded.cost/2)
		d.settleTicket(recorded, cost)
		expected -= cost
	}
	if remaining := d.limiter.Peek(key.id, 0).Remaining; remaining != expected {
		d.requireNoError(fmt.Errorf("Remaining of key %d is %d after immediate refunds, expected %d", key.id, remaining, expected))
	}
}

// refundBetweenPauses refunds overlapping tickets at different times, and drains the key before
// each later refund. Independent operations rarely form this sequence.
func (d *accountingDriver) refundBetweenPauses(key *auditedKey) {
	limit := d.resolveLimit(key)
	if limit.Count() == 0 {
		return
	}
	d.advanceClock(min(d.limiter.Peek(key.id, 0).ResetAfter, year))
	cost := max(limit.Burst()/2, 1)
	for _, recorded := range []*recordedTicket{d.acquireCost(key, cost), d.acquireCost(key, cost)} {
		if recorded != nil {
			d.settleTicket(recorded, 0)
			d.advanceClock(unitTime(limit) * time.Duration(1+d.script.below(cost)))
			d.drainKey(key)
		}
	}
}
