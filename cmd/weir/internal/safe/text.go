// Package safe prints text that strangers chose.
package safe

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxShownBytes keeps one long key from stretching a table.
const maxShownBytes = 80

// A Text is a string, such as a client's key, that is printed with nothing that a terminal would act on.
type Text string

var _ json.Marshaler = Text("")

// String returns the text, in quotes if any of it is escaped or cut off.
func (k Text) String() string {
	if len(k) > maxShownBytes {
		return strconv.Quote(string(k[:maxShownBytes])) + "..."
	}
	return k.Whole()
}

// Whole is [Text.String] with nothing cut off.
func (k Text) Whole() string {
	if quoted := strconv.Quote(string(k)); len(quoted) > len(k)+len(`""`) {
		return quoted
	}
	return string(k)
}

// MarshalJSON implements [json.Marshaler] with [Text.AppendJSON].
func (k Text) MarshalJSON() ([]byte, error) { return k.AppendJSON(nil), nil }

// AppendJSON differs from package json in two ways. It escapes every character
// that does not print, and it keeps invalid bytes apart, as text such as \xff.
func (k Text) AppendJSON(b []byte) []byte {
	b = append(b, '"')
	for i, r := range string(k) {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r == utf8.RuneError && !strings.HasPrefix(string(k[i:]), string(utf8.RuneError)):
			b = fmt.Appendf(b, `\\x%02x`, k[i])
		case strconv.IsPrint(r):
			b = utf8.AppendRune(b, r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				b = fmt.Appendf(b, `\u%04x`, unit)
			}
		}
	}
	return append(b, '"')
}
