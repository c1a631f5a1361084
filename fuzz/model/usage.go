package model

import "math/big"

// A usage is an algorithm's account of one key. Every time is in nanoseconds
// since the Unix epoch, and now is the last that was given to at.
type usage interface {
	// at returns the usage as it stands at a later time.
	at(now *big.Rat) usage
	// room returns how much could be charged. It is negative while the key is over its capacity.
	room(now *big.Rat) *big.Rat
	// roomAt returns when there will be room for a cost that fits the capacity,
	// but not now.
	roomAt(cost int64, now *big.Rat) *big.Rat
	// clearAt returns when the key will be as new, which may be past.
	clearAt(now *big.Rat) *big.Rat
	// charged returns the usage after a cost above 0, whether or not that fits. A
	// future time makes it a reservation.
	charged(cost int64, when *big.Rat) usage
	// addDebt charges units even without remaining capacity.
	addDebt(units int64, now *big.Rat) usage
	// isLast reports whether a charge still counts, and no other has followed it.
	isLast(r receipt, now *big.Rat) bool
	// refund takes up to units off a charge, and reports whether it took any.
	refund(r receipt, units int64, now *big.Rat) (_ usage, given bool)
	// held returns all the units that count, and those of them that are debts or reservations.
	held(now *big.Rat) (all, ahead *big.Rat)
	// slowed returns a usage that takes stretch times as long to come back, if
	// the limiter may round this algorithm.
	slowed(stretch *big.Rat) usage
	equal(other usage) bool
}
