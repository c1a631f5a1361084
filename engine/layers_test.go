package engine_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
)

// A gateway has a limit for each user, under a global one whose key is 0.
type gateway struct {
	*engine.Layers[int]
	user, global *engine.Limiter[int]
}

func itself(user int) int { return user }
func everyone(int) int    { return 0 }

func newGateway(t *testing.T, clock engine.Clock, userLimit, globalLimit string) gateway {
	t.Helper()
	g := gateway{
		user:   open(t, engine.Config[int]{Name: "user", Limit: parse(t, userLimit), Clock: clock}),
		global: open(t, engine.Config[int]{Name: "global", Limit: parse(t, globalLimit), Clock: clock, TopKeys: true}),
	}
	g.Layers = must(engine.NewLayers(engine.By(g.user, itself), engine.By(g.global, everyone)))
	return g
}

func (g gateway) decide(t *testing.T, user int, n int64) engine.Decision {
	t.Helper()
	ticket, err := g.Acquire(t.Context(), user, n)
	matches(t, err, nil)
	return ticket.Decision
}

func named(name string, d engine.Decision) engine.Decision {
	d.Name = name
	return d
}

func TestAClientThatItsOwnLimitRefusesDoesNotTouchASharedOne(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		g := newGateway(t, engine.NewFakeClock(start), limit(1, "h"), limit(100, "h"))
		equal(t, "passed of 100 racing", sumOver(100, func() int { return map[bool]int{true: 1}[g.Allow(7)] }), 1)
		equal(t, "refused by", g.decide(t, 7, 1).Name, "user")
		equal(t, "left of the global limit", remaining(g.global, 0), 99)
	})
}

func TestASharedLimitThatRefusesCostsTheClientNothing(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		g := newGateway(t, engine.NewFakeClock(start), limit(10, "h"), limit(5, "h"))
		g.global.Take(0, 4)
		d := g.decide(t, 7, 2)
		equal(t, "decision", d, g.global.Peek(0, 2))
		equal(t, "refused by the global limit", !d.Allowed && d.Name == "global", true)
		equal(t, "the client", g.user.Peek(7, 0), named("user", allowed(10, 0)))
	})
}

func TestTheDecisionIsTheLongestWaitOrTheLeastRemaining(t *testing.T) {
	g := newGateway(t, engine.NewFakeClock(start), "4/m", "6/h")
	equal(t, "first", g.decide(t, 1, 3), named("user", allowed(1, 45*time.Second)))
	equal(t, "second", g.decide(t, 2, 2), named("global", allowed(1, 50*time.Minute)))
	equal(t, "both refuse", g.decide(t, 1, 2), named("global", denied(engine.OverLimit, 1, 10*time.Minute, 50*time.Minute)))
	equal(t, "one never will", g.decide(t, 1, 5), named("user", denied(engine.NeverFits, 1, 0, 45*time.Second)))
	equal(t, "a negative cost", g.decide(t, 1, -1).Reason, engine.NegativeCost)
	equal(t, "the global limit's denials", g.global.MostDenied(1)[0].Count, 3)
}

func TestRacingLayersAdmitExactlyTheLimitAndChargeNoLoser(t *testing.T) {
	for _, algorithm := range slices.DeleteFunc(slices.Clone(algorithms), func(a string) bool { return a == "leaky-bucket" }) {
		const users, limit = 50, 2000
		g := newGateway(t, engine.NewFakeClock(start), "1000/h "+algorithm, "2000/h "+algorithm)
		equal(t, "passed under "+algorithm, sumOver(8, func() (passed int) {
			for i := range 1000 {
				if g.Allow(i % users) {
					passed++
				}
			}
			return passed
		}), limit)
		var charged int64
		for user := range users {
			charged += 1000 - remaining(g.user, user)
		}
		equal(t, "charged to users under "+algorithm, charged, limit)
	}
}

func TestOneKeyInTwoLayersPaysTwiceOrNotAtAll(t *testing.T) {
	lim := open(t, engine.Config[int]{Name: "account", Limit: parse(t, "3/h"), Clock: engine.NewFakeClock(start)})
	transfers := must(engine.NewLayers(engine.By(lim, itself), engine.By(lim, everyone)))
	equal(t, "passed", [2]bool{transfers.Allow(0), transfers.Allow(0)}, [2]bool{true, false})
	equal(t, "remaining", remaining(lim, 0), 1)
}

func TestOneTicketSettlesEveryLayer(t *testing.T) {
	g := newGateway(t, engine.NewFakeClock(start), "10/m fixed-window", "1000/m sliding-log")
	gate := must(engine.NewLayers(engine.By(g.user, itself).PerRequest(), engine.By(g.global, everyone)))
	left := func() [2]int64 { return [2]int64{remaining(g.user, 7), remaining(g.global, 0)} }
	matches(t, acquire(t, gate, 7, 400).Settle(150), nil)
	equal(t, "after settling lower", left(), [2]int64{9, 850})
	matches(t, acquire(t, gate, 7, 50).Settle(250), nil)
	equal(t, "after settling higher", left(), [2]int64{8, 600})
	equal(t, "refunded", acquire(t, gate, 7, 500).Cancel(), true)
	equal(t, "after cancelling", left(), [2]int64{8, 600})
}

func TestLayersWaitOutALeakyBucket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := newGateway(t, nil, "10/h", "1/s leaky-bucket queue=5"), time.Now()
		g.global.Take(0, 2)
		equal(t, "Allow passes", g.Allow(7), false)
		equal(t, "delay", acquire(t, g, 7, 1).Delay, 2*time.Second)
		equal(t, "time", time.Since(began), 2*time.Second)

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		ticket, err := g.Acquire(ctx, 7, 1)
		matches(t, err, context.Canceled)
		equal(t, "allowed", ticket.Allowed, false)
		equal(t, "left for the user", remaining(g.user, 7), 9)
		equal(t, "the next delay", g.global.Peek(0, 1).Delay, 999*time.Millisecond)
	})
}

func TestEachLayerCountsItsOwnOverflow(t *testing.T) {
	exact := open(t, engine.Config[int]{Name: "exact", Limit: parse(t, "3/h")})
	sketch := open(t, engine.Config[int]{Name: "sketch", Limit: parse(t, "100/h"), SketchOnly: true, MaxBytes: 1 << 20})
	layers := must(engine.NewLayers(engine.By(exact, itself), engine.By(sketch, itself)))
	for range 2 { // the last is refused, and the sketch is not charged
		layers.Allow(1)
		must(layers.Acquire(t.Context(), 1, 1))
	}
	equal(t, "overflow", [2]int64{exact.Stats().Overflow, sketch.Stats().Overflow}, [2]int64{0, 3})
}

func TestLayersDoNotAllocate(t *testing.T) {
	g := newGateway(t, nil, "100/h", "1e9/h fixed-window")
	var gate engine.Gate[int] = g.Layers
	equal(t, "allocations", testing.AllocsPerRun(200, func() { // admitting, then denying
		g.Allow(7)
		ticket, _ := gate.Acquire(t.Context(), 7, 1)
		ticket.Cancel()
	}), 0)
}

func TestTenLayersAreChargedAndRefundedTogether(t *testing.T) {
	var limiters []*engine.Limiter[int]
	var layers []engine.Layer[int]
	for i := range engine.MaxLayers {
		limit := parse(t, "10/h "+algorithms[i%len(algorithms)])
		limiters = append(limiters, open(t, engine.Config[int]{Name: strconv.Itoa(i), Limit: limit, Clock: engine.NewFakeClock(start)}))
		layers = append(layers, engine.By(limiters[i], itself))
	}
	gate := must(engine.NewLayers(layers...))
	matches(t, acquire(t, gate, 7, 6).Settle(2), nil)
	for _, lim := range limiters {
		equal(t, "remaining", remaining(lim, 7), lim.Limit().Burst()-2)
	}
	equal(t, "allocations", testing.AllocsPerRun(20, func() { gate.Allow(7) }), 0)
}

func TestBadLayersAreNamed(t *testing.T) {
	layer := func(name string) engine.Layer[int] {
		return engine.By(open(t, engine.Config[int]{Name: name, Limit: engine.Unlimited()}), itself)
	}
	for cause, layers := range map[string][]engine.Layer[int]{
		"has 0 layers":                          nil,
		"has 11 layers":                         slices.Repeat([]engine.Layer[int]{layer("a")}, engine.MaxLayers+1),
		"layer 1 of 1: it has no limiter":       {{}},
		"layer 2 of 2: its limiter has no name": {layer("a"), layer("")},
		`another limiter is named "a"`:          {layer("a"), layer("a")},
	} {
		if _, err := engine.NewLayers(layers...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got the error %v, want one with %q", err, cause)
		}
	}
}

func TestTakeOnLayersLeavesTheDelayToItsCaller(t *testing.T) {
	for _, shadow := range []bool{false, true} {
		clock := engine.NewFakeClock(start)
		queue := open(t, engine.Config[string]{Name: "queue", Limit: parse(t, "1/s leaky-bucket queue=2"), Clock: clock})
		other := open(t, engine.Config[string]{Name: "other", Limit: parse(t, "9/h"), Clock: clock, Shadow: shadow})
		layers := must(engine.NewLayers(engine.By(queue, self), engine.By(other, self)))
		for i := range 3 {
			equal(t, "delay", layers.Take("key", 1).Delay, time.Duration(i)*time.Second)
		}
		equal(t, "the fourth", layers.Take("key", 1).Reason, engine.OverLimit)
		equal(t, "the other's room", other.Peek("key", 0).Remaining, 6)
	}
}

func TestATicketNamesTheLimitThatDecided(t *testing.T) {
	free, pro, all := parse(t, "1/h"), parse(t, "5/h"), parse(t, "3/h")
	users := open(t, engine.Config[string]{Name: "users", Limit: free, Plans: map[string]engine.Limit{"pro": pro}, Plan: self})
	global := open(t, engine.Config[string]{Name: "global", Limit: all})
	layers := must(engine.NewLayers(engine.By(users, self), engine.By(global, self)))
	for _, c := range []struct {
		gate engine.Gate[string]
		key  string
		want engine.Limit
	}{{users, "a", free}, {users, "a", free}, {users, "pro", pro}, {users, "pro", pro}, {layers, "a", free}, {layers, "pro", pro}} {
		ticket := must(c.gate.Acquire(t.Context(), c.key, 1))
		equal(t, "the limit of "+c.key, ticket.Limit(), c.want)
	}
	users.Reset("pro")
	ticket := must(layers.Acquire(t.Context(), "pro", 1))
	equal(t, "the limit with the least remaining", ticket.Limit(), all)
	equal(t, "that of a zero ticket", new(engine.Ticket).Limit(), engine.Limit{})
}
