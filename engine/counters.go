package engine

import (
	"github.com/weir/weir/engine/internal/counter"
	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/ring"
	"github.com/weir/weir/shard"
)

// counters is the sliding counter.
type counters struct {
	rule
	counter.Counter
	// scaledLag is how far the quick clock may be behind, in the grid's own units.
	scaledLag uint64
}

func newCounters(base rule, limit Limit) *rule {
	s := &counters{rule: base, Counter: counter.New(limit.count, base.maxCount, limit.period)}
	s.algorithm, s.enforced.Shape = s, s.core.shapeFor(windowShapeKey(limit, base.maxCount))
	s.decay, s.horizon = s.Counter.Decay(), s.Horizon()
	s.scaledLag, _ = s.grid().Scale(s.clock.Lag())
	return &s.rule
}

// allowAt denies only if the key is still short at a time after its state was read.
func (s *counters) allowAt(probe shard.Probe, now int64, arrived bool) bool {
	window, left := s.grid().Locate(now)
	elapsed := window - probe.Epoch()
	if uint64(elapsed) > uint64(s.horizon) {
		return allow(probe)
	}
	unspent, count := s.Pack(counter.Totals{}, elapsed), s.maxCost
	cell := probe.ReadQuickly(arrived)
	if totals, current := s.Above(cell.State(), unspent); current {
		if totals.Previous+totals.Current < count {
			if cell.Swap(cell.State() + 1) {
				return true
			}
			return allowAgain(probe)
		}
		if totals.Current >= count && left > s.scaledLag {
			return false
		}
	}
	return s.allowByShare(probe, cell, now, window, left)
}

// allowByShare is for when it matters how much of the previous window still counts.
func (s *counters) allowByShare(probe shard.Probe, cell shard.Cell, now, window int64, left uint64) bool {
	elapsed := window - probe.Epoch()
	if cell.Frozen() || elapsed < s.Window(cell.State()) {
		return allow(probe)
	}
	totals := s.Unpack(cell.State(), elapsed)
	totals.Current++
	if s.Within(totals, left) {
		next := s.Pack(totals, elapsed)
		return cell.State() != 0 && cell.Swap(next) || s.finishAllow(probe, cell, next, window)
	}
	if s.shortAfter(totals, left, s.clock.Ceiling()-now) || s.shortAfter(totals, left, s.clock.Now()+s.clock.Lag()-now) {
		return false
	}
	return allow(probe)
}

// shortAfter reports whether totals are surely still over the limit after a time.
func (s *counters) shortAfter(totals counter.Totals, left uint64, nanos int64) bool {
	return uint64(nanos) < left && !s.Within(totals, left-uint64(nanos))
}

func (s *counters) weigh(_ shard.Probe, state uint64, at moment, cost uint64) (next uint64, a answer, ok bool) {
	window := max(at.step-at.epoch, s.Window(state))
	// If the window is later than the time, it has only just begun.
	left := min(s.grid().Until(uint64(at.epoch+window)+1, at.now), s.enforced.CounterPeriod)
	var paid counter.Totals
	switch paid, a.remaining, a.retryAfter, a.resetAfter = s.Evaluate(s.Unpack(state, window), uint64(left), cost); {
	case cost == 0:
		a.retryAfter = 0
	case a.retryAfter == 0:
		next = s.Pack(paid, window)
	}
	return next, a, true
}

func (s *counters) refundWord(state, charged uint64, at moment, units uint64) (next uint64, ok bool) {
	window := s.Window(state)
	totals := s.Unpack(state, window)
	total := &totals.Current
	switch age := window - s.Window(charged); {
	case charged == 0 || age < 0 || age > 1 || at.step-at.epoch-s.Window(charged) > 1:
		return state, true
	case age == 1:
		total = &totals.Previous
	}
	*total -= min(units, *total)
	return s.Pack(totals, window), true
}

func (s *counters) unpack(state uint64, _ shard.Annex, epoch int64) ledger.Account {
	window := s.Window(state)
	totals, charges := s.Unpack(state, window), make([]ring.Charge, 0, 2)
	if totals.Previous > 0 {
		charges = append(charges, ring.Charge{Slot: epoch + window - 1, Amount: totals.Previous})
	}
	if totals.Current > 0 {
		charges = append(charges, ring.Charge{Slot: epoch + window, Amount: totals.Current})
	}
	return ledger.New(&s.enforced, epoch+window, ledger.Usage{Charges: charges})
}

func (s *counters) pack(usage ledger.Usage, at moment, _ func(int) shard.Annex) (uint64, shard.Annex, bool) {
	if len(usage.Charges) == 0 {
		return 0, shard.Annex{}, true
	}
	last := usage.Charges[len(usage.Charges)-1]
	totals := counter.Totals{Current: last.Amount}
	if len(usage.Charges) > 1 {
		totals.Previous = usage.Charges[0].Amount
	}
	return s.Pack(totals, last.Slot-at.epoch), shard.Annex{}, max(totals.Previous, totals.Current) <= uint64(s.maxCount)
}

func (s *counters) ledgerReceipt(state uint64, at moment) ledger.Receipt {
	return ledger.Receipt{Position: uint64(at.epoch + s.Window(state))}
}
