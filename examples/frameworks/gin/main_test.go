package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
)

func TestADenialStopsTheChain(t *testing.T) {
	lim, err := engine.New(engine.Config[httplimit.Key]{Limit: engine.TokenBucket(1, time.Hour)})
	if err != nil {
		t.Fatal(err)
	}
	router := newRouter(lim)
	for i, path := range []string{"/api/hello", "/api/hello"} {
		w := httptest.NewRecorder()
		router.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
		if last := i == 1; (w.Code == http.StatusTooManyRequests) != last || strings.Contains(w.Body.String(), "hello") == last {
			t.Errorf("request %d got %d and %q", i, w.Code, w.Body)
		}
	}
}
