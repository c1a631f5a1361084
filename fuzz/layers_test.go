package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
)

// Layers of any algorithms, whose limiters are also used by themselves, and changed.
func FuzzLayers(f *testing.F) {
	fuzzScenarios(f, 5, func(t *testing.T, sc scenario, s *script) {
		synctest.Test(t, func(t *testing.T) {
			st := newStack(t, sc, s)
			for s.more() {
				st.play(s)
			}
		})
	}, families...)
}

// A stack is layers, and a twin of each. A request is the key of the first, and
// each of the others has half as many keys.
type stack struct {
	t      *testing.T
	gate   *engine.Layers[int64]
	levels []level
	recipe recipe
	wallet wallet
}

type level struct {
	*twin
	shift      int
	perRequest bool
}

func newStack(t *testing.T, sc scenario, s *script) *stack {
	st := &stack{t: t, recipe: sc.recipe, wallet: wallet{t: t}}
	clock := engine.NewFakeClock(sc.start)
	var layers []engine.Layer[int64]
	for i := range oneOf(s, 1, 2, 2, 3, 3, 4) {
		l := level{newTwin(t, fmt.Sprint("layer", i), st.pickLimit(s), clock), i, s.below(4) == 0}
		t.Logf("%s: %v, per request: %t", l.name, l.limiter.Limit(), l.perRequest)
		layer := engine.By(l.limiter, func(req int64) int64 { return req >> i })
		if l.perRequest {
			layer = layer.PerRequest()
		}
		st.levels, layers = append(st.levels, l), append(layers, layer)
	}
	var err error
	if st.gate, err = engine.NewLayers(layers...); err != nil {
		t.Fatal(err)
	}
	return st
}

func (st *stack) pickLimit(s *script) engine.Limit {
	r := st.recipe
	r.family, r.option = oneOf(s, r.family, oneOf(s, families...)), oneOf(s, r.option, r.count)
	return r.varied(s).exactLimit()
}

func (st *stack) play(s *script) {
	req, l := s.magnitude(2), oneOf(s, st.levels...)
	key, limit := req>>l.shift, l.limiter.Limit()
	switch s.below(16) {
	case 0, 1:
		st.allow(req)
	case 2, 3, 4, 5, 6, 7:
		st.acquire(req, pickCost(s, limit), s)
	case 8, 9, 10:
		st.wallet.use(s)
	case 11:
		st.wallet.keep(l.reserve(key, pickCost(s, limit)))
	case 12:
		l.setLimit(st.pickLimit(s))
	default:
		l.pause(pickPause(s, l.peek(key, 1), limit))
	}
	for _, l := range st.levels {
		l.peek(req>>l.shift, 1)
	}
}

func (st *stack) allow(req int64) {
	st.t.Logf("at %d, Layers.Allow(%d)", st.levels[0].now(), req)
	want := !slices.ContainsFunc(st.levels, func(l level) bool {
		k := l.key(req >> l.shift)
		return !k.Allows()
	})
	if got := st.gate.Allow(req); got != want {
		st.t.Fatalf("Allow = %t", got)
	}
	if want {
		st.charge(req, 1)
	}
}

func (l level) price(cost int64) int64 {
	if l.perRequest && cost >= 0 {
		return 1
	}
	return cost
}

// decide returns the decision that speaks for all layers, and charges none.
func (st *stack) decide(req, cost int64) engine.Decision {
	var passed, refused []engine.Decision
	var delay time.Duration
	for _, l := range st.levels {
		k := l.key(req >> l.shift)
		_, _, d := k.Acquire(l.price(cost))
		if d.Name = l.name; d.Allowed {
			passed, delay = append(passed, d), max(delay, d.Delay)
		} else {
			refused = append(refused, d)
		}
	}
	if len(refused) > 0 {
		return slices.MaxFunc(refused, func(a, b engine.Decision) int { // one with no wait is final
			return cmp.Compare(uint64(a.RetryAfter-1), uint64(b.RetryAfter-1))
		})
	}
	d := slices.MinFunc(passed, func(a, b engine.Decision) int { return cmp.Compare(a.Remaining, b.Remaining) })
	d.Delay = delay
	return d
}

func (st *stack) charge(req, cost int64) *ticket {
	t := &ticket{cost: cost, held: true}
	for _, l := range st.levels {
		k := l.key(req >> l.shift)
		next, charge, _ := k.Acquire(l.price(cost))
		c := l.newClaim(req>>l.shift, charge)
		*k, c.perRequest = next, l.perRequest
		t.claims = append(t.claims, c)
	}
	return t
}

func (st *stack) acquire(req, cost int64, s *script) {
	want, first := st.decide(req, cost), st.levels[0]
	if want.Delay > year {
		return
	}
	patience := oneOf(s, patient, patient, want.Delay, max(want.Delay-1, 0))
	st.t.Logf("at %d, Layers.Acquire(%d, %d) for up to %d", first.now(), req, cost, patience)
	c := startCall(st.t, patience, func(ctx context.Context) (engine.Ticket, error) { return st.gate.Acquire(ctx, req, cost) })
	if want.Delay > patience {
		if got := &c.ticket; !c.returned() || c.err != nil || got.Reason != engine.OverLimit || got.RetryAfter != 1 {
			st.t.Fatalf("got %+v, %v, want a denial for 1ns", got.Decision, c.err)
		}
		return
	}
	if want.Allowed {
		t := st.charge(req, cost)
		if t.real = &c.ticket; want.Delay > 0 && s.below(3) == 0 {
			c.abandon(st.t)
			t.settleClaims(0, true)
			return
		}
		st.waitOut(c, want.Delay)
		st.wallet.keep(t)
	}
	if !c.returned() || c.err != nil {
		st.t.Fatalf("Acquire is asleep, or has failed: want %+v", want)
	}
	st.levels[slices.IndexFunc(st.levels, func(l level) bool { return l.name == want.Name })].expect(c.ticket.Decision, want)
}

func (st *stack) waitOut(c *call, delay time.Duration) {
	if delay == 0 {
		return
	}
	clock := st.levels[0].clock
	if clock.Advance(delay - 1); c.returned() {
		st.t.Fatalf("Acquire returned before its delay of %v", delay)
	}
	clock.Advance(1)
}
