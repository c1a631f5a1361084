//go:build linux

package soak_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/prefetch"
	"github.com/weir/weir/engine/prefetch/redis"
	"github.com/weir/weir/fuzz/redistest"
)

const (
	nodes    = 3 // which divides the counts and the burst
	lifetime = 100 * time.Millisecond
	// outage is how long a fault lasts: several timeouts, and too short for a node to be counted out.
	outage = 1200 * time.Millisecond
)

// A fleet is nodes that each reach one Redis by a link of their own.
type fleet struct {
	*soak
	server   *redistest.Server
	links    [nodes]link
	terms    *terms
	limiters []*engine.Limiter[uint64]
}

func (s *soak) addFleet() {
	f := &fleet{soak: s, server: redistest.Start(s.t), terms: newTerms(lax)}
	var authorities [nodes]prefetch.Authority
	for i := range authorities {
		client := goredis.NewClient(&goredis.Options{Addr: f.server.Addr, Dialer: f.links[i].dial})
		s.t.Cleanup(func() { client.Close() })
		authorities[i] = redis.New(client, redis.Options{})
	}
	// The first two take leases, and the third asks each time.
	f.share(tokenBucket, authorities, &bucketCeiling{terms: f.terms, burst: burst, lifetime: lifetime})
	f.share(fixedWindow, authorities, fixedWindow.ceiling(f.terms))
	f.share(slidingLog, authorities, slidingLog.ceiling(f.terms))
	f.addFaults()
}

// share watches what Redis grants the whole fleet, and what each node grants by itself.
func (f *fleet) share(a algorithm, authorities [nodes]prefetch.Authority, bound ceiling) {
	together, shareTerms := f.watch("fleet, "+a.name, bound, f.terms), newTerms(lax/nodes)
	for node, authority := range authorities {
		lim := must(engine.New(engine.Config[uint64]{
			Name: a.name, Limit: a.limit(lax), Authority: authority,
			Prefetch: prefetch.Options{Nodes: nodes, Lifetime: lifetime, Logger: slog.New(slog.DiscardHandler)},
		}))
		f.t.Cleanup(func() { lim.Close() })
		f.limiters = append(f.limiters, lim)

		share := a.ceiling(shareTerms)
		if bucket, ok := share.(*bucketCeiling); ok {
			bucket.burst /= nodes
		}
		alone := f.watch(fmt.Sprintf("fleet, %s, node %d alone", a.name, node), share, shareTerms)
		f.every(tick, func(*rand.Rand) {
			before := now()
			if d := lim.Take(takenKey, 1); d.Approximate {
				alone.record(before, 1, d.Allowed)
			} else {
				together.record(before, 1, d.Allowed)
			}
		})
		f.addCrowd(lim)
	}
}

// addCrowd has a key that is busy enough for a lease, and is then dropped.
func (f *fleet) addCrowd(lim *engine.Limiter[uint64]) {
	var people crowd
	leased, counted := f.expect("leased tokens"), int64(0)
	f.every(10*tick, func(*rand.Rand) {
		key := people.newcomer()
		for range 6 {
			lim.Allow(key)
		}
		total := lim.Stats().Authority.Leased
		leased(total - counted)
		counted = total
	})
}

func (f *fleet) addFaults() {
	faults := []struct {
		count func(int64)
		cause func(*rand.Rand) error
	}{{f.expect("Redis restarts"), f.restart}, {f.expect("Redis stalls"), f.stall}, {f.expect("nodes cut off"), f.cut}}
	turn := 0
	f.every(outage, func(random *rand.Rand) {
		fault := faults[turn%len(faults)]
		f.check("a fault", fault.cause(random))
		f.await(f.ailing)
		fault.count(1)
		turn++
	})
}

func (f *fleet) stall(*rand.Rand) error {
	err := f.server.Stall()
	f.sleep(outage)
	return errors.Join(err, f.server.Resume())
}

func (f *fleet) restart(*rand.Rand) error {
	f.server.Kill()
	f.terms.lose()
	f.sleep(outage)
	return f.server.Restart()
}

func (f *fleet) cut(random *rand.Rand) error {
	l := &f.links[random.IntN(nodes)]
	l.cut.Store(true)
	f.sleep(outage)
	l.cut.Store(false)
	return nil
}

func (f *fleet) ailing() (names []string) {
	for _, lim := range f.limiters {
		if status := lim.Stats().Authority; status.Err != nil {
			names = append(names, fmt.Sprintf("%s to recover from: %v", lim.Name(), status.Err))
		}
	}
	return names
}
