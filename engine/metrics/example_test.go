package metrics_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/metrics"
	"github.com/weir/weir/engine/rules"
)

func Example() {
	lim, err := engine.New(engine.Config[string]{Name: "api", Limit: engine.TokenBucket(100, time.Minute)})
	if err != nil {
		log.Fatal(err)
	}
	collector, err := metrics.New(lim)
	if err != nil {
		log.Fatal(err)
	}
	prometheus.MustRegister(collector)
	gate := metrics.Timed(collector, lim) // for the middleware, in place of lim

	defer prometheus.Unregister(collector)
	ticket, _ := gate.Acquire(context.Background(), "key", 1)
	fmt.Println(ticket.Allowed, testutil.CollectAndCount(collector, "weir_admitted_total"))
	// Output: true 1
}

func ExampleCollector_Set() {
	set, err := rules.New(strings.NewReader("rules: [{name: login, limit: 5/m}, {name: api, limit: 100/m}]"), rules.Options{})
	if err != nil {
		log.Fatal(err)
	}
	collector, _ := metrics.New()

	var limiters []metrics.Limiter
	for _, rule := range set.Rules() { // at the start, and after each reload
		limiters = append(limiters, rule.Limiter)
	}
	if err := collector.Set(limiters...); err != nil {
		log.Fatal(err)
	}

	fmt.Println(testutil.CollectAndCount(collector, "weir_admitted_total"))
	// Output: 2
}
