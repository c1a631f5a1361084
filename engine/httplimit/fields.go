package httplimit

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/gates"
)

// Fields is a choice of the headers that tell a client its limit. Retry-After is sent with any.
// A limit that is in shadow mode, or is unlimited, sends none.
type Fields uint8

const (
	// DraftFields is the default: RateLimit and RateLimit-Policy, as in
	// draft-ietf-httpapi-ratelimit-headers-10.
	DraftFields Fields = iota
	// LegacyFields are X-RateLimit-Limit, -Remaining and -Reset, which is in Unix seconds.
	LegacyFields
	// BothFields are all five.
	BothFields
	// NoFields keeps the limit from clients.
	NoFields
)

var fieldsNames = []string{"draft", "legacy", "both", "none"}

// UnmarshalText reads draft, legacy, both or none.
func (f *Fields) UnmarshalText(text []byte) error {
	i := slices.Index(fieldsNames, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not draft, legacy, both or none", text)
	}
	*f = Fields(i)
	return nil
}

// A sheet has the values of a response's fields, and usually their text, in one allocation.
// The values are each response's own, as a handler may change one in place.
type sheet[V [2]string | [3]string] struct {
	values V
	text   [32]byte
}

// frozen returns bytes that will not be written again as a string.
func frozen(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// set uses names that are canonical already.
func (f Fields) set(h http.Header, p *policy, d *engine.Decision) {
	reset := d.ResetAfter
	if !d.Allowed { // Retry-After may not be earlier than this
		reset = d.RetryAfter
	}
	if f == DraftFields || f == BothFields {
		s := new(sheet[[2]string])
		b := appendInteger(append(append(s.text[:0], p.quoted...), ";r="...), d.Remaining)
		if d.Allowed || reset > 0 {
			b = appendInteger(append(b, ";t="...), gates.RoundUp(reset, time.Second))
		}
		s.values = [2]string{p.draft, frozen(b)}
		policies, limits := s.values[:1:1], s.values[1:]
		if outer := h["Ratelimit"]; outer != nil { // both are lists
			policies, limits = slices.Concat(h["Ratelimit-Policy"], policies), slices.Concat(outer, limits)
		}
		h["Ratelimit-Policy"], h["Ratelimit"] = policies, limits
	}
	if f == LegacyFields || f == BothFields {
		s := new(sheet[[3]string])
		remaining := strconv.AppendInt(s.text[:0], d.Remaining, 10)
		at := strconv.AppendInt(remaining[len(remaining):], time.Now().Add(reset).Add(time.Second-1).Unix(), 10)
		s.values = [3]string{p.legacy, frozen(remaining), frozen(at)}
		h["X-Ratelimit-Limit"], h["X-Ratelimit-Remaining"], h["X-Ratelimit-Reset"] = s.values[:1:1], s.values[1:2:2], s.values[2:]
	}
}
