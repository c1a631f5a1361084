package rules

import (
	"net/http"
	"slices"
)

// Reads returns what the rules look at in a request, besides its address: "method", "host",
// "path", which includes the query, and "header:" followed by each header's name.
func (s *Set) Reads() (parts []string) {
	note := func(part string, read bool) {
		if read {
			parts = append(parts, part)
		}
	}
	t := s.current.Load()
	all := slices.Clone(t.exempt)
	for _, r := range t.rules {
		all = append(append(all, r.spec.match...), r.spec.exempt...)
		for _, p := range r.spec.key {
			note("method", p.kind == methodPart)
			note("host", p.kind == hostPart)
			note("path", p.kind == queryPart)
			note("header:Authorization", p.kind == bearerPart)
			note("header:Cookie", p.kind == cookiePart)
			note("header:"+http.CanonicalHeaderKey(p.name), p.kind == headerPart)
		}
	}
	for _, c := range all {
		note("method", c.methods != nil)
		note("host", c.hosts != nil)
		note("path", c.paths != nil)
		for _, h := range c.headers {
			note("header:"+h.name, true)
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}
