package engine_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
)

// These mix throttles, shedding and cold starts with the other verbs.

func TestADebtIsTheSameUnderAThrottleOrShedding(t *testing.T) {
	for _, algorithm := range everyAlgorithm {
		for _, cost := range []int64{75, 200} {
			clock := engine.NewFakeClock(start)
			cfg := engine.Config[string]{Limit: parse(t, "100/m "+algorithm), Clock: clock}
			plain := open(t, cfg)
			cfg.ShedAbove = 0.01
			steered := open(t, cfg)
			a, b := plain.Reserve("key", 1), steered.Reserve("key", 1)
			throttle(t, steered, 0.1)
			equal(t, "Settle", [2]error{a.Settle(cost), b.Settle(cost)}, [2]error{})
			throttle(t, steered, 1)
			equal(t, fmt.Sprint("the balance under ", algorithm, cost), steered.Peek("key", 0), plain.Peek("key", 0))
		}
	}
}

func TestARefundDoesNotGoUnderABookingThatAWarmUpDelayed(t *testing.T) {
	lim := open(t, engine.Config[string]{Limit: parse(t, "1/s burst=100"), Clock: engine.NewFakeClock(start), WarmUp: year})
	first, second := lim.Reserve("key", 10), lim.Reserve("key", 10)
	equal(t, "the second is delayed", second.Delay > 0, true)
	equal(t, "the first is refunded", first.Cancel(), false)
}

func TestCallersInAQueueAreNotShedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lim := open(t, engine.Config[string]{Limit: parse(t, "1/s leaky-bucket queue=100"), ShedAbove: 0.1})
		for i := range 20 {
			time.AfterFunc(time.Second+time.Duration(i), func() { throttle(t, lim, 1-float64(i%2)/100) })
		}
		together(100, func(i int) bool {
			time.Sleep(time.Duration(i)) // so that each caller is queued before the next is drawn for
			var ticket engine.Ticket
			if waited := timed(func() { ticket = must(lim.Acquire(t.Context(), "key", 1)) }); waited > 0 && !ticket.Allowed {
				t.Errorf("caller %d was denied after %v", i, waited)
			}
			return true
		})
		between(t, "shed on arrival", lim.Stats().DeniedFor[engine.Shed], 5, 90)
	})
}

func TestAColdStartCoversKeysInTheSketch(t *testing.T) {
	for _, algorithm := range everyAlgorithm {
		for _, sketchOnly := range []bool{false, true} {
			cfg := engine.Config[int]{Limit: parse(t, "10/h "+algorithm), Clock: engine.NewFakeClock(start), InitialUsage: 1, MaxBytes: 8 << 10, SketchOnly: sketchOnly}
			equal(t, "passed under "+algorithm, passingKeys(open(t, cfg), 0, 2000), 0)
		}
	}
}

func TestAColdStartIsConvertedLikeAnyUsage(t *testing.T) {
	clock := engine.NewFakeClock(start)
	lim := open(t, engine.Config[string]{Limit: parse(t, "100/m"), Clock: clock, InitialUsage: 1})
	throttle(t, lim, 0.1)
	clock.Advance(61 * time.Second)
	equal(t, "SetLimit", lim.SetLimit(parse(t, "101/m")), nil)
	equal(t, "room after a throttled minute", lim.Peek("unseen", 0).Remaining, 11)
	clock.Advance(time.Hour)
	equal(t, "SetLimit", lim.SetLimit(parse(t, "10/d")), nil)
	equal(t, "room once it is over", lim.Peek("other", 0).Remaining, 10)
}

func TestARestoreIsTheSameUnderAWarmUpOrACountOf0(t *testing.T) {
	clock := engine.NewFakeClock(start)
	cfg := engine.Config[string]{Limit: parse(t, "100/m"), Clock: clock, Snapshots: true}
	lim := open(t, cfg)
	lim.Take("key", 100)
	saved := snapshot(t, lim)
	clock.Advance(time.Minute)
	cfg.WarmUp = time.Hour
	equal(t, "keys after a minute down", restore(t, cfg, saved).Stats().Keys, 0)

	cfg.Limit, cfg.WarmUp = parse(t, "10/h fixed-window"), 0
	lim = open(t, cfg)
	lim.Take("key", 7)
	cfg.Limit = parse(t, "0/h fixed-window")
	lim = restore(t, cfg, snapshot(t, lim))
	equal(t, "SetLimit", lim.SetLimit(parse(t, "10/h fixed-window")), nil)
	equal(t, "room", lim.Peek("key", 0).Remaining, 3)
}

func TestEveryGateShedsTheSameShare(t *testing.T) {
	const keys = 1000
	for _, name := range []string{"limiter", "layers", "layers beside a shadow"} {
		synctest.Test(t, func(t *testing.T) {
			lim := open(t, engine.Config[int]{Name: "queue", Limit: parse(t, "1/s leaky-bucket queue=999"), ShedAbove: 0.6})
			other := open(t, engine.Config[int]{Name: "other", Limit: engine.Unlimited(), Shadow: name == "layers beside a shadow"})
			same := func(key int) int { return key }
			var gate engine.Gate[int] = lim
			if name != "limiter" {
				gate = must(engine.NewLayers(engine.By(lim, same), engine.By(other, same)))
			}
			passed := together(keys, func(key int) bool {
				lim.Take(key, 799)
				return must(gate.Acquire(t.Context(), key, 1)).Allowed
			})
			between(t, "the share that passes the "+name, float64(passed)/keys, 0.41, 0.59)
		})
	}
}
