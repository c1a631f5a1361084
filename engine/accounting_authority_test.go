package engine_test

import (
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/prefetch"
)

func openWithLocalAuthority(t *testing.T, cfg engine.Config[string]) (*engine.Limiter[string], *engine.FakeClock) {
	clock := engine.NewFakeClock(start)
	cfg.Name, cfg.Clock, cfg.Authority = "api", clock, engine.NewLocalAuthority(clock)
	return open(t, cfg), clock
}

func TestAuthority_DeniesACostOfZeroInDebt(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, _ string, buildLimit limitBuilder) {
		limiter, _ := openWithLocalAuthority(t, engine.Config[string]{Limit: buildLimit(10, "h")})
		ticket := must(limiter.Acquire(t.Context(), "key", 0))
		requireErrorIs(t, "Settle", ticket.Settle(100), nil)
		for range 3 {
			ticket = must(limiter.Acquire(t.Context(), "key", 0))
			requireErrorIs(t, "Err", ticket.Err(), engine.ErrOverLimit)
		}
	})
}

func TestAuthority_ResetsAKeyWhoseLimitCountsNothing(t *testing.T) {
	for _, constantLimit := range []engine.Limit{engine.Unlimited(), engine.TokenBucket(0, time.Hour)} {
		limits := map[string]engine.Limit{"key": engine.TokenBucket(10, time.Hour)}
		limiter, clock := openWithLocalAuthority(t, makeLimitFuncConfig(limits))
		drainCapacity(limiter, "key")
		limits["key"] = constantLimit
		equal(t, "Reset", limiter.Reset("key"), true)
		limits["key"] = engine.TokenBucket(10, time.Hour)
		clock.Advance(2 * time.Second)
		equal(t, "admitted after the Reset", drainCapacity(limiter, "key"), 10)
	}
}

func TestLocalAuthority_GrantsALeaseAtomically(t *testing.T) {
	const keyCount = 20_000
	authority := engine.NewLocalAuthority(engine.NewFakeClock(start))
	limit := prefetch.Limit{Algorithm: prefetch.TokenBucket, Count: 100, Burst: 100, Period: time.Hour}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			replies := make([]prefetch.Reply, 1)
			for index := range keyCount {
				request := prefetch.Request{Key: prefetch.Key{byte(index), byte(index >> 8)}, Limit: &limit, Cost: 1, More: 100, Parts: 1}
				if err := authority.Exchange(t.Context(), []prefetch.Request{request}, replies); err != nil || replies[0].Granted%100 != 0 || replies[0].Granted > 0 && replies[0].RetryAfter > 0 {
					t.Errorf("got %+v and the error %v, expected the whole capacity or a denial", replies[0], err)
					return
				}
			}
		})
	}
	group.Wait()
}
