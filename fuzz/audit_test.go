package fuzz

import (
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

// An audit is the referee of a limiter that may be short of memory, or round. That may
// deny early, but what it grants to any one key must obey the limit.
type audit struct {
	fresh model.Key
	keys  map[int64]model.Key
	// free is when each key's next unit may leave a leaky bucket.
	free map[int64]*big.Rat
	// bookings are yet to be due, soonest first.
	bookings []*grant
	// countedLimits are those that the limiter has counted usage under, ending with the latest.
	countedLimits                  []engine.Limit
	sheds, hasMemoryCap, hasSketch bool
}

func newAudit(sc scenario, cfg engine.Config[int64]) *audit {
	return &audit{
		fresh: model.NewPromised(sc.limit, sc.start), keys: map[int64]model.Key{}, free: map[int64]*big.Rat{},
		countedLimits: []engine.Limit{sc.limit},
		sheds:         cfg.ShedAbove > 0, hasMemoryCap: cfg.MaxBytes > 0, hasSketch: cfg.MaxBytes > 0 && cfg.WhenFull == engine.SketchNewKeys,
	}
}

func (a *audit) queues() bool { return queues(a.fresh.Limit()) }

func (a *audit) judgeAllow(r request, allowed bool) error {
	if err := a.countBookings(r.now); err != nil || !allowed {
		return err
	}
	key := a.key(r)
	if !key.Allows() {
		return errOverLimit
	}
	a.keys[r.key] = key.Charged(1)
	return a.depart(r, 0)
}

func (a *audit) judgeTake(r request, got engine.Decision) error {
	if err := a.countBookings(r.now); err != nil {
		return err
	}
	key := a.key(r)
	if err := judgeVerdict(got.Allowed, key.Admits(r.cost), r.cost == 0); err != nil {
		return err
	}
	key, best := key.Follow(r.cost, got.Allowed)
	a.keys[r.key] = key

	want := best
	want.Approximate = got.Approximate
	want.Remaining = clamp(got.Remaining, 0, best.Remaining)
	want.ResetAfter = max(got.ResetAfter, best.ResetAfter)
	if best.Reason == engine.OverLimit {
		want.RetryAfter = max(got.RetryAfter, best.RetryAfter, 1)
		if got.Reason == engine.TableFull && a.hasMemoryCap { // its wait is for memory, and says nothing of the key
			want.Reason, want.RetryAfter, want.ResetAfter = engine.TableFull, max(got.RetryAfter, 1), got.ResetAfter
		}
		if got.Reason == engine.Shed && a.sheds {
			want.Reason = engine.Shed
		}
	}
	if a.queues() && got.Allowed {
		want.Delay = max(got.Delay, best.Delay)
	}
	if got != want {
		return fmt.Errorf("want at best %+v", best)
	}
	if !got.Allowed || r.cost == 0 {
		return nil
	}
	return a.depart(r, got.Delay)
}

func (a *audit) key(r request) model.Key {
	if key, known := a.keys[r.key]; known {
		return key.At(r.now)
	}
	return a.fresh.At(r.now)
}

// depart checks that a leaky bucket's units leave evenly, after the delays that
// it gave. The model cannot, as those may be longer than its own.
func (a *audit) depart(r request, delay time.Duration) error {
	if !a.queues() || delay == math.MaxInt64 {
		return nil
	}
	leaves := big.NewRat(int64(r.now), 1)
	leaves.Add(leaves, big.NewRat(int64(delay), 1))
	free, known := a.free[r.key]
	if known && leaves.Cmp(free) < 0 {
		return fmt.Errorf("it leaves at %s ns, before its turn at %s", leaves.FloatString(0), free.FloatString(3))
	}
	// The delay was rounded up, so the request's true turn may be earlier.
	leaves.Sub(leaves, big.NewRat(min(int64(delay), 1), 1))
	if known && leaves.Cmp(free) < 0 {
		leaves = free
	}
	takes := nanosPerUnit(a.fresh.Limit())
	a.free[r.key] = takes.Add(takes.Mul(takes, big.NewRat(r.cost, 1)), leaves)
	return nil
}
