package engine_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/prefetch"
)

type plans = map[string]engine.Limit

// planBeforeColon reads keys such as "pro:ada".
func planBeforeColon(key string) string {
	plan, _, _ := strings.Cut(key, ":")
	return plan
}

func withPlans(t *testing.T, maxBytes int64, p plans) (*engine.Limiter[string], *engine.FakeClock) {
	t.Helper()
	clock := engine.NewFakeClock(start)
	return open(t, engine.Config[string]{Limit: parse(t, "1/h"), Plans: p, Plan: planBeforeColon, MaxBytes: maxBytes, Clock: clock}), clock
}

func TestEachKeyHasItsPlansLimitEvenAfterEviction(t *testing.T) {
	lim, clock := withPlans(t, 0, plans{"pro": parse(t, "3/h sliding-log"), "staff": engine.Unlimited(), "banned": parse(t, "0/s")})
	for range 2 {
		for key, want := range map[string]int{"pro:ada": 3, "pro:bob": 3, "staff:eve": 10, "banned:mal": 0, "unknown:joe": 1} {
			equal(t, "passed for "+key, passes(lim, key, 10), want)
		}
		clock.Advance(2 * time.Hour)
	}
	out := make([]bool, 4)
	lim.AllowBatch([]string{"pro:ada", "joe", "pro:ada", "joe"}, out)
	equal(t, "batch", [4]bool(out), [4]bool{true, true, true, false})
}

func TestTenThousandLimitsFitOneLimiter(t *testing.T) {
	const count = 10_000
	many := plans{}
	for i := range int64(count) {
		many[strconv.FormatInt(i, 10)] = parse(t, strconv.FormatInt(i+1, 10)+"/h "+algorithms[i%int64(len(algorithms))])
	}
	before := liveHeap()
	lim, clock := withPlans(t, 0, many)
	for name, limit := range many {
		equal(t, "the whole burst passes", lim.Take(name+":key", limit.Burst()).Allowed, true)
		equal(t, "more passes", lim.Allow(name+":key"), false)
	}
	atMost(t, "heap", liveHeap()-before, count<<10)
	clock.Advance(3 * time.Hour)
	equal(t, "passes later", lim.Take("9998:key", 9999).Allowed, true)
}

func TestSetPlans_KeysKeepTheirUsage(t *testing.T) {
	lim, _ := withPlans(t, 0, plans{"same": parse(t, "5/h"), "raised": parse(t, "5/h"), "gone": parse(t, "5/h")})
	for _, key := range []string{"same:", "raised:", "gone:", "new:"} {
		passes(lim, key, 3)
	}
	matches(t, lim.SetPlans(plans{"same": parse(t, "5/h"), "raised": parse(t, "9/h"), "new": parse(t, "4/h")}), nil)
	for key, want := range map[string]int{"same:": 2, "raised:": 6, "gone:": 0, "new:": 3} {
		equal(t, "passed for "+key, passes(lim, key, 10), want)
	}
}

func TestBadPlansAreNamedAndChangeNothing(t *testing.T) {
	lim, _ := withPlans(t, 16<<10, plans{"a": parse(t, "2/h")})
	plain, _ := onFakeClock[string](t, "1/h")
	good, tooMany := parse(t, "9/h"), plans{}
	for i := range 20 {
		tooMany[string(rune('a'+i))] = good
	}
	for cause, err := range map[string]error{
		`plan "b": not set`:         lim.SetPlans(plans{"a": good, "b": {}}),
		"no memory is left":         lim.SetPlans(tooMany),
		"Config.Plan is not set":    plain.SetPlans(plans{"a": good}),
		"Config.Plan: not set":      newError(engine.Config[string]{Limit: good, Plans: plans{"a": good}}),
		`Config.Plans: plan "a"`:    newError(engine.Config[string]{Limit: good, Plans: plans{"a": {}}, Plan: planBeforeColon}),
		"Plan and Budget":           newError(engine.Config[string]{Limit: good, Plan: planBeforeColon, SketchOnly: true}),
		"the Budget caps":           newError(engine.Config[string]{Limit: good, Budget: engine.NewBudget(1 << 20), MaxBytes: 1 << 20}),
		"make one with NewBudget":   newError(engine.Config[string]{Limit: good, Budget: new(engine.Budget)}),
		"raise MaxBytes, or the Bu": newError(engine.Config[string]{Limit: good, Budget: engine.NewBudget(100)}),
	} {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got the error %v, want one with %q", err, cause)
		}
	}
	equal(t, "passed", passes(lim, "a:", 10), 2)
}

func TestPlansThatAreDroppedOrRefusedCostNothing(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	lim := open(t, engine.Config[int]{
		Limit: parse(t, "1/h"), Plan: strconv.Itoa, MaxBytes: 1 << 20, WhenFull: engine.DenyNewKeys, Clock: engine.NewFakeClock(start),
	})
	for round := range 20 {
		next := plans{}
		for i := range 60 + round%2*5000 {
			next[fmt.Sprint(round, "-", i)] = parse(t, "5/h sliding-log")
		}
		equal(t, "refused", lim.SetPlans(next) != nil, round%2 == 1)
	}
	matches(t, lim.SetPlans(nil), nil)
	equal(t, "keys that fit", passingKeys(lim, 0, 30_000), 30_000)
}

func TestLimitersOnOneBudgetStayWithinIt(t *testing.T) {
	skipIfShort(t)
	const maxBytes = 1 << 20
	before, budget, clock := liveHeap(), engine.NewBudget(maxBytes), engine.NewFakeClock(start)
	var limiters []*engine.Limiter[int]
	for _, algorithm := range algorithms {
		lim := open(t, engine.Config[int]{Limit: parse(t, "100/h "+algorithm), Budget: budget, Clock: clock})
		lim.Take(-1, lim.Limit().Burst())
		passingKeys(lim, 0, 50_000)
		limiters = append(limiters, lim)
	}
	atMost(t, "heap", liveHeap()-before, maxBytes)
	for _, lim := range limiters {
		equal(t, "passed for the drained key", takes(lim, -1, 1), 0)
	}
}

func TestADroppedLimitersBytesGoBackToItsBudget(t *testing.T) {
	cfg := engine.Config[int]{Limit: parse(t, "1/h"), Budget: engine.NewBudget(256 << 10), WhenFull: engine.DenyNewKeys, Clock: engine.NewFakeClock(start)}
	fill := func() int {
		lim, err := engine.New(cfg)
		if err != nil {
			return 0
		}
		return passingKeys(lim, 0, 20_000)
	}
	first := fill()
	for tries := 0; fill() < first*9/10; tries++ {
		if tries == 100 {
			t.Fatalf("no later limiter held the first one's %d keys", first)
		}
		runtime.GC()
		runtime.Gosched() // cleanups run on a goroutine of their own
	}
}

func TestALimiterThatIsClosedOrRefusedHoldsNoneOfItsBudget(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for name, authority := range map[string]prefetch.Authority{"alone": nil, "in a fleet": engine.NewLocalAuthority(nil)} {
		cfg := engine.Config[int]{Name: "name", Limit: parse(t, "1/h"), Budget: engine.NewBudget(64 << 10), Authority: authority, Plan: func(int) string { return "" }}
		bad := cfg
		bad.Plans = map[string]engine.Limit{"not set": {}}
		for range 100 {
			_, err := engine.New(bad)
			equal(t, name+", the plan is blamed", strings.Contains(err.Error(), "not set"), true)
			lim := open(t, cfg)
			lim.Allow(1)
			lim.Close()
			equal(t, name+", passed after Close", lim.Allow(1), false)
		}
	}
}
