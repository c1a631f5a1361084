package trace

import (
	"fmt"
	"strconv"
)

// maxExcerptBytes keeps a message to about a line, whatever the log holds.
const maxExcerptBytes = 60

// A Fault is a line that cannot be read.
type Fault struct {
	File  string
	Line  int
	Cause error
}

func (f *Fault) Error() string { return fmt.Sprintf("%s: line %d: %v", f.File, f.Line, f.Cause) }

func (f *Fault) Unwrap() error { return f.Cause }

// A fatal cause is a fault of the whole file, such as a way of writing dates. Skipping the lines
// that show it would leave a wrong picture, so it stops the reading.
type fatal struct{ error }

func badValue(field, value, problemAndFix string) error {
	return fmt.Errorf("%s %s %s", field, excerpt(value), problemAndFix)
}

func ambiguous(field, value, problemAndFix string) error {
	return fatal{badValue(field, value, problemAndFix)}
}

// excerpt makes text from a log short, and safe to print on a terminal.
func excerpt(text string) string {
	if len(text) > maxExcerptBytes {
		return strconv.Quote(text[:maxExcerptBytes]) + "..."
	}
	return strconv.Quote(text)
}
