package trace

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// maxTitleLines is how many lines of text may stand above the header, or the first request.
const maxTitleLines = 100

const formatFix = `start a CSV file with a line that names the columns, such as "time,key", or name yours with --time and --key`

// errSkip is for a row that is no request and no fault: an empty one, or the header again.
var errSkip = errors.New("skipped")

// A format is a file's way of writing requests. It is safe for concurrent use.
type format interface {
	// whole returns the length of the rows at the start of text that more text could not change.
	whole(text string) int
	// next reads the wanted fields of text's first row into values, and returns the row's length.
	next(text string, values []string, s *scratch) (length int, err error)
}

// A scratch is a format's working space for one block.
type scratch struct {
	cells []string
}

// A layout is what the start of a file tells of it.
type layout struct {
	format
	// costed is set if rows have a cost. The unit is that which the time's name gives, if any.
	costed bool
	unit   time.Duration
	// skip is the length of the title and the header.
	skip int
}

// byLine is for formats whose rows are lines.
type byLine struct{}

func (byLine) whole(text string) int { return strings.LastIndexByte(text, '\n') + 1 }

// firstLine drops padding, and the byte-order mark that joining files leaves.
func firstLine(text string) (line string, length int) {
	if length = strings.IndexByte(text, '\n') + 1; length == 0 {
		length = len(text)
	}
	return strings.TrimSpace(strings.TrimPrefix(text[:length], "\ufeff")), length
}

// detect goes by the first line that is a JSON object, an access log's line, or a header. A fault
// that it returns has no file yet.
func detect(head string, w *wanted) (l layout, fault *Fault) {
	var title []textLine
	var nearest *Fault
	for number, offset := 1, 0; offset < len(head) && len(title) <= maxTitleLines; number++ {
		text, length := firstLine(head[offset:])
		at := textLine{text, number, offset}
		if offset += length; text == "" {
			continue
		}
		var err error
		if isJSON(text) {
			l, err = jsonLayout(head[at.offset:], w)
		} else if isAccessLine(text) {
			l, err = accessLayout(w)
		} else if l, err = csvLayout(head, at, title, w); err != nil && !errors.As(err, new(fatal)) {
			if title = append(title, at); nearest == nil && !errors.Is(err, errSkip) {
				nearest = &Fault{Line: number, Cause: err}
			}
			continue
		}
		if fault, placed := errors.AsType[*Fault](err); placed {
			return l, fault
		} else if err != nil {
			return l, &Fault{Line: number, Cause: err}
		}
		return l, nil
	}
	if nearest != nil {
		return l, nearest
	}
	title = append(title, textLine{number: 1})
	return l, &Fault{Line: title[0].number, Cause: unknownFormat(title[0].text)}
}

func unknownFormat(line string) error {
	fix := formatFix
	switch {
	case strings.HasPrefix(line, "[{") || line == "[" || line == "{":
		fix = "write JSON as one object a line, as jq -c '.[]' does with a list"
	case strings.ContainsAny(line, "\x00\x01\x02\x03\x04"):
		fix = "save it as UTF-8 text, and unpack anything but gzip"
	}
	return fmt.Errorf("no header, JSON object or access log line at or below %s: %s", excerpt(line), fix)
}

func lacks(f *field, where string) error {
	return fmt.Errorf("%s has no field %s: name the right one with %s", where, excerpt(f.name), f.flag)
}

// unitOf returns the unit that a name such as time_ms gives, or 0.
func unitOf(name string) time.Duration {
	for suffix, unit := range map[string]time.Duration{"_ms": time.Millisecond, "_us": time.Microsecond, "_ns": time.Nanosecond} {
		if strings.HasSuffix(plainName(name), suffix) {
			return unit
		}
	}
	return 0
}

// A textLine is a line that is not blank, and its place in the text.
type textLine struct {
	text           string
	number, offset int
}
