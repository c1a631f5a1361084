package history

import (
	"time"

	"github.com/weir/weir/engine"
)

// Tick is the unit in which the clock of a [Limiter] must move, so that the
// times that a call may have seen can be listed.
const Tick = time.Second

// A Request is a call to a limiter and its answer.
type Request struct {
	Cost     int64
	Decision engine.Decision
	// VerdictOnly means that the caller would not queue, and learnt only Decision.Allowed.
	VerdictOnly bool
	// Earliest and Latest are the clock's times around the call.
	Earliest, Latest time.Duration
}

// A Limiter is a limiter that logs its calls.
type Limiter struct {
	*engine.Limiter[uint64]
	Log[Request]
	clock engine.Clock
	start time.Time
}

// NewLimiter returns a limiter. Its clock must be set, and never go back.
func NewLimiter(cfg engine.Config[uint64]) (*Limiter, error) {
	limiter, err := engine.New(cfg)
	return &Limiter{Limiter: limiter, clock: cfg.Clock, start: cfg.Clock.Now()}, err
}

// Allow calls [engine.Limiter.Allow].
func (l *Limiter) Allow(key uint64) {
	l.record([]uint64{key}, func(requests []Request) {
		requests[0] = verdict(l.Limiter.Allow(key))
	})
}

// Take calls [engine.Limiter.Take].
func (l *Limiter) Take(key uint64, cost int64) {
	l.record([]uint64{key}, func(requests []Request) {
		requests[0] = Request{Cost: cost, Decision: l.Limiter.Take(key, cost)}
	})
}

// AllowBatch calls [engine.Limiter.AllowBatch], and logs a call for each key.
func (l *Limiter) AllowBatch(keys ...uint64) {
	l.record(keys, func(requests []Request) {
		out := make([]bool, len(keys))
		l.Limiter.AllowBatch(keys, out)
		for i, allowed := range out {
			requests[i] = verdict(allowed)
		}
	})
}

func verdict(allowed bool) Request {
	return Request{Cost: 1, Decision: engine.Decision{Allowed: allowed}, VerdictOnly: true}
}

func (l *Limiter) record(keys []uint64, call func([]Request)) {
	requests := make([]Request, len(keys))
	begin, earliest := l.begin(), l.elapsed()
	call(requests)
	latest, end := l.elapsed(), l.end()
	for i, r := range requests {
		r.Earliest, r.Latest = earliest, latest
		l.add(Call[Request]{keys[i], r, begin, end})
	}
}

func (l *Limiter) elapsed() time.Duration {
	return l.clock.Now().Sub(l.start)
}
