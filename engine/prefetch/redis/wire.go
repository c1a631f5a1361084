package redis

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/weir/weir/engine/internal/grid"
	"github.com/weir/weir/engine/prefetch"
)

// This is the other end of lua/exchange.lua. Numbers travel as little-endian doubles.

const (
	// never is where the script's waits saturate, in microseconds.
	never        = 1 << 52
	requestBytes = 3 + 7*8
	replyBytes   = 1 + 10*8
	// calendarEdges bound the window before this node's, and seven more.
	calendarEdges = 9
)

// The algorithms, as the script numbers them. A fixed window has 0 slots.
const (
	tokenCode = iota + 1
	leakyCode
	slotsCode
	logCode
	counterCode
	calendarCode
)

var algorithmCodes = map[prefetch.Algorithm]byte{
	prefetch.TokenBucket: tokenCode, prefetch.LeakyBucket: leakyCode, prefetch.FixedWindow: slotsCode,
	prefetch.SlidingWindow: slotsCode, prefetch.SlidingLog: logCode, prefetch.SlidingCounter: counterCode,
}

// A message is requests that go in one run of the script.
type message struct {
	run
	limits []*prefetch.Limit
	// places are those of the requests in their batch.
	places []int
}

func newMessage(requests int) *message {
	return &message{run: run{make([]string, 0, requests), [][]byte{make([]byte, 0, requests*requestBytes)}}, places: make([]int, 0, requests)}
}

func (m *message) add(place int, key string, r *prefetch.Request, now func() time.Time) {
	limit := slices.Index(m.limits, r.Limit)
	if limit < 0 {
		limit, m.limits, m.args = len(m.limits), append(m.limits, r.Limit), append(m.args, encodeLimit(r.Limit, now))
	}
	b := binary.LittleEndian.AppendUint16(append(m.args[0], byte(r.Verb)), uint16(limit+1))
	if r.Verb == prefetch.Refund {
		m.args[0] = appendRefund(b, r)
	} else {
		m.args[0] = appendNumbers(b, r.Cost, r.Patience.Microseconds(), r.More, max(r.Parts, 1), 0, 0, 0)
	}
	m.keys, m.places = append(m.keys, key), append(m.places, place)
}

// The indexes of a receipt's words. A window's receiptTime is its entry's expiry, and it has no backlog.
const (
	receiptTime = iota
	receiptBacklog
	receiptFraction
	receiptCost
	receiptGeneration
	receiptRefunded
)

// appendRefund subtracts the charge's earlier refunds from its cost and backlog. The receipt
// uses the numbers that only a Take needs, so that it does not lengthen every request.
func appendRefund(b []byte, r *prefetch.Request) []byte {
	word := func(index int) int64 { return int64(r.Receipt[index]) }
	return appendNumbers(b, r.Cost, max(word(receiptCost)-r.Refunded, 0), word(receiptGeneration), word(receiptRefunded),
		word(receiptTime), word(receiptBacklog)-r.Refunded, word(receiptFraction))
}

func appendNumbers(b []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(float64(n)))
	}
	return b
}

// encodeLimit gives each limit a shape. Limits of one shape share a ledger, and so differ
// only in a bucket's rate or a window's count. Shapes are stored, and must never change.
func encodeLimit(l *prefetch.Limit, now func() time.Time) []byte {
	code, period := algorithmCodes[l.Algorithm], (l.Period + time.Microsecond - 1).Microseconds()
	if code <= leakyCode {
		rate := big.NewRat(l.Count*int64(time.Microsecond), int64(l.Period))
		if rate.Denom().Int64() > never {
			rate.SetFrac64(l.Count, period)
		}
		return appendNumbers([]byte{code}, l.Burst, l.Burst, rate.Num().Int64(), rate.Denom().Int64())
	}
	var zone string
	var edges []int64
	if l.Zone != nil {
		code, zone, edges = calendarCode, l.Zone.String(), edgesAround(l, now())
	}
	shape := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %s", l.Algorithm, period, l.Slots, zone))
	b := appendNumbers([]byte{code}, int64(binary.BigEndian.Uint64(shape[:])>>16), l.Burst, l.Slots, period)
	return appendNumbers(b, edges...)
}

// edgesAround returns where calendar windows begin, in Unix microseconds. Redis knows no
// zones, so it finds its own time among these.
func edgesAround(l *prefetch.Limit, now time.Time) []int64 {
	calendar, zero := grid.Days(l.Zone), now.Add(-3*l.Period).Truncate(time.Second)
	if l.Monthly {
		calendar = grid.Months(l.Zone)
	}
	calendar.Anchor(zero)
	edges, first := make([]int64, calendarEdges), calendar.Ahead(int64(now.Sub(zero)))-1
	for i := range edges {
		edges[i] = zero.Add(calendar.Until(uint64(first)+uint64(i), 0)).UnixMicro()
	}
	return edges
}

// decode sets the replies to the message's requests.
func (m *message) decode(result string, replies []prefetch.Reply) error {
	if len(result) < len(m.places)*replyBytes {
		return fmt.Errorf("the script returned %d bytes for %d requests", len(result), len(m.places))
	}
	all := []byte(result)
	for i, place := range m.places {
		b := all[i*replyBytes:]
		if b[0] != 0 {
			replies[place] = prefetch.Reply{Err: errors.New("redis: " + result[len(m.places)*replyBytes:])}
			continue
		}
		number := func(i int) int64 { return int64(math.Float64frombits(binary.LittleEndian.Uint64(b[1+8*i:]))) }
		replies[place] = prefetch.Reply{
			Granted: number(0), Remaining: number(1), RetryAfter: duration(number(2)), ResetAfter: duration(number(3)), Delay: duration(number(4)),
			Receipt: prefetch.Receipt{
				receiptTime: uint64(number(5)), receiptBacklog: uint64(number(6)), receiptFraction: uint64(number(7)),
				receiptCost: uint64(number(0)), receiptGeneration: uint64(number(8)), receiptRefunded: uint64(number(9)),
			},
		}
	}
	return nil
}

func duration(micros int64) time.Duration {
	if micros >= never {
		return math.MaxInt64
	}
	return time.Duration(micros) * time.Microsecond
}
