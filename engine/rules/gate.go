package rules

import (
	"context"
	"net/http"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
)

// A Match is a rule that applies to a request, and the request's key under it.
type Match struct {
	Rule *Rule
	Key  httplimit.Key
}

// Acquire implements [engine.Gate]. It charges every rule that applies, or none.
func (s *Set) Acquire(ctx context.Context, r *http.Request, n int64) (engine.Ticket, error) {
	switch matches := s.Matches(r, make([]Match, 0, 4)); len(matches) {
	case 0:
		return s.free.Acquire(ctx, true, n)
	case 1:
		return matches[0].Rule.Limiter.Acquire(ctx, matches[0].Key, n)
	default:
		kept := append([]Match(nil), matches...) // so that a single match needs no allocation
		return together(kept, func(l *layers) (engine.Ticket, error) { return l.Acquire(ctx, kept, n) })
	}
}

// Matches appends to a slice what a request counts against, and charges nothing.
func (s *Set) Matches(r *http.Request, matches []Match) []Match {
	t, req := s.current.Load(), request{Request: r, clients: s.options.Clients}
	if t.exempt.hold(&req, surely) {
		return matches
	}
	for _, rule := range t.rules {
		if spec := rule.spec; (spec.match == nil || spec.match.hold(&req, maybe)) && !spec.exempt.hold(&req, surely) {
			matches = append(matches, Match{rule, rule.keyOf(&req)})
		}
	}
	return matches
}

// Take is [Set.Acquire] for a caller who has a request's [Set.Matches], and waits out
// [engine.Decision.Delay] by itself.
func (s *Set) Take(matches []Match, n int64) engine.Decision {
	switch len(matches) {
	case 0:
		return s.free.Take(true, n)
	case 1:
		return matches[0].Rule.Limiter.Take(matches[0].Key, n)
	default:
		ticket, _ := together(matches, func(l *layers) (engine.Ticket, error) { return l.Take(matches, n), nil })
		return ticket.Decision
	}
}

// together charges rules as layers. More than fit one [engine.Layers] are charged a group at a
// time, and the ticket is that of the group with the least remaining.
func together(matches []Match, charge func(*layers) (engine.Ticket, error)) (engine.Ticket, error) {
	group := matches[:min(len(matches), engine.MaxLayers)]
	first, err := charge(group[0].Rule.groups.layersOf(group))
	if !first.Allowed || len(matches) == len(group) {
		return first, err
	}
	rest, err := together(matches[len(group):], charge)
	if !rest.Allowed {
		first.Cancel()
		return rest, err
	}
	delay := max(first.Delay, rest.Delay)
	if first.Shadow || !rest.Shadow && rest.Remaining < first.Remaining {
		first = rest
	}
	first.Delay = delay
	return first, nil
}
