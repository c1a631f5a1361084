package engine_test

import (
	"fmt"
	"log"
	"net/netip"
	"time"

	"github.com/weir/weir/engine"
)

func Example() {
	limit, err := engine.ParseLimit("100/s burst=200")
	if err != nil {
		log.Fatal(err)
	}
	lim, err := engine.New(engine.Config[string]{Limit: limit})
	if err != nil {
		log.Fatal(err)
	}
	defer lim.Close()

	if lim.Allow("203.0.113.7") {
		fmt.Println("go ahead")
	}
	// Output: go ahead
}

func ExampleLimiter_Take() {
	clock := engine.NewFakeClock(time.Now())
	lim, err := engine.New(engine.Config[string]{Limit: engine.TokenBucket(1000, time.Minute), Clock: clock})
	if err != nil {
		log.Fatal(err)
	}
	defer lim.Close()

	lim.Take("acme", 800)
	d := lim.Take("acme", 500)
	fmt.Println(d.Allowed, d.Reason, d.Remaining, d.RetryAfter)

	clock.Advance(d.RetryAfter)
	fmt.Println(lim.Take("acme", 500).Allowed)
	// Output:
	// false over-limit 200 18s
	// true
}

func ExampleLimiter_AllowBatch() {
	lim, err := engine.New(engine.Config[int64]{Limit: engine.TokenBucket(2, time.Hour)})
	if err != nil {
		log.Fatal(err)
	}
	defer lim.Close()

	users := []int64{7, 7, 8, 7}
	out := make([]bool, len(users))
	lim.AllowBatch(users, out)
	fmt.Println(out)
	// Output: [true true true false]
}

func ExampleLeakyBucket() {
	clock := engine.NewFakeClock(time.Now())
	lim, err := engine.New(engine.Config[string]{Limit: engine.LeakyBucket(10, time.Second).WithQueue(2), Clock: clock})
	if err != nil {
		log.Fatal(err)
	}
	defer lim.Close()

	for range 4 {
		if d := lim.Take("orders-db", 1); d.Allowed {
			fmt.Println("go in", d.Delay)
		} else {
			fmt.Println("the queue is full")
		}
	}
	// Output:
	// go in 0s
	// go in 100ms
	// go in 200ms
	// the queue is full
}

func ExampleMonthly() {
	clock := engine.NewFakeClock(time.Date(2026, time.January, 31, 22, 0, 0, 0, time.UTC))
	lim, err := engine.New(engine.Config[string]{Limit: engine.Monthly(1e9, "Europe/Paris"), Clock: clock})
	if err != nil {
		log.Fatal(err)
	}
	defer lim.Close()

	fmt.Println(lim.Take("acme", 4096).ResetAfter)
	// Output: 1h0m0s
}

func ExampleLimiter_MostDenied() {
	lim, err := engine.New(engine.Config[string]{Limit: engine.SlidingLog(2, time.Hour), TopKeys: true, Clock: engine.NewFakeClock(time.Now())})
	if err != nil {
		log.Fatal(err)
	}
	defer lim.Close()

	for _, user := range []string{"ada", "eve", "eve", "eve", "bob", "eve"} {
		lim.Allow(user)
	}
	for _, hitter := range lim.MostDenied(10) {
		fmt.Printf("%q %d\n", hitter.Key, hitter.Count)
	}
	// Output: "eve" 2
}

func ExampleConfig() {
	type attempt struct {
		Client  netip.Addr
		Account string
	}
	lim, err := engine.New(engine.Config[attempt]{
		Limit:    engine.TokenBucket(5, time.Hour).WithBurst(1),
		MaxBytes: 64 << 20, // 1.8 million keys or more
	})
	if err != nil {
		log.Fatal(err)
	}
	defer lim.Close()

	client := netip.MustParseAddr("203.0.113.7")
	fmt.Println(lim.Allow(attempt{client, "ada"}), lim.Allow(attempt{client, "ada"}), lim.Allow(attempt{client, "bob"}))
	// Output: true false true
}

func ExampleParseLimit() {
	for _, text := range []string{"10r/s", "5 / 15 minutes burst=2", "100/fortnight"} {
		if limit, err := engine.ParseLimit(text); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(limit)
		}
	}
	// Output:
	// 10/s
	// 5/15m burst=2
	// limit "100/fortnight": unknown unit "fortnight" in the period: use ms, s, m, h or d
}
