package engine

import (
	"math"

	"github.com/weir/weir/engine/internal/ledger"
)

// A coldStart has every key count as having spent a share of its capacity at one time.
type coldStart struct {
	usage float64
	at    int64
}

// setInitialUsage converts what is left under the rule previous, if there is one, as that of any key.
func (r *rule) setInitialUsage(previous *rule, now int64) {
	start := r.core.coldStart
	if start.usage == 0 || !r.countsUsage() {
		return
	}
	var account ledger.Account
	switch now = max(now, start.at); {
	case previous == nil || !previous.countsUsage():
		account = ledger.New(&r.enforced, r.grid().Ahead(start.at), ledger.Usage{})
		account.AddDebt(uint64(math.Round(start.usage*float64(r.enforced.Burst))), start.at)
		account.Advance(r.grid().Step(now))
	case previous.extras == nil || previous.extras.initial == nil:
		return
	default:
		account = *previous.extras.initial
		newMove(previous, r, now).apply(&account)
	}
	if expiresAt := account.ExpiresAt(now); expiresAt > now {
		if r.extras == nil {
			r.extras = new(ruleExtras)
		}
		r.extras.initial, r.extras.initialUntil = &account, r.grid().Ahead(expiresAt-1)+1
	}
}

func (r *rule) hasInitialUsage(step int64) bool {
	return r.extras != nil && step < r.extras.initialUntil
}

// startsEmpty is a quick sign that a key with no state has used nothing. It may be false although it has.
func (r *rule) startsEmpty(step int64) bool {
	return !r.hasInitialUsage(step) && !r.core.memory.sketchOnly && r.core.sketches.Unused()
}

// startsEmptyAt reports whether a key with no state has used nothing.
func (r *rule) startsEmptyAt(at moment) bool {
	return !r.hasInitialUsage(at.step) && !r.sketchMayKnow(at.now)
}

// initialAccount returns the account of a key that has no state: the larger of its initial usage
// and its estimate in the sketch.
func (r *rule) initialAccount(fingerprint uint64, at moment) ledger.Account {
	account := r.coldAccount(at.step)
	if r.countsUsage() && r.sketchMayKnow(at.now) {
		sketched := ledger.New(&r.enforced, at.step, r.sketchUsage(fingerprint, at))
		if !r.hasInitialUsage(at.step) || sketched.Evaluate(0, at.now).Remaining < account.Evaluate(0, at.now).Remaining {
			return sketched
		}
	}
	return account
}

// coldAccount returns the account of a key that has only its initial usage.
func (r *rule) coldAccount(step int64) ledger.Account {
	if !r.hasInitialUsage(step) {
		return ledger.New(&r.enforced, step, ledger.Usage{})
	}
	account := *r.extras.initial
	account.Advance(step)
	return account
}
