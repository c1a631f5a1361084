package oracle

import (
	"slices"
	"time"
)

// tolerance is the rounding error, in units, that comparisons of usage allow for.
const tolerance = 1e-7

// A ledger is a key's usage under one limit.
type ledger struct {
	*definition
	now time.Time

	// level is a bucket's usage, debt included.
	level float64

	// entries are a window's charges, in order of expiry.
	entries []entry
	// windowDebt is the overage that no window has had capacity for yet.
	windowDebt float64
	// previousUnits is a sliding counter's previous window, whose weight is 0 at previousExpiry.
	previousUnits  float64
	previousExpiry time.Time
}

type entry struct {
	expiry time.Time
	units  float64
	// foreign marks a charge under another limit. It does not postpone the payment of debt.
	foreign bool
}

func (l *ledger) clone() *ledger {
	cloned := *l
	cloned.entries = slices.Clone(l.entries)
	return &cloned
}

func (l *ledger) advanceTo(now time.Time) {
	if l.isBucket() {
		l.level = max(l.level-l.convertToUnits(now.Sub(l.now)), 0)
	}
	for len(l.entries) > 0 && !l.entries[0].expiry.After(now) {
		l.now = l.entries[0].expiry
		expiredUnits := 0.0
		for ; len(l.entries) > 0 && l.entries[0].expiry.Equal(l.now); l.entries = l.entries[1:] {
			expiredUnits += l.entries[0].units
		}
		if l.algorithm == slidingCounter {
			l.previousUnits, l.previousExpiry = expiredUnits, l.now.Add(l.period)
		}
		l.payDebt()
	}
	l.now = now
}

// payDebt moves debt into the current window, up to the count.
func (l *ledger) payDebt() {
	if l.windowDebt == 0 {
		return
	}
	available := l.count
	for _, e := range l.entries {
		if !e.foreign {
			available -= e.units
		}
	}
	if payment := min(available, l.windowDebt); payment > 0 {
		l.windowDebt -= payment
		l.addCharge(payment)
	}
}

func (l *ledger) addCharge(units float64) {
	if l.isBucket() {
		l.level += units
	} else if units > 0 {
		l.entries = append(l.entries, entry{expiry: l.computeExpiry(l.now), units: units})
	}
}

func (l *ledger) addOverage(units float64) {
	if l.isBucket() {
		l.level += units
		return
	}
	l.windowDebt += units
	l.payDebt()
}

// addForeignCharge adds a charge made under another limit, which never creates debt.
func (l *ledger) addForeignCharge(units float64) {
	if l.isBucket() {
		l.level = max(l.level, min(l.level+units, l.capacity))
	} else if units > 0 {
		l.entries = append(l.entries, entry{l.computeExpiry(l.now), units, true})
	}
}

// addInitialUsage gives an empty ledger the units that the key brings from other limits. On a
// return to a window the limiter may already hold them there, with any date since firstUse.
func (l *ledger) addInitialUsage(units float64, firstUse time.Time) {
	switch expiry := l.computeExpiry(firstUse); {
	case l.isBucket() || l.algorithm == fixedWindow || units == 0:
		l.addCharge(units)
	case expiry.After(l.now):
		l.entries = append(l.entries, entry{expiry: expiry, units: units})
	case l.algorithm == slidingCounter:
		l.previousExpiry = l.computeExpiry(l.now)
		l.previousUnits = units / l.computePreviousWeight()
	default:
		l.entries = append(l.entries, entry{expiry: l.now.Add(1), units: units})
	}
}

func (l *ledger) computePreviousWeight() float64 {
	if !l.previousExpiry.After(l.now) {
		return 0
	}
	return float64(l.previousExpiry.Sub(l.now)) / float64(l.period)
}

// computeUsage includes debt.
func (l *ledger) computeUsage() float64 {
	usage := l.level + l.windowDebt + l.previousUnits*l.computePreviousWeight()
	for _, e := range l.entries {
		usage += e.units
	}
	return usage
}

func (l *ledger) computeDebt() float64 { return l.windowDebt + max(l.level-l.capacity, 0) }
