//go:build linux

package soak_test

import (
	"fmt"
	"sync"
)

// A watch holds one key between a ceiling and a floor.
type watch struct {
	soak *soak
	name string

	mu      sync.Mutex
	ceiling ceiling
	floor   *floor // nil for a key that something else may hold back

	granted, stretches int64
	fullest, leanest   float64
}

// watchFromAbove returns a watch that has no floor.
func (s *soak) watchFromAbove(name string, c ceiling) *watch {
	w := &watch{soak: s, name: name, ceiling: c}
	s.watches = append(s.watches, w)
	return w
}

func (s *soak) watch(name string, c ceiling, t *terms) *watch {
	w := s.watchFromAbove(name, c)
	w.floor = &floor{terms: t, last: now()}
	return w
}

// record takes a call that began before, and has just ended.
func (w *watch) record(before instant, cost int64, allowed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	g := grant{before: before, after: now()}
	if allowed {
		g.cost, w.granted = cost, w.granted+cost
		if w.fullest = max(w.fullest, w.ceiling.add(g)); w.fullest > 1 {
			w.soak.fail(fmt.Errorf("%s was granted %.3f of its capacity", w.name, w.fullest))
		}
	}
	if w.floor == nil {
		return
	}
	if served, ended := w.floor.add(g.after, cost, g.cost); ended {
		if w.stretches++; w.stretches == 1 || served < w.leanest {
			w.leanest = served
		}
		if served < leastServed {
			w.soak.fail(fmt.Errorf("%s was granted only %.2f of its due", w.name, served))
		}
	}
}

// judged reports whether both of its checks have had something to check.
func (w *watch) judged() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.granted > 0 && (w.floor == nil || w.stretches > 0)
}

func (w *watch) String() string {
	text := fmt.Sprintf("%-44s %7d granted, at most %.3f of the capacity", w.name, w.granted, w.fullest)
	if w.floor != nil {
		text += fmt.Sprintf(", at least %.2f of the due", w.leanest)
	}
	return text
}
