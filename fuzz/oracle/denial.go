package oracle

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// ErrUnjustified matches every error for a denial that the limit does not justify.
var ErrUnjustified = errors.New("the denial is not justified")

type denial struct {
	request   *Request
	retryTime time.Time
}

// Deny records that r was denied at its call, and checks that. retryAfter is 0 if it is unknown.
func (h *History) Deny(r *Request, retryAfter time.Duration, approximate bool) error {
	if r.definition.algorithm == unlimited {
		return fmt.Errorf("%w: cost %d was denied under unlimited", ErrUnjustified, r.cost)
	}
	if !r.definition.countsUsage() || float64(r.cost) > r.definition.capacity {
		return nil
	}
	if h.recordSource(approximate); h.Capped || h.hasApproximate {
		return nil
	}
	err := errors.Join(h.checkRetry(r), h.checkLockout(r, retryAfter), h.checkExhausted(r))
	if retryAfter > 0 {
		h.lastDenial = denial{r, r.callTime.Add(retryAfter)}
	}
	return err
}

func (h *History) checkRetry(r *Request) error {
	last := h.lastDenial.request
	if last == nil || last.index != r.index-1 || last.cost != r.cost || last.method != r.method || r.callTime.Before(h.lastDenial.retryTime) {
		return nil
	}
	return fmt.Errorf("%w: cost %d was denied again under %v at %v, after its RetryAfter", ErrUnjustified, r.cost, h.limit, r.callTime.UTC())
}

// checkLockout holds a token bucket without debt to one token's time, after any change of limit.
func (h *History) checkLockout(r *Request, retryAfter time.Duration) error {
	if h.hasOtherAlgorithm || h.hasOverage || h.hasDelay || r.cost != 1 {
		return nil
	}
	if tokenTime := time.Duration(math.Ceil(float64(r.definition.period) / r.definition.count)); retryAfter > tokenTime {
		return fmt.Errorf("%w: RetryAfter is %v under %v, where a token takes %v", ErrUnjustified, retryAfter, h.limit, tokenTime)
	}
	return nil
}

// checkExhausted checks that r did not fit, if the history has only plain requests and resets.
func (h *History) checkExhausted(r *Request) error {
	if h.hasRefund || h.hasOverage || h.hasDelay || h.hasChange {
		return nil
	}
	empty := ledger{definition: r.definition.makeStrictest(), now: h.events[0].time}
	l := empty
	for _, e := range h.events {
		if e.kind == resetEvent {
			l = empty
		}
		if l.advanceTo(e.time); e.kind == requestEvent && e.request.admitted {
			l.addCharge(float64(e.request.cost))
		}
	}
	usage := l.computeUsage()
	fits := usage+float64(r.cost) <= l.capacity
	if r.method == Allow && l.algorithm == leakyBucket {
		fits = usage == 0
	}
	if fits {
		return fmt.Errorf("%w: cost %d was denied under %v, with a usage of at most %g", ErrUnjustified, r.cost, h.limit, usage)
	}
	return nil
}
