package engine

import (
	"fmt"
	"time"
	"unique"
)

const defaultSlots = 60

// A Limit says how much one key may spend, and by which algorithm. Make one with
// [ParseLimit], or with a constructor such as [TokenBucket]; the zero value is
// not valid. A count of 0 admits nothing. Limits can be compared with ==.
type Limit struct {
	// It is four words, so that [Config.LimitFunc] returns it in registers.
	count  int64
	period time.Duration
	// option is the algorithm's number: the burst, the queue or the slots.
	option int64
	kind   unique.Handle[limitKind]
}

// A limitKind is the parts of a limit that are text.
type limitKind struct {
	algorithm algorithmName
	zone      string
	// foreignOption names an option that was set, and that the algorithm does not have.
	foreignOption string
}

var (
	tokenBucketKind    = unique.Make(limitKind{algorithm: tokenBucket})
	leakyBucketKind    = unique.Make(limitKind{algorithm: leakyBucket})
	fixedWindowKind    = unique.Make(limitKind{algorithm: fixedWindow})
	slidingWindowKind  = unique.Make(limitKind{algorithm: slidingWindow})
	slidingLogKind     = unique.Make(limitKind{algorithm: slidingLog})
	slidingCounterKind = unique.Make(limitKind{algorithm: slidingCounter})
	unlimitedKind      = unique.Make(limitKind{algorithm: unlimited})
)

// newLimit returns a limit with its option at the default.
func newLimit(algorithm algorithmName, count int64, period time.Duration) Limit {
	l := Limit{count: count, period: period, kind: unique.Make(limitKind{algorithm: algorithm})}
	l.option = l.defaultOption()
	return l
}

func (l Limit) defaultOption() int64 {
	switch l.algorithm() {
	case tokenBucket, leakyBucket:
		return l.count
	case slidingWindow:
		return defaultSlots
	}
	return 0
}

// kindValue returns the zero kind for the zero Limit.
func (l Limit) kindValue() limitKind {
	if l.isZero() {
		return limitKind{}
	}
	return l.kind.Value()
}

// isZero is quicker than ==. Every constructor sets the kind.
func (l Limit) isZero() bool { return l.kind == unique.Handle[limitKind]{} }

func (l Limit) algorithm() algorithmName { return l.kindValue().algorithm }

func (l Limit) zone() string { return l.kindValue().zone }

// isRefillingBucket reports whether the limit is a bucket with a count above 0.
func (l Limit) isRefillingBucket() bool {
	return (l.kind == tokenBucketKind || l.kind == leakyBucketKind) && l.count > 0
}

func (l Limit) withZone(zone string) Limit {
	if kind := l.kindValue(); zone != kind.zone {
		kind.zone = zone
		l.kind = unique.Make(kind)
	}
	return l
}

// withOption sets the option that the algorithm of owner has. Any other algorithm fails validation.
func (l Limit) withOption(owner unique.Handle[limitKind], value int64) Limit {
	if l.kind == owner {
		l.option = value
	} else if kind := l.kindValue(); value != 0 && kind.algorithm != owner.Value().algorithm {
		kind.foreignOption = owner.Value().algorithm.option()
		l.kind = unique.Make(kind)
	}
	return l
}

// TokenBucket returns the limit whose bucket starts full, holds count tokens
// and gains count in each period, evenly. See also [Limit.WithBurst].
func TokenBucket(count int64, period time.Duration) Limit {
	return Limit{count, period, count, tokenBucketKind}
}

// LeakyBucket returns the limit that lets count units go in each period, evenly
// spaced, and queues up to count more. [Decision.Delay] is a request's wait in
// that queue. See also [Limit.WithQueue].
func LeakyBucket(count int64, period time.Duration) Limit {
	return Limit{count, period, count, leakyBucketKind}
}

// FixedWindow returns the limit that admits count in each multiple of period
// since the Unix epoch. Twice that can pass around the edge between two.
func FixedWindow(count int64, period time.Duration) Limit {
	return Limit{count, period, 0, fixedWindowKind}
}

// Daily returns the [FixedWindow] of each calendar day in a zone such as
// "Europe/Paris". The zone "" is UTC.
func Daily(count int64, zone string) Limit {
	return FixedWindow(count, day).withZone(zone)
}

// Monthly is [Daily] for calendar months.
func Monthly(count int64, zone string) Limit {
	return FixedWindow(count, month).withZone(zone)
}

// SlidingWindow returns the limit that admits at most count in any period. It
// cuts the period into 60 slots, and so counts a request for up to a sixtieth
// too long. See also [Limit.WithSlots].
func SlidingWindow(count int64, period time.Duration) Limit {
	return Limit{count, period, defaultSlots, slidingWindowKind}
}

// SlidingLog returns the limit that admits at most count in any period, and
// counts each request for exactly that long. It keeps 8 bytes for each.
func SlidingLog(count int64, period time.Duration) Limit {
	return Limit{count, period, 0, slidingLogKind}
}

// SlidingCounter returns the limit that estimates a sliding window from two
// fixed ones, as if the earlier one's requests had been spread evenly. If they
// were not, it errs either way. The count is at most 1e9.
func SlidingCounter(count int64, period time.Duration) Limit {
	return Limit{count, period, 0, slidingCounterKind}
}

// Unlimited returns the limit that admits everything and keeps no state.
func Unlimited() Limit {
	return Limit{kind: unlimitedKind}
}

// WithBurst returns a [TokenBucket] limit whose bucket holds burst tokens.
func (l Limit) WithBurst(burst int64) Limit {
	return l.withOption(tokenBucketKind, burst)
}

// WithQueue returns a [LeakyBucket] limit in which up to queue units wait.
func (l Limit) WithQueue(queue int64) Limit {
	return l.withOption(leakyBucketKind, queue)
}

// WithSlots returns a [SlidingWindow] limit whose period has that many slots.
func (l Limit) WithSlots(slots int64) Limit {
	return l.withOption(slidingWindowKind, slots)
}

// Count returns what a key may spend in each period, or 0 for [Unlimited].
func (l Limit) Count() int64 { return l.count }

// Period returns the time that Count is for: 30 days for [Monthly], and 0 for
// [Unlimited].
func (l Limit) Period() time.Duration {
	if l.period == month {
		return 30 * day
	}
	return l.period
}

// Burst returns the largest cost that can pass, or 0 for [Unlimited].
func (l Limit) Burst() int64 {
	switch {
	case l.kind == leakyBucketKind && l.count > 0:
		return l.option + 1
	case l.kind == tokenBucketKind && l.option != 0:
		return l.option
	}
	return l.count
}

// String returns the limit as [ParseLimit] reads it, or "" for the zero value.
func (l Limit) String() string {
	algorithm := l.algorithm()
	text := string(algorithm)
	switch algorithm {
	case "", unlimited:
	case tokenBucket:
		text = fmt.Sprintf("%d/%s", l.count, formatPeriod(l.period))
	default:
		text = fmt.Sprintf("%d/%s %s", l.count, formatPeriod(l.period), algorithm)
	}
	if l.option != l.defaultOption() {
		text += fmt.Sprintf(" %s=%d", algorithm.option(), l.option)
	}
	if l.zone() != "" {
		text += " tz=" + l.zone()
	}
	return text
}

// MarshalText implements [encoding.TextMarshaler] with [Limit.String].
func (l Limit) MarshalText() ([]byte, error) {
	return []byte(l.String()), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler] with [ParseLimit], so
// that a Limit can be a flag or a field of a configuration file.
func (l *Limit) UnmarshalText(text []byte) error {
	parsed, err := ParseLimit(string(text))
	if err != nil {
		return err
	}
	*l = parsed
	return nil
}
