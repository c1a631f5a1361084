package httplimit

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/weir/weir/engine/internal/gates"
)

const defaultIPv6Bits = 64

// translated addresses stand for the IPv4 clients of an IPv6-only network (RFC 6052).
var translated = netip.MustParsePrefix("64:ff9b::/96")

// ClientOptions say how to find the client behind a request.
type ClientOptions struct {
	// TrustedProxies are the addresses or networks of your own proxies, such as "10.0.0.0/8".
	// The client is the nearest hop that is in none of them.
	TrustedProxies []string
	// ProxyCount takes their place where the proxies' addresses are unknown, or the socket is
	// a Unix one. Nothing but those proxies may be able to connect.
	ProxyCount int
	// Header is the one that the proxies write, and the only one that is read. It can be
	// Forwarded, or any that lists addresses, such as X-Real-IP. The default is X-Forwarded-For.
	Header string
	// IPv6Bits is the length of the prefix that makes one client. The default is 64.
	IPv6Bits int
}

// Clients finds the client behind a request. The zero value believes no header, and takes an
// IPv6 /64 for one client.
type Clients struct {
	options ClientOptions
	proxies []netip.Prefix
}

// NewClients returns an error that names the option that is wrong.
func NewClients(options ClientOptions) (*Clients, error) {
	if err := options.validate(); err != nil {
		return nil, fmt.Errorf("httplimit: %w", err)
	}
	c := &Clients{options: options}
	c.options.TrustedProxies = slices.Clone(options.TrustedProxies)
	if options.hasProxies() {
		c.options.Header = http.CanonicalHeaderKey(cmp.Or(options.Header, "X-Forwarded-For"))
	}
	for _, text := range options.TrustedProxies {
		network, err := gates.ParseNetwork(text)
		switch {
		case err != nil:
			return nil, fmt.Errorf("httplimit: a trusted proxy: %w", err)
		case network.Bits() == 0:
			return nil, fmt.Errorf("httplimit: trusting %v would let every client choose its address: name the proxies, or count them", network)
		}
		c.proxies = append(c.proxies, network)
	}
	return c, nil
}

// Options returns those in force, defaults included. Header is "" if there are no proxies.
func (c *Clients) Options() ClientOptions {
	o := c.options
	o.TrustedProxies, o.IPv6Bits = slices.Clone(o.TrustedProxies), c.ipv6Bits()
	return o
}

func (c *Clients) ipv6Bits() int { return cmp.Or(c.options.IPv6Bits, defaultIPv6Bits) }

func (o ClientOptions) hasProxies() bool { return o.ProxyCount > 0 || len(o.TrustedProxies) > 0 }

func (o ClientOptions) validate() error {
	switch {
	case o.ProxyCount < 0:
		return fmt.Errorf("the proxy count is %d: it cannot be negative", o.ProxyCount)
	case o.ProxyCount > 0 && len(o.TrustedProxies) > 0:
		return errors.New("proxies are both named and counted: choose one")
	case o.Header != "" && !o.hasProxies():
		return fmt.Errorf("the header %q would never be believed: name the proxies that write it, or count them", o.Header)
	case strings.ContainsAny(o.Header, ":, \t\r\n"):
		return fmt.Errorf("%q is not a header's name", o.Header)
	case o.IPv6Bits < 0 || o.IPv6Bits > 128:
		return fmt.Errorf("the IPv6 prefix is %d bits long: use 1 to 128", o.IPv6Bits)
	}
	return nil
}

// Address returns the client's whole address. It is the zero Addr if there is none, as on a
// Unix socket with no proxy counted.
func (c *Clients) Address(r *http.Request) netip.Addr {
	client := parseAddress(r.RemoteAddr)
	if !c.trusts(client, 0) {
		return client
	}
	// Each proxy appends its peer, so whatever a client made up is further left than itself.
	hops := 0
	for _, line := range slices.Backward(r.Header[c.options.Header]) {
		for line != "" {
			comma := strings.LastIndexByte(line, ',')
			entry := strings.TrimSpace(line[comma+1:])
			if line = line[:max(comma, 0)]; entry == "" {
				continue
			}
			if c.options.Header == "Forwarded" {
				entry = forwardedFor(entry)
			}
			next := parseAddress(entry)
			if !next.IsValid() {
				return client
			}
			if client, hops = next, hops+1; !c.trusts(client, hops) {
				return client
			}
		}
	}
	return client
}

// Proxied reports whether a request's peer is one of the proxies.
func (c *Clients) Proxied(r *http.Request) bool { return c.trusts(parseAddress(r.RemoteAddr), 0) }

// trusts takes an address that lies that many hops past the peer.
func (c *Clients) trusts(address netip.Addr, hops int) bool {
	for _, network := range c.proxies {
		if network.Contains(address) {
			return true
		}
	}
	return hops < c.options.ProxyCount
}

// Mask returns the [Key.Client] of an address: all of an IPv4 one, however it is written, and
// the prefix of an IPv6 one.
func (c *Clients) Mask(address netip.Addr) netip.Addr {
	if address = plain(address); !address.Is6() {
		return address
	}
	network, _ := address.Prefix(c.ipv6Bits()) // the length has been checked
	return network.Addr()
}

// parseAddress ignores a port. It returns the zero Addr for what is not an address.
func parseAddress(text string) netip.Addr {
	if inside, bracketed := strings.CutPrefix(text, "["); bracketed {
		text, _, _ = strings.Cut(inside, "]")
	} else if colon := strings.LastIndexByte(text, ':'); colon >= 0 && colon == strings.IndexByte(text, ':') {
		text = text[:colon]
	}
	address, _ := netip.ParseAddr(text)
	return plain(address)
}

// plain returns an address's one spelling.
func plain(address netip.Addr) netip.Addr {
	if !address.Is6() {
		return address
	}
	if address = address.WithZone(""); translated.Contains(address) {
		bytes := address.As16()
		return netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return address.Unmap()
}

// forwardedFor returns the "for" parameter of an element of RFC 7239's header.
func forwardedFor(element string) string {
	for pair := range strings.SplitSeq(element, ";") {
		if name, value, _ := strings.Cut(strings.TrimSpace(pair), "="); strings.EqualFold(name, "for") {
			return strings.Trim(value, `"`)
		}
	}
	return ""
}
