package rules

import (
	"math"
	"slices"
	"strings"

	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/internal/gates"
)

func (s *spec) hasRoute(text string) bool {
	return slices.ContainsFunc(s.match, func(c condition) bool {
		return slices.ContainsFunc(c.paths, func(p pattern) bool { return p.text == text })
	})
}

// route returns the first of the rule's paths that matches. Where backends could disagree on
// that, it returns the slowest, so that no spelling gains another route's plan.
func (r *Rule) route(req *request) (route string) {
	slowest := math.Inf(1)
	for i := range r.spec.match {
		c := &r.spec.match[i]
		if !c.holds(req, maybe) {
			continue
		}
		for _, p := range c.paths {
			switch {
			case !p.mayName(req.path):
			case req.path.spelling != tangled && p.names(req.path.segments, strings.EqualFold):
				return p.text
			default:
				if rate := gates.PerSecond(r.LimitOf(httplimit.Key{Text: p.text})); route == "" || rate < slowest {
					route, slowest = p.text, rate
				}
			}
		}
	}
	return route
}

// param returns the segment under a wildcard of the first path that matches.
func (r *Rule) param(req *request, wildcard string) string {
	for i := range r.spec.match {
		if c := &r.spec.match[i]; c.holds(req, maybe) {
			return c.pattern(req, maybe).value(req.path, wildcard)
		}
	}
	return ""
}
