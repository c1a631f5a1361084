package rules

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/gates"
)

// A member is a key that has a plan's limit, or an override. A key is named by its first part: a
// value, or a network if that part is the address.
type member struct {
	line    int
	value   string
	network netip.Prefix
	limit   engine.Limit
	// plan is the plan's name. isOverride is set instead if the member takes precedence over a plan's.
	plan       string
	isOverride bool
}

// readMembers returns the overrides last.
func (r *reader) readMembers(plans, overrides *yaml.Node, s *spec) (members []member) {
	readMember := func(n *yaml.Node) member {
		m, err := s.member(r.text(n, "a key"))
		r.check(n, err)
		m.line = n.Line
		return m
	}
	if plans != nil && !r.isBlank(plans) {
		r.pairs(plans, "plans", func(name string, key, plan *yaml.Node) {
			var limit engine.Limit
			firstIndex := len(members)
			r.fields(plan, "a plan", fields{
				"limit": func(n *yaml.Node) { limit = r.limit(n) },
				"keys": func(list *yaml.Node) {
					if r.isBlank(list) {
						return
					}
					for n := range r.each(list, "keys") {
						members = append(members, readMember(n))
					}
				},
			})
			if limit == (engine.Limit{}) {
				r.check(key, fmt.Errorf("the plan %.80q has no limit", name))
			}
			for i := firstIndex; i < len(members); i++ {
				members[i].plan, members[i].limit = name, limit
			}
		})
	}
	if overrides != nil && !r.isBlank(overrides) {
		r.pairs(overrides, "overrides", func(_ string, key, limit *yaml.Node) {
			m := readMember(key)
			m.limit, m.isOverride = r.limit(limit), true
			members = append(members, m)
		})
	}
	return members
}

// member spells a key as a request's is spelled, and refuses one that no request can have.
func (s *spec) member(text string) (m member, err error) {
	switch m.value = text; s.key[0].kind {
	case globalPart:
		err = errors.New("a global rule has one key, and so no plans or overrides")
	case addressPart:
		m.network, err = gates.ParseNetwork(text)
		m.value = m.network.String()
	case methodPart:
		m.value, err = parseMethod(text)
	case hostPart:
		if m.value, err = parseHost(text); strings.HasPrefix(text, "*") {
			err = fmt.Errorf("%.80q is not one host: for all that it matches, write a rule", text)
		}
	case routePart:
		if !s.hasRoute(text) {
			err = fmt.Errorf("the route %.80q is not one of the rule's paths", text)
		}
	}
	return m, err
}
