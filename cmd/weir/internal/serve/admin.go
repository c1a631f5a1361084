package serve

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weir/weir/cmd/weir/internal/safe"
)

const adminIndex = `GET    /metrics
GET    /health
GET    /top?n=10
GET    /key?rule=NAME&address=ADDRESS&value=VALUE
DELETE /key?rule=NAME&address=ADDRESS&value=VALUE
POST   /reload
`

// admin takes the context that ends at shutdown.
func admin(ctx context.Context, k *keeper, at net.Addr) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(adminIndex)) })
	mux.Handle("GET /metrics", promhttp.HandlerFor(k.registry(), promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) { k.health(ctx, w) })
	mux.HandleFunc("GET /top", k.top)
	mux.HandleFunc("GET /key", k.key)
	mux.HandleFunc("DELETE /key", k.key)
	mux.HandleFunc("POST /reload", func(w http.ResponseWriter, _ *http.Request) {
		if err := k.reload(); err != nil {
			refuse(w, http.StatusUnprocessableEntity, err)
			return
		}
		k.health(ctx, w)
	})
	handler := http.NewCrossOriginProtection().Handler(mux)
	if at.(*net.TCPAddr).IP.IsLoopback() {
		return byLocalName(handler)
	}
	return handler
}

// byLocalName keeps out a web page whose own name has been pointed at this machine.
func byLocalName(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if _, err := netip.ParseAddr(host); err != nil && host != "localhost" && host != "" {
			refuse(w, http.StatusForbidden, errors.New("on loopback, the admin listener answers only to localhost or an address"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (k *keeper) registry() *prometheus.Registry {
	succeeded := func(name, help string, failure *atomic.Pointer[error]) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			if failure.Load() != nil {
				return 0
			}
			return 1
		})
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(k.collector, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		succeeded("weir_reload_ok", "0 if the last reload of the rule file failed.", &k.reloadErr),
		succeeded("weir_save_ok", "0 if the last write of the state file failed.", &k.saveErr))
	return registry
}

// health is 200 even when degraded: a node that still limits should still get traffic.
func (k *keeper) health(ctx context.Context, w http.ResponseWriter) {
	rules := k.set.Rules()
	report := struct {
		Status   string               `json:"status"`
		Rules    int                  `json:"rules"`
		Problems map[string]safe.Text `json:"problems,omitempty"`
	}{"ok", len(rules), map[string]safe.Text{}}
	note := func(what string, err *error) {
		if err != nil && *err != nil {
			report.Status, report.Problems[what] = "degraded", safe.Text((*err).Error())
		}
	}
	note("reload", k.reloadErr.Load())
	note("save", k.saveErr.Load())
	for i := 0; k.redis != nil && i < len(rules); i++ {
		note("redis", new(rules[i].Limiter.Stats().Authority.Err))
	}
	status := http.StatusOK
	if ctx.Err() != nil {
		status, report.Status = http.StatusServiceUnavailable, "stopping"
	}
	reply(w, status, report)
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only for a client that has left
}

func refuse(w http.ResponseWriter, status int, err error) {
	reply(w, status, map[string]safe.Text{"error": safe.Text(err.Error())})
}
