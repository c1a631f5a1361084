//go:build schedule

package schedule

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/cryptotest"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/internal/history"
)

// A limiterRace is threads that race on one limiter.
type limiterRace struct {
	name  string
	limit engine.Limit
	// With maxBytes the limiter is short of memory, and may deny early.
	maxBytes     int64
	sketchOnly   bool
	initialUsage float64
	limiterName  string
	hasLimitFunc bool
	before       limiterAction
	threads      []limiterAction
	preemptions  int
}

func exploreLimiter(t *testing.T, races ...limiterRace) {
	for _, race := range races {
		t.Run(race.name, func(t *testing.T) { explore(t, race.preemptions, fewRotations, race.program) })
	}
}

func (race limiterRace) program(t *testing.T) Program {
	checker := history.NewLimiterChecker(race.limit, clockStart)
	if race.maxBytes != 0 {
		checker = history.NewGrantChecker(race.limit, clockStart)
	}
	return func() ([]func(), func() error) {
		rig := race.newRig(t)
		return stage(rig, race.before, race.threads), func() error {
			tracking := rig.readBack()
			return errors.Join(checker.Check(rig.Calls()), rig.checkTimers(tracking))
		}
	}
}

type limiterRig struct {
	*history.Limiter
	clock          steppedClock
	capped, closed bool
	// selectedLimit is what LimitFunc returns for every key.
	selectedLimit atomic.Pointer[engine.Limit]
}

func (race limiterRace) newRig(t *testing.T) *limiterRig {
	cryptotest.SetGlobalRandom(t, 1) // the same fingerprints in every run
	rig := &limiterRig{capped: race.maxBytes != 0}
	cfg := engine.Config[uint64]{Name: race.limiterName, Limit: race.limit, MaxBytes: race.maxBytes, SketchOnly: race.sketchOnly, Clock: &rig.clock}
	cfg.InitialUsage = race.initialUsage
	if race.hasLimitFunc {
		rig.selectedLimit.Store(new(engine.Limit))
		cfg.LimitFunc = func(uint64) engine.Limit { return *rig.selectedLimit.Load() }
	}
	var err error
	if rig.Limiter, err = history.NewLimiter(cfg); err != nil {
		t.Fatal(err)
	}
	return rig
}

// readBack reads every key that was used, so that no charge goes unchecked. It
// reports whether any has usage that still counts.
func (rig *limiterRig) readBack() (tracking bool) {
	raced := rig.Calls()
	for _, key := range keysOf(raced) {
		rig.Take(key, 0)
	}
	return slices.ContainsFunc(rig.Calls()[len(raced):], func(call history.Call[history.Request]) bool {
		return call.Op.Decision.ResetAfter > 0
	})
}

func (rig *limiterRig) checkTimers(tracking bool) error {
	switch timers := len(rig.clock.timers); {
	case rig.closed && timers > 0:
		return errors.New("a timer is set after Close")
	case !rig.closed && tracking && timers == 0:
		return errors.New("there are keys, but no timer to sweep them")
	case timers > 1:
		return fmt.Errorf("%d timers are set", timers)
	}
	return nil
}

type limiterAction = action[*limiterRig]

func allow(key uint64) limiterAction {
	return func(rig *limiterRig) { rig.Allow(key) }
}

func take(key uint64, cost int64) limiterAction {
	return func(rig *limiterRig) { rig.Take(key, cost) }
}

func allowBatch(keys ...uint64) limiterAction {
	return func(rig *limiterRig) { rig.AllowBatch(keys...) }
}

func advance(ticks time.Duration) limiterAction {
	return func(rig *limiterRig) { rig.clock.elapsed.Add(int64(ticks * history.Tick)) }
}

func fireTimers(rig *limiterRig) { rig.clock.fire() }

func closeLimiter(rig *limiterRig) { rig.closed = rig.Close() == nil }

func allowEach(keys []uint64) limiterAction {
	return func(rig *limiterRig) {
		for _, key := range keys {
			rig.Allow(key)
		}
	}
}
