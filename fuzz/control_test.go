package fuzz

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
)

// Every verb of one limiter, on a few keys that move between plans.
func FuzzControl(f *testing.F) {
	fuzzScenarios(f, 15, func(t *testing.T, sc scenario, s *script) {
		inControl(t, sc, sc.recipe.exactLimit(), func(c *control) {
			for s.more() {
				c.play(s)
			}
		})
	}, families...)
}

// inControl plays on a new twin, in a bubble, and then compares every key.
func inControl(t *testing.T, sc scenario, limit engine.Limit, play func(*control)) {
	synctest.Test(t, func(t *testing.T) {
		t.Log(limit)
		m := newTwin(t, "only", limit, engine.NewFakeClock(sc.start))
		play(&control{twin: m, recipe: sc.recipe})
		m.verify()
	})
}

// A control turns a script into calls on a twin.
type control struct {
	*twin
	recipe recipe
}

func (c *control) play(s *script) {
	key := s.magnitude(2)
	k := c.key(key)
	cost := func() int64 { return pickCost(s, k.Limit()) }
	switch s.below(32) {
	case 0:
		c.allow(key)
	case 1:
		c.take(key, cost())
	case 2:
		c.take(key, c.peek(key, cost()).Remaining)
	case 3, 4, 5, 6, 7:
		c.wallet.keep(c.reserve(key, cost()))
	case 8, 9:
		c.trickle(key, s)
	case 10:
		c.pileUp(key, s)
	case 11, 12, 13:
		w := waiter{key: key, cost: cost(), books: s.below(4) > 0}
		_, _, d := k.Reserve(w.cost)
		wait := min(d.Delay, 100*year)
		w.patience = oneOf(s, patient, patient, patient, wait, max(wait-1, 0))
		c.startWaiter(w)
	case 14:
		if len(c.waiters) > 0 {
			c.abandon(int(s.below(int64(len(c.waiters)))))
		}
	case 15, 16, 17, 18, 19, 20:
		c.wallet.use(s)
	case 21, 22, 23:
		c.setLimit(c.recipe.varied(s).exactLimit())
		c.verify()
	case 24:
		c.changePlans(key, s)
	case 25:
		if s.below(2) == 0 {
			c.reset(key)
		} else {
			crowd(c.limiter, s.magnitude(8))
		}
	case 26, 27:
		if len(c.waiters) > 0 {
			c.advance(c.waiters[0].due - c.now() - time.Duration(s.below(2)))
		}
	default:
		c.advance(pickPause(s, c.peek(key, 1), k.Limit()))
	}
	c.collectWaiters()
	c.verifyKey(key)
}

// pickPause mostly keeps a key's usage alive, or stops just where it changes.
func pickPause(s *script, d engine.Decision, limit engine.Limit) time.Duration {
	edge := oneOf(s, d.RetryAfter, d.ResetAfter) - time.Duration(s.below(2))
	return oneOf(s, edge, edge, d.ResetAfter/3, unitTime(limit), limit.Period()>>s.below(6), time.Duration(s.magnitude(40)))
}

func (c *control) advance(d time.Duration) {
	c.pause(d)
	c.collectWaiters()
}

// trickle leaves tickets in many slots, which gives a key a ring.
func (c *control) trickle(key int64, s *script) {
	k := c.key(key)
	cost, gap := 1+k.Limit().Burst()>>(3+s.below(8)), k.Limit().Period()>>(3+s.below(4))
	for range s.below(12) {
		c.wallet.keep(c.reserve(key, cost))
		c.advance(gap)
	}
}

// pileUp books a key ahead, with waiters and reservations mixed, and then disturbs it.
func (c *control) pileUp(key int64, s *script) {
	k := c.key(key)
	for range 2 + s.below(5) {
		if cost := max(k.Limit().Burst()>>s.below(3), 1); s.below(3) == 0 {
			c.wallet.keep(c.reserve(key, cost))
		} else {
			c.startWaiter(waiter{key: key, cost: cost, books: true, patience: patient})
		}
		c.collectWaiters()
	}
	for range s.below(4) {
		if s.below(2) == 0 {
			c.wallet.use(s)
		} else {
			c.setLimit(c.recipe.recounted(s).exactLimit())
		}
		c.collectWaiters()
		c.verifyKey(key)
	}
}

func (c *control) changePlans(key int64, s *script) {
	for _, name := range []string{"free", "paid"} {
		var limit engine.Limit
		if s.below(4) > 0 {
			limit = c.recipe.varied(s).exactLimit()
		}
		c.setPlan(name, limit)
		c.collectWaiters()
	}
	c.assignPlan(key, oneOf(s, noPlan, "free", "paid"))
	c.verify()
}
