package rules

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weir/weir/engine/httplimit"
)

// A condition holds if each of its lists is empty or has an entry that matches.
type condition struct {
	hosts    []string // in lower case, and perhaps beginning with "*."
	methods  []string
	paths    []pattern
	headers  []header // all of them must match
	networks []netip.Prefix
}

type header struct {
	name   string
	values []string // "*" is any
}

// conditions hold if any does.
type conditions []condition

// A request works out each of its parts once, and only if it is asked for.
type request struct {
	*http.Request
	clients            *httplimit.Clients
	path               path
	client             netip.Addr
	hasPath, hasClient bool
}

// A doubt says which way to decide where backends could disagree on what a request is. Either
// way the request is limited: a rule applies if it may match, and an exemption if it surely does.
type doubt bool

const maybe, surely doubt = false, true

func (cs conditions) hold(r *request, d doubt) bool {
	for i := range cs {
		if cs[i].holds(r, d) {
			return true
		}
	}
	return false
}

func (c *condition) holds(r *request, d doubt) bool {
	for _, h := range c.headers {
		if !h.matches(r.Header[h.name], d) {
			return false
		}
	}
	return (c.methods == nil || slices.ContainsFunc(c.methods, r.hasMethod)) &&
		(c.hosts == nil || hasHost(c.hosts, hostOf(r.Request))) &&
		(c.paths == nil || c.pattern(r, d) != nil) &&
		(c.networks == nil || slices.ContainsFunc(c.networks, r.comesFrom))
}

// pattern returns the first that matches, or nil.
func (c *condition) pattern(r *request, d doubt) *pattern {
	if !r.hasPath {
		r.path, r.hasPath = pathOf(r.URL), true
	}
	for i := range c.paths {
		if p := &c.paths[i]; !startApart(p, r.path) && (d == maybe && p.mayName(r.path) || d == surely && p.surelyNames(r.path)) {
			return p
		}
	}
	return nil
}

// startApart rules out most patterns by their first letter.
func startApart(p *pattern, path path) bool {
	if path.spelling != plain || path.segments == "" || len(p.segments) == 0 || isWildcard(p.segments[0]) {
		return false
	}
	const lowerCase = 0x20
	a, b := p.segments[0][0], path.segments[0]
	return a|b < utf8.RuneSelf && a|lowerCase != b|lowerCase
}

// hasMethod takes HEAD for GET, as it does the same work.
func (r *request) hasMethod(method string) bool {
	return strings.EqualFold(r.Method, method) || method == http.MethodGet && strings.EqualFold(r.Method, http.MethodHead)
}

func (r *request) address() netip.Addr {
	if !r.hasClient {
		r.client, r.hasClient = r.clients.Address(r.Request), true
	}
	return r.client
}

func (r *request) comesFrom(network netip.Prefix) bool { return network.Contains(r.address()) }

// hostOf drops what does not change the host: letter case, a port and a final dot.
func hostOf(r *http.Request) string {
	host := r.Host
	if strings.Contains(host, ":") {
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
	}
	return strings.ToLower(strings.Trim(host, "[]."))
}

func hasHost(hosts []string, host string) bool {
	return slices.ContainsFunc(hosts, func(want string) bool {
		suffix, wild := strings.CutPrefix(want, "*")
		return host == want || wild && strings.HasSuffix(host, suffix)
	})
}

// matches takes constant time over a value, which for an exemption is often a secret.
func (h header) matches(lines []string, d doubt) bool {
	matching := 0
	for _, line := range lines {
		if slices.ContainsFunc(h.values, func(want string) bool {
			return want == "*" && line != "" || subtle.ConstantTimeCompare([]byte(line), []byte(want)) == 1
		}) {
			matching++
		}
	}
	return matching > 0 && (d == maybe || matching == len(lines))
}
