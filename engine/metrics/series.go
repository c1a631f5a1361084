package metrics

import (
	"math"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/gates"
	"github.com/weir/weir/engine/prefetch"
)

// families has every description that a collector uses.
var families []*prometheus.Desc

func describe(name, help string, labels ...string) *prometheus.Desc {
	d := prometheus.NewDesc("weir_"+name, help, append([]string{"limiter"}, labels...), nil)
	families = append(families, d)
	return d
}

var (
	admitted  = describe("admitted_total", "Requests admitted.")
	denied    = describe("denied_total", "Requests denied or, in shadow mode, that would have been.", "reason")
	rate      = describe("limit_per_second", "The rate in force for keys on no plan, after any throttle.")
	burst     = describe("limit_burst", "The largest cost that the configured limit admits.")
	throttle  = describe("throttle_ratio", "The share of the configured limits that is in force.")
	shadow    = describe("shadow", "1 in shadow mode.")
	keys      = describe("keys", "Keys in memory.")
	levels    = describe("keys_by_level", "Keys by the tenth of their capacity that they have used, from a sample.", "used")
	evictions = describe("evictions_total", "Idle keys dropped.")
	memory    = describe("memory_bytes", "Memory held, of the cap.")
	overflow  = describe("overflow_total", "Requests decided approximately, for want of memory.")

	authorityUp = describe("authority_up", "0 until the authority has gone a second without a failure.")
	nodes       = describe("authority_nodes", "Nodes that share the limit.")
	exchanges   = describe("authority_exchanges_total", "Batches sent to the authority.")
	requests    = describe("authority_requests_total", "Requests in those batches.")
	failures    = describe("authority_failures_total", "Requests that got an error, or no reply in time.")
	degraded    = describe("degraded_total", "Requests that the outage policy decided.")
	leased      = describe("leased_tokens_total", "Tokens fetched ahead in leases.")
	handedBack  = describe("handed_back_tokens_total", "Leased tokens that were not spent.")

	adaptiveLoad = describe("adaptive_load", "The worst load signal. Above 1 is overload, and NaN is no reading.")
	adaptiveUp   = describe("adaptive_up", "0 if a load signal, or the last adjustment, failed.")
)

// A scrape takes the samples of one limiter.
type scrape struct {
	out     chan<- prometheus.Metric
	limiter string
}

func (s scrape) sample(d *prometheus.Desc, kind prometheus.ValueType, value float64, labels []string) {
	s.out <- prometheus.MustNewConstMetric(d, kind, value, append([]string{s.limiter}, labels...)...)
}

func (s scrape) count(d *prometheus.Desc, value int64, labels ...string) {
	s.sample(d, prometheus.CounterValue, float64(value), labels)
}

func (s scrape) gauge(d *prometheus.Desc, value float64, labels ...string) {
	s.sample(d, prometheus.GaugeValue, value, labels)
}

func (s scrape) flag(d *prometheus.Desc, set bool) {
	if set {
		s.gauge(d, 1)
	} else {
		s.gauge(d, 0)
	}
}

func (w watch) collect(s scrape) {
	stats := w.limiter.Stats()
	s.count(admitted, stats.Admitted)
	for reason := engine.OverLimit; int(reason) < len(stats.DeniedFor); reason++ {
		s.count(denied, stats.DeniedFor[reason], reason.String())
	}
	limit, capacity := w.limiter.Limit(), math.Inf(1)
	if limit != engine.Unlimited() {
		capacity = float64(limit.Burst())
	}
	s.gauge(rate, gates.PerSecond(limit)*stats.Throttle)
	s.gauge(burst, capacity)
	s.gauge(throttle, stats.Throttle)
	s.flag(shadow, stats.Shadow)

	s.gauge(keys, float64(stats.Keys))
	for tenth, count := range w.limiter.Levels() {
		s.gauge(levels, float64(count), strconv.FormatFloat(float64(tenth)/10, 'f', 1, 64))
	}
	s.count(evictions, stats.Evictions)
	s.gauge(memory, float64(stats.Bytes))
	s.count(overflow, stats.Overflow)
	s.out <- w.wait
	s.out <- w.decision

	if stats.Authority.Nodes > 0 {
		s.authority(stats.Authority)
		s.count(degraded, stats.Degraded)
	}
	if w.controller != nil {
		status := w.controller.Status()
		s.gauge(adaptiveLoad, status.Load)
		s.flag(adaptiveUp, status.Err == nil)
	}
}

func (s scrape) authority(status prefetch.Status) {
	s.flag(authorityUp, status.Err == nil)
	s.gauge(nodes, float64(status.Nodes))
	s.count(exchanges, status.Exchanges)
	s.count(requests, status.Requests)
	s.count(failures, status.Failures)
	s.count(leased, status.Leased)
	s.count(handedBack, status.HandedBack)
}
