package rules

import (
	"slices"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/internal/gates"
)

type layers = engine.Layers[[]Match]

// A group is rules that have applied to one request, as layers.
type group struct {
	rules []*Rule
	*layers
}

// groups remembers recent ones. Clients choose which rules match, so it cannot keep them all.
type groups struct{ gates.Memo[group] }

func (gs *groups) layersOf(matches []Match) *layers {
	var hash uint64
	for _, m := range matches {
		hash = (hash + m.Rule.index + 1) * gates.Scramble
	}
	fits := func(g *group) bool {
		return slices.EqualFunc(g.rules, matches, func(r *Rule, m Match) bool { return r == m.Rule })
	}
	if g := gs.Find(hash, fits); g != nil {
		return g.layers
	}
	g, each := new(group), make([]engine.Layer[[]Match], len(matches))
	for i, m := range matches {
		g.rules, each[i] = append(g.rules, m.Rule), m.Rule.layer
	}
	g.layers, _ = engine.NewLayers(each...) // the names are distinct
	gs.Keep(hash, g)
	return g.layers
}

// keyAmong is the key function of a rule's layer.
func (r *Rule) keyAmong(matches []Match) httplimit.Key {
	for matches[0].Rule != r {
		matches = matches[1:]
	}
	return matches[0].Key
}
