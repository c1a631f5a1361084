package httplimit

import (
	"context"
	"fmt"
	"net/http"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/gates"
)

// Options are a [Middleware]'s settings. The zero value suits most.
type Options struct {
	// Cost returns what a request is charged, which its handler can then [Settle]. The default is 1.
	Cost func(*http.Request) int64
	// Fields chooses the headers that tell a client its limit.
	Fields Fields
	// DenyStatus, from 400 to 599, is the status of every denial. The default is 429, or 503
	// where the limiter is out of memory or cut off from its authority.
	DenyStatus int
	// Deny writes a denial's status and body, in place of the problem. Its headers are set already.
	Deny func(http.ResponseWriter, *http.Request, engine.Decision)
}

// Middleware returns a wrapper that charges each request to its key at a gate. It waits out a
// leaky bucket's delay, unless the client leaves. The handler gets the server's own
// ResponseWriter, so streaming and WebSockets work as without it.
//
// It panics if the gate or the key is nil, or an option is out of range.
func Middleware[K any](gate engine.Gate[K], key func(*http.Request) K, options Options) func(http.Handler) http.Handler {
	switch {
	case gate == nil || key == nil:
		panic("httplimit: Middleware needs a gate and a key function")
	case options.DenyStatus != 0 && (options.DenyStatus < 400 || options.DenyStatus > 599):
		panic(fmt.Sprintf("httplimit: Options.DenyStatus is %d: use 400 to 599", options.DenyStatus))
	case options.Fields > NoFields:
		panic(fmt.Sprintf("httplimit: Options.Fields is %d: use one of the package's constants", options.Fields))
	}
	shared := new(policies) // some routers wrap a handler for each request
	return func(next http.Handler) http.Handler { return &guard[K]{gate, key, next, shared, options} }
}

type guard[K any] struct {
	gate     engine.Gate[K]
	key      func(*http.Request) K
	next     http.Handler
	policies *policies
	Options
}

func (g *guard[K]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	cost := int64(1)
	if g.Cost != nil {
		cost = g.Cost(r)
	}
	ctx, key := r.Context(), g.key(r)
	v := vigilFor(r)
	if v != nil {
		ctx = v
	}
	ticket, err := g.gate.Acquire(ctx, key, cost)
	if v != nil {
		r = v.end(r)
	}
	if err != nil { // writing nothing would be a 200
		http.Error(w, "The request ended before the limiter had admitted it.", http.StatusServiceUnavailable)
		return
	}
	p := g.policies.of(&ticket, g.DenyStatus)
	if p.period > 0 && !ticket.Shadow {
		g.Fields.set(w.Header(), p, &ticket.Decision)
	}
	if !ticket.Allowed {
		g.refuse(w, r, p, &ticket.Decision)
		return
	}
	if g.Cost != nil {
		r = r.WithContext(gates.Hold(r.Context(), ticket))
	}
	g.next.ServeHTTP(w, r)
}

// Settle replaces the cost of the request that has this context, as [engine.Ticket.Settle] does.
// It needs [Options.Cost]. Of several middlewares that have one, it settles the innermost.
func Settle(ctx context.Context, cost int64) error { return gates.Settle(ctx, cost) }
