package engine

import (
	"math"
	"time"

	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/ring"
	"github.com/weir/weir/shard"
)

// Keys are restored with their former limits until those take the quota that the snapshot
// records, or one part in restoredHistoryShare of the budget.
const restoredHistoryShare = 5

// maxPreparedKeys is what one segment can hold.
const maxPreparedKeys = 2048

// readCharges reads a window's charges, whose slots count from step, and returns those after expiredSlot.
func (in *loader) readCharges(step, expiredSlot int64) []ring.Charge {
	const maxTotal = 1 << 60
	in.charges = in.charges[:0]
	for left, total, isFirst := in.Uint(), uint64(0), true; left > 0; left, isFirst = left-1, false {
		gap, amount := in.Int(), min(in.Uint(), maxTotal-total)
		if !in.Require((isFirst || gap > 0) && (step+gap >= step) == (gap >= 0)) {
			return nil
		}
		if step += gap; step > expiredSlot && amount > 0 {
			in.charges, total = append(in.charges, ring.Charge{Slot: step, Amount: amount}), total+amount
		}
	}
	return in.charges
}

func (in *loader) readShape() shard.Shape {
	shape := shard.Shape{Depth: uint8(min(in.Uint(), math.MaxUint8)), Slots: int(min(in.Uint(), math.MaxInt32))}
	shape.Tagged = in.version > 1 && in.Uint() > 0 && in.core.selects
	return shape
}

// loadKeys puts the keys of the default plan in the table as words, which is much the quickest way.
func (in *loader) loadKeys() error {
	l, r := in.keysLimit, in.keysLimit.saved
	if in.readFrameTime(); l.dated == nil { // a limit that counted nothing
		return nil
	}
	shape := in.readShape()
	saved, present := in.steps(l)
	isDefault, entry := r == in.core.defaultRule() && !in.core.memory.sketchOnly, new(shard.Entry)
	newAnnex, at := entry.NewAnnex, moment{in.now, present, present}
	for in.keys = in.keys[:0]; in.More(); {
		key, usage := shard.Key{Fingerprint: in.Word()}, ledger.Usage{}
		if r.enforced.IsBucket() {
			usage.Backlog = ledger.TokensOf(r.decayed(in.Uint(), present-saved), &r.enforced.Bucket)
		} else {
			usage.Charges = in.readCharges(saved, present-r.enforced.Span)
		}
		isWord := isDefault && (len(usage.Charges) == 0 || usage.Charges[len(usage.Charges)-1].Slot <= present)
		if isWord {
			key.State, key.Annex, isWord = r.algorithm.pack(usage, at, newAnnex)
		}
		if isWord && key.State != 0 {
			in.keys = append(in.keys, key)
		} else if !isWord {
			usage.Backlog.Units = min(usage.Backlog.Units, ledger.MaxDebt+r.enforced.Burst)
			if err := in.storeAccount(key.Fingerprint, l, ledger.New(&r.enforced, present, usage)); err != nil {
				return err
			}
		}
	}
	return in.putWords(r, shape, present)
}

func (in *loader) putWords(r *rule, shape shard.Shape, step int64) error {
	if keyCount := len(in.keys); keyCount > 0 {
		if shape.Tagged { // the part's other keys are in the next frame
			keyCount = min(shape.Slots, maxPreparedKeys)
		}
		in.core.table.Prepare(in.keys[0].Fingerprint, shape, keyCount, step)
	}
	for _, key := range in.keys {
		if !in.core.table.Put(key, step) {
			if err := in.storeInSketch(key.Fingerprint, r, loadAccount(key, r, step, in.now)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *loader) loadAccounts() error {
	const minAccountBytes = 14
	in.readFrameTime()
	shape, isFirst := in.readShape(), true
	for ; in.More(); isFirst = false {
		fingerprint, ledgerCount := in.Word(), in.Uint()
		if isFirst && !in.core.memory.sketchOnly {
			in.core.table.Prepare(fingerprint, shape, 1+in.Len()/minAccountBytes, in.core.defaultRule().grid().Step(in.now))
		}
		l, current := in.readLedger()
		if !in.Require(l != nil && ledgerCount > 0 && ledgerCount <= 1+ledger.MaxFormers) {
			return nil
		}
		account := ledger.New(current.Limit, current.Step, current.Usage)
		for range ledgerCount - 1 {
			if l, former := in.readLedger(); l != nil {
				account.AddFormer(former)
			}
		}
		if err := in.storeAccount(fingerprint, l, account); err != nil {
			return err
		}
	}
	return nil
}

// readLedger returns a nil limit if the frame is damaged.
func (in *loader) readLedger() (*loadedLimit, ledger.Saved) {
	number, lifetime := in.Uint(), time.Duration(min(in.Uint(), math.MaxInt64))
	if !in.Require(number < uint64(len(in.limits))) {
		return nil, ledger.Saved{}
	}
	l := in.limits[number]
	savedStep, present := in.steps(l)
	saved := ledger.Saved{Limit: &l.saved.enforced, Step: min(savedStep, present), DropAt: saturate.After(in.now, lifetime-min(max(in.timeSinceSaved(), 0), lifetime))}
	if saved.Debt = min(in.Uint(), ledger.MaxDebt); saved.Limit.IsBucket() {
		saved.Backlog = ledger.Tokens{Units: min(in.Uint(), ledger.MaxDebt+saved.Limit.Burst), Ticks: in.Uint() % saved.Limit.PerToken}
	} else {
		saved.DebtOffset = in.Uint()
		saved.Charges = in.readCharges(savedStep, saved.Step-saved.Limit.Span)
	}
	return l, saved
}

// storeAccount stores a key whose account is under a saved limit.
func (in *loader) storeAccount(fingerprint uint64, l *loadedLimit, loaded ledger.Account) error {
	if loaded.Advance(l.saved.grid().Step(in.now)); loaded.ExpiresAt(in.now) <= in.now {
		return nil
	}
	target := in.targetRule(l)
	newMove(l.saved, target, in.now).apply(&loaded)
	// Keys that shared one record would each take their own, and leave no memory for the rest.
	if in.hasRecords = true; loaded.FormerCount() > 0 {
		if bytes := newRecord(target, &loaded, in.now).Bytes; bytes <= in.historyBytes {
			in.historyBytes -= bytes
		} else {
			loaded.Simplify()
		}
	}
	if !updateAccount(target.locate(fingerprint), func(k *keyState, account *ledger.Account) bool {
		if k.isNew() {
			*account = loaded
			newMove(target, ruleOf(k.probe), in.now).apply(account)
		} else { // version 1 kept a key's usage apart in each plan
			account.Merge(&loaded, k.at.now)
		}
		return true
	}) {
		return in.storeInSketch(fingerprint, target, loaded)
	}
	return nil
}

func (in *loader) storeInSketch(fingerprint uint64, r *rule, account ledger.Account) error {
	if in.core.memory.whenFull != SketchNewKeys {
		return errRestoreFull
	}
	// Cells that saturate hold a whole capacity.
	if isCharged, _ := r.addDebtToSketch(fingerprint, r.enforced.Burst-uint64(account.Evaluate(0, in.now).Remaining)); !isCharged {
		return errRestoreFull
	}
	return nil
}
