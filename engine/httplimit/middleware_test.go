package httplimit_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
	check "github.com/weir/weir/engine/internal/adaptertest"
	"github.com/weir/weir/engine/prefetch"
	"github.com/weir/weir/fuzz/redistest"
)

func number(r *http.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.URL.Query().Get(name), 10, 64)
	return n
}

var costFromQuery = options{Cost: func(r *http.Request) int64 { return number(r, "cost") }}

func TestAHandlerSettlesItsCost(t *testing.T) {
	settle := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, httplimit.Settle(r.Context(), number(r, "real")))
	})
	lim := check.Open(t, "100/h", config{Clock: check.Clock()})
	s := listen(t, httplimit.Middleware(lim, byAddress, costFromQuery)(settle))
	check.Equal(t, "a refund", s.get("/?cost=90&real=10").body, "<nil>")
	check.Equal(t, "the room after it", s.get("/?cost=90&real=120").status, 200)
	check.Equal(t, "the wait that a debt of 30 makes", s.get("/?cost=1").Get("Retry-After"), strconv.Itoa(31*36))

	unset := listen(t, httplimit.Middleware(check.Open(t, "1/h", config{}), byAddress, options{})(settle))
	check.Fails(t, errors.New(unset.get("/").body), "set Options.Cost")
}

func TestACostThatCannotPassNamesNoWait(t *testing.T) {
	s, _ := guarded(t, "10/m", costFromQuery)
	a := s.get("/?cost=11")
	check.Equal(t, "too high", fmt.Sprint(a.status, a.Values("Retry-After"), a.Values("RateLimit")), `429 [] ["default";r=10]`)
	check.Equal(t, a.body, strings.Contains(a.body, "more than the limit ever admits"), true)
	check.Equal(t, "negative", s.get("/?cost=-1").status, 500)
	check.Equal(t, "neither was charged", s.get("/?cost=10").status, 200)
}

type downAuthority struct{}

func (downAuthority) Exchange(context.Context, []prefetch.Request, []prefetch.Reply) error {
	return io.EOF
}

func (downAuthority) Heartbeat(context.Context, string, string, time.Duration) (int, error) {
	return 0, io.EOF
}

func TestAnOutageIsNotTheClientsFault(t *testing.T) {
	lim := check.Open(t, "10/m", config{Name: "api", Authority: downAuthority{}, Prefetch: prefetch.Options{Outage: prefetch.DenyAll}})
	a := listen(t, httplimit.Middleware(lim, byAddress, options{})(hello)).get("/")
	check.Equal(t, "the answer", fmt.Sprint(a.status, a.Values("Retry-After")), "503 [1]")
	check.Equal(t, a.body, strings.Contains(a.body, "#temporary-reduced-capacity"), true)
}

func TestTwoServersShareALimitThroughAnAuthority(t *testing.T) {
	authority := engine.NewLocalAuthority(engine.PortableClock{})
	var sites [2]site
	for i := range sites {
		lim := check.Open(t, "3/h", config{Name: "api", Authority: authority, Prefetch: prefetch.Options{Timeout: time.Minute}})
		sites[i] = listen(t, httplimit.Middleware(lim, byAddress, options{})(hello))
	}
	for i, want := range []int{200, 200, 200, 429, 429} {
		a := sites[i%2].get("/")
		check.Equal(t, "the answer", fmt.Sprint(a.status, a.Values("RateLimit-Policy")), fmt.Sprint(want, ` ["api";q=3;w=3600]`))
	}
}

func TestADenialCanBeRestyled(t *testing.T) {
	s, _ := guarded(t, "0/s", options{DenyStatus: 403})
	a := s.get("/")
	check.Equal(t, "DenyStatus", a.status == 403 && strings.Contains(a.body, `"status":403`), true)

	s, _ = guarded(t, "1/m", options{Deny: func(w http.ResponseWriter, _ *http.Request, d engine.Decision) {
		http.Error(w, d.Reason.String(), http.StatusTeapot)
	}})
	s.get("/")
	a = s.get("/")
	check.Equal(t, "Deny", fmt.Sprintln(a.status, a.Get("Retry-After"), a.body), "418 60 over-limit\n\n")
}

func TestALeakyBucketDelaysAndFreesThePlaceOfAClientThatLeaves(t *testing.T) {
	for _, body := range []string{"", "small", strings.Repeat("x", 64<<10)} {
		clock := check.Clock()
		lim := check.Open(t, "1/m leaky-bucket queue=1", config{Clock: clock})
		s := listen(t, httplimit.Middleware(lim, byAddress, options{})(hello))
		queued := func(want bool) {
			redistest.Await(t, "the queue", func() bool { return lim.Peek(byAddress(from("127.0.0.1:1", "/")), 1).Allowed != want })
		}
		s.get("/")
		ctx, leave := context.WithCancel(t.Context())
		go s.Client().Do(check.Must(http.NewRequestWithContext(ctx, http.MethodPost, s.URL, strings.NewReader(body)))) //nolint:errcheck // it is cancelled
		queued(true)
		check.Equal(t, "with the queue full", s.get("/").status, 429)
		leave()
		queued(false)

		served := make(chan answer, 1)
		go func() { served <- s.get("/") }()
		queued(true)
		clock.Advance(time.Minute - 1)
		check.Equal(t, "served early", len(served), 0)
		clock.Advance(1)
		check.Equal(t, "the one who took its place", (<-served).body, "hello")
	}
}

func TestADelayedRequestKeepsItsBodyAndItsFailure(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, err := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n, err)
	})
	for _, limit := range []string{"1/s leaky-bucket", "1/ms leaky-bucket"} {
		synctest.Test(t, func(t *testing.T) {
			handler := httplimit.Middleware(check.Open(t, limit, config{}), byAddress, options{})(echo)
			handler.ServeHTTP(httptest.NewRecorder(), from("192.0.2.1:1", "/"))
			for want, body := range map[string]io.Reader{
				"5 <nil>":      strings.NewReader("whole"),
				"4 timeout":    iotest.TimeoutReader(strings.NewReader("part")),
				"100000 <nil>": strings.NewReader(strings.Repeat("x", 100_000)), // as when something earlier has unpacked it
			} {
				w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", body)
				r.ContentLength = 5
				handler.ServeHTTP(w, r)
				check.Equal(t, limit, w.Body.String(), want)
			}
		})
	}
}

func TestADelayedHandlerReadsABodyAsItArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lim := check.Open(t, "1/s leaky-bucket", config{})
		lim.Allow(byAddress(from("192.0.2.1:1", "/")))
		body, client := io.Pipe()
		defer client.Close()
		lines := make(chan string, 3)
		handler := httplimit.Middleware(lim, byAddress, options{})(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			for scanner := bufio.NewScanner(r.Body); scanner.Scan(); {
				lines <- scanner.Text()
			}
		}))
		r := httptest.NewRequest(http.MethodPost, "/", body)
		r.ContentLength = 100
		go handler.ServeHTTP(httptest.NewRecorder(), r)
		for _, line := range []string{"while it waits", "afterwards", "and again"} {
			fmt.Fprintln(client, line)
			if time.Sleep(time.Minute); len(lines) == 0 || <-lines != line {
				t.Errorf("the handler did not get %q", line)
			}
		}
	})
}

func TestLimitsWithLikeNamesKeepTheirText(t *testing.T) {
	var all manyGates
	for i := range 100 {
		all = append(all, check.Open(t, "1e9/s", config{Name: fmt.Sprintf("tenant-%03d-api", i)}))
	}
	w, r, turn := httptest.NewRecorder(), from("192.0.2.1:1", "/"), 0
	next := func(*http.Request) int { turn++; return turn % len(all) }
	handler := httplimit.Middleware(all, next, options{Fields: httplimit.NoFields})(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	check.Equal(t, "allocations in a round of them all", testing.AllocsPerRun(10, func() {
		for range all {
			handler.ServeHTTP(w, r)
		}
	}), 0)
}

type manyGates []*engine.Limiter[httplimit.Key]

func (g manyGates) Acquire(ctx context.Context, which int, n int64) (engine.Ticket, error) {
	return g[which].Acquire(ctx, httplimit.Key{}, n)
}

func TestARequestThatHasEndedIsNotA200(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w := httptest.NewRecorder()
	httplimit.Middleware(check.Open(t, "1/s", config{}), byAddress, options{})(hello).ServeHTTP(w, from("192.0.2.1:1", "/").WithContext(ctx))
	check.Equal(t, "the status", w.Code, 503)
}

func TestStreamsAndWebSocketsPassThrough(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/events", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "first")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	mux.HandleFunc("/socket", func(w http.ResponseWriter, r *http.Request) {
		conn := check.Must(websocket.Accept(w, r, nil))
		defer conn.CloseNow() //nolint:errcheck // the test has ended
		kind, message, _ := conn.Read(t.Context())
		_ = conn.Write(t.Context(), kind, message)
	})
	s := listen(t, httplimit.Middleware(check.Open(t, "2/h", config{}), byAddress, options{Cost: func(*http.Request) int64 { return 1 }})(mux))

	events := check.Must(s.Client().Get(s.URL + "/events"))
	check.Equal(t, "an event, before the response ends", check.Must(bufio.NewReader(events.Body).ReadString('\n')), "first\n")
	events.Body.Close()

	conn, _, err := websocket.Dial(t.Context(), s.URL+"/socket", nil)
	check.Equal(t, "Write", check.Must(conn, err).Write(t.Context(), websocket.MessageText, []byte("ping")), nil)
	_, echo, _ := conn.Read(t.Context())
	check.Equal(t, "the echo", string(echo), "ping")
	_ = conn.CloseNow()

	_, _, err = websocket.Dial(t.Context(), s.URL+"/socket", nil)
	check.Fails(t, err, "429")
}

func TestBadOptionsPanicAtOnce(t *testing.T) {
	lim := check.Open(t, "1/s", config{})
	for want, build := range map[string]func(){
		"a gate":     func() { httplimit.Middleware(nil, byAddress, options{}) },
		"DenyStatus": func() { httplimit.Middleware(lim, byAddress, options{DenyStatus: 200}) },
		"Fields":     func() { httplimit.Middleware(lim, byAddress, options{Fields: 9}) },
	} {
		func() {
			defer func() { check.Fails(t, fmt.Errorf("%v", recover()), want) }()
			build()
		}()
	}
}
