package fuzz

import (
	"math"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// A request is one that a limiter was asked.
type request struct {
	now       time.Duration
	key, cost int64
}

// A referee is told every answer of a limiter, and returns what is wrong with it.
type referee interface {
	judgeAllow(r request, allowed bool) error
	judgeTake(r request, got engine.Decision) error
}

// traffic turns a script into calls on a limiter, for a referee to judge.
type traffic struct {
	t       *testing.T
	limit   engine.Limit
	limiter *engine.Limiter[int64]
	clock   *engine.FakeClock
	referee referee
	// capped means that memory may run out or a request be shed, so that waits may be too long.
	capped bool
	// warming means that the speed may rise during a wait, which then ends sooner.
	warming bool
	// mayLackMemory means that records or former sketches may hold the memory that a request needs, for any length of time.
	mayLackMemory bool
	// mayBeClamped means that, for lack of memory, a bucket may be charged what a change of limit left out.
	mayBeClamped bool
	now          time.Duration
	// moved is called, if it is set, whenever the clock has moved.
	moved func()
}

func newTraffic(t *testing.T, sc scenario, cfg engine.Config[int64], r referee) *traffic {
	limiter, clock := sc.newLimiter(t, cfg)
	return &traffic{t: t, limit: sc.limit, limiter: limiter, clock: clock, referee: r, capped: cfg.MaxBytes > 0 || cfg.ShedAbove > 0, warming: cfg.WarmUp > 0}
}

func (tr *traffic) play(s *script) {
	key := s.magnitude(4) // mostly the same few
	switch s.below(16) {
	case 0, 1:
		tr.judged(request{tr.now, key, 1}, tr.limiter.Allow(key))
	case 2, 3, 4:
		tr.take(key, pickCost(s, tr.limit))
	case 5:
		tr.take(key, tr.take(key, 0).Remaining+s.below(2))
	case 6, 7:
		tr.retry(key, pickCost(s, tr.limit))
	case 8:
		tr.allowBatch(key, s.magnitude(8), 1+s.magnitude(8))
	case 9, 10:
		cost := oneOf(s, 1+tr.limit.Burst()>>(2+s.below(12)), nearPowerOfTwo(s))
		tr.trickle(key, s.magnitude(7), cost, tr.limit.Period()>>(2+s.below(10)))
	case 11:
		tr.advance(time.Duration(s.magnitude(34)))
	case 12:
		tr.advance(min(oneOf(s, unitTime(tr.limit), tr.limit.Period()/2), year) * time.Duration(s.below(8)) / 2)
	case 13, 14:
		// Up to the moment at which the key may be forgotten, or just short of it.
		tr.advance(min(tr.take(key, 0).ResetAfter, 10*year) - time.Duration(s.below(2)))
		tr.take(key, pickCost(s, tr.limit))
	case 15:
		tr.advance(s.duration())
	}
}

func pickCost(s *script, limit engine.Limit) int64 {
	burst := limit.Burst()
	some, few := s.below(burst+1), 1+s.below(3)
	return oneOf(s, some, some, some, few, few, few, burst, burst+1, 0, -few, math.MinInt64, math.MaxInt64)
}

// nearPowerOfTwo returns a cost that just fits a few bits, or just does not.
func nearPowerOfTwo(s *script) int64 {
	return 2<<s.below(8) + s.below(3) - 1
}

// advance moves the clock forward, unless that would take it further from its
// start than a [time.Duration] can tell.
func (tr *traffic) advance(d time.Duration) (moved bool) {
	if d < 0 || d >= math.MaxInt64-tr.now {
		return false
	}
	tr.now += d
	if tr.clock.Advance(d); tr.moved != nil {
		tr.moved()
	}
	return true
}

func (tr *traffic) take(key, cost int64) engine.Decision {
	peek := tr.limiter.Peek(key, cost)
	got := tr.limiter.Take(key, cost)
	// Only a charge finds out that the table is full.
	if !tr.capped && (peek.Reason != got.Reason || peek.Delay != got.Delay || !got.Allowed && peek != got) {
		tr.t.Fatalf("at %v, Take(%d, %d) = %+v, after Peek gave %+v", tr.now, key, cost, got, peek)
	}
	if err := tr.referee.judgeTake(request{tr.now, key, cost}, got); err != nil {
		tr.t.Fatalf("at %v, Take(%d, %d) = %+v: %v", tr.now, key, cost, got, err)
	}
	return got
}

func (tr *traffic) judged(r request, allowed bool) {
	if err := tr.referee.judgeAllow(r, allowed); err != nil {
		tr.t.Fatalf("at %v, Allow(%d) = %t: %v", r.now, r.key, allowed, err)
	}
}

// retry checks that RetryAfter is right to the nanosecond, even for a limit
// that is rounded.
func (tr *traffic) retry(key, cost int64) {
	denial := tr.take(key, cost)
	wait, last := denial.RetryAfter, time.Nanosecond
	if tr.warming {
		last = wait
	}
	if wait == 0 || wait > 10*year || !tr.advance(wait-last) {
		return
	}
	if !tr.capped && tr.take(key, cost).Allowed {
		tr.t.Fatalf("at %v, Take(%d, %d) passed 1ns before its RetryAfter of %v", tr.now, key, cost, wait)
	}
	if !tr.advance(last) {
		return
	}
	got := tr.take(key, cost)
	isForMemory := tr.mayLackMemory && got.Reason == engine.TableFull ||
		tr.mayBeClamped && !got.Approximate && got.ResetAfter > denial.ResetAfter
	if !got.Allowed && !isForMemory {
		tr.t.Fatalf("at %v, Take(%d, %d) = %+v, after waiting out %+v", tr.now, key, cost, got, denial)
	}
}

// trickle spends in many slots, which gives a key a ring and makes that wrap.
func (tr *traffic) trickle(key, calls, cost int64, gap time.Duration) {
	for range calls {
		tr.take(key, cost)
		tr.advance(min(gap, month))
	}
}

// allowBatch cycles through distinct keys from first on. Many make the table
// grow, and few repeat within the batch.
func (tr *traffic) allowBatch(first, length, distinct int64) {
	keys, out := make([]int64, length), make([]bool, length)
	for i := range length {
		keys[i] = first + i%distinct
	}
	tr.limiter.AllowBatch(keys, out)
	for i, key := range keys {
		tr.judged(request{tr.now, key, 1}, out[i])
	}
}
