package rules

import (
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v4"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/lease"
)

const maxRules = 1000

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// A file is a rule file that has been checked.
type file struct {
	exempt conditions
	rules  []*spec
}

// A spec is one rule, as it is written.
type spec struct {
	line          int
	name          string
	match, exempt conditions
	key           []keyPart
	limit         engine.Limit
	shadow        bool
	members       []member
}

// parse takes whether the limits are for an authority.
func parse(from io.Reader, isShared bool) (*file, error) {
	root, err := readDocument(from)
	if err != nil {
		return nil, err
	}
	r := reader{isShared: isShared}
	var f file
	var list *yaml.Node
	r.fields(root, "the file", fields{
		"exempt": func(n *yaml.Node) { f.exempt = r.exemptions(n) },
		"rules":  func(n *yaml.Node) { list = n },
	})
	switch {
	case list == nil || isNull(list):
		r.check(root, errors.New(`the file has no rules: to limit nothing, write "rules: []"`))
	case !r.isBlank(list):
		f.rules = r.rules(list)
	}
	return &f, r.err
}

func (r *reader) rules(list *yaml.Node) (specs []*spec) {
	if r.resolve(list).Kind != yaml.SequenceNode {
		r.check(list, errors.New(`rules must be a list: begin each with "- name:"`))
	}
	lines := map[string]int{}
	for n := range r.each(list, "rules") {
		s := r.rule(n)
		if earlier := lines[s.name]; earlier != 0 {
			r.check(n, fmt.Errorf("the rule on line %d is named %q too", earlier, s.name))
		}
		if specs, lines[s.name] = append(specs, s), s.line; len(specs) > maxRules {
			r.check(n, fmt.Errorf("there are over %d rules: for many limits on one kind of key, use plans", maxRules))
		}
	}
	return specs
}

func (r *reader) rule(n *yaml.Node) *spec {
	s := &spec{line: n.Line, key: []keyPart{{kind: addressPart}}}
	var key, plans, overrides *yaml.Node // these depend on other fields
	r.fields(n, "a rule", fields{
		"name": func(n *yaml.Node) {
			if s.name = r.text(n, "name"); !validName.MatchString(s.name) {
				r.check(n, fmt.Errorf("the name %.80q must be up to 64 letters and digits, with ., _ or - after the first", s.name))
			}
		},
		"match":     func(n *yaml.Node) { s.match = r.conditions(n, "match") },
		"exempt":    func(n *yaml.Node) { s.exempt = r.exemptions(n) },
		"limit":     func(n *yaml.Node) { s.limit = r.limit(n) },
		"key":       func(n *yaml.Node) { key = n },
		"plans":     func(n *yaml.Node) { plans = n },
		"overrides": func(n *yaml.Node) { overrides = n },
		"shadow": func(n *yaml.Node) {
			if text := r.text(n, "shadow"); r.err == nil && n.Decode(&s.shadow) != nil {
				r.check(n, fmt.Errorf("shadow is %.80q: write true or false", text))
			}
		},
	})
	if s.name == "" {
		r.check(n, errors.New("the rule has no name, by which its usage is kept"))
	} else if s.limit == (engine.Limit{}) {
		r.check(n, fmt.Errorf(`the rule %q has no limit: add one, such as "limit: 100/m"`, s.name))
	}
	if key != nil {
		s.key = r.key(key, s.match)
	}
	if r.err == nil {
		s.members = r.readMembers(plans, overrides, s)
	}
	return s
}

func (r *reader) limit(n *yaml.Node) engine.Limit {
	limit, err := engine.ParseLimit(r.text(n, "the limit"))
	if r.check(n, err); r.isShared && limit.Count() > 0 {
		r.check(n, lease.ValidatePeriod(limit.Period()))
	}
	return limit
}
