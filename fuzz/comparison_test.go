package fuzz

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

// A bracket holds a key between two models that follow the limiter's verdicts.
// Where the limiter is exact they are the same, and leave no slack.
type bracket struct{ exact, slow model.Key }

// A comparison is the referee of a limiter that has all the memory it needs.
type comparison struct {
	rounded bool
	fresh   bracket
	keys    map[int64]bracket
}

func newComparison(sc scenario) *comparison {
	fresh := model.New(sc.limit, sc.start)
	return &comparison{rounded: !isExact(sc.limit), fresh: bracket{fresh, fresh.Slowed(1e6)}, keys: map[int64]bracket{}}
}

// isExact reports whether docs/guarantees.md promises exact results for the limit.
func isExact(limit engine.Limit) bool {
	if limit.Count() == 0 {
		return true
	}
	switch model.Algorithm(limit) {
	case "token-bucket", "leaky-bucket":
		interval := nanosPerUnit(limit)
		return interval.Num().Int64() <= 1<<62/limit.Burst() && interval.Denom().Int64() <= 1<<31
	case "sliding-log":
		return limit.Period() <= 1<<(62-bits.Len64(uint64(limit.Count())))
	default:
		return true
	}
}

func (c *comparison) judgeAllow(r request, allowed bool) error {
	b := c.bracket(r)
	if err := judgeVerdict(allowed, b.exact.Allows(), b.slow.Allows()); err != nil {
		return err
	}
	if allowed {
		c.keys[r.key] = bracket{b.exact.Charged(1), b.slow.Charged(1)}
	}
	return nil
}

func (c *comparison) judgeTake(r request, got engine.Decision) error {
	b := c.bracket(r)
	if err := judgeVerdict(got.Allowed, b.exact.Admits(r.cost), b.slow.Admits(r.cost)); err != nil {
		return err
	}
	exact, best := b.exact.Follow(r.cost, got.Allowed)
	slow, worst := exact, best
	if c.rounded {
		slow, worst = b.slow.Follow(r.cost, got.Allowed)
	}
	c.keys[r.key] = bracket{exact, slow}

	want := best
	want.Remaining = clamp(got.Remaining, worst.Remaining, best.Remaining)
	want.RetryAfter = clamp(got.RetryAfter, best.RetryAfter, worst.RetryAfter)
	want.ResetAfter = clamp(got.ResetAfter, best.ResetAfter, worst.ResetAfter)
	want.Delay = clamp(got.Delay, best.Delay, worst.Delay)
	if got != want {
		return fmt.Errorf("want\n  at best %+v\n at worst %+v", best, worst)
	}
	return nil
}

func (c *comparison) bracket(r request) bracket {
	b, known := c.keys[r.key]
	if !known {
		b = c.fresh
	}
	if b.exact = b.exact.At(r.now); !c.rounded {
		return bracket{b.exact, b.exact}
	}
	return bracket{b.exact, b.slow.At(r.now)}
}

var errOverLimit = errors.New("that is over the limit")

func judgeVerdict(allowed, mayPass, mustPass bool) error {
	switch {
	case allowed && !mayPass:
		return errOverLimit
	case !allowed && mustPass:
		return errors.New("the key had room")
	default:
		return nil
	}
}
