//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/go-chi/httprate"
	sethvargo "github.com/sethvargo/go-limiter/httplimit"
	"github.com/sethvargo/go-limiter/memorystore"
	ulule "github.com/ulule/limiter/v3"
	ululehttp "github.com/ulule/limiter/v3/drivers/middleware/stdlib"
	ululememory "github.com/ulule/limiter/v3/drivers/store/memory"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/rules"
)

type middleware = func(http.Handler) http.Handler

// middlewares limit by the client's address, and send their default headers.
var middlewares = []contender{
	{name: "Middleware", role: ours, make: serving(newMiddleware(httplimit.DraftFields))},
	{name: "Middleware legacy", role: ours, make: serving(newMiddleware(httplimit.LegacyFields))},
	{name: "Middleware rules", role: ours, make: serving(newRulesMiddleware)},
	{name: "http sethvargo", role: peer, make: serving(newSethvargoMiddleware)},
	{name: "http ulule", role: peer, make: serving(newUluleMiddleware)},
	{name: "http httprate", role: peer, make: serving(newHttprateMiddleware)},
	{name: "http bare", role: baseline, make: serving(func(Setup) (middleware, error) {
		return func(next http.Handler) http.Handler { return next }, nil
	})},
}

func newMiddleware(fields httplimit.Fields) func(Setup) (middleware, error) {
	return func(s Setup) (middleware, error) {
		limit, limitErr := s.limit("")
		lim, err := engine.New(engine.Config[httplimit.Key]{Limit: limit})
		return httplimit.Middleware(lim, httplimit.By(httplimit.Address()), httplimit.Options{Fields: fields}), errors.Join(limitErr, err)
	}
}

// newRulesMiddleware has an exemption and a rule that do not match, before the one that does.
func newRulesMiddleware(s Setup) (middleware, error) {
	const file = `{exempt: {path: /healthz}, rules: [{name: login, match: {path: /login}, limit: 5/m}, {name: api, match: {path: /v1/*}, limit: %d/%v}]}`
	set, err := rules.New(strings.NewReader(fmt.Sprintf(file, s.Count, s.Period)), rules.Options{})
	return httplimit.Middleware(set, httplimit.Request, httplimit.Options{}), err
}

func newSethvargoMiddleware(s Setup) (middleware, error) {
	store, storeErr := memorystore.New(&memorystore.Config{Tokens: uint64(s.Count), Interval: s.Period})
	m, err := sethvargo.NewMiddleware(store, sethvargo.IPKeyFunc())
	return m.Handle, errors.Join(storeErr, err)
}

func newUluleMiddleware(s Setup) (middleware, error) {
	return ululehttp.NewMiddleware(ulule.New(ululememory.NewStore(), ulule.Rate{Limit: s.Count, Period: s.Period})).Handler, nil
}

func newHttprateMiddleware(s Setup) (middleware, error) {
	return httprate.LimitBy(int(s.Count), s.Period, func(r *http.Request) (string, error) {
		host, _, err := net.SplitHostPort(r.RemoteAddr)
		return httprate.CanonicalizeIP(host), err
	}), nil
}

// An exchange is a request, and the least of a writer for its response.
type exchange struct {
	request http.Request
	header  http.Header
	status  int
}

func (e *exchange) Header() http.Header         { return e.header }
func (e *exchange) Write(p []byte) (int, error) { return len(p), nil }
func (e *exchange) WriteHeader(status int)      { e.status = status }

// serving gives each response a new header map, as a server does, and a handler that sets one header.
func serving(create func(Setup) (middleware, error)) func(Setup) (limiter, error) {
	return func(s Setup) (limiter, error) {
		wrap, err := create(s)
		if err != nil {
			return limiter{}, err
		}
		handler := wrap(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain")
			w.WriteHeader(http.StatusOK)
		}))
		var exchanges sync.Pool
		return limiter{allow: func(key string) bool {
			e, reused := exchanges.Get().(*exchange)
			if !reused {
				e = &exchange{request: http.Request{Method: http.MethodGet, URL: &url.URL{Path: "/v1/users/7"}, Header: http.Header{}}}
			}
			defer exchanges.Put(e)
			e.request.RemoteAddr, e.header = key+":49152", http.Header{}
			handler.ServeHTTP(e, &e.request)
			return e.status == http.StatusOK
		}}, nil
	}
}

func (s *session) middleware(ctx context.Context) error {
	return s.beside(ctx, "middleware", middlewares, "Nanoseconds that HTTP middleware adds to a request, headers included. The last column before the ratios is the bare handler's own time.")
}
