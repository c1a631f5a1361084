package httplimit_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
	check "github.com/weir/weir/engine/internal/adaptertest"
)

// A thirdParty notes when it is called, and refuses the first call if it has a Retry-After to give.
type thirdParty struct {
	mu         sync.Mutex
	start      time.Time
	calls      []time.Duration
	retryAfter string
}

func (p *thirdParty) RoundTrip(*http.Request) (*http.Response, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := httptest.NewRecorder()
	if p.calls = append(p.calls, time.Since(p.start)); len(p.calls) == 1 && p.retryAfter != "" {
		w.Header().Set("Retry-After", p.retryAfter)
		w.Header().Set("Date", "Mon, 05 Jan 2026 12:00:00 GMT")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	return w.Result(), nil
}

func paced(gate engine.Gate[string], retryAfter string) (*thirdParty, *httplimit.Transport[string]) {
	p := &thirdParty{start: time.Now(), retryAfter: retryAfter}
	return p, &httplimit.Transport[string]{Gate: gate, Base: p, Key: func(r *http.Request) string { return r.Host }}
}

func call(ctx context.Context, transport http.RoundTripper, host string) error {
	_, err := transport.RoundTrip(httptest.NewRequestWithContext(ctx, http.MethodGet, "http://"+host, nil))
	return err
}

func callTogether(t *testing.T, transport http.RoundTripper, calls int) {
	var group sync.WaitGroup
	for range calls {
		group.Go(func() { check.Equal(t, "the call", call(t.Context(), transport, "a.test"), nil) })
	}
	group.Wait()
}

func TestCallsArePacedByAnyGate(t *testing.T) {
	for _, limit := range []string{"1/s", "1/s leaky-bucket queue=1", "1/s sliding-log"} {
		for _, layered := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				lim := check.Open(t, limit, engine.Config[string]{Name: "out"})
				var gate engine.Gate[string] = lim
				if layered {
					gate = check.Must(engine.NewLayers(engine.By(lim, strings.ToLower)))
				}
				p, transport := paced(gate, "")
				callTogether(t, transport, 5)
				check.Equal(t, limit, fmt.Sprint(p.calls), "[0s 1s 2s 3s 4s]")
			})
		}
	}
}

func TestRetryAfterHoldsBackThatKeyAlone(t *testing.T) {
	for retryAfter, want := range map[string]string{
		"30": "[0s 0s 30s]", "0.5": "[0s 0s 500ms]", "Mon, 05 Jan 2026 12:01:00 GMT": "[0s 0s 1m0s]",
		"soon": "[0s 0s 0s]", "-5": "[0s 0s 0s]", "NaN": "[0s 0s 0s]",
	} {
		synctest.Test(t, func(t *testing.T) {
			p, transport := paced(check.Open(t, "100/s", engine.Config[string]{}), retryAfter)
			for _, host := range []string{"a.test", "b.test", "a.test"} {
				check.Equal(t, "the call", call(t.Context(), transport, host), nil)
			}
			check.Equal(t, retryAfter, fmt.Sprint(p.calls), want)
		})
	}
}

func TestRetryAfterHoldsBackTheHostIfTheKeyIsTheRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &thirdParty{start: time.Now(), retryAfter: "30"}
		gate := check.Must(engine.NewLayers(engine.By(check.Open(t, "100/s", config{Name: "out"}), httplimit.By(httplimit.Header("Host")))))
		transport := &httplimit.Transport[*http.Request]{Gate: gate, Key: httplimit.Request, Base: p}
		for _, host := range []string{"a.test", "b.test", "a.test"} {
			check.Equal(t, "the call", call(t.Context(), transport, host), nil)
		}
		check.Equal(t, "the calls", fmt.Sprint(p.calls), "[0s 0s 30s]")
	})
}

func TestCallsThatWereWaitingStayPacedAfterAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, transport := paced(check.Open(t, "1/s", engine.Config[string]{}), "10")
		callTogether(t, transport, 4)
		check.Equal(t, "the calls", fmt.Sprint(p.calls), "[0s 10s 11s 12s]")
	})
}

type closeNoter struct {
	io.Reader
	closed bool
}

func (c *closeNoter) Close() error {
	c.closed = true
	return nil
}

func TestACallThatCannotGoInTimeFailsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, transport := paced(check.Open(t, "100/s", engine.Config[string]{}), "1e30")
		check.Equal(t, "the first", call(t.Context(), transport, "a.test"), nil)
		body := &closeNoter{Reader: strings.NewReader("body")}
		_, err := transport.RoundTrip(httptest.NewRequest(http.MethodPost, "http://a.test", body))
		paused, _ := errors.AsType[*httplimit.PausedError](err)
		check.Equal(t, "the pause", paused.Until.Sub(p.start), 24*time.Hour)
		check.Equal(t, "the body is closed", body.closed, true)

		time.Sleep(24*time.Hour - time.Minute)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		check.Equal(t, "past its deadline", call(ctx, transport, "a.test"), engine.ErrDeadline)
		check.Equal(t, "the context", ctx.Err(), nil)
	})
	check.Fails(t, call(t.Context(), new(httplimit.Transport[string]), "a.test"), "Gate is not set")
}

func TestTheTransportObeysTheMiddleware(t *testing.T) {
	s, _ := guarded(t, "1/h", options{})
	client := &http.Client{Transport: &httplimit.Transport[string]{Gate: check.Open(t, "100/s", engine.Config[string]{})}}
	defer client.CloseIdleConnections()
	for _, want := range []int{200, 429} {
		response := check.Must(client.Get(s.URL))
		response.Body.Close()
		check.Equal(t, "the status", response.StatusCode, want)
	}
	_, err := client.Get(s.URL)
	check.Fails(t, err, "no calls until")
}
