package engine

import (
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/shard"
)

// A keyState is one reading of a key, and the time after it.
type keyState struct {
	// probe is for the requested rule, and at is on that rule's grid.
	probe shard.Probe
	at    moment
	cell  shard.Cell
	// record is nil unless the cell is frozen.
	record *shard.Record
	// rule is the one that the key's usage is under. It is the requested one for a new key.
	rule *rule
}

// read reads the key of a probe, and helps any rebuild that is in the way.
//
// It reads the time after the state. Another caller may have charged the key at
// a later time than one read before, and the key would then look fuller than it ever was.
func (k *keyState) read(probe shard.Probe, exactTime bool) {
	for {
		requested := ruleOf(probe)
		*k = keyState{probe: probe, cell: probe.Read(), rule: requested}
		if k.cell.Frozen() && k.cell.Found() {
			k.record = probe.Record(k.cell)
		}
		isRetired := k.cell.Frozen() && probe.Retired()
		// A tag's epoch does not tell when an expired key was dropped, as a segment's does.
		if exactTime || requested.kind != defaultPlan {
			k.at.now = requested.clock.Exact()
		} else {
			k.at.now = requested.clock.Now()
		}
		if !isRetired && k.resolveRules() {
			return
		}
		requested.core.table.Rebuild(probe, segmentStep(probe, k.at.now))
		probe = requested.locate(probe.Fingerprint())
	}
}

// resolveRules finds the key's rule and the latest of the requested plan. It returns false if
// the key's word must first be rewritten by a rebuild.
func (k *keyState) resolveRules() bool {
	requested, stored := k.rule, (*rule)(nil)
	if k.record != nil {
		stored = ruleOfRecord(k.record)
	} else if k.cell.Found() {
		if tag := k.probe.Tag(k.cell); tag != nil {
			stored = tag.Rule().(*rule)
		}
	}
	if requested.kind != defaultPlan {
		if stored != nil && stored.kind == anonymousPlan && requested.kind == anonymousPlan && stored.configured == requested.configured {
			requested = stored // the limit may have been compiled twice
		}
		requested = requested.plan.ruleAt(k.at.now)
		k.probe, k.rule = k.probe.WithEncoding(&requested.encoding), requested
	}
	k.at = requested.moment(k.probe, k.at.now)
	if stored != nil {
		k.rule = stored
	}
	return k.at.step-k.at.epoch <= requested.horizon && (k.rule == requested || k.rule.plan != requested.plan || k.record != nil)
}

// isNew reports whether the key has neither a state nor a record.
func (k *keyState) isNew() bool { return k.cell.FinalState() == 0 && k.record == nil }

// isWord reports whether the key's state can be swapped, and is under the requested rule.
func (k *keyState) isWord() bool { return !k.cell.Frozen() && k.rule == ruleOf(k.probe) }

// followStored makes the key's own rule the requested one.
func (k *keyState) followStored() {
	if k.rule.kind == defaultPlan {
		k.probe = k.probe.WithEncoding(k.probe.SegmentEncoding())
	} else {
		k.probe = k.probe.WithEncoding(&k.rule.encoding)
	}
	k.at = k.rule.moment(k.probe, k.at.now)
}

// loadAccount returns the key's account: under its own rule or, if it is new, the requested one.
// What it returns of a ring is of no use if the key's state changes before it is frozen.
func (k *keyState) loadAccount() ledger.Account {
	if k.isNew() {
		return ruleOf(k.probe).initialAccount(k.probe.Fingerprint(), k.at)
	}
	stored := *k
	stored.followStored()
	key := shard.Key{State: k.cell.FinalState(), Annex: k.probe.Annex(k.cell), Record: k.record}
	return loadAccount(key, k.rule, stored.at.epoch, k.at.now)
}

// isUnchanged reports whether a key that was read as a word still has that state.
func (k *keyState) isUnchanged() bool {
	return k.cell.Frozen() || k.probe.Read().State() == k.cell.State()
}

// storeAccount replaces what was read with an account under the requested rule: as a word if it
// can, and otherwise as a record. A key that has no slot only gets one, and must be read again.
func (k *keyState) storeAccount(account *ledger.Account) shard.Outcome {
	r, now := ruleOf(k.probe), k.at.now
	if !k.cell.Found() {
		_, outcome := r.claim(k.probe, k.cell, now)
		return max(outcome, shard.Retry)
	}
	defer r.armSweep()
	at := moment{now, max(account.Step(), k.at.epoch), k.at.epoch}
	// A ring's head agrees with its history only while it rises.
	if k.isWord() && (k.isNew() || !r.hasHistory) && account.PlainAt(now) <= now && at.step-at.epoch <= r.horizon {
		account.Advance(at.step)
		if state, _, fits := r.algorithm.pack(account.Usage(), at, nil); fits && r.canBeTag() && k.probe.AssignTag(k.cell) {
			if k.probe.Lower(k.cell, state) {
				return shard.Done
			}
			return shard.Retry
		}
	}
	next := newRecord(r, account, now)
	if previous := k.privateRecord(); previous != nil {
		next.plainUseCount.Store(previous.plainUseCount.Load())
	}
	return r.core.table.SwapRecord(k.probe, k.cell, k.record, &next.Record)
}

// privateRecord returns the key's record, or nil if it has none or shares a [transition].
func (k *keyState) privateRecord() (rec *record) {
	if k.record != nil {
		rec, _ = k.record.Value.(*record)
	}
	return rec
}

// rebuildIfPlain gives a busy key its word back, once it has no more need of a record. It
// reports whether the key must be read again.
func (k *keyState) rebuildIfPlain() bool {
	rec := k.privateRecord()
	if rec == nil || k.at.now < rec.plainAt || rec.plainUseCount.Inc() < plainUsesPerRebuild {
		return false
	}
	rec.plainUseCount.Store(0)
	k.rule.core.table.Rebuild(k.probe, segmentStep(k.probe, k.at.now))
	return true
}

// claim gives a slot to a key that has none, in a segment that can hold the rule's tag.
func (r *rule) claim(probe shard.Probe, cell shard.Cell, now int64) (shard.Cell, shard.Outcome) {
	switch table := r.core.table; {
	case r.core.memory.sketchOnly || !r.canBeTag():
		return cell, shard.Full
	case r.kind != defaultPlan && !probe.Tagged():
		return cell, table.EnableTags(probe, segmentStep(probe, now))
	default:
		defer r.armSweep()
		return table.Claim(probe, cell, segmentStep(probe, now))
	}
}
