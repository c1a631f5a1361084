package oracle

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/engine"
)

type algorithm string

const (
	unlimited      algorithm = "unlimited"
	tokenBucket    algorithm = "token-bucket"
	leakyBucket    algorithm = "leaky-bucket"
	fixedWindow    algorithm = "fixed-window"
	slidingWindow  algorithm = "sliding-window"
	slidingLog     algorithm = "sliding-log"
	slidingCounter algorithm = "sliding-counter"
)

const defaultSlotCount = 60

// A definition is a parsed limit.
type definition struct {
	algorithm       algorithm
	count, capacity float64
	period          time.Duration
	slotCount       int64
	monthly         bool
	zone            *time.Location // nil unless the windows are calendar days or months
	// identity is equal for limits that share their charges: windows that differ only in count.
	identity string
}

// parseDefinition panics on a limit that the engine would reject.
func parseDefinition(limit engine.Limit) *definition {
	text := limit.String()
	d := &definition{
		algorithm: tokenBucket, count: float64(limit.Count()), capacity: float64(limit.Burst()),
		period: limit.Period(), slotCount: defaultSlotCount, identity: text,
	}
	for word := range strings.FieldsSeq(text) {
		var err error
		switch name, value, _ := strings.Cut(word, "="); {
		case strings.HasSuffix(word, "/month"):
			d.monthly, d.zone = true, time.UTC
		case name == "tz":
			d.zone, err = time.LoadLocation(value)
		case name == "slots":
			d.slotCount, err = strconv.ParseInt(value, 10, 64)
		case !strings.ContainsAny(word, "/="):
			d.algorithm = algorithm(word)
		}
		if err != nil {
			panic(fmt.Sprintf("oracle: limit %q: %v", text, err))
		}
	}
	if !d.isBucket() {
		_, d.identity, _ = strings.Cut(text, "/")
	}
	return d
}

// IsLeakyBucket reports whether limit delays requests in a queue.
func IsLeakyBucket(limit engine.Limit) bool { return parseDefinition(limit).algorithm == leakyBucket }

func (d *definition) isBucket() bool { return d.algorithm == tokenBucket || d.algorithm == leakyBucket }

// countsUsage is false for unlimited and for a count of 0.
func (d *definition) countsUsage() bool { return d.count > 0 }

// convertToUnits returns the units that the limit's rate yields in elapsed.
func (d *definition) convertToUnits(elapsed time.Duration) float64 {
	return float64(elapsed) * d.count / float64(d.period)
}

// computeRefillTime returns how long a full capacity takes to become free.
func (d *definition) computeRefillTime() time.Duration {
	return time.Duration(d.capacity / d.count * float64(d.period))
}

// computeExpiry returns when a charge made at chargeTime leaves its window.
func (d *definition) computeExpiry(chargeTime time.Time) time.Time {
	if d.algorithm == slidingWindow || d.algorithm == slidingLog {
		return chargeTime.Add(d.period)
	}
	if d.zone == nil {
		return chargeTime.Add(d.period - computePhase(chargeTime, d.period))
	}
	year, month, day := chargeTime.In(d.zone).Date()
	if d.monthly {
		return time.Date(year, month+1, 1, 0, 0, 0, 0, d.zone)
	}
	return time.Date(year, month, day+1, 0, 0, 0, 0, d.zone)
}

// computePhase returns the time since the Unix epoch modulo period. UnixNano would overflow.
func computePhase(t time.Time, period time.Duration) time.Duration {
	modulus := int64(period)
	seconds := (t.Unix()%modulus + modulus) % modulus
	high, low := bits.Mul64(uint64(seconds), uint64(time.Second))
	return time.Duration((int64(bits.Rem64(high, low, uint64(modulus))) + int64(t.Nanosecond())) % modulus)
}

// makeStrictest returns the definition under which a charge counts for the longest documented
// time: a slot more in a sliding window, and a millionth of the period more in a log.
func (d *definition) makeStrictest() *definition {
	strictest := *d
	switch d.algorithm {
	case slidingWindow:
		strictest.period += d.period/time.Duration(d.slotCount) + time.Duration(d.slotCount+1)
	case slidingLog:
		strictest.period += d.period / 1e6
	}
	return &strictest
}
