package engine

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/weir/weir/engine/prefetch"
	"github.com/weir/weir/shard"
)

// MaxLayers is the most layers that [NewLayers] takes.
const MaxLayers = 10

// fewLayers is how many every call makes room for. Clearing room for all would cost more than a decision.
const fewLayers = 4

// A Layer is a limiter, and how to find its key in a request of type R. Make one with [By].
type Layer[R any] struct {
	core       *core
	place      func(R) (probe shard.Probe, isWord bool) // see [Limiter.locate]
	observe    func(req R, allowed bool)                // nil unless the limiter tracks its top keys
	digest     func(R) prefetch.Key                     // nil unless it has an authority
	perRequest bool
}

// By returns the layer that charges each request to a key of a limiter. The limiter
// can still be used by itself, changed, and shared with other [Layers]. Keep the key function
// quick. It may be called more than once for a request, or not at all.
func By[R any, K comparable](limiter *Limiter[K], key func(R) K) Layer[R] {
	if limiter == nil || key == nil {
		return Layer[R]{}
	}
	layer := Layer[R]{core: limiter.core, place: func(req R) (shard.Probe, bool) {
		if limiter.plain {
			return limiter.core.prefetchKey(maphash.Comparable(limiter.hasher.Seed, key(req))), true
		}
		return limiter.locate(key(req))
	}}
	if limiter.digester != nil {
		layer.digest = func(req R) prefetch.Key { return limiter.digester.Sum(key(req)) }
	}
	if limiter.top != nil {
		layer.observe = func(req R, allowed bool) {
			k := key(req)
			limiter.observe(k, limiter.hasher.Sum(k), allowed, limiter.core.clock.Now())
		}
	}
	return layer
}

// PerRequest returns a layer that charges each request 1, whatever its cost and however
// it is settled: requests a minute, say, beside a layer of tokens a minute.
func (l Layer[R]) PerRequest() Layer[R] {
	l.perRequest = true
	return l
}

// Layers holds a request to several limits at once. All of them are charged, or none.
// It is safe for concurrent use.
type Layers[R any] struct {
	layers     []Layer[R]
	cores      []*core
	perRequest uint16
	// observes is set if any tracks its top keys.
	observes bool
	// inTurn is set if any has an authority, or sheds: that must be drawn for only once.
	inTurn bool
}

// NewLayers takes layers from the narrowest to the widest: a user's, then a tenant's,
// then a global one. They are charged in that order, so that a client who loses a race
// for its own limit has not touched a shared one. Each limiter needs a [Config.Name].
func NewLayers[R any](layers ...Layer[R]) (*Layers[R], error) {
	if len(layers) == 0 || len(layers) > MaxLayers {
		return nil, fmt.Errorf("engine: NewLayers has %d layers: give it 1 to %d", len(layers), MaxLayers)
	}
	l := &Layers[R]{layers: slices.Clone(layers)}
	for i, layer := range layers {
		if err := layer.validate(layers[:i]); err != nil {
			return nil, fmt.Errorf("engine: layer %d of %d: %w", i+1, len(layers), err)
		}
		if layer.perRequest {
			l.perRequest |= 1 << i
		}
		l.cores, l.observes = append(l.cores, layer.core), l.observes || layer.observe != nil
		l.inTurn = l.inTurn || layer.digest != nil || layer.core.steering.shedAbove > 0
	}
	return l, nil
}

func (l Layer[R]) validate(earlier []Layer[R]) error {
	switch {
	case l.core == nil:
		return errors.New("it has no limiter or no key: give By both")
	case l.core.name == "":
		return errors.New("its limiter has no name, which a decision needs to say who refused: set Config.Name")
	case slices.ContainsFunc(earlier, func(e Layer[R]) bool { return e.core != l.core && e.core.name == l.core.name }):
		return fmt.Errorf("another limiter is named %q too: give each its own Config.Name", l.core.name)
	}
	return nil
}

// Allow charges every layer a cost of 1 if that fits all of them with no delay, and
// reports whether it did.
func (l *Layers[R]) Allow(req R) bool {
	if l.inTurn || anyInShadow(l.cores) {
		return l.allowInTurn(req)
	}
	levels := make([]level, fewLayers)
	if len(l.layers) > fewLayers {
		levels = make([]level, MaxLayers)
	}
	v := verdict{speaker: -1, terse: true}
	for i := 0; i < len(l.layers) && v.refusers == 0; i++ {
		level := &levels[i]
		level.probe, level.isWord = l.layers[i].place(req)
		v.check(level, i, request{1, 0, peek})
	}
	if v.refusers == 0 {
		v.charge(levels[:len(l.layers)], costs{cost: 1}, 0)
	}
	if v.count(l.cores, 0); l.observes {
		l.observe(req, v.refusers)
	}
	return v.refusers == 0
}

// Take is [Layers.Acquire] for a caller who has no context, and waits out [Decision.Delay] by itself.
func (l *Layers[R]) Take(req R, n int64) (t Ticket) {
	_ = l.acquire(context.Background(), req, costs{uint64(n), l.perRequest}, false, &t) // that context never ends
	return t
}

// Acquire implements [Gate]. If several layers refuse, the decision is that of the one
// with the longest wait. If several delay, it waits out the longest.
func (l *Layers[R]) Acquire(ctx context.Context, req R, n int64) (t Ticket, err error) {
	err = l.acquire(ctx, req, costs{uint64(n), l.perRequest}, true, &t)
	return t, err
}

// acquire first asks with no patience, which spares most calls a look at the deadline.
func (l *Layers[R]) acquire(ctx context.Context, req R, c costs, waits bool, t *Ticket) error {
	if err := ctx.Err(); err != nil {
		return t.setCanceled(err)
	}
	if l.inTurn || anyInShadow(l.cores) {
		return l.acquireInTurn(ctx, req, c, waits, t)
	}
	levels := make([]level, fewLayers)
	if len(l.layers) > fewLayers {
		levels = make([]level, MaxLayers)
	}
	levels = levels[:len(l.layers)]
	for i := range levels {
		levels[i].probe, levels[i].isWord = l.layers[i].place(req)
	}
	var v verdict
	if v.decide(levels, c, 0); v.outcome == tooSlow {
		v.decide(levels, c, patienceOf(ctx))
	}
	if v.count(l.cores, 0); l.observes {
		l.observe(req, v.refusers)
	}
	v.issue(levels, c, t)
	return v.sleep(ctx, levels, waits, t)
}

// observe shows a request to the layers that track their top keys.
func (l *Layers[R]) observe(req R, refusers uint16) {
	for i, layer := range l.layers {
		if layer.observe != nil {
			layer.observe(req, refusers>>i&1 == 0)
		}
	}
}
