package httplimit_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/weir/weir/engine/httplimit"
	check "github.com/weir/weir/engine/internal/adaptertest"
)

// passing counts the requests, of 100, that pass a limit of one for each client.
func passing(t *testing.T, o httplimit.ClientOptions, forwarded func(i int) string) (passed int) {
	key := check.Must(httplimit.NewClients(o)).By()
	s := listen(t, httplimit.Middleware(check.Open(t, "1/h", config{}), key, options{})(hello))
	for i := range 100 {
		if s.get("/", "X-Forwarded-For", forwarded(i)).status == http.StatusOK {
			passed++
		}
	}
	return passed
}

func TestVaryingTheLeftmostEntryOrThePortIsOneKey(t *testing.T) {
	forged := func(i int) string { return fmt.Sprintf("198.51.100.%d, 203.0.113.7:%d", i, 1000+i) }
	check.Equal(t, "with no proxy", passing(t, httplimit.ClientOptions{}, forged), 1)
	check.Equal(t, "with one named", passing(t, httplimit.ClientOptions{TrustedProxies: loopback}, forged), 1)
	check.Equal(t, "with one counted", passing(t, httplimit.ClientOptions{ProxyCount: 1}, forged), 1)
	check.Equal(t, "with two counted", passing(t, httplimit.ClientOptions{ProxyCount: 2}, forged), 100)
}

func TestAnIPv6NetworkIsOneKey(t *testing.T) {
	hosts := func(i int) string { return fmt.Sprintf("2001:db8:0:1:%x::%x", i, i) }
	networks := func(i int) string { return fmt.Sprintf("2001:db8:0:%x::1", i) }
	check.Equal(t, "hosts of a /64", passing(t, httplimit.ClientOptions{ProxyCount: 1}, hosts), 1)
	check.Equal(t, "by /128", passing(t, httplimit.ClientOptions{ProxyCount: 1, IPv6Bits: 128}, hosts), 100)
	check.Equal(t, "networks of a /56", passing(t, httplimit.ClientOptions{ProxyCount: 1}, networks), 100)
	check.Equal(t, "by /56", passing(t, httplimit.ClientOptions{ProxyCount: 1, IPv6Bits: 56}, networks), 1)
}

func TestTheClientIsTheNearestHopThatIsNotTrusted(t *testing.T) {
	private := []string{"10.0.0.0/8", "fe80::/10"}
	named := httplimit.ClientOptions{TrustedProxies: private}
	standard := httplimit.ClientOptions{TrustedProxies: private, Header: "forwarded"}
	for _, c := range []struct {
		options           httplimit.ClientOptions
		peer, lines, want string
	}{
		{named, "192.0.2.1:1", "203.0.113.7", "192.0.2.1"},
		{named, "10.0.0.1:1", "", "10.0.0.1"},
		{named, "10.0.0.1:1", "1.1.1.1, 203.0.113.7, 10.0.0.2", "203.0.113.7"},
		{named, "10.0.0.1:1", "1.1.1.1\n203.0.113.7\n10.0.0.2", "203.0.113.7"},
		{named, "10.0.0.1:1", ",203.0.113.7 ,, \t", "203.0.113.7"},
		{named, "10.0.0.1:1", "203.0.113.7, unknown, 10.0.0.2", "10.0.0.2"},
		{named, "10.0.0.1:1", "10.0.0.3, 10.0.0.2", "10.0.0.3"},
		{named, "[::ffff:10.0.0.1]:1", "::ffff:203.0.113.7, [::ffff:10.0.0.2]:80", "203.0.113.7"},
		{named, "[fe80::1%eth0]:1", "[2001:db8::7]:443", "2001:db8::7"},
		{named, "10.0.0.1", "64:ff9b::203.0.113.7", "203.0.113.7"},
		{named, "@", "203.0.113.7", "invalid IP"},
		{httplimit.ClientOptions{ProxyCount: 1}, "@", "1.1.1.1, 203.0.113.7", "203.0.113.7"},
		{httplimit.ClientOptions{ProxyCount: 3}, "10.0.0.1:1", "203.0.113.7", "203.0.113.7"},
		{standard, "10.0.0.1:1", `for="1.1.1.1, proto=https;For="[2001:db8::7]:4711";by=_hidden, for=10.0.0.2`, "2001:db8::7"},
		{standard, "10.0.0.1:1", "for=1.1.1.1, for=_hidden", "10.0.0.1"},
		{httplimit.ClientOptions{TrustedProxies: private, Header: "X-Real-IP"}, "10.0.0.1:1", "203.0.113.7", "203.0.113.7"},
	} {
		r, name := from(c.peer, "/"), c.options.Header
		if name == "" {
			name = "X-Forwarded-For"
		} else {
			r.Header.Add("X-Forwarded-For", "9.9.9.9")
		}
		for line := range strings.SplitSeq(c.lines, "\n") {
			r.Header.Add(name, line)
		}
		check.Equal(t, c.peer+" with "+c.lines, check.Must(httplimit.NewClients(c.options)).Address(r).String(), c.want)
	}
}

func TestUnsafeClientOptionsAreRefused(t *testing.T) {
	for want, o := range map[string]httplimit.ClientOptions{
		"choose its address": {TrustedProxies: []string{"0.0.0.0/0"}},
		"write it as IPv4":   {TrustedProxies: []string{"::ffff:10.0.0.0/104"}},
		"not an address":     {TrustedProxies: []string{"nginx"}},
		"choose one":         {TrustedProxies: loopback, ProxyCount: 1},
		"negative":           {ProxyCount: -1},
		"never be believed":  {Header: "X-Real-IP"},
		"not a header":       {Header: "X-Real-IP:", ProxyCount: 1},
		"1 to 128":           {IPv6Bits: 129},
	} {
		_, err := httplimit.NewClients(o)
		check.Fails(t, err, want)
	}
}

// Whatever a client sends, its proxy appends the truth.
func FuzzAClientCannotChooseItsAddress(f *testing.F) {
	for _, seed := range []string{"", "1.1.1.1", "127.0.0.1, ::1", `for="x`, "[", ",,\x00"} {
		f.Add(seed, true)
		f.Add(seed, false)
	}
	f.Fuzz(func(t *testing.T, sent string, ownLine bool) {
		for name, truth := range map[string]string{"X-Forwarded-For": "203.0.113.7", "Forwarded": "for=203.0.113.7"} {
			r := from("127.0.0.1:1", "/", name, sent+", "+truth)
			if ownLine {
				r = from("127.0.0.1:1", "/", name, sent, name, truth)
			}
			for _, o := range []httplimit.ClientOptions{{TrustedProxies: loopback, Header: name}, {ProxyCount: 1, Header: name}} {
				check.Equal(t, "the client", check.Must(httplimit.NewClients(o)).Address(r).String(), "203.0.113.7")
			}
			check.Must(httplimit.NewClients(httplimit.ClientOptions{ProxyCount: 9, Header: name})).Address(r) // parses all of it
		}
	})
}
