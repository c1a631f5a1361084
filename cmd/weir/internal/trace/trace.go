// Package trace reads logs of requests into memory, in time order.
//
// One goroutine cuts a file into blocks of whole rows. Others parse and sort a block each, and the
// caller's numbers their keys, in the file's order. The sorted blocks are merged at the end.
package trace

import (
	"math"
	"time"

	"github.com/weir/weir/engine/rules"
)

// A Trace is a log's requests in time order. Those with equal times are in the
// log's order. The time from the first to the last fits a [time.Duration].
type Trace struct {
	Requests []Request
	// Keys holds each distinct key once, at its [KeyID]. A key has the log's
	// bytes, which need not be UTF-8.
	Keys []string
	// Weighted is set if any cost is not 1.
	Weighted bool
	// Unreadable counts the lines that were skipped, and Examples has the first few.
	Unreadable int
	Examples   []*Fault
	// Absent names the fields that the rules read, and that no line of some file had.
	Absent []string

	routes     []route // nil unless there are rules
	largeCosts []int64
}

// A KeyID is an index of [Trace.Keys].
type KeyID uint32

// A Request is one line of a log. It takes 16 bytes, and has no pointer for the
// collector to scan.
type Request struct {
	UnixNano int64
	// subject is a KeyID or, with rules, an index of routes.
	subject uint32
	// cost is the cost itself or, if it is negative, the complement of an index of largeCosts.
	cost int32
}

// A route is a client, and the rules and keys that some of its requests count against. It is
// all that is kept of their methods, paths and headers.
type route struct {
	key     KeyID
	matches []rules.Match
}

// Time returns when the request came, in UTC.
func (r Request) Time() time.Time { return time.Unix(0, r.UnixNano).UTC() }

// Key returns who made a request.
func (t *Trace) Key(r Request) KeyID {
	if t.routes != nil {
		return t.routes[r.subject].key
	}
	return KeyID(r.subject)
}

// Cost returns what a request is charged.
func (t *Trace) Cost(r Request) int64 {
	if r.cost < 0 {
		return t.largeCosts[^r.cost]
	}
	return int64(r.cost)
}

func (t *Trace) packCost(cost int64) int32 {
	if t.Weighted = t.Weighted || cost != 1; uint64(cost) <= math.MaxInt32 {
		return int32(cost)
	}
	t.largeCosts = append(t.largeCosts, cost)
	return ^int32(len(t.largeCosts) - 1)
}

// Matches returns what a request counts against under [Options.Rules].
func (t *Trace) Matches(r Request) []rules.Match { return t.routes[r.subject].matches }

// Bounds returns the times of the first and last requests, or zero times if
// there are none.
func (t *Trace) Bounds() (first, last time.Time) {
	if len(t.Requests) == 0 {
		return time.Time{}, time.Time{}
	}
	return t.Requests[0].Time(), t.Requests[len(t.Requests)-1].Time()
}

// Part returns a trace of some of the requests. It shares the keys, and so may have unused ones.
func (t *Trace) Part(from, to int) *Trace {
	part := *t
	part.Requests = t.Requests[from:to]
	return &part
}
