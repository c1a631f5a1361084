package engine_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/prefetch"
)

var errorByReason = map[engine.Reason]error{
	engine.OverLimit: engine.ErrOverLimit, engine.NeverFits: engine.ErrNeverFits, engine.NegativeCost: engine.ErrNegativeCost,
	engine.TableFull: engine.ErrTableFull, engine.Unavailable: engine.ErrUnavailable, engine.Shed: engine.ErrShed,
	engine.Canceled: engine.ErrCanceled, engine.InvalidLimit: engine.ErrInvalidLimit,
}

// requireDenial checks that decision.Err matches the sentinel of expected, and no other.
func requireDenial(t *testing.T, decision engine.Decision, expected engine.Reason) {
	t.Helper()
	equal(t, "Allowed", decision.Allowed, false)
	equal(t, "Reason", decision.Reason, expected)
	for reason, sentinel := range errorByReason {
		equal(t, "Err of "+expected.String()+" matches the sentinel of "+reason.String(), errors.Is(decision.Err(), sentinel), reason == expected)
	}
}

// findDenial makes a request for each result of getKey, until one is denied.
func findDenial(limiter *engine.Limiter[int], getKey func(index int) int) (decision engine.Decision) {
	for index := range 100_000 {
		if decision = limiter.Take(getKey(index), 1); !decision.Allowed {
			break
		}
	}
	return decision
}

func TestDecisionErr_IsNilIfAllowed(t *testing.T) {
	limiter, _ := onFakeClock[int](t, "1/h")
	requireErrorIs(t, "Err", limiter.Take(0, 1).Err(), nil)
	limiter.SetShadow(true)
	decision := limiter.Take(0, 1)
	equal(t, "Reason in shadow mode", decision.Reason, engine.OverLimit)
	requireErrorIs(t, "Err in shadow mode", decision.Err(), nil)
}

func TestDecisionErr_MatchesItsReason(t *testing.T) {
	limit := parse(t, "1000/h")
	getSameKey, getNewKey := func(int) int { return 0 }, func(index int) int { return index }

	limiter, _ := openWithFakeClock(t, engine.Config[int]{Limit: limit})
	requireDenial(t, findDenial(limiter, getSameKey), engine.OverLimit)
	requireDenial(t, limiter.Take(0, 1001), engine.NeverFits)
	requireDenial(t, limiter.Take(0, -1), engine.NegativeCost)

	limiter, _ = openWithFakeClock(t, engine.Config[int]{Limit: limit, MaxBytes: 32 << 10, WhenFull: engine.DenyNewKeys})
	requireDenial(t, findDenial(limiter, getNewKey), engine.TableFull)

	limiter, _ = openWithFakeClock(t, engine.Config[int]{Limit: limit, ShedAbove: 0.1})
	requireDenial(t, findDenial(limiter, getSameKey), engine.Shed)

	limiter, _ = openWithFakeClock(t, engine.Config[int]{Limit: limit, LimitFunc: func(int) engine.Limit { return limit.WithSlots(2) }})
	requireDenial(t, limiter.Take(0, 1), engine.InvalidLimit)

	simulate(t, func(n *network) {
		n.refuses.Store(true)
		node := n.join(engine.Config[string]{Limit: limit, Prefetch: prefetch.Options{Outage: prefetch.DenyAll}})
		requireDenial(n.T, node.Take("key", 1), engine.Unavailable)
	})
}

func TestDecisionErr_MatchesTheErrorOfAnEndedContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := open(t, engine.Config[string]{Name: "only", Limit: parse(t, "1/h")})
		layers, err := engine.NewLayers(engine.By(limiter, func(key string) string { return key }))
		requireErrorIs(t, "NewLayers", err, nil)
		requireCanceled := func(ticket engine.Ticket, err, expected error) {
			t.Helper()
			requireErrorIs(t, "the call", err, expected)
			requireDenial(t, ticket.Decision, engine.Canceled)
			requireErrorIs(t, "Err", ticket.Err(), expected)
		}
		canceled, cancel := context.WithCancel(t.Context())
		cancel()
		expired, cancelExpired := context.WithTimeout(t.Context(), 0)
		defer cancelExpired()
		for _, ctx := range []context.Context{canceled, expired} {
			for _, method := range []func(context.Context, string, int64) (engine.Ticket, error){limiter.Acquire, limiter.Wait, layers.Acquire} {
				ticket, err := method(ctx, "key", 1)
				requireCanceled(ticket, err, ctx.Err())
			}
		}

		equal(t, "units admitted after the cancelled calls", drainCapacity(limiter, "key"), 1)
		ctx, cancelWaiter := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, cancelWaiter)
		ticket, err := limiter.Wait(ctx, "key", 1)
		requireCanceled(ticket, err, context.Canceled)
	})
}
