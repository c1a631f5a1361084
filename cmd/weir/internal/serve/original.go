package serve

import (
	"cmp"
	"net/http"
	"sync"

	"github.com/weir/weir/cmd/weir/internal/target"
)

// asOriginal gives a handler the request that a trusted proxy is asking about.
func asOriginal(cfg Config, next http.Handler) http.Handler {
	var warning sync.Once
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		uri, method, host := last(r, "X-Forwarded-Uri"), last(r, "X-Forwarded-Method"), last(r, "X-Forwarded-Host")
		switch {
		case uri == "":
		case !cfg.Rules.Clients.Proxied(r):
			warning.Do(func() {
				cfg.Log.Warn("X-Forwarded-Uri is ignored, and its sender is limited as one client: if that is your proxy, name it with --trusted-proxy", "sender", r.RemoteAddr)
			})
		default:
			original := *r
			original.URL, original.Method, original.Host = target.Parse(uri), cmp.Or(method, r.Method), cmp.Or(host, r.Host)
			r = &original
		}
		next.ServeHTTP(w, r)
	})
}

// last returns the line that the nearest proxy wrote.
func last(r *http.Request, header string) string {
	if lines := r.Header[header]; len(lines) > 0 {
		return lines[len(lines)-1]
	}
	return ""
}
