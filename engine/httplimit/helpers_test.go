package httplimit_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
	check "github.com/weir/weir/engine/internal/adaptertest"
)

type (
	config  = engine.Config[httplimit.Key]
	options = httplimit.Options
)

var (
	hello     = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })
	byAddress = httplimit.By(httplimit.Address())
	loopback  = []string{"127.0.0.0/8", "::1"}
)

// A site is a real server, whose client makes a new connection, from a new port, for every request.
type site struct{ *httptest.Server }

func listen(t *testing.T, handler http.Handler) site {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	server.Client().Transport.(*http.Transport).DisableKeepAlives = true
	return site{server}
}

// guarded returns a site that is limited by address, on a fake clock.
func guarded(t *testing.T, limit string, o options) (site, *engine.FakeClock) {
	clock := check.Clock()
	return listen(t, httplimit.Middleware(check.Open(t, limit, config{Clock: clock}), byAddress, o)(hello)), clock
}

type answer struct {
	http.Header
	status int
	body   string
}

// get takes headers as names and values in turn.
func (s site) get(path string, headers ...string) answer {
	response := check.Must(s.Client().Do(withHeaders(check.Must(http.NewRequest(http.MethodGet, s.URL+path, nil)), headers)))
	defer response.Body.Close()
	return answer{response.Header, response.StatusCode, string(check.Must(io.ReadAll(response.Body)))}
}

func withHeaders(r *http.Request, headers []string) *http.Request {
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	return r
}

func from(peer, target string, headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, target, nil)
	r.RemoteAddr = peer
	return withHeaders(r, headers)
}
