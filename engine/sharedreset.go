package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/weir/weir/engine/internal/lease"
	"github.com/weir/weir/engine/prefetch"
)

// A crossing keeps a key's bookings and resets from being on their way together. No reply
// says which landed first, and a waiter must know whether its booking is gone: it would be
// charged twice, or else refund what others have spent. Trips of one kind may overlap.
type crossing struct {
	mu sync.Mutex
	// underWay has a channel for each trip, which is closed at its end.
	underWay map[lane]map[chan struct{}]struct{}
}

type lane struct {
	fingerprint uint64
	resets      bool
}

// begin returns the trips of the other kind that must end before this one is sent.
func (c *crossing) begin(own lane) (earlier []chan struct{}, end func()) {
	ended := make(chan struct{})
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.underWay == nil {
		c.underWay = map[lane]map[chan struct{}]struct{}{}
	}
	if c.underWay[own] == nil {
		c.underWay[own] = map[chan struct{}]struct{}{}
	}
	c.underWay[own][ended] = struct{}{}
	return slices.Collect(maps.Keys(c.underWay[lane{own.fingerprint, !own.resets}])), func() { c.end(own, ended) }
}

func (c *crossing) end(own lane, ended chan struct{}) {
	close(ended)
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.underWay[own], ended); len(c.underWay[own]) == 0 {
		delete(c.underWay, own)
	}
	if len(c.underWay) == 0 {
		c.underWay = nil // a map never shrinks
	}
}

// beginBooking returns once the key's earlier resets have recalled its waiters, or the
// context has ended.
func (f *fleet) beginBooking(ctx context.Context, fingerprint uint64) (end func()) {
	resets, end := f.crossing.begin(lane{fingerprint: fingerprint})
	for _, ended := range resets {
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
	return end
}

// reset has the authority forget a key, and the key's waiters book again.
func (f *fleet) reset(t lease.Target, key *prefetch.Key) (answered bool) {
	bookings, end := f.crossing.begin(lane{t.Fingerprint, true})
	defer end()
	if answered = f.Reset(t, key, bookings); answered {
		f.turnstiles.recallKey(t.Fingerprint)
	}
	return answered
}
