// Package metrics shows limiters to Prometheus.
//
// A [Collector] reads their statistics at each scrape, and so costs a decision nothing. [Timed]
// adds how long requests wait, and [Collector.Follow] the load that an adaptive limit sees.
//
// Series are labelled with a limiter's name, and never with a key or a plan. docs/metrics.md lists
// them, and alerts.yml, in this directory, has rules for them.
package metrics

import (
	"cmp"
	"fmt"
	"maps"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/atomic"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/adaptive"
)

// A Limiter is an [engine.Limiter] of any key type.
type Limiter interface {
	Name() string
	Limit() engine.Limit
	Stats() engine.Stats
	Levels() [10]int64
}

// A Collector is a [prometheus.Collector] for any number of limiters: register only one. It is
// safe for concurrent use.
type Collector struct {
	changing sync.Mutex
	watched  atomic.Pointer[map[string]watch]
}

// A watch is what is collected under one name.
type watch struct {
	limiter        Limiter
	controller     *adaptive.Controller
	wait, decision prometheus.Histogram
}

// New returns a collector of limiters that have different names. One with none is "default".
func New(limiters ...Limiter) (*Collector, error) {
	c := new(Collector)
	c.watched.Store(new(map[string]watch))
	if err := c.Set(limiters...); err != nil {
		return nil, err
	}
	return c, nil
}

// Set replaces the limiters, as after rules are reloaded. A name that stays keeps its histograms.
func (c *Collector) Set(limiters ...Limiter) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	before, after := *c.watched.Load(), make(map[string]watch, len(limiters))
	for _, limiter := range limiters {
		name := labelOf(limiter.Name())
		if _, taken := after[name]; taken {
			return fmt.Errorf("metrics: two limiters are named %q: give each its own Config.Name", name)
		}
		w, known := before[name]
		if !known {
			w.wait, w.decision = waitTime.histogram(name), decisionTime.histogram(name)
		}
		w.limiter = limiter
		after[name] = w
	}
	c.watched.Store(&after)
	return nil
}

// Follow adds the signal of the controller that moves one of the limiters.
func (c *Collector) Follow(limiter Limiter, controller *adaptive.Controller) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	name, watched := labelOf(limiter.Name()), maps.Clone(*c.watched.Load())
	w, known := watched[name]
	if !known {
		return fmt.Errorf("metrics: the collector has no limiter named %q: give it to New or Set first", name)
	}
	w.controller = controller
	watched[name] = w
	c.watched.Store(&watched)
	return nil
}

// Describe implements [prometheus.Collector].
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	for _, family := range families {
		out <- family
	}
}

// Collect implements [prometheus.Collector].
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	for name, w := range *c.watched.Load() {
		w.collect(scrape{out, name})
	}
}

// labelOf returns valid UTF-8, as a label must be.
func labelOf(name string) string { return string([]rune(cmp.Or(name, "default"))) }
