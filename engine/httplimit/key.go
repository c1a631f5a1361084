package httplimit

import (
	"net/http"
	"net/netip"
	"slices"

	"github.com/weir/weir/engine/internal/gates"
)

// Separator is a NUL, and stands between the values in [Key.Text]. A value that holds one counts as missing.
const Separator = gates.Separator

// A Key is whose limit a request counts against. An address and a value are in different
// fields, so a header that spells an address does not spend that address's limit.
type Key struct {
	// Client is set if [Address] is one of the parts, or another part is missing.
	Client netip.Addr
	// Text is the other parts' values, in order.
	Text string
}

// By returns the function that makes a [Key] of a request's parts, or of its address if none
// is given. The address is that of the connection: behind a proxy, use [Clients.By].
//
// A part that a request lacks, or has twice with different values, is replaced by the address.
// A client can send any value that it likes, so unless something earlier has checked the
// value, add a layer by address too.
func By(parts ...Part) func(*http.Request) Key { return new(Clients).By(parts...) }

// By is the package's [By], for clients that may be behind proxies.
func (c *Clients) By(parts ...Part) func(*http.Request) Key {
	values := slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p == nil })
	if len(values) == 0 {
		return func(r *http.Request) Key { return Key{Client: c.Mask(c.Address(r))} }
	}
	hasAddress := len(values) < len(parts)
	return func(r *http.Request) (key Key) {
		texts := make([]string, 0, 4)
		for _, read := range values {
			texts = append(texts, read(r))
		}
		var missing bool
		if key.Text, missing = gates.JoinValues(texts); hasAddress || missing {
			key.Client = c.Mask(c.Address(r))
		}
		return key
	}
}

// Request is the key function for a gate that finds its own keys, as layers and rules do.
func Request(r *http.Request) *http.Request { return r }
