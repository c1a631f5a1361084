package history

import (
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

// NewLimiterChecker returns a checker of the histories of a [Limiter] whose clock
// began at start. A request may be decided at any time that the clock showed
// during the call, but at none before the key's last charge.
func NewLimiterChecker(limit engine.Limit, start time.Time) *Checker[Request] {
	return newDecisionChecker(model.New(limit, start), func(got, want engine.Decision) bool { return got == want })
}

// NewGrantChecker is [NewLimiterChecker] for a limiter that is short of memory. It
// may deny anything, but what it grants must obey the limit, and it may not
// understate a key's usage.
func NewGrantChecker(limit engine.Limit, start time.Time) *Checker[Request] {
	return newDecisionChecker(model.New(limit, start), func(got, want engine.Decision) bool {
		return !got.Allowed || want.Allowed && got.Remaining <= want.Remaining && got.Delay >= want.Delay
	})
}

func newDecisionChecker(fresh model.Key, fits func(got, want engine.Decision) bool) *Checker[Request] {
	step := func(key model.Key, r Request) (possible []model.Key) {
		for now := max(r.Earliest, key.Now()); now <= r.Latest; now += Tick {
			next, want := r.decide(key.At(now))
			switch {
			case !fits(r.Decision, want):
			case !r.Decision.Allowed || r.Cost == 0:
				return []model.Key{key}
			default:
				possible = append(possible, next)
			}
		}
		return possible
	}
	return newChecker(fresh, step, model.Key.Equal)
}

// decide returns the model's answer, and the key as it is if the request is granted.
func (r Request) decide(key model.Key) (model.Key, engine.Decision) {
	next, want := key.Take(r.Cost)
	if r.VerdictOnly {
		want = engine.Decision{Allowed: key.Allows()}
	}
	return next, want
}
