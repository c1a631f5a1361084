package trace

import (
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// hopelessRows is how many unreadable rows, with no other, show that a file is not what it seemed.
const hopelessRows = 10_000

// A Reader gathers the requests of one or more files.
type Reader struct {
	wanted *wanted
	trace  Trace
	// runs are each in time order, and are in the order of the files and their lines.
	runs             [][]Request
	count            int
	hadText          bool
	earliest, latest int64
	// subjects numbers keys or, with rules, routes. Their keys then have an index of their own.
	subjects, keys *index
}

// NewReader returns one that has no requests yet.
func NewReader(o Options) *Reader {
	return &Reader{wanted: newWanted(o), earliest: math.MaxInt64, latest: math.MinInt64, subjects: newIndex(), keys: newIndex()}
}

// A progress is how far a file has been read.
type progress struct {
	name                 string
	line                 int // of the next block's first
	readable, unreadable int
	first                *Fault
	seen                 []bool
}

// Read adds a file's requests, in whichever format it has. The name must be safe to print. A line
// that cannot be read is counted, unless the file is ambiguous or has no other kind: the error
// then names the line, the value and the fix.
func (r *Reader) Read(name string, from io.Reader) error {
	s, err := openSource(from)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	head := view(s.pending)
	if isBlank := strings.Trim(head, " \t\r\n") == ""; isBlank && s.ended { // as a log is just after it has been rotated
		return nil
	}
	r.hadText = true
	if _, length := firstLine(head); length > maxRowBytes {
		return &Fault{name, 1, errRowTooLong}
	}
	l, fault := detect(strings.Clone(head), r.wanted)
	if fault != nil {
		fault.File = name
		return fault
	}
	p := &progress{name: name, line: 1 + strings.Count(head[:l.skip], "\n"), seen: make([]bool, len(r.wanted.fields))}
	s.pending = s.pending[l.skip:]
	if err := r.readBody(s, l, p); err != nil {
		return err
	}
	return r.checkFields(p)
}

func (r *Reader) readBody(s *source, l layout, p *progress) error {
	ahead := 2 * min(runtime.GOMAXPROCS(0), 8)
	parsing, free := make(chan *batch, ahead), make(chan *batch, ahead)
	for range ahead {
		free <- new(batch)
	}
	defer close(free)
	go func() {
		defer close(parsing)
		for b := range free {
			if b.block, b.err = s.block(b.block, l); len(b.block) == 0 && b.err == nil {
				return
			}
			b.done = make(chan struct{})
			if parsing <- b; b.err != nil {
				return
			}
			go func() {
				defer close(b.done)
				b.parse(l, r.wanted)
			}()
		}
	}()
	for b := range parsing {
		if errors.As(b.err, new(fatal)) {
			return &Fault{p.name, p.line, b.err}
		} else if b.err != nil {
			return fmt.Errorf("%s: %w", p.name, b.err)
		}
		<-b.done
		if err := r.commit(b, p); err != nil {
			return err
		}
		free <- b
	}
	return nil
}

func (r *Reader) commit(b *batch, p *progress) error {
	for _, fault := range b.faults {
		if fault.File, fault.Line = p.name, p.line+fault.Line; errors.As(fault.Cause, new(fatal)) {
			return fault
		}
		if p.first == nil {
			p.first = fault
		}
		if len(r.trace.Examples) < maxExamples {
			r.trace.Examples = append(r.trace.Examples, fault)
		}
	}
	r.trace.Unreadable, p.unreadable, p.readable = r.trace.Unreadable+b.unreadable, p.unreadable+b.unreadable, p.readable+len(b.rows)
	if p.readable == 0 && p.unreadable >= hopelessRows {
		return p.first
	}
	for i, seen := range b.seen {
		p.seen[i] = p.seen[i] || seen
	}

	run := slices.Clone(b.requests)
	r.subjects.warm(b.rows)
	for i := range run {
		row := &b.rows[run[i].subject]
		if err := r.number(&run[i], row, b); err != nil {
			return &Fault{p.name, p.line + row.line, err}
		}
	}
	if p.line += b.lines; len(run) > 0 {
		r.runs = append(r.runs, run)
	}
	return nil
}

// number replaces a request's row with its key or route.
func (r *Reader) number(request *Request, row *row, b *batch) error {
	r.earliest, r.latest = min(r.earliest, request.UnixNano), max(r.latest, request.UnixNano)
	if r.count++; r.count == math.MaxInt32 {
		return errors.New("the log has over 2 billion requests: split it")
	} else if overflowed := r.latest-r.earliest < 0; overflowed {
		return fmt.Errorf("time %s makes the log span over 292 years, more than a limiter's clock can: correct it, or split the log",
			request.Time().Format(time.RFC3339Nano))
	}
	request.cost = r.trace.packCost(row.cost)
	number, isNew := r.subjects.number(row.digest)
	if isNew && r.wanted.Rules != nil {
		var key uint32
		key, isNew = r.keys.number(digestOf(row.key))
		r.trace.routes = append(r.trace.routes, route{KeyID(key), b.matchesOf(request.subject)})
	}
	if request.subject = number; isNew {
		r.trace.Keys = append(r.trace.Keys, strings.Clone(row.key))
	}
	return nil
}

// checkFields looks at a file as a whole, once it has been read.
func (r *Reader) checkFields(p *progress) error {
	if p.readable == 0 && p.first != nil {
		return p.first
	}
	for i, f := range r.wanted.fields {
		switch {
		case p.seen[i] || p.readable == 0:
		case f.required:
			return fmt.Errorf("%s: no line has a value for %s: name the right field with %s", p.name, excerpt(f.name), f.flag)
		case f.forRules && i != r.wanted.address && !slices.Contains(r.trace.Absent, f.name):
			r.trace.Absent = append(r.trace.Absent, f.name)
		}
	}
	return nil
}

// Finish returns the requests of every file. The reader cannot be used again.
func (r *Reader) Finish() (*Trace, error) {
	if !r.hadText {
		return nil, errors.New("the log is empty: check the command or the export that made it")
	}
	r.subjects, r.keys = nil, nil
	debug.FreeOSMemory() // the merge holds every request twice, and garbage would add to that peak
	r.trace.Requests, r.runs = merge(r.runs, r.count), nil
	runtime.GC() // what follows then reuses the runs' memory
	return &r.trace, nil
}
