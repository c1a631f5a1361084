package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/weir/weir/engine"
)

// must keeps the examples short.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Only failed logins count against an account. Each attempt is charged before the
// password is checked, so that guesses sent together cannot all slip through.
func Example_failedLogins() {
	failures := must(engine.New(engine.Config[string]{Limit: engine.SlidingLog(3, 15*time.Minute)}))
	defer failures.Close()

	logIn := func(ctx context.Context, account, password string) string {
		attempt, err := failures.Acquire(ctx, account, 1)
		if err != nil || !attempt.Allowed {
			return "locked"
		}
		if password != "correct horse" {
			return "wrong"
		}
		attempt.Cancel()
		return "welcome"
	}

	for _, password := range []string{"a", "correct horse", "correct horse", "b", "c", "correct horse"} {
		fmt.Print(logIn(context.Background(), "ada", password), " ")
	}
	// Output: wrong welcome welcome wrong wrong locked
}

// A budget of model tokens is charged an estimate, and settled with the real count.
func Example_tokenBudget() {
	budget := must(engine.New(engine.Config[string]{
		Limit: engine.TokenBucket(10_000, time.Minute),
		Clock: engine.NewFakeClock(time.Now()),
	}))
	defer budget.Close()

	complete := func(ctx context.Context, team string, estimate int64, callModel func() (int64, error)) error {
		ticket, err := budget.Wait(ctx, team, estimate)
		if err != nil {
			return err
		}
		defer ticket.Cancel() // does nothing once it is settled
		used, err := callModel()
		if err != nil {
			return err
		}
		return ticket.Settle(used)
	}

	for _, used := range []int64{1500, 9500} {
		err := complete(context.Background(), "search", 4000, func() (int64, error) { return used, nil })
		d := budget.Peek("search", 4000)
		fmt.Println(err, d.Remaining, d.RetryAfter)
	}
	// Output:
	// <nil> 8500 0s
	// <nil> 0 30s
}

// Tenants on different plans sit under a limit for each route, and a global one.
func Example_plansAndLayers() {
	type request struct{ Tenant, Route string }
	planOf := map[string]string{"acme": "pro"}
	memory := engine.NewBudget(64 << 20)

	tenants := must(engine.New(engine.Config[string]{
		Name: "tenant", Budget: memory, Limit: engine.TokenBucket(1, time.Hour),
		Plans: map[string]engine.Limit{"pro": engine.TokenBucket(100, time.Hour)},
		Plan:  func(tenant string) string { return planOf[tenant] },
	}))
	routes := must(engine.New(engine.Config[string]{Name: "route", Budget: memory, Limit: engine.TokenBucket(2, time.Hour)}))
	global := must(engine.New(engine.Config[struct{}]{Name: "global", Budget: memory, Limit: engine.TokenBucket(3, time.Hour)}))
	gate := must(engine.NewLayers(
		engine.By(tenants, func(r request) string { return r.Tenant }),
		engine.By(routes, func(r request) string { return r.Route }),
		engine.By(global, func(request) struct{} { return struct{}{} }),
	))

	for _, r := range []request{{"ada", "/a"}, {"ada", "/a"}, {"acme", "/a"}, {"acme", "/a"}, {"acme", "/b"}, {"acme", "/c"}} {
		if ticket, _ := gate.Acquire(context.Background(), r, 1); !ticket.Allowed {
			fmt.Println(r, "refused by", ticket.Name)
		}
	}
	// Output:
	// {ada /a} refused by tenant
	// {acme /a} refused by route
	// {acme /c} refused by global
}

// Each tenant has the limit in its row. A tenant whose row changes keeps what it has spent.
func Example_limitForEachKey() {
	quotas := map[string]engine.Limit{"acme": engine.Monthly(1000, "UTC")}
	lim := must(engine.New(engine.Config[string]{
		Limit:     engine.TokenBucket(10, time.Minute), // for a tenant with no row
		LimitFunc: func(tenant string) engine.Limit { return quotas[tenant] },
	}))
	defer lim.Close()

	lim.Take("acme", 1000)
	fmt.Println(lim.Take("acme", 1).Err())
	quotas["acme"] = engine.Monthly(1100, "UTC")
	fmt.Println(lim.Take("acme", 1).Remaining)
	// Output:
	// engine: the key is over its limit
	// 99
}

func ExampleLimiter_Wait() {
	lim := must(engine.New(engine.Config[string]{Limit: engine.TokenBucket(1, time.Hour)}))
	defer lim.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	for range 2 {
		_, err := lim.Wait(ctx, "export", 1)
		fmt.Println(errors.Is(err, engine.ErrDeadline))
	}
	// Output:
	// false
	// true
}

func ExampleLimiter_Reserve() {
	lim := must(engine.New(engine.Config[string]{
		Limit: engine.FixedWindow(2, time.Minute),
		Clock: engine.NewFakeClock(time.Date(2026, time.January, 1, 12, 0, 45, 0, time.UTC)),
	}))
	defer lim.Close()

	for range 5 {
		fmt.Print(lim.Reserve("mail", 1).Delay, " ")
	}
	// Output: 0s 0s 15s 15s 1m15s
}

func ExampleLimiter_SetLimit() {
	lim := must(engine.New(engine.Config[string]{Limit: engine.TokenBucket(100, time.Hour), Clock: engine.NewFakeClock(time.Now())}))
	defer lim.Close()

	lim.Take("acme", 100)
	if err := lim.SetLimit(engine.TokenBucket(10, time.Hour)); err != nil {
		fmt.Println(err)
	}
	fmt.Println(lim.Peek("acme", 1).RetryAfter)
	// Output: 6m0s
}
