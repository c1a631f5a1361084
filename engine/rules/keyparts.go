package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/net/http/httpguts"
)

type partKind string

const (
	addressPart partKind = "address"
	globalPart  partKind = "global"
	bearerPart  partKind = "bearer"
	hostPart    partKind = "host"
	methodPart  partKind = "method"
	routePart   partKind = "route"
	headerPart  partKind = "header"
	queryPart   partKind = "query"
	cookiePart  partKind = "cookie"
	paramPart   partKind = "param"
)

// A keyPart is one of the things that a rule counts by.
type keyPart struct {
	kind partKind
	name string
}

func (p keyPart) String() string { return strings.TrimSuffix(string(p.kind)+":"+p.name, ":") }

// key reads a part as "header:X-Key", or as "header: X-Key", which YAML makes a mapping.
func (r *reader) key(list *yaml.Node, match conditions) (parts []keyPart) {
	add := func(n *yaml.Node, kind, name string) {
		part := keyPart{partKind(strings.TrimSpace(kind)), strings.TrimSpace(name)}
		r.check(n, part.validate(match))
		parts = append(parts, part)
	}
	for n := range r.each(list, "key") {
		if n.Kind == yaml.MappingNode && len(n.Content) > 0 {
			r.pairs(n, "key", func(kind string, key, name *yaml.Node) { add(key, kind, r.text(name, kind)) })
		} else {
			kind, name, _ := strings.Cut(r.text(n, "key"), ":")
			add(n, kind, name)
		}
	}
	if len(parts) == 0 || len(parts) > 1 && slices.Contains(parts, keyPart{kind: globalPart}) {
		r.check(list, errors.New("a key must be global alone, or one or more other parts"))
	}
	return parts
}

func (p keyPart) validate(match conditions) error {
	switch p.kind {
	case addressPart, globalPart, bearerPart, hostPart, methodPart, routePart:
		if p.name != "" {
			return fmt.Errorf("the key %s takes no name", p.kind)
		}
	case headerPart, queryPart, cookiePart, paramPart:
		if p.name == "" {
			return fmt.Errorf("the key %s needs a name, as in %[1]s:NAME", p.kind)
		}
	default:
		return fmt.Errorf("unknown key %.80q: use address, header:NAME, bearer, query:NAME, cookie:NAME, param:NAME, route, host, method or global, or a list of them", p.kind)
	}
	everyPath := func(fits func(pattern) bool) bool {
		return match != nil && !slices.ContainsFunc(match, func(c condition) bool {
			return c.paths == nil || slices.ContainsFunc(c.paths, func(p pattern) bool { return !fits(p) })
		})
	}
	switch {
	case p.kind == headerPart:
		return checkHeaderName(p.name)
	case p.kind == cookiePart && !httpguts.ValidHeaderFieldName(p.name), p.kind == queryPart && strings.Contains(p.name, ", "):
		return fmt.Errorf("%.80q is not one name: for several parts, write a list in brackets", p.name)
	case p.kind == routePart && !everyPath(func(pattern) bool { return true }):
		return errors.New("the key route is the path that matched, so each of the rule's matches needs one")
	case p.kind == paramPart && !everyPath(func(path pattern) bool { return slices.Contains(path.segments, "{"+p.name+"}") }):
		return fmt.Errorf("the key %.80q needs a segment %.80q in every path that the rule matches", p, "{"+p.name+"}")
	}
	return nil
}
