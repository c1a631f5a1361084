package redis

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func succeed(context.Context) error { return nil }

func TestABreakerThatIsReadyToCloseSendsItsProbeAndNoCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBreaker()
		_, _ = b.guard(t.Context(), func(context.Context) error { return context.DeadlineExceeded }, succeed)
		time.Sleep(restFor + 1)
		if finished, err := b.guard(t.Context(), succeed, succeed); finished || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the caller's attempt was made, or its error is not the cause: %v", err)
		}
		synctest.Wait()
		if finished, err := b.guard(t.Context(), succeed, succeed); !finished {
			t.Errorf("after the probe: %v", err)
		}
	})
}

func TestAnAttemptThatOnlyWaitsForAProcessorIsInTime(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	const tries = 100
	inTime := 0
	for range tries {
		if finished, _ := newBreaker().guard(ended, succeed, succeed); finished {
			inTime++
		}
	}
	if inTime < tries/2 { // now and then, the runtime comes straight back to a goroutine that yields
		t.Errorf("%d of %d were in time", inTime, tries)
	}
}
