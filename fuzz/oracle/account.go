package oracle

import (
	"slices"
	"time"
)

// maxFormerLimits is the number of former limits that the limiter must retain for a key.
const maxFormerLimits = 8

// An account is a lower bound of a key's usage under its current limit and its former ones.
type account struct {
	now     time.Time
	current *definition
	// lastIdentity is that of the most recent limit that counts usage.
	lastIdentity string
	// lastLifetime is the longest that the limiter keeps that limit as a former one, without debt.
	lastLifetime time.Duration
	// ledgers can have several elements for one limit. Each is a lower bound by itself.
	ledgers  []*retainedLedger
	firstUse map[string]time.Time
	// maxExpiry is, for each former limit, a time by which the limiter has dropped it, unless hasDebt.
	maxExpiry map[string]time.Time
	// hasDebt tells that the key has had an overage or a reservation.
	hasDebt bool
	// hasApproximate and hasExact tell whether the sketch, and the table, have decided for the key.
	hasApproximate, hasExact      bool
	isCapped, hasRefund, hasDelay bool
}

type retainedLedger struct {
	*ledger
	former bool
	// A former ledger is retained until minExpiry, and until indebted, its copy as
	// of the change of limit, is empty. indebted is nil if there was no debt.
	minExpiry time.Time
	indebted  *ledger
}

func (a *account) advanceTo(now time.Time) {
	a.now = now
	a.ledgers = slices.DeleteFunc(a.ledgers, func(l *retainedLedger) bool {
		l.advanceTo(now)
		if !l.former {
			return false
		}
		if l.indebted != nil {
			if l.indebted.advanceTo(now); l.indebted.computeUsage() > tolerance {
				return false
			}
		}
		return l.computeUsage() <= tolerance || !now.Before(l.minExpiry)
	})
}

// computeUsage returns the usage under the current limit.
func (a *account) computeUsage() (usage float64) {
	for _, l := range a.ledgers {
		if !l.former {
			usage = max(usage, l.computeUsage())
		}
	}
	return usage
}

// addCharge charges the current limit through add, and the former limits.
func (a *account) addCharge(units float64, add func(*ledger, float64)) {
	if !a.current.countsUsage() {
		return
	}
	for _, l := range a.ledgers {
		if !l.former {
			add(l.ledger, units)
		} else if !a.hasApproximate {
			l.addForeignCharge(units)
		}
	}
}

// addReservation skips the former limits, as its date under them is not specified.
func (a *account) addReservation(units float64) {
	if a.current.isBucket() && a.current.countsUsage() { // its date was rounded up to a nanosecond
		units = max(units-a.current.convertToUnits(1), 0)
	}
	for _, l := range a.ledgers {
		if !l.former {
			l.addCharge(units)
		}
	}
}

func (a *account) reset() {
	a.ledgers = nil
	clear(a.maxExpiry)
	if a.current.countsUsage() {
		a.appendLedger()
	}
}

func (a *account) appendLedger() *ledger {
	l := &ledger{definition: a.current, now: a.now}
	a.ledgers = append(a.ledgers, &retainedLedger{ledger: l})
	return l
}

// changeLimit makes next the current limit. selected tells that Plan or LimitFunc chose it,
// in which case the sketch, which stores no limit for a key, cannot transfer any usage.
func (a *account) changeLimit(next *definition, selected bool) {
	// The sketch retains a former limit's charges only while the key stays there, and which
	// of too many former limits is dropped is not specified.
	if a.hasApproximate && a.hasExact || len(a.firstUse) > maxFormerLimits {
		a.ledgers = slices.DeleteFunc(a.ledgers, func(l *retainedLedger) bool { return l.former })
	}
	// When memory is short, the sketch keeps only the previous limit, and the table none.
	if a.isCapped && a.current != nil && a.current.countsUsage() {
		a.ledgers = slices.DeleteFunc(a.ledgers, func(l *retainedLedger) bool { return l.former && (a.hasExact || l.identity != next.identity) })
	}
	if _, isFormer := a.maxExpiry[a.lastIdentity]; isFormer && !a.current.countsUsage() {
		a.maxExpiry[a.lastIdentity] = a.now.Add(a.lastLifetime) // it counts as current until another limit does
	}
	a.retireLedgers()
	if a.current = next; !next.countsUsage() {
		return
	}
	if _, used := a.firstUse[next.identity]; !used {
		a.firstUse[next.identity] = a.now
	}
	expiry, isReturn := a.maxExpiry[next.identity]
	isReturn = isReturn && (a.hasDebt || a.now.Before(expiry))
	var units, debt float64
	if next.identity != a.lastIdentity && (!a.hasApproximate || !selected) {
		units, debt = a.computeTransfer(next.capacity, !isReturn && !a.hasApproximate)
	}
	if a.hasApproximate { // the sketch transfers at most the capacity
		units, debt = min(units+debt, next.capacity), 0
	}
	// On a return, a former ledger that the limiter still has replaces the transfer, but for debt.
	// A window's payments keep their earlier dates, so they may be up to a count ahead.
	// A later refund comes off the former ledger alone, and a window keeps its reservations' dates.
	switch {
	case !isReturn:
	case a.hasRefund, debt <= tolerance, a.hasDelay && !next.isBucket():
		units, debt = 0, 0
	case !next.isBucket():
		units, debt = 0, max(debt-next.capacity, 0)
	}
	if a.hasApproximate && selected && a.hasExact {
		a.ledgers = nil
	} else if a.hasApproximate { // a lower count may be another sketch, whose cells hold no more
		a.ledgers = slices.DeleteFunc(a.ledgers, func(l *retainedLedger) bool { return l.identity == next.identity && l.count > next.count })
	}
	for _, l := range a.ledgers {
		// A debt that moves to a slower bucket need not stay with the faster one too.
		if l.identity == a.lastIdentity && l.identity != next.identity && l.isBucket() && next.isBucket() && next.convertToUnits(time.Hour) <= l.convertToUnits(time.Hour) {
			if l.level, l.indebted = min(l.level, l.capacity), nil; l.level <= next.capacity {
				l.minExpiry = a.now // nor need the faster one, if the slower one holds it all
			}
		}
		if l.identity == next.identity && !(a.hasApproximate && selected && l.count != next.count) {
			l.definition, l.former = next, false
			l.payDebt()
		}
	}
	a.lastIdentity = next.identity
	l := a.appendLedger()
	l.addInitialUsage(units, a.firstUse[next.identity])
	l.addOverage(debt)
}

func (a *account) retireLedgers() {
	for _, l := range a.ledgers {
		if l.former {
			continue
		}
		l.former, l.minExpiry, l.indebted = true, a.now.Add(l.computeRefillTime()), nil
		a.lastLifetime = 2 * max(l.computeRefillTime(), l.period)
		a.maxExpiry[l.identity] = a.now.Add(a.lastLifetime)
		if l.computeDebt() > tolerance {
			l.indebted = l.clone()
		}
	}
	a.advanceTo(a.now)
}

// computeTransfer returns the initial usage under a new limit. It takes a maximum and not a
// sum, as one charge is in several ledgers.
func (a *account) computeTransfer(capacity float64, includeFormers bool) (units, debt float64) {
	total := 0.0
	for _, l := range a.ledgers {
		held := min(l.computeUsage()-l.computeDebt(), capacity)
		if l.identity == a.lastIdentity {
			total, debt = max(total, held+l.computeDebt()), max(debt, l.computeDebt())
		} else if includeFormers {
			total = max(total, held)
		}
	}
	return total - debt, debt
}
