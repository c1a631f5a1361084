package model

import (
	"math"
	"strings"
	"time"

	"github.com/weir/weir/engine"
)

// WithLimit returns the key as [engine.Limiter.SetLimit] should leave it, unless [Key.MayHaveFormer].
func (k Key) WithLimit(limit engine.Limit) Key {
	if k.limit = limit; isConstant(limit) || limit == k.counted {
		return k
	}
	old, now := k, k.unixNow
	k.counted = limit
	if w, isWindow := k.usage.(window); isWindow && !isConstant(old.counted) && SameWindows(old.counted, limit) {
		if w.count = limit.Count(); w.debt > 0 {
			k.formerUntil = math.MaxInt64
		}
		k.usage = w.payDebtThatFits(now)
		return k
	}
	switch next := k.newUsage().(type) {
	case bucket:
		if next = next.inheritUsage(old.usage, now); k.promised {
			next = next.holding(smaller(next.backlog(now), next.capacity), now)
		}
		k.usage = next
	case window:
		k.usage = next.inheritUsage(old.usage, now)
	}
	k.firstUnconverted, k.formerUntil = Ticket(len(k.receipts)), max(k.formerUntil, old.getFormerExpiry())
	return k
}

// getFormerExpiry returns the latest time until which the limiter keeps the key's usage after a conversion.
func (k Key) getFormerExpiry() time.Duration {
	all, ahead := k.usage.held(k.unixNow)
	switch {
	case all.Sign() == 0:
		return 0
	case ahead.Sign() > 0: // later charges can postpone its debt
		return math.MaxInt64
	}
	full := k.newUsage().charged(k.counted.Burst(), k.unixNow)
	return k.now + min(duration(sub(full.clearAt(k.unixNow), k.unixNow)), math.MaxInt64-k.now)
}

// MayHaveFormer reports whether the limiter may still keep the key's usage under a former limit.
// The model does not, and so cannot predict another change of limit.
func (k Key) MayHaveFormer() bool { return k.now < k.formerUntil }

// SameWindows reports whether two limits are windows that differ only in their count.
func SameWindows(a, b engine.Limit) bool {
	_, shapeA, _ := strings.Cut(a.String(), "/")
	_, shapeB, _ := strings.Cut(b.String(), "/")
	return shapeA == shapeB && shapeA != "" && !isBucket(a)
}
