//go:build unix

package main

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/fuzz/program"
	"github.com/weir/weir/fuzz/redistest"
)

func TestTwoProcessesAndOneRedisHoldOneLimitUnderWrk(t *testing.T) {
	redistest.SkipIfShort(t)
	program.Need(t, "wrk")
	const rate, burst, lease, seconds = 500, 100, 0.1, 3
	var arrived atomic.Int64
	app, redis := upstream(t, func(http.ResponseWriter, *http.Request) { arrived.Add(1) }), redistest.Start(t)
	var servers [2]*server
	for i := range servers {
		servers[i] = startServer(t, "--limit=500/s burst=100", "--redis=redis://"+redis.Addr, "--nodes=2", "--upstream", app)
	}

	start := time.Now()
	var loads sync.WaitGroup
	for _, s := range servers {
		loads.Go(func() {
			contains(t, string(must(program.Command(t, "wrk", "-t1", "-c8", "-d3s", s.url).Output())), "Non-2xx")
		})
	}
	loads.Wait()
	most := burst + rate*(time.Since(start).Seconds()+lease)
	t.Logf("%d arrived, of at most %.0f", arrived.Load(), most)
	// On a machine that stalls, the bucket overflows.
	if got := float64(arrived.Load()); got > most || got < rate*seconds/2 {
		t.Errorf("%v requests arrived, want about %d and at most %.0f", got, burst+rate*seconds, most)
	}
	for _, s := range servers {
		page := ask(t, "GET", s.admin+"/metrics").body
		same(t, "this one admitted none", strings.Contains(page, `weir_admitted_total{limiter="default"} 0`), false)
		contains(t, page, `weir_authority_nodes{limiter="default"} 2`)
	}
}

func TestWithoutRedisItKeepsLimitingAndSaysSo(t *testing.T) {
	redis := redistest.Start(t)
	s := startServer(t, "--limit=6/h", "--redis=redis://"+redis.Addr, "--trusted-proxy=127.0.0.1")
	same(t, "with Redis", passing(t, "GET", s.url), 6)
	contains(t, ask(t, "DELETE", s.admin+"/key?address=127.0.0.1").body, `"remaining":6`)
	redis.Kill()
	same(t, "without", passing(t, "GET", s.url, "X-Forwarded-For", "203.0.113.7"), 6)
	health := ask(t, "GET", s.admin+"/health")
	same(t, "health", health.status, 200)
	contains(t, health.body, "degraded", "redis")
}

func TestRedisURLsOfSentinelAndCluster(t *testing.T) {
	redistest.SkipIfShort(t)
	cluster, sentinel := redistest.StartCluster(t, 3).Client(t).Options().Addrs, redistest.StartSentinel(t, time.Minute)
	for _, url := range []string{"redis://" + cluster[0] + "?addr=" + cluster[len(cluster)-1], "redis://" + sentinel.Addr + "?master_name=weir"} {
		a, b := startServer(t, "--limit=3/h", "--redis", url), startServer(t, "--limit=3/h", "--redis", url)
		same(t, url, [2]int{passing(t, "GET", a.url), passing(t, "GET", b.url)}, [2]int{3, 0})
	}
}
