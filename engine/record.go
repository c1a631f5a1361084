package engine

import (
	"slices"
	"unsafe"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/shard"
)

// A record holds the account of a key that no word can describe.
type record struct {
	shard.Record
	rule    *rule
	account ledger.Account
	// plainAt is the time from which a rebuild would turn the account back into a word.
	plainAt int64
	// plainUseCount counts the requests since then.
	plainUseCount atomic.Int32
}

// plainUsesPerRebuild is how many requests a record takes, once it is no longer needed, before
// one rebuilds its segment. That costs each of them about as much as the record does.
const plainUsesPerRebuild = 1024

func newRecord(r *rule, account *ledger.Account, now int64) *record {
	rec := &record{rule: r, account: *account, plainAt: account.PlainAt(now)}
	// The record may be all that keeps the rules of former limits and of an anonymous plan alive.
	ruleCount := int64(account.FormerCount())
	if r.kind == anonymousPlan {
		ruleCount++
	}
	rec.Value, rec.Bytes = rec, int64(unsafe.Sizeof(*rec))*9/8+account.Bytes()+ruleCount*r.sizeBytes()
	return rec
}

// Expired implements [shard.Expirer].
func (rec *record) Expired(uint64) bool { return rec.rule.clock.Now() >= rec.plainAt }

// A transition is the record that the keys of a segment share after a change of limit, if their
// accounts no longer fit a word. Each keeps the word that it had, and its account is worked out
// from that when it is needed. So a key that stays idle takes no account's memory.
type transition struct {
	shard.Record
	// from is the rule of the words, which count from epoch.
	from  *rule
	epoch int64
	moves []move
}

// A move is one change of limit. It has the steps of both rules, which a grid cannot tell afterwards.
type move struct {
	to                    *rule
	fromStep, toStep, now int64
}

func newMove(from, to *rule, now int64) move {
	return move{to, from.grid().Step(now), to.grid().Step(now), now}
}

func (m move) apply(account *ledger.Account) {
	account.Advance(m.fromStep)
	account.MoveTo(&m.to.enforced, m.toStep, m.now)
}

// then returns the transition with one more move.
func (t *transition) then(m move) *transition {
	next := &transition{from: t.from, epoch: t.epoch, moves: append(slices.Clip(t.moves), m)}
	next.Value = next
	return next
}

// lastRule returns the rule that the keys are under.
func (t *transition) lastRule() *rule {
	if len(t.moves) == 0 {
		return t.from
	}
	return t.moves[len(t.moves)-1].to
}

func (t *transition) unpack(state uint64, annex shard.Annex) ledger.Account {
	account := t.from.algorithm.unpack(state, annex, t.epoch)
	for _, m := range t.moves {
		m.apply(&account)
	}
	return account
}

// Expired implements [shard.Expirer]. Without its annex, a ring seems to hold more, if anything.
func (t *transition) Expired(state uint64) bool {
	now := t.from.clock.Now()
	if !t.from.isExpired(state, t.epoch, now) {
		return false
	}
	account := t.unpack(state, shard.Annex{})
	account.Advance(t.lastRule().grid().Step(now))
	return account.PlainAt(now) <= now
}

// ruleOfRecord returns the rule that a key with a record is under.
func ruleOfRecord(stored *shard.Record) *rule {
	if t, isTransition := stored.Value.(*transition); isTransition {
		return t.lastRule()
	}
	return stored.Value.(*record).rule
}

// loadAccount returns the account of a key that has a state or a record, as of a time. The state
// is under the rule r and counts from epoch.
func loadAccount(key shard.Key, r *rule, epoch, now int64) (account ledger.Account) {
	if key.Record == nil {
		account = r.algorithm.unpack(key.State, key.Annex, epoch)
	} else if t, isTransition := key.Record.Value.(*transition); isTransition {
		account = t.unpack(key.State, key.Annex)
	} else {
		account = key.Record.Value.(*record).account
	}
	account.Advance(account.Limit().Grid.Step(now))
	return account
}
