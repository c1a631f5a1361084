package model

import (
	"math"
	"math/big"
	"time"

	"github.com/weir/weir/engine"
)

// A Key is one key's usage of a limit at one moment.
type Key struct {
	limit engine.Limit
	// counted is the limit that usage is under: the last one that was not unlimited or 0.
	counted  engine.Limit
	promised bool     // see [NewPromised]
	unixNow  *big.Rat // now, in nanoseconds since the Unix epoch
	now      time.Duration
	usage    usage
	receipts []receipt // by Ticket
	// Tickets below firstValid are from before a reset, and those below firstUnconverted from before a conversion.
	firstValid, firstUnconverted Ticket
	// formerUntil is the time until which the limiter may keep the usage of a former limit.
	formerUntil time.Duration
}

// Limit returns the limit that the key is under.
func (k Key) Limit() engine.Limit { return k.limit }

// Now returns the time that the key has been brought to, from its start.
func (k Key) Now() time.Duration { return k.now }

// At returns the key at a later time. An earlier one changes nothing.
func (k Key) At(now time.Duration) Key {
	if now > k.now {
		k.now, k.unixNow = now, add(k.unixNow, whole(now-k.now))
		k.usage = k.usage.at(k.unixNow)
	}
	return k
}

// Slowed returns a new key whose usage comes back later by one part in parts,
// as that of a rounded limit may. Only the buckets and the sliding log change.
func (k Key) Slowed(parts int64) Key {
	k.usage = k.usage.slowed(big.NewRat(parts+1, parts))
	return k
}

// Admits reports whether [engine.Limiter.Take] should pass that cost.
func (k Key) Admits(cost int64) bool {
	return cost == 0 || cost > 0 && cost <= k.remaining()
}

// Allows reports whether [engine.Limiter.Allow], which never queues, should pass.
func (k Key) Allows() bool {
	return k.Admits(1) && k.delay() == 0
}

// Take decides a request, and returns the key after it.
func (k Key) Take(cost int64) (Key, engine.Decision) {
	return k.Follow(cost, k.Admits(cost))
}

// Peek returns what [engine.Limiter.Peek] should.
func (k Key) Peek(cost int64) engine.Decision {
	_, d := k.Take(cost)
	d.Remaining, d.ResetAfter = k.remaining(), k.resetAfter()
	return d
}

// Reset returns the key with nothing spent, booked or owed. Its tickets so far refund nothing.
func (k Key) Reset() Key {
	k.usage, k.firstValid, k.formerUntil = k.newUsage(), Ticket(len(k.receipts)), 0
	return k
}

// Follow is [Key.Take] with the verdict dictated, even into debt. It keeps the
// model in step with a limiter that is allowed to differ from it.
func (k Key) Follow(cost int64, allowed bool) (Key, engine.Decision) {
	d := engine.Decision{Allowed: allowed}
	switch {
	case allowed && cost > 0:
		d.Delay, k = k.delay(), k.Charged(cost)
	case allowed:
	case cost < 0:
		d.Reason = engine.NegativeCost
	case cost > k.limit.Burst():
		d.Reason = engine.NeverFits
	default:
		d.Reason, d.RetryAfter = engine.OverLimit, k.until(cost)
	}
	d.Remaining, d.ResetAfter = k.remaining(), k.resetAfter()
	return k, d
}

// Charged returns the key after a cost above 0, even if that does not fit.
func (k Key) Charged(cost int64) Key {
	if !isConstant(k.limit) {
		k.usage = k.usage.charged(cost, k.unixNow)
	}
	return k
}

// Equal reports whether two keys of one limit and start are in the same state.
func (k Key) Equal(other Key) bool {
	return k.now == other.now && k.usage.equal(other.usage)
}

func (k Key) remaining() int64 {
	if k.limit == engine.Unlimited() {
		return math.MaxInt64
	}
	room := k.usage.room(k.unixNow)
	if isConstant(k.limit) || room.Sign() <= 0 {
		return 0
	}
	return floor(room).Num().Int64()
}

// until returns how long it is until a cost within the capacity fits.
func (k Key) until(cost int64) time.Duration {
	now := k.unixNow
	if isConstant(k.limit) || !less(k.usage.room(now), whole(cost)) {
		return 0
	}
	return duration(sub(k.usage.roomAt(cost, now), now))
}

func (k Key) resetAfter() time.Duration {
	if isConstant(k.limit) {
		return 0
	}
	now := k.unixNow
	return duration(sub(larger(k.usage.clearAt(now), now), now))
}

func (k Key) queues() bool {
	b, isBucket := k.usage.(bucket)
	return isBucket && b.queues
}

func (k Key) delay() time.Duration {
	if k.queues() {
		return k.resetAfter()
	}
	return 0
}
