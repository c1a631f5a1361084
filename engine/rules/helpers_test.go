package rules_test

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"github.com/weir/weir/engine"
	check "github.com/weir/weir/engine/internal/adaptertest"
	"github.com/weir/weir/engine/rules"
)

// open has a clock that stands still, unless the options have another.
func open(t *testing.T, text string, options rules.Options) *rules.Set {
	t.Helper()
	if options.Clock == nil {
		options.Clock = check.Clock()
	}
	set, err := rules.New(strings.NewReader(text), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { set.Close() })
	return set
}

// request reads "GET /path|Header: value|...", as a server would. The header From stands for the peer.
func request(text string) *http.Request {
	first, headers, _ := strings.Cut(text, "|")
	wire := first + " HTTP/1.1\r\n" + strings.ReplaceAll(headers, "|", "\r\n") + "\r\n\r\n"
	r := check.Must(http.ReadRequest(bufio.NewReader(strings.NewReader(wire))))
	if r.RemoteAddr = r.Header.Get("From"); r.RemoteAddr == "" {
		r.RemoteAddr = "192.0.2.1:1"
	}
	return r
}

func take(set *rules.Set, r *http.Request) engine.Decision { return set.Take(set.Matches(r, nil), 1) }

// passes counts how many of up to 100 requests pass before one is denied.
func passes(t *testing.T, set *rules.Set, text string) (passed int) {
	for passed < 100 && check.Must(set.Acquire(t.Context(), request(text), 1)).Allowed {
		passed++
	}
	return passed
}

// A step is a request, and how many like it should pass.
type step struct {
	request string
	passes  int
}

func run(t *testing.T, set *rules.Set, steps ...step) {
	t.Helper()
	for _, s := range steps {
		check.Equal(t, s.request, passes(t, set, s.request), s.passes)
	}
}

func reload(t *testing.T, set *rules.Set, text string) {
	t.Helper()
	check.Equal(t, "Reload", set.Reload(strings.NewReader(text)), nil)
}
