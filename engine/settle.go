package engine

import (
	"slices"

	"github.com/weir/weir/engine/internal/clock"
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/shard"
)

// A receipt says where a request was decided, and what it left there.
type receipt struct {
	rule        *rule
	fingerprint uint64
	// state is the word that the charge left, which counts from epoch. If the charge went to an
	// account, detail is set instead. A charge that has neither cannot be refunded.
	state      uint64
	epoch, now int64
	detail     *ledger.Receipt
}

func (r *rule) receipt(probe shard.Probe, state uint64, now int64) receipt {
	return receipt{rule: r, fingerprint: probe.Fingerprint(), state: state, epoch: probe.Epoch(), now: now}
}

func (rc *receipt) locate() shard.Probe { return rc.rule.locate(rc.fingerprint) }

// A charge is a receipt and its cost.
type charge struct {
	receipt
	cost uint64
}

// isRefundable is false for a charge to the sketch, which cannot tell whose units it holds.
func (c *charge) isRefundable() bool {
	return (c.state != 0 || c.detail != nil) && c.now > c.rule.core.refundsAfter.Load()
}

func (c *charge) ledgerReceipt() ledger.Receipt {
	if c.detail != nil {
		return *c.detail
	}
	r := c.rule.algorithm.ledgerReceipt(c.state, moment{c.now, max(c.rule.grid().Step(c.now), c.epoch), c.epoch})
	r.Time, r.Cost = c.now, c.cost
	return r
}

// A settlement is the difference between a charge and its real cost.
type settlement struct {
	charge
	units uint64
	// isDebt is set if the units are to be charged, and not refunded.
	isDebt bool
}

// submit reports whether anything was given back. The error is [ErrNoMemory].
func (s *settlement) submit() (given bool, err error) {
	if ws := &s.rule.core.waiters; ws.lineCount.Load() > 0 {
		return ws.settle(s)
	}
	return s.apply(false)
}

// apply takes whether the caller holds the waiters' lock, with their bookings taken back or reserved.
func (s *settlement) apply(locked bool) (given bool, err error) {
	if s.isDebt {
		return false, s.addDebt(s.units)
	}
	return s.refund(s.units, locked), nil
}

// refund gives back up to units of the charge, and reports whether it gave any.
func (c *charge) refund(units uint64, locked bool) (given bool) {
	if !c.isRefundable() {
		return false
	}
	if given, done := c.refundWord(units); done {
		return given
	}
	core, receipt := c.rule.core, c.ledgerReceipt()
	stored := updateAccount(c.locate(), func(k *keyState, account *ledger.Account) bool {
		// A newcomer would leave together with whoever has a time behind this charge. Under a
		// warm-up, a key is booked before it is over its capacity.
		mayBeBooked := account.Limit().IsBucket() && (account.IsOverCapacity() || core.steering.warmsUp)
		mustBeLast := account.Limit().Queues || mayBeBooked && core.waiters.mayBeBehind(locked, k.at.now)
		given = !k.isNew() && c.isRefundable() && (!mustBeLast || account.IsLast(&c.rule.enforced, receipt, k.at.now)) &&
			account.Refund(&c.rule.enforced, receipt, units, k.at.now)
		return given
	})
	return given && stored
}

// refundWord is one attempt at a refund that needs no account. It returns false if that must follow.
func (c *charge) refundWord(units uint64) (given, done bool) {
	var k keyState
	if k.read(c.locate(), false); c.detail != nil || !k.isWord() || k.rule != c.rule || k.isNew() || k.at.epoch < c.epoch {
		return false, false
	}
	next, ok := c.rule.algorithm.refundWord(k.cell.State(), c.rule.decayed(c.state, k.at.epoch-c.epoch), k.at, units)
	return next != k.cell.State(), ok && c.isRefundable() && k.probe.Lower(k.cell, next)
}

// addDebt charges units that have been spent already, even without remaining capacity.
func (rc *receipt) addDebt(units uint64) error {
	if rc.rule.isConstant { // it counts nothing
		return nil
	}
	if rc.chargeWord(units) == units {
		return nil
	}
	var key keyState
	if updateAccount(rc.locate(), func(k *keyState, account *ledger.Account) bool {
		key = *k
		account.AddDebt(units, k.at.now)
		return true
	}) {
		return nil
	}

	r := ruleOf(key.probe)
	switch whenFull := r.core.memory.whenFull; {
	case key.cell.Found():
		rc.chargeWord(min(units, uint64(rc.balance().remaining)))
	case whenFull == AllowNewKeys:
		return nil
	case whenFull == SketchNewKeys:
		_, isWhole := r.addDebtToSketch(rc.fingerprint, units)
		// The slot is read after the charge: see [rule.trySketch]. A double charge can only deny early.
		if cell := key.probe.Read(); cell.Found() || cell.Frozen() && rc.locate().Read().Found() {
			return rc.addDebt(units)
		}
		if isWhole {
			return nil
		}
	}
	return ErrNoMemory
}

// chargeWord charges units to a key's word if they fit, whatever a throttle holds back. It returns how many it charged.
func (rc *receipt) chargeWord(units uint64) uint64 {
	for k := new(keyState); ; {
		if k.read(rc.locate(), false); !k.isWord() || k.isNew() || units > k.rule.enforced.Burst {
			return 0
		}
		next, _, ok := k.rule.algorithm.weigh(k.probe, k.cell.State(), k.at, units)
		if ok && next == 0 {
			return 0
		}
		if ok && k.cell.Swap(next) {
			return units
		}
	}
}

func (rc *receipt) balance() (res result) {
	decide(rc.locate(), request{verb: peek}, &res)
	return res
}

// unbook takes back the bookings of one key, from the last, for as long as nothing else
// has been charged after them. It returns how many.
func unbook(bookings []charge) (undone int) {
	if !updateAccount(bookings[0].locate(), func(k *keyState, account *ledger.Account) bool {
		undone = 0
		for _, b := range slices.Backward(bookings) {
			if b.cost > 0 && (k.isNew() || b.state == 0 && b.detail == nil || !account.IsLast(&b.rule.enforced, b.ledgerReceipt(), k.at.now)) {
				break
			}
			if undone++; b.cost > 0 {
				account.Refund(&b.rule.enforced, b.ledgerReceipt(), b.cost, k.at.now)
			}
		}
		return undone > 0 && !k.isNew()
	}) {
		return 0
	}
	return undone
}

// reset empties a key, and reports whether the sketch holds nothing of it either.
func reset(probe shard.Probe) (isEmpty bool) {
	var key keyState
	for !updateAccount(probe, func(k *keyState, account *ledger.Account) bool {
		if key = *k; k.isNew() || account.ExpiresAt(k.at.now) <= k.at.now {
			return false
		}
		account.Reset(k.at.now)
		return true
	}) && !key.dropState() { //nolint:revive // the condition does the work
	}
	return !ruleOf(key.probe).sketchHolds(probe.Fingerprint(), key.at.now)
}

// dropState resets a key for which there is no memory to tell its tickets apart, and so ends
// the refunds of all the limiter's tickets so far. It returns false if it lost a race.
func (k *keyState) dropState() bool {
	c := k.rule.core
	clock.Raise(&c.refundsAfter, c.clock.Exact())
	if k.isWord() && !k.rule.hasHistory {
		return k.probe.Lower(k.cell, 0)
	}
	return c.table.Edit(k.probe, segmentStep(k.probe, k.at.now), func(e *shard.Entry) {
		clock.Raise(&c.refundsAfter, c.clock.Exact()) // the key may have been charged since
		e.Key = shard.Key{}
	})
}
