package engine

import (
	"time"

	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/shard"
)

// tryAccount is one attempt at a request that the key's word cannot decide: the key has a
// record, another limit or usage from elsewhere, or the request is a reservation or costs 0.
func (r *rule) tryAccount(k *keyState, req request, out *result) {
	out.outcome = exactly
	isInSketch := k.isNew() && r.sketchMayKnow(k.at.now)
	if isInSketch && r.trySketch(k, req, out) {
		return
	}
	if k.rebuildIfPlain() {
		out.outcome = raced
		return
	}
	account, now := k.loadAccount(), k.at.now
	// A change of limit is stored even by a denial, as the new limit's time starts with it, and by
	// a cost of 0, whose debt must go to this limit.
	mustStore := req.verb != peek && k.rule != r && !k.isNew() && (req.cost == 0 || account.ExpiresAt(now) > now)
	account.MoveTo(&r.enforced, k.at.step, now)

	out.answer = r.govern(req.cost, req.verb, func(cost uint64) answer { return answerOf(account.Evaluate(cost, now)) })
	var delay time.Duration
	switch wait := out.retryAfter; {
	case req.cost == 0 && req.verb == peek:
		out.retryAfter = 0
	case wait > 0 && isInSketch && r.queues && !r.isGoverned: // the sketch has admitted it, to a queue that is longer in time
		out.answer = answer{delay: out.resetAfter}
	case wait == 0 || !r.reserves(req.verb):
	case wait > req.patience:
		out.outcome = tooSlow
	case wait < forever-time.Duration(now) && account.CanReserve(req.cost):
		delay, out.answer = wait, answer{delay: wait, resetAfter: out.resetAfter}
	}

	var receipt ledger.Receipt
	charges := req.checkDelay(out) && out.retryAfter == 0 && req.cost > 0 && req.verb != peek
	if charges {
		receipt = account.Charge(req.cost, delay, now)
	} else if !mustStore {
		if !k.isUnchanged() {
			out.outcome = raced
		}
		return
	}
	if charges && out.delay > 0 {
		if out.resetAfter = account.Evaluate(0, now).ResetAfter; req.verb == reserve && delay > 0 {
			r.core.waiters.reserveUntil(now + int64(delay)) // before the swap, so that whoever sees that sees this
		}
	}

	outcome := k.storeAccount(&account)
	if outcome == shard.Full && k.privateRecord() != nil && k.rule == r {
		account.MergeLastCharges(now)
		outcome = k.storeAccount(&account)
	}
	switch {
	case outcome == shard.Done && charges:
		out.detail = new(receipt)
	case outcome == shard.Retry:
		out.outcome = raced
	case outcome == shard.Full:
		r.tryWithoutRecord(k, req, out)
	}
}

// tryWithoutRecord ends an attempt whose account could not be stored within the budget.
func (r *rule) tryWithoutRecord(k *keyState, req request, out *result) {
	switch {
	case !k.cell.Found():
		r.tryFull(k, req, out)
	case k.isWord() && out.delay > 0 && r.reserves(req.verb):
		out.answer = answer{retryAfter: out.delay, resetAfter: max(out.resetAfter, out.delay)}
	case !k.isNew() && k.moveInPlace():
		out.outcome = raced
	default:
		out.denyForMemory(maxSweepInterval)
	}
}

func answerOf(r ledger.Result) answer {
	return answer{r.Remaining, r.RetryAfter, r.ResetAfter, r.Delay}
}

// updateAccount calls update on the account of a key, under the key's own rule, and stores the
// result if update returns true. It tries again until it has not lost a race, and returns
// false if there was no memory for the result.
func updateAccount(probe shard.Probe, update func(k *keyState, account *ledger.Account) (changed bool)) (stored bool) {
	for k := new(keyState); ; probe = k.probe {
		if k.read(probe, false); !k.isNew() {
			k.followStored()
		}
		account := k.loadAccount()
		if !update(k, &account) {
			if k.isUnchanged() {
				return true
			}
		} else if outcome := k.storeAccount(&account); outcome != shard.Retry {
			return outcome == shard.Done
		}
	}
}
