package model

import (
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/engine"
)

const (
	defaultSlots = 60
	maxDebt      = 1e15
)

// New returns a key that has spent nothing, on a clock that begins at start. The
// limit must be valid.
func New(limit engine.Limit, start time.Time) Key {
	return Key{limit: limit, counted: limit, unixNow: unixNanos(start)}.Reset()
}

// NewPromised is [New] for all that a limiter which is short of memory promises. Its
// sliding window counts true periods, as the sketch has slots of its own, and a
// change of limit keeps nothing above a bucket's capacity.
func NewPromised(limit engine.Limit, start time.Time) Key {
	k := New(limit, start)
	k.promised = true
	return k.Reset()
}

// Algorithm returns the name of a limit's algorithm, such as "token-bucket".
func Algorithm(limit engine.Limit) string {
	if limit == engine.Unlimited() {
		return "unlimited"
	}
	if words := strings.Fields(limit.String()); len(words) > 1 && !strings.Contains(words[1], "=") {
		return words[1]
	}
	return "token-bucket"
}

func isBucket(limit engine.Limit) bool { return strings.HasSuffix(Algorithm(limit), "-bucket") }

// isConstant reports whether a limit admits everything or nothing, and so counts nothing.
func isConstant(limit engine.Limit) bool { return limit == engine.Unlimited() || limit.Count() == 0 }

func (k Key) newUsage() usage {
	limit := k.counted
	if isConstant(limit) { // nothing is charged to it, so any empty usage will do
		limit = engine.FixedWindow(1, time.Second)
	}
	count, period, now := limit.Count(), whole(limit.Period()), k.unixNow
	w := window{count: count, period: period, ends: add, debtTime: now}
	switch name := Algorithm(limit); name {
	case "token-bucket", "leaky-bucket":
		return bucket{capacity: whole(limit.Burst()), interval: quo(period, whole(count)), queues: name == "leaky-bucket", empty: now}
	case "fixed-window":
		w.ends = fixedEnding(limit)
	case "sliding-window":
		if !k.promised {
			w.ends = afterSlots(slots(limit))
		}
	case "sliding-log":
		w.rounds = true
	case "sliding-counter":
		w.ends, w.weighted = withItsWindow, true
	default:
		panic("model: no model of " + name)
	}
	return w
}

func fixedEnding(limit engine.Limit) ending {
	zoneName, zoned := option(limit, "tz")
	monthly := strings.Contains(limit.String(), "/month")
	if !zoned && !monthly {
		return withItsWindow
	}
	return calendarOf(zoneName, monthly).ending
}

func slots(limit engine.Limit) int64 {
	text, given := option(limit, "slots")
	if !given {
		return defaultSlots
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}

// option reads an option from a limit's text, which is the only place to find it.
func option(limit engine.Limit, name string) (value string, given bool) {
	_, rest, given := strings.Cut(limit.String(), " "+name+"=")
	value, _, _ = strings.Cut(rest, " ")
	return value, given
}
