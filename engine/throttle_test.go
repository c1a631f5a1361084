package engine_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
)

// saturate takes all that it can of a key, every step, and returns how much that was.
func saturate(lim *engine.Limiter[string], clock *engine.FakeClock, length, step time.Duration) (passed int) {
	for range length / step {
		for lim.Take("key", 1).Allowed {
			passed++
		}
		clock.Advance(step)
	}
	return passed
}

func throttle[K comparable](t *testing.T, lim *engine.Limiter[K], share float64) {
	t.Helper()
	equal(t, "Throttle", lim.Throttle(share), nil)
}

func TestAThrottleScalesTheRateOfEveryAlgorithm(t *testing.T) {
	skipIfShort(t)
	for _, algorithm := range everyAlgorithm {
		for _, sketchOnly := range []bool{false, true} {
			clock := engine.NewFakeClock(start)
			lim := open(t, engine.Config[string]{Limit: parse(t, "200/s "+algorithm), Clock: clock, SketchOnly: sketchOnly, MaxBytes: 1 << 16})
			saturate(lim, clock, 3*time.Second, 10*time.Millisecond)
			full := float64(saturate(lim, clock, 12*time.Second, 10*time.Millisecond))
			for _, share := range []float64{0.5, 0.1, 1} {
				throttle(t, lim, share)
				saturate(lim, clock, 3*time.Second, 10*time.Millisecond)
				got := float64(saturate(lim, clock, 12*time.Second, 10*time.Millisecond))
				between(t, fmt.Sprintf("passed under %s at %v", algorithm, share), got, 0.94*share*full, share*2400+1)
				equal(t, "the share in force", math.Round(lim.Stats().Throttle*1e9)/1e9, share)
			}
		}
	}
}

func TestThrottlingDownAndUpMintsNothing(t *testing.T) {
	for _, algorithm := range everyAlgorithm {
		lim, _ := onFakeClock[string](t, "100/h "+algorithm)
		lim.Take("key", lim.Limit().Burst()-10)
		for range 50 {
			throttle(t, lim, 0.01)
			throttle(t, lim, 1)
		}
		equal(t, "room under "+algorithm, lim.Peek("key", 0).Remaining, 10)
	}
}

func TestAThrottledKeyPassesAtItsRetryAfter(t *testing.T) {
	for _, limit := range []string{"7/m", "7/m leaky-bucket", "7777/30d", "1/d burst=1e12", "70/m fixed-window", "70/m sliding-window", "70/m sliding-log", "70/m sliding-counter"} {
		for _, share := range []float64{0.9, 1.0 / 3, 0.001} {
			lim, clock := onFakeClock[string](t, limit)
			lim.Take("key", lim.Limit().Burst())
			throttle(t, lim, share)
			for range 20 {
				clock.Advance(time.Second / 7)
				d := lim.Take("key", 3)
				for d.Allowed {
					d = lim.Take("key", 3)
				}
				clock.Advance(d.RetryAfter - 1)
				equal(t, fmt.Sprintf("a nanosecond early, under %s at %v", limit, share), lim.Take("key", 3).Allowed, false)
				clock.Advance(1)
				equal(t, "on time", lim.Take("key", 3).Allowed, true)
			}
		}
	}
}

func TestAThrottleOutlastsChangesAndCoversPlans(t *testing.T) {
	clock := engine.NewFakeClock(start)
	lim := open(t, engine.Config[string]{Limit: parse(t, "10/s"), Clock: clock, Plan: self})
	ticket := lim.Reserve("key", 10)
	throttle(t, lim, 0.5)
	clock.Advance(time.Second)
	equal(t, "SetLimit", lim.SetLimit(parse(t, "2/s burst=10")), nil)
	equal(t, "SetPlans", lim.SetPlans(map[string]engine.Limit{"pro": parse(t, "100/h fixed-window")}), nil)
	clock.Advance(time.Second)
	equal(t, "room", lim.Peek("key", 0).Remaining, 6)
	lim.Take("key", 6)
	ticket.Cancel()
	atMost(t, "room after a refund of what still counts", lim.Peek("key", 0).Remaining, 4)
	equal(t, "passed on the plan", passes(lim, "pro", 100), 50)
	equal(t, "Limit", lim.Limit().String(), "2/s burst=10")
}

func TestWaitersFollowAThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lim := open(t, engine.Config[string]{Limit: parse(t, "1/s")})
		throttle(t, lim, 0.1)
		lim.Allow("key")
		time.AfterFunc(5*time.Second, func() { throttle(t, lim, 1) })
		between(t, "the wait of two", timed(func() {
			together(2, func(int) bool { return must(lim.Wait(t.Context(), "key", 1)).Allowed })
		}), 6500*time.Millisecond, 6501*time.Millisecond)
	})
}

func TestAThrottleReachesTheAuthority(t *testing.T) {
	for _, limit := range []string{"2000/s burst=200", "2000/s fixed-window"} {
		simulate(t, func(n *network) {
			nodes := n.fleet(2, limit)
			for _, lim := range nodes {
				for i := range 10 {
					time.AfterFunc(time.Duration(i)*300*time.Millisecond, func() { throttle(n.T, lim, 0.25+float64(i%2)/1000) })
				}
			}
			between(n.T, "admitted under "+limit, evenly(nodes, 3*time.Second, 2000).admitted(), 1480, 1720)
		})
	}
}

func TestAThrottleVisitsNoKey(t *testing.T) {
	skipIfShort(t)
	lim, _ := onFakeClock[int](t, "1/h")
	throttle(t, lim, 0.9)
	passingKeys(lim, 0, 100_000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	throttle(t, lim, 0.5)
	throttle(t, lim, 1)
	runtime.ReadMemStats(&after)
	between(t, "bytes allocated", int64(after.TotalAlloc-before.TotalAlloc), 0, 4096)
}

func TestBadSteeringNamesItsField(t *testing.T) {
	for want, change := range map[string]func(*engine.Config[string]){
		"Config.InitialUsage: NaN": func(c *engine.Config[string]) { c.InitialUsage = math.NaN() },
		"Config.InitialUsage: 50":  func(c *engine.Config[string]) { c.InitialUsage = 50 },
		"Config.ShedAbove: 1":      func(c *engine.Config[string]) { c.ShedAbove = 1 },
		"Config.WarmUp":            func(c *engine.Config[string]) { c.WarmUp = -1 },
		"another layer":            func(c *engine.Config[string]) { c.WarmUp, c.Authority = 1, generous{} },
		"Config.Snapshots":         func(c *engine.Config[string]) { c.Snapshots, c.Authority = true, generous{} },
	} {
		cfg := engine.Config[string]{Name: "api", Limit: parse(t, "1/s")}
		change(&cfg)
		if _, err := engine.New(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	lim, _ := onFakeClock[string](t, "1/s")
	for _, share := range []float64{0, -1, 1.01, math.NaN()} {
		equal(t, fmt.Sprint("Throttle refuses ", share), lim.Throttle(share) != nil, true)
	}
}
