package trace

import (
	"errors"
	"strings"
)

// maxBrokenCells is how many of a row's cells may hold line breaks. With no bound, lines that each
// close a quote and open another would each be scanned to the text's end.
const maxBrokenCells = 32

var (
	errOpenQuote = errors.New(`a quoted cell does not close where it ends: end it with ", and write "" for a quote within it`)
	// errUnclosed is errOpenQuote, unless more text closes the cell.
	errUnclosed = errors.New(errOpenQuote.Error())
)

// splitRow appends the cells of text's first row, and returns its length. A malformed row is only
// its first line long, so that it hides no others. A quote inside a bare cell is text.
//
// Package csv allocates for every row, and cannot go on after a quote that is not closed.
func splitRow(text string, delimiter byte, cells []string) (_ []string, length int, err error) {
	firstEnd := lineEnd(text, 0)
	for at, end, broken := 0, firstEnd, 0; ; at++ {
		for at < end && text[at] == ' ' {
			at++
		}
		if at < end && text[at] == '"' {
			var cell string
			if cell, at = quotedCell(text, at); at < 0 {
				return cells, min(firstEnd+1, len(text)), errUnclosed
			}
			if at > end {
				end, broken = lineEnd(text, at), broken+1
			}
			for at < end && (text[at] == ' ' || text[at] == '\r') {
				at++
			}
			if cells = append(cells, cell); at < end && text[at] != delimiter || broken > maxBrokenCells {
				return cells, min(firstEnd+1, len(text)), errOpenQuote
			}
		} else if width := strings.IndexByte(text[at:end], delimiter); width >= 0 {
			cells, at = append(cells, text[at:at+width]), at+width
		} else {
			cells, at = append(cells, text[at:end]), end
		}
		if at == end {
			return cells, min(end+1, len(text)), nil
		}
	}
}

// lineEnd returns the index of the next newline, or the text's length.
func lineEnd(text string, from int) int {
	if i := strings.IndexByte(text[from:], '\n'); i >= 0 {
		return from + i
	}
	return len(text)
}

// quotedCell returns the index after its closing quote, or -1 if it has none.
func quotedCell(text string, open int) (cell string, after int) {
	for after = open + 1; ; after++ {
		i := strings.IndexByte(text[after:], '"')
		if i < 0 {
			return "", -1
		}
		if after += i + 1; after == len(text) || text[after] != '"' {
			return strings.ReplaceAll(text[open+1:after-1], `""`, `"`), after
		}
	}
}

func isEmpty(cells []string) bool {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			return false
		}
	}
	return true
}

// trimPadding includes CR because some programs on Windows end lines in CR CR LF.
func trimPadding(cell string) string {
	isInk := func(c byte) bool { return c > ' ' && c < 0x80 }
	if cell == "" || isInk(cell[0]) && isInk(cell[len(cell)-1]) {
		return cell
	}
	return strings.Trim(cell, " \t\r\u00a0")
}
