package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const delimiters = ",;\t|"

// A table is CSV, with any delimiter.
type table struct {
	delimiter byte
	names     []string
	// columns has each wanted field's index in names, or -1.
	columns []int
	time    int // an index of columns
	// date is the column that has the day, if the time's has only the time of day, or else -1.
	date int
}

// csvLayout returns errSkip for a line that is nothing like a header, and an error that is not
// fatal for one that lacks a field.
func csvLayout(head string, at textLine, title []textLine, w *wanted) (l layout, err error) {
	err = errSkip
	for _, delimiter := range []byte(delimiters) {
		cells, length, malformed := splitRow(head[at.offset:], delimiter, nil)
		if malformed != nil {
			continue
		}
		t := &table{delimiter: delimiter, names: columnNames(cells), time: w.time}
		doubt := t.bind(w)
		missing := w.lacking(func(i int) bool { return t.columns[i] >= 0 })
		switch {
		case missing == nil && doubt != nil:
			return l, doubt
		case missing == nil:
			l = layout{t, t.columns[w.cost] >= 0, unitOf(t.names[t.columns[w.time]]), at.offset + length}
			return l, t.checkTitle(title, at, w)
		case len(t.names) > 1 && slices.Max(t.columns) >= 0:
			err = lacks(missing, "the header "+excerpt(at.text))
		}
	}
	return l, err
}

// columnNames drops the empty cells that trailing delimiters leave.
func columnNames(cells []string) []string {
	var names []string
	named := 0
	for i, cell := range cells {
		if names = append(names, plainName(cell)); names[i] != "" {
			named = i + 1
		}
	}
	return names[:named]
}

// bind finds each field's column. It returns an error if that is in doubt for one that counts.
func (t *table) bind(w *wanted) (doubt error) {
	hasKey := slices.Contains(t.names, "key")
	for index, f := range w.fields {
		var found []int
		for i, name := range t.names {
			if slices.ContainsFunc(f.names, func(synonym string) bool { return plainName(synonym) == name }) {
				found = append(found, i)
			}
		}
		if exact := slices.DeleteFunc(slices.Clone(found), func(i int) bool { return t.names[i] != plainName(f.name) }); len(exact) > 0 {
			found = exact
		}
		switch onlyFallback := index == w.address && !f.required && !f.forRules && (hasKey || w.Key != nil); {
		case len(found) < 2:
		case onlyFallback:
			found = nil
		case t.names[found[0]] == t.names[found[1]]:
			doubt = ambiguous("column", t.names[found[0]], "is named twice: rename or remove one")
		default:
			doubt = fatal{fmt.Errorf("the %s could be the column %s or %s: choose with %s", f.name, excerpt(t.names[found[0]]), excerpt(t.names[found[1]]), f.flag)}
		}
		t.columns = append(t.columns, append(found, -1)[0])
	}
	if t.date = slices.Index(t.names, "date"); t.date == t.columns[w.time] {
		t.date = -1
	}
	return doubt
}

// checkTitle keeps requests from being skipped as a title, as they would be in a
// file that was sorted together with its header.
func (t *table) checkTitle(title []textLine, header textLine, w *wanted) error {
	values := make([]string, len(t.columns))
	for _, above := range title {
		if _, err := t.next(above.text, values, new(scratch)); err != nil {
			continue
		}
		if _, err := newTimeParser(w.Options, 0).parse(values[w.time]); err == nil {
			return fatal{&Fault{Line: above.number, Cause: fmt.Errorf("request %s is above the header: move the header up from line %d", excerpt(above.text), header.number)}}
		}
	}
	return nil
}

func (t *table) whole(text string) int {
	text = text[:byLine{}.whole(text)]
	var cells []string
	for at := 0; ; {
		quote := strings.IndexByte(text[at:], '"')
		if quote < 0 {
			return len(text)
		}
		at += byLine{}.whole(text[at : at+quote])
		row, length, err := splitRow(text[at:], t.delimiter, cells[:0])
		if errors.Is(err, errUnclosed) {
			return at
		}
		cells, at = row, at+length
	}
}

func (t *table) next(text string, values []string, s *scratch) (length int, err error) {
	if s.cells, length, err = splitRow(text, t.delimiter, s.cells[:0]); err != nil {
		return length, err
	}
	cells, width := s.cells, len(t.names)
	if isEmpty(cells) {
		return length, errSkip
	}
	if err := t.checkForHeader(cells); err != nil {
		return length, err
	}
	if len(cells) < width || !isEmpty(cells[width:]) { // a cell too few or too many may have shifted the others
		return length, badValue("row", strings.TrimSpace(text[:length]),
			fmt.Sprintf("has a cell count of %d, and the header %d: give each column one cell, and quote any that holds the delimiter", len(cells), width))
	}
	if first, rest, broken := strings.Cut(text[:length-1], "\n"); broken && t.mayBeRow(first) && t.mayBeRow(rest[:lineEnd(rest, 0)]) {
		return length, ambiguous("row", first, `opens a quote that takes in the next line, which looks like a request: remove the quote, or quote the cell and write it as ""`)
	}
	for i, column := range t.columns {
		if column >= 0 {
			values[i] = trimPadding(cells[column])
		}
	}
	if clock := values[t.time]; t.date >= 0 && strings.Contains(clock[:min(len(clock), 3)], ":") {
		values[t.time] = trimPadding(cells[t.date]) + " " + clock
	}
	return length, nil
}

// mayBeRow takes a line's quotes for text, as a program that writes TSV may have meant them.
func (t *table) mayBeRow(line string) bool {
	cells := strings.Split(line, string(t.delimiter))
	return len(cells) == len(t.names) && mayBeTime(trimPadding(cells[t.columns[t.time]]))
}

// mayBeTime tells a time from a column's name, without parsing it.
func mayBeTime(cell string) bool {
	return cell != "" && (cell[0]-'0' <= 9 || strings.Count(cell, ":") > 1)
}

// checkForHeader skips the header that joining files repeats.
func (t *table) checkForHeader(cells []string) error {
	if column := t.columns[t.time]; column < len(cells) && mayBeTime(cells[column]) {
		return nil
	}
	switch names := columnNames(cells); {
	case slices.Equal(names, t.names):
		return errSkip
	case slices.Contains(names, t.names[t.columns[t.time]]):
		return ambiguous("row", strings.Join(cells, ","), "is another header, with other columns: give each file as an argument of its own")
	}
	return nil
}
