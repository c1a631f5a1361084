// Package redis is a [prefetch.Authority] on Redis 6.2 or later, or Valkey.
//
// It takes your own go-redis client: of one server, of Sentinel, a Cluster or a Ring.
// Each request is decided by a Lua script on the server's clock, and many share one
// call. Whatever the client's settings, no command is sent twice, and no caller waits
// past its context. Each server has a circuit breaker. docs/redis.md has the stored
// layout.
package redis

import (
	"cmp"
	"context"
	"encoding/hex"
	"net/url"
	"strconv"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"go.uber.org/atomic"

	"github.com/weir/weir/engine/prefetch"
)

// digestBytes is how much of a key's digest names it. No two keys share 128 bits.
const digestBytes = 16

// Options are an authority's settings. The zero value suits Redis itself.
type Options struct {
	// Prefix begins every Redis key. The default is "weir:". A hash tag in it puts all
	// keys on one server.
	Prefix string
	// OneKeyPerCall is for a proxy that sends a script to the server of its first key,
	// such as Envoy or twemproxy. Calls are still pipelined.
	OneKeyPerCall bool
}

// An Authority keeps usage in Redis. Any number of limiters can share one.
type Authority struct {
	client              goredis.UniversalClient
	prefix              string
	oneKeyPerCall       atomic.Bool
	exchange, heartbeat script
	now                 func() time.Time

	mu       sync.Mutex
	breakers map[string]*breaker // by address
}

// New returns an authority. It does not connect yet, and never closes the client.
func New(client goredis.UniversalClient, options Options) *Authority {
	a := &Authority{
		client: client, prefix: cmp.Or(options.Prefix, "weir:"), now: time.Now, breakers: map[string]*breaker{},
		exchange:  newScript(arithmeticLua + bucketLua + windowLua + debtLua + recordLua + receiptLua + exchangeLua),
		heartbeat: newScript(heartbeatLua),
	}
	switch client.(type) {
	case *goredis.Client, *goredis.Ring:
		a.oneKeyPerCall.Store(options.OneKeyPerCall)
	default: // a cluster, or a wrapper that may hide one
		a.oneKeyPerCall.Store(true)
	}
	return a
}

// stem escapes a name, so that braces in it choose no slot, and a colon makes it no other's.
func (a *Authority) stem(name string) string { return a.prefix + url.QueryEscape(name) + ":" }

// keysOf returns the Redis key of each request. They share one allocation.
func (a *Authority) keysOf(requests []prefetch.Request) []string {
	keys, ends := make([]string, len(requests)), make([]int, len(requests))
	var stem string
	var text []byte
	for i := range requests {
		if r := &requests[i]; i == 0 || r.Name != requests[i-1].Name {
			stem = a.stem(r.Name)
		}
		if text == nil {
			text = make([]byte, 0, len(requests)*(len(stem)+2*digestBytes))
		}
		text = hex.AppendEncode(append(text, stem...), requests[i].Key[:digestBytes])
		ends[i] = len(text)
	}
	all, start := string(text), 0
	for i, end := range ends {
		keys[i], start = all[start:end], end
	}
	return keys
}

// Heartbeat implements [prefetch.Authority].
func (a *Authority) Heartbeat(ctx context.Context, name, node string, ttl time.Duration) (nodes int, err error) {
	keys := []string{a.stem(name) + "nodes"}
	servers, err := a.locate(ctx, keys)
	if err != nil {
		return 0, err
	}
	s, millis := a.serverAt(servers, 0), strconv.AppendInt(nil, max(ttl.Milliseconds(), 1), 10)
	commands, err := a.exec(ctx, s, a.heartbeat, []run{{keys, [][]byte{[]byte(node), millis}}})
	if err == nil {
		nodes, err = commands[0].Int()
	}
	if err != nil {
		return 0, s.blame(err)
	}
	return nodes, nil
}
