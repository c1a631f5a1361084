package fuzz

import (
	"math/rand/v2"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/weir/weir/engine"
)

// A scenario is a valid limit, and the time at which its clock begins.
type scenario struct {
	limit  engine.Limit
	start  time.Time
	recipe recipe // of the limit, for a target that changes it
}

// fuzzScenarios runs play on a scenario from one of the families, and a script.
// It seeds the corpus with each family's edges, and with that many limits spread
// over every order of magnitude.
func fuzzScenarios(f *testing.F, randomLimits int, play func(*testing.T, scenario, *script), from ...family) {
	const scriptBytes = 600
	r := rand.New(rand.NewPCG(1, 1))
	for i, family := range from {
		for _, n := range family.edges {
			f.Add(uint8(i), n.count, int64(n.period), n.option, randomScript(r, scriptBytes))
		}
		for range randomLimits {
			f.Add(uint8(i), 1+r.Int64N(maxCount)>>r.IntN(40), r.Int64()>>r.IntN(54), r.Int64N(maxCount)>>r.IntN(40), randomScript(r, scriptBytes))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, count, period, option int64, choices []byte) {
		s := (*script)(&choices)
		r := recipe{from[int(which)%len(from)], numbers{count, time.Duration(period), option}}
		sc := scenario{r.limit(), pickStart(t, r.limit(), s), r}
		t.Logf("%v, from %v", sc.limit, sc.start.UTC())
		play(t, sc, s)
	})
}

// newLimiter completes cfg with the scenario's limit and a clock.
func (sc scenario) newLimiter(t *testing.T, cfg engine.Config[int64]) (*engine.Limiter[int64], *engine.FakeClock) {
	t.Helper()
	clock := engine.NewFakeClock(sc.start)
	cfg.Limit, cfg.Clock = sc.limit, clock
	return newLimiter(t, cfg), clock
}

func newLimiter(t *testing.T, cfg engine.Config[int64]) *engine.Limiter[int64] {
	t.Helper()
	cryptotest.SetGlobalRandom(t, 1) // so that keys land in the same slots on every run
	limiter, err := engine.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return limiter
}
