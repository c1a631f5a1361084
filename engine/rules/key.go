package rules

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"

	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/internal/gates"
)

// A keyReader makes keys as [httplimit.By] does, but of a [request], which all the rules share.
type keyReader struct {
	hasAddress bool
	values     []valueReader
}

// A valueReader has a part, or the wildcard of a param, or neither for the route.
type valueReader struct {
	part     httplimit.Part
	wildcard string
}

func newKeyReader(parts []keyPart) (k keyReader) {
	for _, p := range parts {
		var v valueReader
		switch p.kind {
		case globalPart:
			continue
		case addressPart:
			k.hasAddress = true
			continue
		case routePart:
		case paramPart:
			v.wildcard = "{" + p.name + "}"
		case bearerPart:
			v.part = httplimit.Bearer()
		case hostPart:
			v.part = hostOf
		case methodPart:
			v.part = func(r *http.Request) string { return strings.ToUpper(r.Method) }
		case headerPart:
			v.part = httplimit.Header(p.name)
		case queryPart:
			v.part = httplimit.Query(p.name)
		case cookiePart:
			v.part = httplimit.Cookie(p.name)
		}
		k.values = append(k.values, v)
	}
	return k
}

func (r *Rule) keyOf(req *request) (key httplimit.Key) {
	texts := make([]string, 0, 4)
	for _, v := range r.key.values {
		switch { // a function that took req would move it to the heap
		case v.part != nil:
			texts = append(texts, v.part(req.Request))
		case v.wildcard != "":
			texts = append(texts, r.param(req, v.wildcard))
		default:
			texts = append(texts, r.route(req))
		}
	}
	var missing bool
	if key.Text, missing = gates.JoinValues(texts); r.key.hasAddress || missing {
		key.Client = r.clients.Mask(req.address())
	}
	return key
}

// Key returns the key of a request that has these values, in the order of the rule's key parts.
// The address is for a rule that counts by it, or stands for values that are "" or left out.
func (r *Rule) Key(address netip.Addr, values ...string) (httplimit.Key, error) {
	texts := make([]string, len(r.key.values))
	copy(texts, values)
	text, missing := gates.JoinValues(texts)
	if len(values) > len(texts) || (r.key.hasAddress || missing) != address.IsValid() {
		return httplimit.Key{}, fmt.Errorf("the rule %q counts by %v: give the address if it is among those or stands for a missing value, and a value for each other part", r.spec.name, r.spec.key)
	}
	return httplimit.Key{Client: r.clients.Mask(address), Text: text}, nil
}
