//go:build race

package engine

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/engine/prefetch"
)

// The race detector is the only judge of this.
func TestLocksGuardWhatAFleetShares(t *testing.T) {
	yielding := new(watchedClock) // or else the table's atomics would order whole exchanges
	yielding.onRead.Store(new(runtime.Gosched))
	l, authority := newNode(t, Config[int]{Limit: TokenBucket(5, time.Hour)}), NewLocalAuthority(yielding)
	f, limit := l.core.fleet, TokenBucket(5, time.Hour).laidOpen()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	line := f.turnstiles.enter(1, true)
	for name, calls := range map[string][]func(){
		"turnstiles": {
			func() { defer f.turnstiles.leave(2, f.turnstiles.enter(2, true)); runtime.Gosched() },
			func() { f.turnstiles.recallKey(2) },
			f.turnstiles.recallAll,
		},
		"recall": {
			func() { f.turnstiles.recallKey(1) },
			func() {
				var res sharedResult
				res.refuse(l.core.defaultRule(), l.probeFor(0), l.core.clock.Now())
				recall := line.recall.Load()
				runtime.Gosched()
				_, _ = res.sleep(ended, 1, recall)
			},
			func() {
				recall := line.recall.Load()
				runtime.Gosched()
				select {
				case <-recall.sounded:
					runtime.KeepAlive(recall.reset)
				default:
				}
			},
		},
		"crossing": {func() { defer f.beginBooking(ended, 1)(); runtime.Gosched() }},
		"authority": {
			func() { _, _ = authority.Heartbeat(t.Context(), "api", "node", time.Second) },
			func() {
				_ = authority.Exchange(t.Context(), []prefetch.Request{{Limit: &limit, Cost: 1, Verb: prefetch.Owe}}, make([]prefetch.Reply, 1))
			},
		},
	} {
		t.Run(name, func(*testing.T) {
			var all sync.WaitGroup
			for _, call := range append(calls, calls...) {
				all.Go(func() {
					for range 100 {
						call()
						runtime.Gosched()
					}
				})
			}
			all.Wait()
		})
	}
}
