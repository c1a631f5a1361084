package oracle

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrExceeded matches every error for an admission that the limit does not allow.
var ErrExceeded = errors.New("the limit is exceeded")

// Admit records that r may proceed at startTime, and checks the history with it.
func (h *History) Admit(r *Request, startTime time.Time, approximate bool) error {
	r.admitted, r.startTime = true, startTime
	if r.definition.algorithm == unlimited {
		return nil
	}
	if !r.definition.countsUsage() {
		return fmt.Errorf("%w: cost %d was admitted under a count of 0", ErrExceeded, r.cost)
	}
	h.recordSource(approximate)
	h.hasDelay = h.hasDelay || r.isDeferred()
	// A waiter may keep its time through a change, or be rescheduled, so its charge is unknown.
	if r.counted = !h.isSuperseded(r); !r.counted {
		return nil
	}
	if r.definition.algorithm == leakyBucket {
		return errors.Join(h.checkCapacity(r), h.checkSpacing(r))
	}
	// r can take capacity that an earlier reservation for a later time needs.
	for _, e := range h.events {
		other := e.request
		affected := other != nil && other.counted && other.isDeferred() && other.cost > 0 && !other.startTime.Before(startTime)
		if other == r || affected && !h.isSuperseded(other) {
			if err := h.checkCapacity(other); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckRemaining checks a Decision.Remaining as if that cost had been admitted at now.
func (h *History) CheckRemaining(now time.Time, remaining int64, approximate bool) error {
	if remaining == 0 || h.selected != h.limit || h.definition.algorithm == unlimited {
		return nil
	}
	h.hasApproximate = h.hasApproximate || approximate
	usage := h.computeMinUsage(&Request{index: len(h.events), definition: h.definition, callTime: now, startTime: now})
	if usage+float64(remaining) > h.definition.capacity+tolerance {
		return fmt.Errorf("%w: Remaining is %d under %v, with a usage of at least %g", ErrExceeded, remaining, h.limit, usage)
	}
	return nil
}

// isSuperseded reports whether a Reset or a change of limit has followed r's call.
func (h *History) isSuperseded(r *Request) bool {
	return slices.ContainsFunc(h.events[r.index:], func(e event) bool { return e.kind == resetEvent || e.kind == changeEvent })
}

func (h *History) checkCapacity(r *Request) error {
	usage := h.computeMinUsage(r)
	if usage+float64(r.cost) > r.definition.capacity+tolerance {
		return fmt.Errorf("%w: cost %d for %v was admitted under %v, with a usage of at least %g",
			ErrExceeded, r.cost, r.startTime.UTC(), h.limit, usage)
	}
	delay := r.startTime.Sub(r.callTime)
	if r.definition.algorithm == leakyBucket && r.cost > 0 && r.definition.convertToUnits(delay) < usage-tolerance {
		return fmt.Errorf("%w: the delay is %v under %v, with at least %g units queued", ErrExceeded, delay, h.limit, usage)
	}
	return nil
}

// checkSpacing checks that r does not leave a leaky bucket during another request's interval.
func (h *History) checkSpacing(r *Request) error {
	for _, e := range slices.Backward(h.events) {
		if e.kind == resetEvent || e.kind == changeEvent {
			break
		}
		first, second := e.request, r
		if first == nil || first == r || !first.counted || first.cost == 0 || r.cost == 0 {
			continue
		}
		if second.startTime.Before(first.startTime) {
			first, second = second, first
		}
		if gap := second.startTime.Sub(first.startTime); r.definition.convertToUnits(gap+1) < float64(first.cost)-tolerance {
			return fmt.Errorf("%w: a request leaves %v only %v after one of cost %d", ErrExceeded, h.limit, gap, first.cost)
		}
	}
	return nil
}
