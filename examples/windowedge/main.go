// Windowedge shows how a fixed window lets twice its limit through around an
// edge, and that a sliding window does not.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/weir/weir/engine"
)

func main() {
	for _, limit := range []engine.Limit{
		engine.FixedWindow(10_000, time.Second),
		engine.SlidingWindow(10_000, time.Second).WithSlots(10),
	} {
		passed, err := sendBunches(limit)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v\n  most in 0.2 s: %d\n  most in 1 s:   %d\n",
			limit, mostWithin(passed, 200*time.Millisecond), mostWithin(passed, time.Second))
	}
}

// sendBunches sends 20,000 requests in the 0.2 s around every other second's edge,
// and returns the times of those that passed.
func sendBunches(limit engine.Limit) (passed []time.Time, err error) {
	start := time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)
	clock := engine.NewFakeClock(start)
	lim, err := engine.New(engine.Config[string]{Limit: limit, Clock: clock})
	if err != nil {
		return nil, err
	}
	defer lim.Close()

	for edge := time.Second; edge < 10*time.Second; edge += 2 * time.Second {
		clock.Set(start.Add(edge - 100*time.Millisecond))
		for range 20_000 {
			if lim.Allow("client") {
				passed = append(passed, clock.Now())
			}
			clock.Advance(10 * time.Microsecond)
		}
	}
	return passed, nil
}

// mostWithin returns the most times that any span of that length holds.
func mostWithin(times []time.Time, span time.Duration) (most int) {
	first := 0
	for last, t := range times {
		for t.Sub(times[first]) >= span {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}
