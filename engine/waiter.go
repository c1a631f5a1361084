package engine

import (
	"context"
	"time"

	"github.com/weir/weir/engine/internal/saturate"
)

// A waiter is a request that may have to sleep. Its limiter's [waiters] guard it.
type waiter struct {
	ctx context.Context
	req request
	result
	stage stage
	err   error
	// due is when its booking is for or, if it has none, when to ask again.
	due       int64
	woken     chan struct{}
	stopAlarm func() bool
}

type stage uint8

const (
	unbooked stage = iota
	booked
	// refused has a denial or an error to return.
	refused
	// abandoned has returned without going, and its booking is yet to be taken back.
	abandoned
)

// book makes the waiter's request under the key's latest rule.
func (w *waiter) book() {
	w.req.patience = patienceOf(w.ctx)
	decide(w.findRule().locateLatest(w.fingerprint), w.req, &w.result)
	w.due = saturate.After(w.now, max(w.delay, w.retryAfter))
	if w.allowed() {
		w.stage = booked
	} else if w.err = w.refusal(w.req); w.err != nil || w.req.verb != book {
		w.stage, w.due = refused, w.now
	}
}

// findRule returns the rule that the key's usage is under, since a later request may have moved
// it to another plan. A request that had no memory, or can never fit, has not stored its own move.
func (w *waiter) findRule() *rule {
	if !w.rule.core.selects || w.outcome == noRoom || w.outcome >= neverFits {
		return w.rule
	}
	var k keyState
	k.read(w.locate(), false)
	return k.rule
}

// refusal returns the error of a denied [Limiter.Wait], or nil if it may ask again.
func (res *result) refusal(req request) error {
	switch {
	case req.verb != book || res.allowed():
		return nil
	case res.outcome == negativeCost:
		return ErrNegativeCost
	case res.outcome == invalidLimit:
		return res.rule.err()
	case res.outcome == neverFits:
		return ErrNeverFits
	case res.rule.queues && res.outcome <= approximately:
		return ErrQueueFull
	case res.outcome == tooSlow || res.retryAfter > req.patience:
		return ErrDeadline
	}
	return nil
}

func (w *waiter) setAlarm() {
	w.clearAlarm()
	w.stopAlarm = w.rule.core.alarm(w.due, w.woken)
}

func (w *waiter) clearAlarm() {
	if w.stopAlarm != nil {
		w.stopAlarm()
	}
}

func (w *waiter) isDue() bool { return w.rule.clock.Exact() >= w.due }

func (w *waiter) mayReturn() bool { return w.stage == refused || w.stage == booked && w.isDue() }

// finish returns what the waiter's caller is told, once it may return or its context has ended.
func (w *waiter) finish(began, now int64) (result, error) {
	w.clearAlarm()
	res := w.result
	switch {
	case w.stage == refused:
		return res, w.err
	case w.stage == booked && now >= w.due:
		res.resetAfter, res.delay = max(w.resetAfter-w.delay, 0), time.Duration(max(w.due-began, 0))
		return res, nil
	case w.stage == booked:
		w.stage = abandoned
	}
	res.answer = answer{retryAfter: time.Duration(max(w.due-now, 1))}
	return res, w.ctx.Err()
}
