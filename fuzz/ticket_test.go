package fuzz

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

// A ticket is a real one, and its claims on the models of the keys that it charged.
type ticket struct {
	real   *engine.Ticket
	cost   int64
	claims []claim
	held   bool // it was allowed, and is yet to be used
}

type claim struct {
	twin       *twin
	key        int64
	charge     model.Ticket
	perRequest bool
	moveCount  int // the key's, when it was charged
}

func (m *twin) newClaim(key int64, charge model.Ticket) claim {
	return claim{twin: m, key: key, charge: charge, moveCount: m.moveCounts[key]}
}

// A wallet keeps tickets while time passes and limits change.
type wallet struct {
	t       *testing.T
	tickets []*ticket
}

func (w *wallet) keep(t *ticket) {
	if t != nil {
		w.tickets = append(w.tickets, t)
	}
}

// use settles or cancels a ticket, most often a recent one. Some stay for a second try.
func (w *wallet) use(s *script) {
	if len(w.tickets) == 0 {
		return
	}
	i := max(len(w.tickets)-1-int(s.magnitude(4)), 0)
	t := w.tickets[i]
	if s.below(8) > 0 {
		w.tickets = slices.Delete(w.tickets, i, i+1)
	}
	if s.below(3) == 0 {
		w.cancel(t)
	} else {
		w.settle(t, settledCost(s, t.cost, t.claims[0].twin.key(t.claims[0].key).Limit()))
	}
	for _, c := range t.claims {
		c.twin.verifyKey(c.key)
	}
}

func settledCost(s *script, cost int64, limit engine.Limit) int64 {
	more := 1 + s.below(limit.Burst()+1)
	return oneOf(s, 0, cost/2, cost/3, cost-1, cost, cost+1, cost+more, cost+more, cost+2*more, math.MaxInt64, -1)
}

func (w *wallet) cancel(t *ticket) {
	want, ok := t.settleClaims(0, true)
	if !ok {
		return
	}
	t.claims[0].twin.logf("Cancel key %d's ticket for %d", t.claims[0].key, t.cost)
	if got := t.real.Cancel(); got != want {
		w.t.Fatalf("Cancel = %t", got)
	}
}

func (w *wallet) settle(t *ticket, cost int64) {
	var want error
	if cost < 0 {
		want = engine.ErrNegativeCost
	} else if !t.held {
		want = engine.ErrNotHeld
	} else if _, ok := t.settleClaims(cost, false); !ok {
		return
	}
	w.t.Logf("at %d, Settle key %d's ticket for %d at %d", t.claims[0].twin.now(), t.claims[0].key, t.cost, cost)
	if got := t.real.Settle(cost); !errors.Is(got, want) {
		w.t.Fatalf("Settle = %v, want %v", got, want)
	}
}

// settleClaims changes nothing, and is not ok, if the model cannot predict the result.
func (t *ticket) settleClaims(cost int64, cancels bool) (refunded, ok bool) {
	if !t.held {
		return false, true
	}
	settled := make([]twinState, len(t.claims))
	for i, c := range t.claims {
		settled[i] = c.twin.copyState()
		if c.perRequest && !cancels || !c.perRequest && cost == t.cost {
			continue
		}
		if c.moveCount != c.twin.moveCounts[c.key] || !settled[i].beforeWaiters(c.key, false, func(k model.Key) (model.Key, bool) {
			s := model.Settlement{Ticket: c.charge, Cost: cost, Pinned: k.Now() < settled[i].reservedUntil}
			next, given := k.Settle(s)
			refunded = refunded || given
			return next, k.CanPredict(s)
		}) {
			return false, false
		}
	}
	for i, c := range t.claims {
		c.twin.twinState = settled[i]
	}
	t.held = false
	return refunded, true
}
