package httplimit

import (
	"cmp"
	"hash/maphash"
	"strconv"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/bucket"
	"github.com/weir/weir/engine/internal/gates"
)

// maxInteger is the largest that a structured field may hold.
const maxInteger = 999_999_999_999_999

var nameSeed = maphash.MakeSeed()

// A policy is the text that every response under one limit shares.
type policy struct {
	name   string
	count  int64
	period time.Duration

	quoted, draft, legacy string
	// overLimit is the body of the usual denial.
	overLimit []byte
}

type policies struct{ gates.Memo[policy] }

func (ps *policies) of(t *engine.Ticket, denyStatus int) *policy {
	limit := t.Limit()
	name, count, period := t.Name, limit.Count(), limit.Period()
	hash := (maphash.String(nameSeed, name) + uint64(count)<<16 + uint64(period)) * gates.Scramble
	if p := ps.Find(hash, func(p *policy) bool { return p.count == count && p.period == period && p.name == name }); p != nil {
		return p
	}

	p := &policy{name: name, count: count, period: period, quoted: quote(name), legacy: strconv.FormatInt(count, 10)}
	quota, window := perSeconds(count, period)
	p.draft = string(appendInteger(append(appendInteger([]byte(p.quoted+";q="), quota), ";w="...), window))
	_, p.overLimit = problem(engine.OverLimit, p.quoted, denyStatus)
	ps.Keep(hash, p)
	return p
}

// perSeconds returns the same rate over the shortest window that is whole seconds.
func perSeconds(count int64, period time.Duration) (quota, window int64) {
	if period%time.Second == 0 {
		return count, int64(period / time.Second)
	}
	divisor := time.Second
	for rest := period; rest%divisor != 0; {
		rest, divisor = divisor, rest%divisor
	}
	return int64(bucket.Rescale(uint64(count), 1, uint64(time.Second/divisor), maxInteger)), int64(period / divisor)
}

func appendInteger(b []byte, n int64) []byte { return strconv.AppendInt(b, min(n, maxInteger), 10) }

// quote returns a string that is valid both in a structured field and in JSON. The first
// has no way to spell what is not printable ASCII, so that is percent-encoded.
func quote(name string) string {
	const hex = "0123456789ABCDEF"
	b := []byte{'"'}
	for _, c := range []byte(cmp.Or(name, "default")) {
		switch {
		case c < ' ' || c > '~':
			b = append(b, '%', hex[c>>4], hex[c&15])
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		default:
			b = append(b, c)
		}
	}
	return string(append(b, '"'))
}
