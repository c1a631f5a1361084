package engine

import (
	"math"
	"time"

	"github.com/weir/weir/engine/internal/clock"
)

const forever time.Duration = math.MaxInt64

// A request is what is asked of a key.
type request struct {
	cost uint64 // a negative one is above every limit
	// patience is the longest delay that will do.
	patience time.Duration
	verb     verb
}

// A verb says what to do about a cost.
type verb uint8

const (
	// take charges it if it fits now. A cost of 0 does not fit while the key is in debt.
	take verb = iota
	// rejoin is take for a caller who has escaped shedding once.
	rejoin
	// peek charges nothing, and admits a cost of 0.
	peek
	// book charges it at the first time that it fits, but not past a leaky bucket's queue.
	book
	// reserve is book for a caller who cannot be given another time.
	reserve
)

// takeRequest returns the request of [Limiter.Take], whose cost of 0 only reads the balance.
func takeRequest(cost uint64) request {
	if cost == 0 {
		return request{0, forever, peek}
	}
	return request{cost, forever, take}
}

// asCheck returns the request that tells whether this one would pass, and charges nothing.
func (req request) asCheck() request {
	if req.cost > 0 {
		req.verb = peek
	}
	return req
}

// An outcome is how one attempt at a request ended.
type outcome uint8

const (
	// raced means that the key has changed, and the request needs another attempt.
	raced outcome = iota
	exactly
	approximately
	noRoom
	// tooSlow is a denial of what more patience would have got.
	tooSlow
	unavailable
	neverFits
	negativeCost
	invalidLimit
)

// An answer is what an algorithm adds to a [Decision]. A request that can fit is
// denied if retryAfter is not 0.
type answer struct {
	remaining                     int64
	retryAfter, resetAfter, delay time.Duration
}

// A result is how a request was decided.
type result struct {
	answer
	receipt
	outcome outcome
}

// checkDelay reports whether the request can bear the result's delay. If not, it makes that a denial.
func (req request) checkDelay(out *result) bool {
	if out.delay <= req.patience {
		return true
	}
	out.answer = answer{remaining: out.remaining + int64(req.cost), retryAfter: out.delay - req.patience, resetAfter: out.delay}
	out.outcome = tooSlow
	return false
}

func (a answer) admits(o outcome) bool { return a.retryAfter == 0 && o < neverFits }

func (res *result) allowed() bool { return res.admits(res.outcome) }

var reasons = [...]Reason{exactly: OverLimit, approximately: OverLimit, tooSlow: OverLimit, noRoom: TableFull, unavailable: Unavailable, neverFits: NeverFits, negativeCost: NegativeCost, invalidLimit: InvalidLimit}

func (a answer) reason(o outcome) Reason {
	switch {
	case a.admits(o):
		return NotDenied
	case a.isShed():
		return Shed
	}
	return reasons[o]
}

// report fills in a new decision.
func (r *rule) report(a answer, o outcome, d *Decision) {
	d.Name, d.Remaining, d.RetryAfter, d.ResetAfter, d.Delay = r.core.name, a.remaining, a.retryAfter, a.resetAfter, a.delay
	d.Allowed, d.Approximate = a.admits(o), o == approximately
	if !d.Allowed {
		d.Reason, d.Remaining = a.reason(o), max(a.remaining, ^a.remaining)
	}
	d.allowFor(r.clock)
}

// allowFor adds to the waits the time that a caller's clock has gone back.
func (d *Decision) allowFor(source *clock.Source) {
	if source.MayGoBack() {
		d.lengthen(source)
	}
}

func (d *Decision) lengthen(source *clock.Source) {
	behind := time.Duration(source.Behind())
	d.RetryAfter, d.ResetAfter, d.Delay = lengthen(d.RetryAfter, behind), lengthen(d.ResetAfter, behind), lengthen(d.Delay, behind)
}

// lengthen adds to a wait, if there is one, saturating.
func lengthen(wait, more time.Duration) time.Duration {
	if wait == 0 {
		return 0
	}
	return wait + min(more, forever-wait)
}
