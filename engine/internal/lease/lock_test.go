//go:build race && !schedule

package lease

import (
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/engine/prefetch"
)

// The race detector is the only judge of this.
func TestLocksGuardWhatIsNotAtomic(t *testing.T) {
	c := newClient(t, &purse{})
	c.pulse.afterFunc = func(time.Duration, func()) func() bool { return nil }
	a, down := c.open(c.target, new(prefetch.Key), 0), errors.New("down")
	q := &queue{send: func() {}}
	for name, calls := range map[string][]func(){
		"health":  {func() { c.health.failed(1, down) }, c.health.succeeded, func() { c.Status() }},
		"account": {func() { a.lapse(c.Node) }, func() { a.size(c.Node, c.newCall(c.target, &a.key, prefetch.Take, Ask{Cost: 1}), 0) }},
		"queue":   {func() { q.push(new(job)); q.push(new(job)); q.take(nil) }},
		"pulse":   {func() { c.pulse.schedule(nil) }, func() { c.pulse.isClosed() }, c.Close},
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
