package metrics

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/gates"
)

// timedEvery is how many decisions there are for each that is timed. Two readings of the clock
// cost more than a decision does.
const timedEvery = 64

// A timing is a family of histograms.
type timing struct {
	name, help string
	buckets    []float64
}

func newTiming(name, help string, buckets ...float64) timing {
	describe(name, help)
	return timing{name, help, buckets}
}

var (
	waitTime = newTiming("wait_seconds", "Delays that admitted requests waited out.",
		.001, .005, .025, .1, .25, .5, 1, 2.5, 5, 10, 30, 60)
	decisionTime = newTiming("decision_seconds", "Time to decide a request that is not delayed, for a random one in 64.",
		250e-9, 1e-6, 5e-6, 25e-6, 100e-6, 500e-6, .001, .005, .025, .1, .25, 1)
)

func (t timing) histogram(limiter string) prometheus.Histogram {
	options := prometheus.HistogramOpts{Name: "weir_" + t.name, Help: t.help, Buckets: t.buckets}
	return prometheus.NewHistogramVec(options, []string{"limiter"}).WithLabelValues(limiter).(prometheus.Histogram)
}

// Timed returns a gate that records, in a collector, how long requests wait and how long a sample
// of them take to decide. Each counts under the limiter that its decision names.
func Timed[R any](c *Collector, gate engine.Gate[R]) engine.Gate[R] {
	t := timed[R]{c, gate}
	if w, books := gate.(gates.Waiter[R]); books {
		return timedWaiter[R]{t, w}
	}
	return t
}

type timed[R any] struct {
	collector *Collector
	gate      engine.Gate[R]
}

func (t timed[R]) Acquire(ctx context.Context, req R, n int64) (ticket engine.Ticket, err error) {
	var start time.Time
	if rand.Uint32()%timedEvery == 0 {
		start = time.Now()
	}
	if ticket, err = t.gate.Acquire(ctx, req, n); err == nil && (ticket.Delay > 0 || !start.IsZero()) {
		t.collector.record(&ticket.Decision, start)
	}
	return ticket, err
}

// A timedWaiter keeps a limiter's Wait, by which adapters that pace serve callers in order.
type timedWaiter[R any] struct {
	timed[R]
	waiter gates.Waiter[R]
}

func (t timedWaiter[R]) Wait(ctx context.Context, req R, n int64) (ticket engine.Ticket, err error) {
	if ticket, err = t.waiter.Wait(ctx, req, n); err == nil && ticket.Delay > 0 {
		t.collector.record(&ticket.Decision, time.Time{})
	}
	return ticket, err
}

// record takes a decision that was delayed, or else was timed from start.
func (c *Collector) record(d *engine.Decision, start time.Time) {
	took := time.Since(start)
	switch w, known := (*c.watched.Load())[labelOf(d.Name)]; {
	case !known:
	case d.Delay > 0:
		w.wait.Observe(d.Delay.Seconds())
	default:
		w.decision.Observe(took.Seconds())
	}
}
