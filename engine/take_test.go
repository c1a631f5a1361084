package engine_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// On the cycle counter, Take and Acquire have paths of their own, which no fake clock reaches.
func TestTheDefaultClockDecidesAsAClockThatStandsStill(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		random, text := rand.New(rand.NewPCG(1, 2)), limit(20, "36500d")
		began := time.Now()
		lim := open(t, engine.Config[string]{Name: "name", Limit: parse(t, text)})
		still := open(t, engine.Config[string]{Name: "name", Limit: parse(t, text), Clock: engine.NewFakeClock(began)})
		for range 5000 {
			key, cost := string(rune(random.IntN(200))), random.Int64N(24)-1
			ask := func(lim *engine.Limiter[string]) engine.Decision { return lim.Take(key, cost) }
			if settled := random.Int64N(10); random.IntN(2) == 0 && !strings.Contains(text, "leaky") { // that would sleep
				ask = func(lim *engine.Limiter[string]) engine.Decision {
					ticket := must(lim.Acquire(t.Context(), key, cost))
					equal(t, "its limit", ticket.Limit(), lim.Limit())
					equal(t, "settled", ticket.Settle(min(settled, max(cost, 0))) == nil, ticket.Allowed)
					return ticket.Decision
				}
			}
			got, want := ask(lim), ask(still)
			if slack := time.Since(began) + time.Second; (got.RetryAfter-want.RetryAfter).Abs() < slack &&
				(got.ResetAfter-want.ResetAfter).Abs() < slack && (got.Delay-want.Delay).Abs() < slack {
				got.RetryAfter, got.ResetAfter, got.Delay = want.RetryAfter, want.ResetAfter, want.Delay
			}
			equal(t, "the decision", got, want)
		}
		equal(t, "the counts", lim.Stats().DeniedFor, still.Stats().DeniedFor)
		equal(t, "admitted", lim.Stats().Admitted, still.Stats().Admitted)
	})
}

func TestEveryVerbRacingOnTheDefaultClockGivesNewKeysJustTheirLimit(t *testing.T) {
	const keys, count = 10_000, 3
	for _, algorithm := range slices.DeleteFunc(slices.Clone(algorithms), func(a string) bool { return a == "leaky-bucket" }) {
		lim := open(t, engine.Config[int]{Name: "name", Limit: parse(t, "3/36500d "+algorithm)})
		layers := must(engine.NewLayers(engine.By(lim, func(key int) int { return key })))
		verbs := []func(key int) bool{
			lim.Allow, layers.Allow,
			func(key int) bool { return lim.Take(key, 1).Allowed },
			func(key int) bool { return must(lim.Acquire(t.Context(), key, 1)).Allowed },
			func(key int) bool {
				out := []bool{false}
				lim.AllowBatch([]int{key}, out)
				return out[0]
			},
		}
		var passed [keys]atomic.Int32
		var callers sync.WaitGroup
		for caller := range verbs {
			callers.Go(func() {
				for key := range keys {
					if verbs[(caller+key)%len(verbs)](key) {
						passed[key].Add(1)
					}
				}
			})
		}
		callers.Wait()
		for key := range passed {
			equal(t, "passed under "+algorithm, passed[key].Load(), count)
		}
		equal(t, "admitted and denied", [2]int64{lim.Stats().Admitted, lim.Stats().Denied}, [2]int64{count * keys, int64(len(verbs)-count) * keys})
	}
}
