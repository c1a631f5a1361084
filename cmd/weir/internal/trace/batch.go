package trace

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/weir/weir/engine/rules"
)

const maxExamples = 5

// A batch is a block of a file, and its requests. Its buffers are used again for a later block.
type batch struct {
	block []byte
	// done is closed once the rest is set.
	done chan struct{}
	err  error // of reading

	// requests are in time order, and each one's subject is an index of rows.
	requests []Request
	rows     []row
	lines    int
	// faults has the first few, and any that is fatal. Their lines count from the block's first, as 0.
	faults     []*Fault
	unreadable int
	// seen is set for each field that some row has a value for.
	seen []bool

	namer
}

// A row is what a request needs until it has been numbered. Its strings are the batch's.
type row struct {
	key string
	// digest is that of the key or, with rules, of the route.
	digest digest
	line   int
	cost   int64
}

func (b *batch) parse(l layout, w *wanted) {
	b.requests, b.rows, b.faults, b.unreadable, b.lines = b.requests[:0], b.rows[:0], nil, 0, 0
	b.seen = make([]bool, len(w.fields))
	b.reset(w)
	values, times, space := make([]string, len(w.fields)), newTimeParser(w.Options, l.unit), new(scratch)
	for text := view(b.block); text != ""; {
		clear(values)
		length, err := l.next(text, values, space)
		if length > maxRowBytes {
			err = errRowTooLong
		} else if err == nil {
			err = b.add(values, l.costed, times, text[:length])
		}
		if err != nil && !errors.Is(err, errSkip) && !b.note(err) {
			return
		}
		b.lines, text = b.lines+strings.Count(text[:length], "\n"), text[length:]
	}
	slices.SortFunc(b.requests, func(x, y Request) int {
		if x.UnixNano != y.UnixNano {
			return cmp.Compare(x.UnixNano, y.UnixNano)
		}
		return cmp.Compare(x.subject, y.subject)
	})
}

func (b *batch) add(values []string, costed bool, times *timeParser, text string) error {
	unixNano, err := times.parse(values[b.time])
	r := row{cost: 1, line: b.lines}
	if err == nil && costed {
		r.cost, err = parseCost(values[b.cost])
	}
	if err != nil {
		return err
	}
	key := b.keyOf(values)
	if key == "" {
		return badValue("row", strings.TrimSpace(text), "has no key, and no client's address")
	}
	// Decoders put this in place of whatever they cannot read, merging keys.
	if strings.IndexByte(key, "\uFFFD"[0]) >= 0 && strings.Contains(key, "\uFFFD") {
		return badValue("key", key, "has a character lost in decoding (U+FFFD): export the log again as UTF-8")
	}
	if r.key = key; b.Rules == nil {
		r.digest = digestOf(key)
	} else {
		r.digest = b.routeOf(key, values)
	}
	for i, value := range values {
		b.seen[i] = b.seen[i] || value != ""
	}
	b.requests, b.rows = append(b.requests, Request{UnixNano: unixNano, subject: uint32(len(b.rows))}), append(b.rows, r)
	return nil
}

// note reports whether reading can go on.
func (b *batch) note(cause error) bool {
	stops := b.Strict || errors.As(cause, new(fatal))
	if stops {
		cause = fatal{cause}
	}
	if b.unreadable++; stops || len(b.faults) < maxExamples {
		b.faults = append(b.faults, &Fault{Line: b.lines, Cause: cause})
	}
	return !stops
}

// matchesOf returns a copy of a row's that outlives the batch.
func (b *batch) matchesOf(row uint32) []rules.Match {
	matches := slices.Clone(b.matches[b.matchEnds[row]:b.matchEnds[row+1]])
	for i := range matches {
		matches[i].Key.Text = strings.Clone(matches[i].Key.Text)
	}
	return matches
}
