package engine

import (
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/shard"
)

// A rewriter brings the keys of one rebuild under the latest rules of their plans, and turns
// the records that are no longer needed back into words.
type rewriter struct {
	core *core
	// segment is the successors' encoding, whose rule is the default plan's latest.
	segment shard.Encoding
	now     int64
	// transitions has those that were made for this rebuild, by what they follow.
	transitions map[transitionSource]*transition
}

type transitionSource struct {
	record *shard.Record
	rule   *rule
}

// newRewriter implements [shard.Config.Rewrite].
func (c *core) newRewriter(segment shard.Encoding) shard.Edit {
	return (&rewriter{core: c, segment: segment, now: c.clock.Exact()}).rewrite
}

// conversionTo returns the conversion of a segment to a new default rule.
func (c *core) conversionTo(r *rule) shard.Conversion {
	return func() (int64, shard.Edit) {
		now := c.clock.Exact()
		epoch := r.grid().Step(now)
		return epoch, (&rewriter{core: c, segment: shard.NewEncoding(r, epoch), now: now}).rewrite
	}
}

func (w *rewriter) rewrite(e *shard.Entry) {
	from := e.Rule.(*rule)
	if e.Record != nil {
		from = ruleOfRecord(e.Record)
	} else if from.isExpired(e.State, e.Epoch, w.now) {
		e.Key = shard.Key{}
		return
	}
	to, encoding := w.latest(from)
	switch e.Tag = nil; {
	case e.Record == nil && to.readsWordsOf(from) && encoding.Epoch() >= e.Epoch && w.setTag(e, to):
		e.State = from.decayed(e.State, encoding.Epoch()-e.Epoch)
	case e.Record != nil && to == from && !e.Record.Value.Expired(e.State):
	default:
		w.rewriteAccount(e, from, to, encoding.Epoch())
	}
}

// latest returns the rule that a key under from goes to, and the encoding of that rule's words.
func (w *rewriter) latest(from *rule) (*rule, *shard.Encoding) {
	if from.kind == defaultPlan {
		return w.segment.Rule().(*rule), &w.segment
	}
	to := from.latest(w.now)
	if !to.canBeTag() {
		to = to.count(w.now)
	}
	return to, &to.encoding
}

// setTag reports false if the entry cannot be a word under the rule.
func (w *rewriter) setTag(e *shard.Entry, r *rule) bool {
	if r.kind != defaultPlan && e.Taggable && r.canBeTag() {
		e.Tag = &r.encoding
	}
	return r.kind == defaultPlan || e.Tag != nil
}

func (w *rewriter) rewriteAccount(e *shard.Entry, from, to *rule, epoch int64) {
	m := newMove(from, to, w.now)
	account := loadAccount(e.Key, e.Rule.(*rule), e.Epoch, w.now)
	m.apply(&account)
	account.Advance(epoch)
	if account.ExpiresAt(w.now) <= w.now {
		e.Key = shard.Key{}
		return
	}
	if from != to && account.FormerCount() > 0 && w.isShortOfMemory(e, &account) {
		w.core.simplify(&account, w.now)
	}

	isPlain := account.PlainAt(w.now) <= w.now
	at := moment{w.now, account.Step(), epoch}
	switch isRecordFree := e.Frugal && e.Record != nil; {
	case isPlain && w.pack(e, to, account.Usage(), at):
		return
	case isRecordFree && from == to, (isRecordFree || !isPlain) && w.extendTransition(e, m):
		return
	case isPlain && e.Frugal && !hasPrivateRecord(e) && w.pack(e, to, clampUsage(account.Usage(), to), at):
		return
	}
	rec := newRecord(to, &account, w.now)
	if isPlain { // and yet no word holds it
		rec.plainAt = account.ExpiresAt(w.now)
	}
	if e.State, e.Record = 0, &rec.Record; !account.UsesRing() {
		e.Annex = shard.Annex{}
	}
}

// pack makes the entry a word, and reports whether it could.
func (w *rewriter) pack(e *shard.Entry, r *rule, usage ledger.Usage, at moment) bool {
	if at.step-at.epoch > r.horizon {
		return false
	}
	state, annex, fits := r.algorithm.pack(usage, at, e.NewAnnex)
	if !fits || !w.setTag(e, r) {
		return false
	}
	e.State, e.Annex, e.Record = state, annex, nil
	return true
}

// extendTransition has a key that still has its word share a record that ends with a move.
// It reports whether it could.
func (w *rewriter) extendTransition(e *shard.Entry, m move) bool {
	source := transitionSource{record: e.Record}
	if e.Record == nil {
		source.rule = e.Rule.(*rule)
	}
	next := w.transitions[source]
	if next == nil {
		previous := &transition{from: source.rule, epoch: e.Epoch}
		if e.Record != nil {
			if previous, _ = e.Record.Value.(*transition); previous == nil || len(previous.moves) == ledger.MaxFormers {
				return false
			}
		}
		if w.transitions == nil {
			w.transitions = map[transitionSource]*transition{}
		}
		next = previous.then(m)
		w.transitions[source] = next
	}
	e.Record = &next.Record
	return true
}
