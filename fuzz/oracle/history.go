package oracle

import (
	"time"

	"github.com/weir/weir/engine"
)

// A History records the calls on one key, in order and with times that never decrease.
type History struct {
	// Capped disables the checks of denials, which do not hold at the memory cap.
	Capped bool
	// MayLackSketch tells that a change of limit may find no memory for the new limit's sketch.
	MayLackSketch bool

	events []event
	// limit is in effect. selected replaces it at the next request.
	limit, selected          engine.Limit
	definition               *definition
	hasApproximate, hasExact bool
	hasRefund, hasDelay      bool
	hasOverage, hasChange    bool
	// hasOtherAlgorithm is set once the key has had a limit other than a token bucket.
	hasOtherAlgorithm bool
	lastDenial        denial
	// lastSelectionIndex is the number of events before the last SelectLimit.
	lastSelectionIndex int
}

type eventKind uint8

const (
	requestEvent eventKind = iota
	overageEvent
	resetEvent
	changeEvent
)

type event struct {
	kind       eventKind
	time       time.Time
	request    *Request    // of a requestEvent
	units      int64       // of an overageEvent
	definition *definition // of a changeEvent
	// selected marks a changeEvent that Plan or LimitFunc caused, and an overageEvent whose request preceded one.
	selected bool
}

// A Method is a way to make a request.
type Method uint8

const (
	// Allow passes a leaky bucket only if its queue is empty.
	Allow Method = iota
	// Take stands for Take, Reserve and any call that did not block: its delay is final.
	Take
	// Wait stands for a call that blocked, and that the limiter may have rescheduled.
	Wait
)

// A Request is one call that asks for a charge.
type Request struct {
	index      int
	definition *definition
	method     Method
	callTime   time.Time
	// startTime is when the caller may proceed.
	startTime time.Time
	// cost is the estimate, less any refund.
	estimate, cost int64
	// counted is set by an admission that the limiter must account for.
	admitted, counted, settled bool
}

// getChargeTime returns the date of the charge. A leaky bucket's capacity is its queue, which a
// request enters at the call.
func (r *Request) getChargeTime() time.Time {
	if r.definition.algorithm == leakyBucket {
		return r.callTime
	}
	return r.startTime
}

func (r *Request) isDeferred() bool { return r.getChargeTime().After(r.callTime) }

// NewHistory returns the history of a key that is new at now.
func NewHistory(now time.Time, limit engine.Limit) *History {
	h := new(History)
	h.SetLimit(now, limit)
	h.hasChange = false
	return h
}

// SetLimit records a SetLimit or SetPlans that applies to the key.
func (h *History) SetLimit(now time.Time, limit engine.Limit) {
	h.selected = limit
	h.applySelection(now, false)
}

// SelectLimit records that Plan or LimitFunc now yields limit. It takes effect at the next request.
func (h *History) SelectLimit(limit engine.Limit) {
	h.selected, h.lastSelectionIndex = limit, len(h.events)
}

func (h *History) applySelection(now time.Time, selected bool) {
	if h.selected == h.limit {
		return
	}
	h.limit, h.definition, h.hasChange = h.selected, parseDefinition(h.selected), true
	h.hasOtherAlgorithm = h.hasOtherAlgorithm || h.definition.countsUsage() && h.definition.algorithm != tokenBucket
	h.events = append(h.events, event{kind: changeEvent, time: now, definition: h.definition, selected: selected})
}

// Reset records a Reset of the key.
func (h *History) Reset(now time.Time) {
	h.events = append(h.events, event{kind: resetEvent, time: now})
}

// BeginRequest records a call. Pass the result to [History.Admit] or [History.Deny], or to
// neither if the call was cancelled or another layer denied it.
func (h *History) BeginRequest(now time.Time, method Method, cost int64) *Request {
	h.applySelection(now, true)
	r := &Request{index: len(h.events), definition: h.definition, method: method, callTime: now, estimate: cost, cost: cost}
	h.events = append(h.events, event{kind: requestEvent, time: now, request: r})
	h.hasDelay = h.hasDelay || method == Wait
	return r
}

// Settle records a successful Settle, or a Cancel as a cost of 0. Only the first call for a
// request has an effect, as all copies of a ticket share one use.
func (h *History) Settle(now time.Time, r *Request, cost int64) {
	if !r.admitted || r.settled {
		return
	}
	r.settled = true
	if cost < r.cost {
		r.cost, h.hasRefund = cost, true
	} else if cost > r.cost {
		h.hasOverage, h.lastDenial = true, denial{}
		if r.counted { // a waiter that crossed a change may have been admitted under unlimited
			h.events = append(h.events, event{kind: overageEvent, time: now, units: cost - r.cost, selected: r.index < h.lastSelectionIndex})
		}
	}
}

// OwesFullRefunds reports whether a ticket that is settled at the time of its admission must
// be refunded in full.
func (h *History) OwesFullRefunds() bool {
	return !h.Capped && !h.hasDelay && !h.hasChange && h.selected == h.limit && h.definition.algorithm != leakyBucket
}

func (h *History) recordSource(approximate bool) {
	h.hasApproximate, h.hasExact = h.hasApproximate || approximate, h.hasExact || !approximate
}
