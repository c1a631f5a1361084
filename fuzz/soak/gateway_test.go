//go:build linux

package soak_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/rules"
)

// ruleFile has a rule whose name is new in each version. Both that and "client" apply to a watched
// request, and are too lax to deny it.
const ruleFile = `
rules:
  - {name: api, match: {path: /api/*}, key: "header:X-Key", limit: %q, overrides: {overridden: %q}}
  - {name: client, limit: 1000/s}
  - {name: version-%d, key: [address, method], limit: 1000/s sliding-window}
`

// A gateway is a rule file behind the middleware, on a real listener.
type gateway struct {
	*soak
	terms   *terms
	options rules.Options
	server  *httptest.Server

	// restarting keeps requests out, since what is admitted after a save is forgotten.
	restarting sync.RWMutex
	version    int
	set        *rules.Set
	handler    http.Handler
}

func (s *soak) addGateway() {
	g := &gateway{soak: s, terms: newTerms(strict), options: rules.Options{
		Clients:   must(httplimit.NewClients(httplimit.ClientOptions{ProxyCount: 1})),
		StateFile: filepath.Join(s.t.TempDir(), "state"),
		MaxBytes:  16 << 20,
		TopKeys:   true,
	}}
	s.check("rules.New", g.start())
	g.server = httptest.NewServer(g)
	g.server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 8
	s.t.Cleanup(func() { g.server.Close(); g.set.Close() })

	s.repeat("reloads", time.Second, g.reload)
	s.repeat("restarts from a state file", 3*time.Second, g.restart)
	g.addWatched("plain", tokenBucket)
	g.addWatched("overridden", slidingLog)
	var people crowd
	s.every(tick/2, func(random *rand.Rand) {
		if key := people.newcomer(); !g.get(strconv.FormatUint(key, 10), uint32(key), random) {
			s.fail(errors.New("the gateway denied a new client"))
		}
	})
}

func (g *gateway) file(count int64) io.Reader {
	g.version++
	return strings.NewReader(fmt.Sprintf(ruleFile, tokenBucket.limit(count), slidingLog.limit(count), g.version))
}

func (g *gateway) start() error {
	set, err := rules.New(g.file(g.terms.count()), g.options)
	if err == nil {
		g.set, g.handler = set, httplimit.Middleware(set, httplimit.Request, httplimit.Options{})(http.NotFoundHandler())
	}
	return err
}

func (g *gateway) restart() error {
	g.restarting.Lock()
	defer g.restarting.Unlock()
	return errors.Join(g.set.Save(), g.set.Close(), g.start())
}

func (g *gateway) reload() error {
	g.restarting.RLock()
	defer g.restarting.RUnlock()
	if g.set.Reload(strings.NewReader("rules: [{name: api}]")) == nil {
		return errors.New("a rule with no limit was taken")
	}
	return g.terms.flip(func(count int64) error { return g.set.Reload(g.file(count)) })
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.restarting.RLock()
	defer g.restarting.RUnlock()
	g.handler.ServeHTTP(w, r)
}

func (g *gateway) addWatched(key string, a algorithm) {
	w := g.watch("rules over HTTP, "+a.name, a.ceiling(g.terms), g.terms)
	g.every(tick*3/4, func(random *rand.Rand) {
		before := now()
		w.record(before, 1, g.get(key, 0, random))
	})
}

// get now and then has the connection closed, so that those churn too.
func (g *gateway) get(key string, client uint32, random *rand.Rand) (allowed bool) {
	r := must(http.NewRequest(http.MethodGet, g.server.URL+"/api/items", nil))
	r.Header.Set("X-Key", key)
	r.Header.Set("X-Forwarded-For", netip.AddrFrom4([4]byte{10, byte(client >> 16), byte(client >> 8), byte(client)}).String())
	r.Close = random.IntN(50) == 0
	response, err := g.server.Client().Do(r)
	if g.check("GET", err); err != nil {
		return false
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	if g.check("reading a response", err); response.StatusCode != http.StatusNotFound && response.StatusCode != http.StatusTooManyRequests {
		g.fail(fmt.Errorf("the gateway answered %s", response.Status))
	}
	return response.StatusCode == http.StatusNotFound
}
