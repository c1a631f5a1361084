package model_test

import (
	"fmt"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

func ExampleKey() {
	bucket := model.New(engine.TokenBucket(7, time.Minute), time.Unix(0, 0))
	bucket, d := bucket.Take(7)
	fmt.Println(d.Allowed, d.Remaining, d.ResetAfter)

	// A token takes 60/7 s, which is no whole number of nanoseconds.
	_, d = bucket.At(8 * time.Second).Take(1)
	fmt.Println(d.Reason, d.RetryAfter)
	fmt.Println(bucket.At(8*time.Second + d.RetryAfter - 1).Admits(1))
	fmt.Println(bucket.At(8*time.Second + d.RetryAfter).Admits(1))
	// Output:
	// true 0 1m0s
	// over-limit 571.428572ms
	// false
	// true
}

// A booking that is taken back leaves the key as it was.
func ExampleKey_Reserve() {
	key, _ := model.New(engine.FixedWindow(10, time.Minute), time.Unix(0, 0)).Take(5)
	key, ticket, d := key.Reserve(8)
	fmt.Println(d.Delay, key.Peek(1).Remaining)
	key, refunded := key.Settle(model.Settlement{Ticket: ticket, Cost: 0})
	fmt.Println(refunded, key.Peek(1).Remaining)
	// Output:
	// 1m0s 0
	// true 5
}

// The same two requests, 40 s and 70 s after a minute began.
func ExampleNew() {
	for _, limit := range []engine.Limit{
		engine.TokenBucket(6, time.Minute),
		engine.LeakyBucket(6, time.Minute),
		engine.FixedWindow(6, time.Minute),
		engine.SlidingWindow(6, time.Minute).WithSlots(4),
		engine.SlidingLog(6, time.Minute),
		engine.SlidingCounter(6, time.Minute),
	} {
		key, _ := model.New(limit, time.Unix(0, 0)).At(40 * time.Second).Take(6)
		_, d := key.At(70 * time.Second).Take(4)
		fmt.Println(model.Algorithm(limit), d.Allowed, d.Remaining, d.RetryAfter, d.Delay, d.ResetAfter)
	}
	// Output:
	// token-bucket false 3 10s 0s 30s
	// leaky-bucket true 0 0s 30s 1m10s
	// fixed-window true 2 0s 0s 50s
	// sliding-window false 0 35s 0s 35s
	// sliding-log false 0 30s 0s 30s
	// sliding-counter false 1 30s 0s 50s
}

// New York's clocks go forward on 8 March 2026.
func ExampleNew_calendar() {
	midnight := time.Date(2026, time.March, 8, 5, 0, 0, 0, time.UTC)
	_, d := model.New(engine.Daily(1, "America/New_York"), midnight).Take(1)
	fmt.Println(d.ResetAfter)
	// Output: 23h0m0s
}
