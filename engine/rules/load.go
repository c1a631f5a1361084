package rules

import (
	"errors"
	"fmt"
	"io"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
)

// load does all that can fail before it changes a limit.
func (s *Set) load(from io.Reader, state *state) error {
	f, err := parse(from, s.options.Authority != nil)
	if err != nil {
		return err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	old := s.current.Load().rules
	before := make(map[string]*Rule, len(old))
	for _, r := range old {
		before[r.spec.name] = r
	}

	next, shared := &table{exempt: f.exempt}, new(groups)
	for _, spec := range f.rules {
		r, err := s.prepare(spec, before[spec.name], state)
		if err != nil {
			closeExcept(next.rules, old)
			return err
		}
		r.index, r.groups = uint64(len(next.rules)), shared
		next.rules = append(next.rules, r)
	}
	for _, r := range next.rules {
		if before[r.spec.name] != nil { // a new limiter's clock starts at its first decision
			r.takeEffect()
		}
	}
	s.current.Store(next)
	closeExcept(old, next.rules)
	return nil
}

// prepare returns a rule that has a limiter.
func (s *Set) prepare(spec *spec, before *Rule, state *state) (r *Rule, err error) {
	r = &Rule{spec: spec, clients: s.options.Clients, key: newKeyReader(spec.key)}
	if r.own, err = newDirectory(spec.members, r.clients); err != nil {
		return nil, err
	}
	if before == nil {
		r.consulted = atomic.NewPointer(r.own)
		r.Limiter, err = state.restore(s.config(spec, r.consulted))
	} else {
		r.Limiter, r.consulted = before.Limiter, before.consulted
	}
	if err != nil {
		return nil, blame(spec, err)
	}
	r.layer = engine.By(r.Limiter, r.keyAmong)
	return r, nil
}

func (s *Set) config(spec *spec, limits *atomic.Pointer[directory]) engine.Config[httplimit.Key] {
	o := &s.options
	return engine.Config[httplimit.Key]{
		Name: spec.name, Limit: spec.limit, Shadow: spec.shadow,
		LimitFunc: func(key httplimit.Key) engine.Limit { return limits.Load().findLimit(key) },
		Budget:    s.budget, Snapshots: o.StateFile != "",
		TopKeys: o.TopKeys, Authority: o.Authority, Prefetch: o.Prefetch, Clock: o.Clock,
	}
}

// takeEffect cannot fail, since the reader has validated every limit.
func (r *Rule) takeEffect() {
	r.consulted.Store(r.own)
	_ = r.Limiter.SetLimit(r.spec.limit)
	r.Limiter.SetShadow(r.spec.shadow)
}

func blame(spec *spec, err error) error {
	if errors.As(err, new(*stateError)) {
		return err
	}
	return &Error{spec.line, fmt.Errorf("the rule %q: %w", spec.name, err)}
}
