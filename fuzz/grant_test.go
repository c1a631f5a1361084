package fuzz

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

// A grant is a ticket as an audit sees it. It counts at its request's time, which for
// a booking is the time that it is for. The audit takes every refund to be given in
// full and no debt to be charged, so it never holds more than the limiter must.
type grant struct {
	request
	charge model.Ticket
	state  grantState
}

type grantState uint8

const (
	// void is a denial, or a charge that the limiter need no longer know of.
	void grantState = iota
	booked
	// excused is booked under a higher count than there is now.
	excused
	counted
	// invalidated is from before a reset, and must refund nothing.
	invalidated
)

func (a *audit) judgeReserve(r request, got engine.Decision) (*grant, error) {
	g := &grant{request: r}
	if r.cost == 0 { // the audit counts no debts, so only Take can be judged by it
		return g, nil
	}
	if got.Allowed && got.Delay > 0 && !a.queues() {
		g.now, g.state = r.now+min(got.Delay, math.MaxInt64-r.now), booked
		a.bookings = append(a.bookings, g)
		slices.SortStableFunc(a.bookings, func(a, b *grant) int { return cmp.Compare(a.now, b.now) })
		return g, nil
	}
	if err := a.countBookings(r.now); err != nil {
		return g, err
	}
	before := a.key(r)
	err := a.judgeTake(r, got)
	if got.Allowed {
		a.keys[r.key], g.charge, _ = before.Acquire(r.cost)
		g.state = counted
	}
	return g, err
}

// countBookings charges those that are due by a time, each at its own.
func (a *audit) countBookings(now time.Duration) error {
	for ; len(a.bookings) > 0 && a.bookings[0].now <= now; a.bookings = a.bookings[1:] {
		g := a.bookings[0]
		switch key := a.key(g.request); {
		case g.state == void:
		case key.Admits(g.cost):
			if isBucket(key.Limit()) { // the delay was rounded up, and the bucket refills meanwhile
				key = a.key(request{now: g.now - 1, key: g.key})
			}
			a.keys[g.key], g.charge, _ = key.Reserve(g.cost)
			g.state = counted
		case g.state == excused:
			g.state = void
		default:
			return fmt.Errorf("key %d's booking of %d for %v is over the limit", g.key, g.cost, g.now)
		}
	}
	return nil
}

// settle follows a ticket that is settled. Bookings must have been counted up to now.
func (a *audit) settle(g *grant, cost int64, now time.Duration) {
	if cost >= g.cost || g.state == invalidated {
		return
	}
	switch key := a.key(request{now: now, key: g.key}); g.state {
	case counted:
		a.keys[g.key] = key.Credit(g.charge, g.cost-cost)
	case void: // a lowered bucket may refund the very units that it has forgiven
		a.keys[g.key] = key.Drained(g.cost - cost)
	default:
		g.cost = cost
	}
	delete(a.free, g.key)
}

func (a *audit) reset(key int64) {
	a.keys[key] = a.key(request{key: key}).Reset()
	delete(a.free, key)
	a.bookings = slices.DeleteFunc(a.bookings, func(g *grant) bool { return g.key == key })
}

// hasSameLedger reports whether a key continues under one limit from its usage under another, unconverted.
func hasSameLedger(a, b engine.Limit) bool {
	if a.Count() == 0 || b.Count() == 0 {
		return false
	}
	return model.SameWindows(a, b) ||
		model.Algorithm(a) == model.Algorithm(b) && a.Burst() == b.Burst() && nanosPerUnit(a).Cmp(nanosPerUnit(b)) == 0 && isBucket(a)
}

// setLimit follows a change that the limiter has made. Bookings must have been counted up to now.
func (a *audit) setLimit(limit engine.Limit, now time.Duration, getRemaining func(key int64) int64) error {
	if limit == a.fresh.Limit() {
		return nil
	}
	previous := a.countedLimits[len(a.countedLimits)-1]
	// A log that rounds time may need coarser slots for a higher count.
	changesSlots := model.Algorithm(limit) == "sliding-log" && !isExact(limit) && limit.Count() > previous.Count()
	converts := limit.Count() > 0 && (changesSlots || !hasSameLedger(previous, limit))
	// A key that returns to a limit continues from its usage under that, which the audit has not kept.
	returns := converts && slices.ContainsFunc(a.countedLimits, func(l engine.Limit) bool { return hasSameLedger(l, limit) })
	if limit.Count() > 0 {
		a.countedLimits = append(a.countedLimits, limit)
	}
	for _, g := range a.bookings {
		if converts || limit.Count() == 0 {
			g.state = void
		} else if g.state == booked && limit.Count() < previous.Count() {
			g.state = excused
		}
	}
	a.fresh = a.fresh.At(now).WithLimit(limit)
	clear(a.free)
	for key, k := range a.keys {
		k = k.At(now).WithLimit(limit)
		if got, most := getRemaining(key), k.Peek(0).Remaining; got > most && !returns {
			return fmt.Errorf("key %d has Remaining %d after SetLimit, expected at most %d", key, got, most)
		}
		// In a sketch, usage goes on expiring under its own limit. Without memory, a window keeps at most its count.
		_, _, probe := k.Acquire(0)
		if returns || converts && a.hasSketch || a.hasMemoryCap && probe.Reason == engine.OverLimit {
			k = k.Reset()
		}
		a.keys[key] = k
	}
	return nil
}
