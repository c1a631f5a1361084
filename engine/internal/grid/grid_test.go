package grid

import (
	"math/big"
	"math/rand/v2"
	"testing"
	"time"
)

func TestEven_MatchesArbitraryPrecision(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	for range 5000 {
		period := 1 + random.Int64N(1<<62>>random.IntN(63))
		steps := 1 + random.Int64N(period)>>random.IntN(63)
		zero := time.Unix(random.Int64N(1<<38)-1<<37, random.Int64N(1e9))
		g := Even(steps, time.Duration(period))
		g.Anchor(zero)

		ratio, phase := big.NewRat(steps, period), big.NewInt(zero.Unix())
		phase.Mul(phase, big.NewInt(1e9)).Add(phase, big.NewInt(int64(zero.Nanosecond()))).Mod(phase, ratio.Denom())
		if g.perPeriod != ratio.Num().Uint64() || g.period != ratio.Denom().Uint64() || g.phase.Load() != phase.Uint64() {
			t.Fatalf("Even(%d, %d) at %v: %d/%d with phase %d, expected %v with phase %v",
				steps, period, zero, g.perPeriod, g.period, g.phase.Load(), ratio, phase)
		}
	}
}

func TestPace_SetSpeedChangesEveryGrid(t *testing.T) {
	pace := NewPace()
	fine, coarse := Paced(pace, 1), Paced(pace, 10)
	if step := fine.Step(1000); step != 1000 {
		t.Errorf("a new pace is at %d at time 1000", step)
	}
	pace.SetSpeed(func() int64 { return 1000 }, 0.5)
	if a, b, wait := fine.Step(2000), coarse.Step(2000), coarse.Until(151, 2000); a != 1500 || b != 150 || wait != 20 {
		t.Errorf("steps %d and %d with a wait of %d, expected 1500, 150 and 20", a, b, wait)
	}
}

func BenchmarkEven_CreateAndAnchor(b *testing.B) {
	g, zero := new(Grid), time.Now()
	for b.Loop() {
		*g = Even(60, time.Minute)
		g.Anchor(zero)
	}
}

func BenchmarkEven_Locate(b *testing.B) {
	for _, name := range []string{"anchored", "following", "corrected"} {
		b.Run(name, func(b *testing.B) {
			c, g := newSteppableClock(testDate), Even(1, time.Second)
			if g.Anchor(c.wall.Zero()); name != "anchored" {
				g.Follow(c.follower)
			}
			if name == "corrected" {
				c.offset.Add(int64(time.Hour))
			}
			for now := c.source.Exact() + 2e9; b.Loop(); now++ {
				g.Locate(now)
			}
		})
	}
}
