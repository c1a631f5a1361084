package engine_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/weir/weir/engine"
)

// A limitBuilder returns a limit under which a new key can spend exactly count.
type limitBuilder func(count int64, period string) engine.Limit

func makeLimitBuilder(t *testing.T, algorithm string) limitBuilder {
	return func(count int64, period string) engine.Limit {
		limit := parse(t, fmt.Sprintf("%d/%s %s", count, period, algorithm))
		if algorithm == "leaky-bucket" && count > 0 {
			return limit.WithQueue(count - 1)
		}
		return limit
	}
}

func runPerAlgorithm(t *testing.T, test func(t *testing.T, algorithm string, buildLimit limitBuilder)) {
	for _, algorithm := range algorithms {
		t.Run(algorithm, func(t *testing.T) { test(t, algorithm, makeLimitBuilder(t, algorithm)) })
	}
}

// openWithFakeClock completes cfg with a clock that stands at start.
func openWithFakeClock[K comparable](t *testing.T, cfg engine.Config[K]) (*engine.Limiter[K], *engine.FakeClock) {
	t.Helper()
	clock := engine.NewFakeClock(start)
	cfg.Clock = clock
	return open(t, cfg), clock
}

// drainCapacity takes one unit at a time until a denial, and returns the number admitted.
func drainCapacity[K comparable](limiter *engine.Limiter[K], key K) (admitted int64) {
	const maxAdmitted = 100_000 // ends the loop if the limiter never denies
	for admitted < maxAdmitted && limiter.Take(key, 1).Allowed {
		admitted++
	}
	return admitted
}

// acquireWithoutBlocking is Acquire, but leaves a leaky bucket's delay to the caller.
func acquireWithoutBlocking[K comparable](t *testing.T, limiter *engine.Limiter[K], key K, cost int64) engine.Ticket {
	t.Helper()
	if decision := limiter.Peek(key, cost); decision.Allowed && decision.Delay > 0 {
		return limiter.Reserve(key, cost)
	}
	ticket, err := limiter.Acquire(t.Context(), key, cost)
	requireErrorIs(t, "Acquire", err, nil)
	return ticket
}

func requireErrorIs(t *testing.T, operation string, err, expected error) {
	t.Helper()
	if !errors.Is(err, expected) {
		t.Fatalf("%s: got error %v, expected %v", operation, err, expected)
	}
}

func requireInRange(t *testing.T, quantity string, actual, minimum, maximum int64) {
	t.Helper()
	if actual < minimum || actual > maximum {
		t.Fatalf("%s: got %d, expected %d to %d", quantity, actual, minimum, maximum)
	}
}
