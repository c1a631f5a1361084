// Package adaptertest has the helpers that the adapters' tests share.
package adaptertest

import (
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// Clock returns a fake one, at noon on a Monday.
func Clock() *engine.FakeClock {
	return engine.NewFakeClock(time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC))
}

// Open returns a limiter that is closed when the test ends.
func Open[K comparable](t *testing.T, limit string, cfg engine.Config[K]) *engine.Limiter[K] {
	t.Helper()
	cfg.Limit = Must(engine.ParseLimit(limit))
	lim := Must(engine.New(cfg))
	t.Cleanup(func() { lim.Close() })
	return lim
}

// Must is for steps that are not the ones under test.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Equal fails the test, and goes on, unless two values are equal.
func Equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// Fails requires an error that has every phrase.
func Fails(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got the error %v, want one that has %q", err, phrase)
		}
	}
}
