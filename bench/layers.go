//go:build unix

package main

import (
	"context"
	"errors"

	"github.com/weir/weir/engine"
)

// layered contenders hold a request to three limits: the cell's on its address, and
// ones too deep to drain on its tenant and on everyone.
var layered = []contender{
	{name: "Layers Allow", role: ours, make: weir{}.makeLayers},
	{name: "Layers Acquire", role: ours, make: weir{verb: acquire}.makeLayers},
	{name: "3 rate+mutex", role: peer, make: thrice(newRateWithMutex)},
	{name: "3 rate+xsync", role: peer, make: thrice(newRateWithXsync)},
	{name: "3 sethvargo", role: peer, make: thrice(newSethvargo)},
	{name: "3 throttled", role: peer, make: thrice(newThrottled)},
	{name: "3 ulule", role: peer, make: thrice(newUlule)},
	{name: "3 httprate", role: peer, make: thrice(newHttprate)},
}

var deep = cell{regime: admitting}.setup()

func clientOf(key string) string { return key }
func tenantOf(key string) string { return key[:3] } // 256 of them
func everyone(string) string     { return "everyone" }

func (w weir) makeLayers(s Setup) (limiter, error) {
	budget := engine.NewBudget(512 << 20)
	var failed error
	layer := func(name string, s Setup, key func(string) string) engine.Layer[string] {
		limit, limitErr := s.limit(w.algorithm)
		lim, err := engine.New(engine.Config[string]{Name: name, Limit: limit, Budget: budget})
		failed = errors.Join(failed, limitErr, err)
		return engine.By(lim, key)
	}
	layers, err := engine.NewLayers(layer("client", s, clientOf), layer("tenant", deep, tenantOf), layer("global", deep, everyone))
	if w.verb == acquire {
		return through(layers), errors.Join(failed, err)
	}
	return limiter{allow: func(key string) bool { return layers.Allow(key) }}, errors.Join(failed, err)
}

// thrice stops at the first limit that refuses, and gives nothing back to those before.
func thrice(newPeer func(Setup) (limiter, error)) func(Setup) (limiter, error) {
	return func(s Setup) (limiter, error) {
		client, clientErr := newPeer(s)
		tenant, tenantErr := newPeer(deep)
		global, globalErr := newPeer(deep)
		return limiter{allow: func(key string) bool {
			return client.allow(clientOf(key)) && tenant.allow(tenantOf(key)) && global.allow(everyone(key))
		}}, errors.Join(clientErr, tenantErr, globalErr)
	}
}

func (s *session) layers(ctx context.Context) error {
	return s.beside(ctx, "layers", layered, "Three limits a request, in nanoseconds. A peer makes three calls, or one if that refuses.")
}
