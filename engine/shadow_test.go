package engine_test

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/prefetch"
)

func TestShadowModeDecidesAlikeAndEnforcesNothing(t *testing.T) {
	for _, algorithm := range everyAlgorithm {
		clock, random := engine.NewFakeClock(start), rand.New(rand.NewPCG(6, 0))
		cfg := engine.Config[string]{Limit: parse(t, "10/m "+algorithm), Clock: clock}
		enforcing := open(t, cfg)
		cfg.Shadow = true
		shadow := open(t, cfg)
		for range 500 {
			clock.Advance(time.Duration(random.IntN(8)) * time.Second)
			cost := random.Int64N(13)
			want := enforcing.Take("key", cost)
			want.Allowed, want.Shadow, want.Delay = true, true, 0
			equal(t, "the decision under "+algorithm, shadow.Take("key", cost), want)
		}
		want := enforcing.Stats()
		want.Shadow = true
		equal(t, "stats", shadow.Stats(), want)
	}
}

func TestEveryVerbGoesAtOnceInShadowMode(t *testing.T) {
	simulate(t, func(n *network) {
		cfg := engine.Config[string]{Name: "api", Limit: parse(t, "1/d leaky-bucket queue=1"), Shadow: true}
		for _, lim := range []*engine.Limiter[string]{open(n.T, cfg), n.join(cfg)} {
			calls := verbs(n.Context(), lim)
			calls["Wait"] = func(key string) bool { return must(lim.Wait(n.Context(), key, 1)).Allowed }
			calls["Reserve"] = func(key string) bool { ticket := lim.Reserve(key, 1); return ticket.Allowed && ticket.Delay == 0 }
			for name, call := range calls {
				denied := lim.Stats().Denied
				between(n.T, "the time of "+name, timed(func() { equal(n.T, name, together(5, func(int) bool { return call(name) }), 5) }), 0, 5*roundTrip)
				between(n.T, "denials counted for "+name, lim.Stats().Denied-denied, 3, 4)
			}
			_, err := lim.Wait(n.Context(), "key", -1)
			equal(n.T, "a negative cost", errors.Is(err, engine.ErrNegativeCost), true)
		}
	})
}

func TestLeavingShadowModeKeepsUsage(t *testing.T) {
	lim, _ := onFakeClock[string](t, "3/h")
	lim.SetShadow(true)
	charged, overruled := lim.Reserve("key", 3), lim.Reserve("key", 2)
	equal(t, "Peek", lim.Peek("key", 1).Allowed, false)
	equal(t, "settling what was not charged", overruled.Settle(100), nil)
	equal(t, "cancelling it", overruled.Cancel(), false)
	equal(t, "settling what was", charged.Settle(1), nil)
	lim.SetShadow(false)
	equal(t, "passed", passes(lim, "key", 5), 2)
}

func TestALayerInShadowModeNeitherRefusesNorSpeaks(t *testing.T) {
	clock := engine.NewFakeClock(start)
	trial := open(t, engine.Config[string]{Name: "trial", Limit: parse(t, "2/h"), Clock: clock, Shadow: true})
	live := open(t, engine.Config[string]{Name: "live", Limit: parse(t, "5/h"), Clock: clock})
	layers := must(engine.NewLayers(engine.By(trial, self), engine.By(live, self)))
	var tickets [7]engine.Ticket
	for i := range tickets {
		tickets[i] = must(layers.Acquire(t.Context(), "key", 1))
		equal(t, "allowed", tickets[i].Allowed, i < 5)
		equal(t, "who speaks", tickets[i].Name, "live")
	}
	equal(t, "the trial's counts", [2]int64{trial.Stats().Admitted, trial.Stats().Denied}, [2]int64{2, 3})
	equal(t, "the other's", [2]int64{live.Stats().Admitted, live.Stats().Denied}, [2]int64{5, 2})

	tickets[4].Cancel()
	equal(t, "room after a refund that the trial had no part in", [2]int64{trial.Peek("key", 0).Remaining, live.Peek("key", 0).Remaining}, [2]int64{0, 1})
	tickets[0].Cancel()
	equal(t, "and after one that it had", trial.Peek("key", 0).Remaining, 1)
}

func TestAShadowLayerDoesNotCountWhatAnAuthorityRefusedFirst(t *testing.T) {
	clock := engine.NewFakeClock(start)
	live := open(t, engine.Config[string]{Name: "live", Limit: parse(t, "1/h"), Clock: clock,
		Authority: engine.NewLocalAuthority(clock), Prefetch: prefetch.Options{Exact: true}})
	trial := open(t, engine.Config[string]{Name: "trial", Limit: parse(t, "1/h"), Clock: clock, Shadow: true})
	layers := must(engine.NewLayers(engine.By(live, self), engine.By(trial, self)))
	for i := range 3 {
		equal(t, "allowed", must(layers.Acquire(t.Context(), "key", 1)).Allowed, i == 0)
	}
	equal(t, "the trial's denials", trial.Stats().Denied, 0)
}
