package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/adaptive"
	check "github.com/weir/weir/engine/internal/adaptertest"
	"github.com/weir/weir/engine/internal/gates"
	"github.com/weir/weir/engine/metrics"
	"github.com/weir/weir/fuzz/program"
)

type config = engine.Config[int]

func scrape(t *testing.T, c *metrics.Collector) string {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(c)
	w := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	check.Equal(t, "the scrape's status", w.Code, 200)
	return w.Body.String()
}

func has(t *testing.T, page string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		check.Equal(t, line, strings.Contains(page, "\n"+line+"\n"), true)
	}
}

// everything returns a collector that has every series.
func everything(t *testing.T) *metrics.Collector {
	clock := check.Clock()
	lim := check.Open(t, "100/s", config{Name: "api", Clock: clock, Authority: engine.NewLocalAuthority(clock)})
	overloaded := adaptive.Func(func() (float64, error) { return 2, nil })
	controller := check.Must(adaptive.New(adaptive.Config{Limiter: lim, Signals: []adaptive.Signal{overloaded}, Clock: clock}))
	t.Cleanup(func() { controller.Close() })
	lim.Allow(1)
	clock.Advance(time.Second)
	c := check.Must(metrics.New(lim))
	check.Equal(t, "Follow", c.Follow(lim, controller), nil)
	return c
}

func TestTheSeriesShowWhatTheLimiterDid(t *testing.T) {
	lim := check.Open(t, "120/m burst=10", config{Name: "api", Clock: check.Clock()})
	for key, cost := range []int64{1, 5, 10, 11} {
		lim.Take(key, cost)
	}
	lim.Allow(2)
	check.Equal(t, "Throttle", lim.Throttle(0.5), nil)
	free := check.Open(t, "unlimited", config{Shadow: true})
	page := scrape(t, check.Must(metrics.New(lim, free, check.Open(t, "0/s", config{Name: "\"\n\xff"}))))
	has(t, page, `weir_admitted_total{limiter="api"} 3`, `weir_denied_total{limiter="api",reason="over-limit"} 1`,
		`weir_denied_total{limiter="api",reason="never-fits"} 1`, `weir_limit_per_second{limiter="api"} 1`, `weir_limit_burst{limiter="api"} 10`,
		`weir_keys{limiter="api"} 3`, `weir_keys_by_level{limiter="api",used="0.5"} 1`, `weir_keys_by_level{limiter="api",used="0.9"} 1`,
		`weir_limit_per_second{limiter="default"} +Inf`, `weir_shadow{limiter="default"} 1`, "weir_limit_per_second{limiter=\"\\\"\\n\ufffd\"} 0")
	check.Equal(t, "has an authority's series", strings.Contains(page, "weir_authority"), false)

	has(t, scrape(t, everything(t)), `weir_authority_up{limiter="api"} 1`, `weir_authority_nodes{limiter="api"} 1`,
		`weir_adaptive_load{limiter="api"} 2`, `weir_adaptive_up{limiter="api"} 1`)
}

func TestAMillionKeysHaveAsManySeriesAsOne(t *testing.T) {
	lim := check.Open(t, "10/h", config{Name: "api", TopKeys: true})
	c := check.Must(metrics.New(lim))
	gate := metrics.Timed(c, lim)
	check.Must(gate.Acquire(t.Context(), 0, 1))
	before := testutil.CollectAndCount(c)
	for key := range 1_000_000 {
		check.Must(gate.Acquire(t.Context(), key, int64(key%12)))
	}
	check.Equal(t, "series", testutil.CollectAndCount(c), before)
	timed := check.Must(strconv.Atoi(regexp.MustCompile(`weir_decision_seconds_count.* (\d+)`).FindStringSubmatch(scrape(t, c))[1]))
	check.Equal(t, fmt.Sprint(timed, " is about one in 64"), timed > 14_000 && timed < 17_000, true)
}

func TestWaitsAreRecordedThroughAReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue, gone := check.Open(t, "1/s leaky-bucket", config{Name: "queue"}), check.Open(t, "1/s", config{Name: "gone"})
		c := check.Must(metrics.New(queue, gone))
		gate := metrics.Timed(c, queue)
		check.Must(gate.Acquire(t.Context(), 0, 1))
		check.Must(gate.Acquire(t.Context(), 0, 1))
		check.Equal(t, "Set", c.Set(queue), nil)
		check.Must(gate.(gates.Waiter[int]).Wait(t.Context(), 0, 1))
		page := scrape(t, c)
		has(t, page, `weir_wait_seconds_sum{limiter="queue"} 2`, `weir_wait_seconds_count{limiter="queue"} 2`)
		check.Equal(t, "has the limiter that was dropped", strings.Contains(page, "gone"), false)
	})
}

func TestNamesMustBeKnownAndDistinct(t *testing.T) {
	lim := check.Open(t, "1/s", config{})
	_, err := metrics.New(lim, check.Open(t, "1/s", config{Name: "default"}))
	check.Fails(t, err, `two limiters are named "default"`)
	check.Fails(t, check.Must(metrics.New()).Follow(lim, nil), "New or Set first")
}

func TestPromtoolAcceptsTheSeriesAndTheAlerts(t *testing.T) {
	for _, args := range []string{"check metrics", "check rules alerts.yml", "test rules testdata/alerts_test.yml"} {
		cmd := program.Command(t, "promtool", strings.Fields(args)...)
		cmd.Stdin = strings.NewReader(scrape(t, everything(t)))
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, output)
		}
	}
}

func TestTheAlertsAndTheDocsNameTheSeriesThatExist(t *testing.T) {
	names := regexp.MustCompile(`[^:]\b(weir_[a-z_]+)`)
	page := scrape(t, everything(t)) + " weir_reload_ok weir_save_ok " // those are weir serve's
	for _, match := range names.FindAllStringSubmatch(string(check.Must(os.ReadFile("alerts.yml"))), -1) {
		name := match[1]
		check.Equal(t, "the collector has "+name, strings.Contains(page, name+"{") || strings.Contains(page, name+" "), true)
	}
	docs := string(check.Must(os.ReadFile("../../docs/metrics.md")))
	for _, match := range regexp.MustCompile(`# TYPE (\w+)`).FindAllStringSubmatch(page, -1) {
		check.Equal(t, "the docs have "+match[1], strings.Contains(docs, "`"+match[1]+"`"), true)
	}
}
