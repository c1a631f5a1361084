package trace

import (
	"encoding/binary"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/weir/weir/cmd/weir/internal/target"
	"github.com/weir/weir/engine/rules"
)

// A namer says whose request a row is. It shows the row to httplimit and to the rules as an HTTP
// request, so that they decide as they would in a gateway.
type namer struct {
	*wanted
	request http.Request
	url     url.URL
	// text holds the strings that it has made for this block.
	text     []byte
	spelling []byte // of the last route
	// matches has those of every row in turn, and matchEnds where each row's begin and end.
	matches   []rules.Match
	matchEnds []int
}

func (n *namer) reset(w *wanted) {
	n.wanted, n.text, n.matches, n.matchEnds = w, n.text[:0], n.matches[:0], append(n.matchEnds[:0], 0)
	n.request = http.Request{URL: &n.url, Header: http.Header{}}
}

// keyOf puts the address in place of a part that is missing. It returns "" if there is none.
func (n *namer) keyOf(values []string) string {
	if comma := strings.LastIndexByte(values[n.address], ','); comma >= 0 { // Traefik may log every hop
		values[n.address] = strings.TrimSpace(values[n.address][comma+1:])
	}
	for _, h := range n.headers {
		lines := n.request.Header[h.name][:0]
		if values[h.index] != "" {
			for line := range strings.SplitSeq(values[h.index], "\n") {
				lines = append(lines, line)
			}
		}
		n.request.Header[h.name] = lines
	}
	if len(n.key) == 1 {
		return n.part(n.key[0], values)
	}
	parts := make([]string, 0, 4)
	for _, index := range n.key {
		part := n.part(index, values)
		if part == "" {
			return ""
		}
		if strings.ContainsAny(part, ` "`) {
			part = strconv.Quote(part)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

// part marks an address that stands in for a value which was asked for, and so keeps it apart
// from a value that spells it.
func (n *namer) part(index int, values []string) string {
	if values[index] != "" {
		return n.client(values[index], n.finding.Header != "" && n.isPeer(index, values[index]))
	}
	client := n.client(values[n.address], n.finding.Header != "")
	if client == "" || n.Key == nil {
		return client
	}
	return n.keep(append(append(append(n.text, "(none from "...), client...), ')'))
}

// isPeer keeps a key such as "tenant-7" from passing for a proxy, as any peer does under a count of them.
func (n *namer) isPeer(index int, value string) bool {
	return index == n.address ||
		n.fields[index].mayBePeer && isAddress(value) && n.Clients.Address(&http.Request{RemoteAddr: value}).IsValid()
}

// client returns an address as httplimit keys it, and anything else as it is.
func (n *namer) client(value string, forwarded bool) string {
	if !forwarded && strings.IndexByte(value, ':') < 0 || value == "" { // an IPv4 address has one spelling
		return value
	}
	r := &n.request
	if !forwarded {
		r = new(http.Request)
	}
	r.RemoteAddr = value
	address := n.Clients.Mask(n.Clients.Address(r))
	if !address.IsValid() || !forwarded && !isAddress(value) {
		return value
	}
	if address.Is6() && n.finding.IPv6Bits < address.BitLen() {
		return n.keep(netip.PrefixFrom(address, n.finding.IPv6Bits).AppendTo(n.text))
	}
	return n.keep(address.AppendTo(n.text))
}

// isAddress tells "192.0.2.1:80" from a key such as "192.0.2.1:alice", whose end httplimit would
// take for a port.
func isAddress(value string) bool {
	_, rest, bracketed := strings.Cut(value, "]")
	if !bracketed {
		if _, rest, _ = strings.Cut(value, ":"); strings.IndexByte(rest, ':') >= 0 {
			return true
		}
	}
	port := strings.TrimPrefix(rest, ":")
	return leadingDigits(port) == port
}

// keep takes the namer's text with more appended, and returns that more.
func (n *namer) keep(text []byte) string {
	added := view(text[len(n.text):])
	n.text = text
	return added
}

// routeOf records a row's matches, and returns a digest of those and its key.
func (n *namer) routeOf(key string, values []string) digest {
	value := func(index int) string {
		if index < 0 {
			return ""
		}
		return values[index]
	}
	r := &n.request
	r.RemoteAddr, r.Method, r.Host = values[n.address], value(n.method), value(n.host)
	if r.RemoteAddr == "" {
		r.RemoteAddr = values[n.key[0]]
	}
	if !n.Clients.Address(r).IsValid() {
		r.RemoteAddr = n.standIn(r.RemoteAddr)
	}
	if n.path >= 0 {
		r.URL = target.Parse(values[n.path])
	}

	start := len(n.matches)
	n.matches = n.Rules.Matches(r, n.matches)
	n.matchEnds = append(n.matchEnds, len(n.matches))
	text := append(binary.AppendUvarint(n.spelling[:0], uint64(len(key))), key...)
	for _, m := range n.matches[start:] {
		text = append(text, m.Rule.Limiter.Name()...)
		text = binary.AppendUvarint(append(m.Key.Client.AppendTo(append(text, ' ')), ' '), uint64(len(m.Key.Text)))
		text = append(text, m.Key.Text...)
	}
	n.spelling = text
	return digestOf(view(text))
}

// standIn returns an address for a client that the log knows by a name. It is in a range that is
// not in use, so no rule's network holds it.
func (n *namer) standIn(name string) string {
	var address [16]byte
	binary.BigEndian.PutUint64(address[:], 0xe<<60|xxhash.Sum64String(name)>>4)
	return n.keep(netip.AddrFrom16(address).AppendTo(n.text))
}
