package lease

import (
	"math"
	"time"

	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/engine/prefetch"
)

// trust is for how long a balance may deny. Only a refund, a reset or a new limit
// elsewhere can make it too low, and this is how long those take to be noticed.
const trust = int64(time.Second)

// A balance is what the authority last said of a key. Its times count from when that
// arrived, and so are late by up to lag.
type balance struct {
	remaining, resetAt int64
	// refused is the cost that it turned down, if any, and retryAt when that will fit.
	refused, retryAt  int64
	lag, trustedUntil int64
}

func balanceOf(c *call, received int64) balance {
	b := balance{remaining: c.reply.Remaining, resetAt: saturate.After(received, c.reply.ResetAfter), lag: received - c.sent, trustedUntil: received + trust}
	if c.reply.RetryAfter > 0 && b.remaining < c.ask.Cost {
		b.refused, b.retryAt = c.ask.Cost, saturate.After(received, c.reply.RetryAfter)
	}
	return b
}

// fitsAt returns when a cost fits if no other node spends, or 0 if that is not known to
// be in the future. The steps in which a sliding window frees room are known only to the
// authority, so there it answers for just the cost that was refused.
func (b *balance) fitsAt(l *Limit, cost, now int64) int64 {
	switch {
	case cost <= b.remaining:
		return 0
	case cost == b.refused:
		return b.retryAt
	case l.isBucket() && cost < b.refused && b.retryAt < math.MaxInt64:
		return max(b.retryAt-l.timeToRefill(b.refused-cost), 0)
	case l.isBucket() && b.refused > 0 && cost > b.refused:
		return saturate.After(saturate.After(b.retryAt, time.Duration(l.timeToRefill(cost-b.refused))), 1)
	case l.isBucket() && b.resetAt < math.MaxInt64:
		return max(b.resetAt-l.timeToRefill(l.Burst-cost), 0)
	case l.Algorithm == prefetch.FixedWindow && b.retryAt == b.resetAt && b.retryAt-now <= int64(l.Period):
		return b.retryAt
	}
	return 0
}

// room returns about how much the authority has now, given that it has less than a cost.
func (b *balance) room(l *Limit, cost, now int64) int64 {
	room := b.remaining
	if l.isBucket() && cost > 1 {
		room = max(room, l.Burst-1-l.refilledIn(max(b.resetAt-now, 0)))
	}
	return min(room, cost-1)
}

// wait returns how long a request is sure to be denied for, and the room that it is told.
func (b *balance) wait(l *Limit, ask Ask, now int64) (wait time.Duration, room int64) {
	fitsAt, patience := b.fitsAt(l, ask.Cost, now), int64(ask.Patience)
	switch {
	case now >= b.trustedUntil:
	case fitsAt-b.lag > now && (l.queues() || fitsAt-b.lag-now > patience):
		return until(fitsAt, now), b.room(l, ask.Cost, now)
	case l.queues() && b.resetAt-b.lag-now > patience:
		return until(b.resetAt, now) - ask.Patience, max(b.room(l, l.Burst, now), ask.Cost)
	}
	return 0, 0
}
