package engine

import (
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/shard"
)

// addPart adds the frames of a part's keys, and reports whether it has any.
func (s *saver) addPart(part shard.Part) bool {
	segmentRule, now := part.Rule().(*rule), s.core.clock.Exact()
	s.keys, s.accounts = s.keys[:0], s.accounts[:0]
	for slot := range part.Shape().Slots {
		key, r, epoch := part.At(slot), segmentRule, part.Epoch()
		if key.Tag != nil {
			r, epoch = key.Tag.Rule().(*rule), key.Tag.Epoch()
		}
		switch {
		case key.Record != nil:
			account := loadAccount(key, r, epoch, now)
			s.collect(key.Fingerprint, ruleOfRecord(key.Record), &account, now)
		case r.isExpired(key.State, epoch, now):
		case key.Annex != shard.Annex{}:
			s.collectRing(r.locate(key.Fingerprint), now)
		case r.kind == defaultPlan && r.enforced.IsBucket(): // the commonest key needs no account
			ticks := r.decayed(key.State, r.grid().Step(now)-epoch)
			s.keys = append(s.keys, savedKey{key.Fingerprint, ledger.Usage{Backlog: ledger.TokensOf(ticks, &r.enforced.Bucket)}})
		default:
			account := loadAccount(key, r, epoch, now)
			s.collect(key.Fingerprint, r, &account, now)
		}
	}
	if len(s.keys) > 0 {
		s.addKeys(segmentRule, part.Shape(), now)
	}
	if len(s.accounts) > 0 {
		s.addAccounts(part.Shape(), now)
	}
	return len(s.keys)+len(s.accounts) > 0
}

// collect lists a key for the part's frames.
func (s *saver) collect(fingerprint uint64, r *rule, account *ledger.Account, now int64) {
	if r.kind == defaultPlan && account.FormerCount() == 0 {
		usage := account.Usage()
		if _, fits := usage.Backlog.TotalTicks(&r.enforced.Bucket); fits && usage.Debt == 0 {
			s.keys = append(s.keys, savedKey{fingerprint, usage})
			return
		}
	}
	saved := savedAccount{fingerprint: fingerprint, ledgers: account.Ledgers(now), limitNumbers: []uint64{s.limitNumber(r, false)}}
	for _, former := range saved.ledgers[1:] {
		saved.limitNumbers = append(saved.limitNumbers, s.limitNumber(sourceRule(former.Limit), true))
	}
	s.accounts = append(s.accounts, saved)
}

// collectRing lists a key whose ring may be in use. If that keeps changing while it is read, it freezes it.
func (s *saver) collectRing(probe shard.Probe, now int64) {
	const maxAttempts = 8
	attemptCount, keyCount, accountCount := 0, len(s.keys), len(s.accounts)
	updateAccount(probe, func(k *keyState, account *ledger.Account) bool {
		s.keys, s.accounts = s.keys[:keyCount], s.accounts[:accountCount]
		if attemptCount++; k.isNew() {
			return false
		}
		if attemptCount <= maxAttempts || k.cell.Frozen() {
			s.collect(probe.Fingerprint(), k.rule, account, now)
		} else {
			k.cell.Freeze() // which is a change, so it is read again
		}
		return false
	})
}

func (s *saver) addKeys(r *rule, shape shard.Shape, now int64) {
	s.limitNumber(r, false)
	s.Begin(keysFrame)
	s.addFrameTime(now)
	s.addShape(shape)
	step := r.grid().Step(now)
	for i := range s.keys {
		if s.Word(s.keys[i].fingerprint); r.enforced.IsBucket() {
			ticks, _ := s.keys[i].usage.Backlog.TotalTicks(&r.enforced.Bucket)
			s.Uint(ticks)
		} else {
			s.addCharges(s.keys[i].usage, step)
		}
	}
	s.End()
}

func (s *saver) addAccounts(shape shard.Shape, now int64) {
	s.Begin(accountsFrame)
	s.addFrameTime(now)
	s.addShape(shape)
	for _, account := range s.accounts {
		s.Word(account.fingerprint)
		s.Uint(uint64(len(account.ledgers)))
		for i, l := range account.ledgers {
			s.Uint(account.limitNumbers[i])
			s.Uint(uint64(max(l.DropAt-now, 0)))
			if s.Uint(l.Debt); l.Limit.IsBucket() {
				s.Uint(l.Backlog.Units)
				s.Uint(l.Backlog.Ticks)
			} else {
				s.Uint(l.DebtOffset)
				s.addCharges(l.Usage, l.Limit.Grid.Step(now))
			}
		}
	}
	s.End()
}

func (s *saver) addShape(shape shard.Shape) {
	s.Uint(uint64(shape.Depth))
	if s.Uint(uint64(shape.Slots)); shape.Tagged {
		s.Uint(1)
	} else {
		s.Uint(0)
	}
}

// addCharges adds a window's charges, with slots that count from step.
func (s *saver) addCharges(usage ledger.Usage, step int64) {
	s.Uint(uint64(len(usage.Charges)))
	for _, c := range usage.Charges {
		s.Int(c.Slot - step)
		s.Uint(c.Amount)
		step = c.Slot
	}
}
