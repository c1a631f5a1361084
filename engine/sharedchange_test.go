package engine

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine/internal/lease"
	"github.com/weir/weir/engine/prefetch"
)

// These put a change of limit between steps that no caller can come between.

func newNode(t *testing.T, cfg Config[int]) *Limiter[int] {
	if cfg.Name = "api"; cfg.Authority == nil {
		cfg.Authority = NewLocalAuthority(nil)
	}
	l, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func digestOfZero(l *Limiter[int]) digest { return func() prefetch.Key { return l.digester.Sum(0) } }

func TestALimitThatIsSetDuringADecisionChargesOnlyTheAuthority(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newNode(t, Config[int]{Limit: Unlimited()})
		probe := l.probeFor(0)
		var res sharedResult
		if err := l.SetLimit(TokenBucket(5, time.Hour)); err != nil {
			t.Fatal(err)
		}
		if err := res.decide(new(lease.Caller), probe, digestOfZero(l), request{cost: 2}); err != nil {
			t.Fatal(err)
		}
		res.decideHere(l.probeFor(0), request{verb: peek})
		if fleets := l.Peek(0, 0).Remaining; fleets != 3 || res.remaining != 5 {
			t.Errorf("the fleet has %d left and the node's share %d, want 3 and 5", fleets, res.remaining)
		}
	})
}

// A watchedClock calls a function at each reading.
type watchedClock struct {
	PortableClock
	onRead atomic.Pointer[func()]
}

func (c *watchedClock) Now() time.Time {
	if f := c.onRead.Load(); f != nil {
		(*f)()
	}
	return time.Now()
}

func TestAWaiterBooksUnderALimitThatHasYetToReachItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := new(watchedClock)
		l := newNode(t, Config[int]{Limit: TokenBucket(5, time.Hour), Clock: clock})
		synctest.Wait() // for the first heartbeat
		var res sharedResult
		clock.onRead.Store(new(func() {
			if probe := l.probeFor(0); ruleOf(probe) != l.core.defaultRule() {
				clock.onRead.Store(nil)
				line := l.core.fleet.turnstiles.enter(probe.Fingerprint(), true)
				_ = res.waitInLine(t.Context(), probe, digestOfZero(l), request{cost: 1, verb: book}, line)
			}
		}))
		if err := l.SetLimit(TokenBucket(50, time.Hour)); err != nil || res.remaining != 49 {
			t.Errorf("%d remain, want 49; the error is %v", res.remaining, err)
		}
	})
}

func TestALimitIsDividedAgainUnderTheLockOfChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, authority := new(watchedClock), NewLocalAuthority(nil)
		l := newNode(t, Config[int]{Limit: TokenBucket(6, time.Hour), Clock: clock, Authority: authority})
		synctest.Wait()
		var converted atomic.Bool
		clock.onRead.Store(new(func() {
			if ruleOf(l.probeFor(0)) != l.core.defaultRule() {
				if converted.Store(true); l.core.changing.TryLock() {
					l.core.changing.Unlock()
					t.Error("SetLimit could overlap it")
				}
			}
		}))
		_, _ = authority.Heartbeat(t.Context(), "api", "another", time.Minute)
		if time.Sleep(2 * time.Second); !converted.Load() {
			t.Error("the limit was not divided")
		}
	})
}
