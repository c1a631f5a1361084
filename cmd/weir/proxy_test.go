//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
)

// echo tells what reached the upstream.
func echo(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(w, r.Method, r.Host, r.RequestURI, r.Header["X-Forwarded-For"], r.Header["X-Forwarded-Proto"], r.Header["X-Real-Ip"])
}

func TestTheProxyPassesOnWhatItAdmitsAndNoForgery(t *testing.T) {
	app := upstream(t, echo)
	forged := []string{"Host", "a.test", "X-Forwarded-For", "203.0.113.7", "X-Forwarded-Proto", "https", "X-Real-IP", "203.0.113.7"}
	s := startServer(t, "--limit=1/h", "--upstream", app+"/base")
	a := ask(t, "PUT", s.url+"/a%2Fb?c=d", forged...)
	same(t, "from a client", a.body, "PUT a.test /base/a%2Fb?c=d [127.0.0.1] [http] []\n")
	same(t, "its fields", a.Get("RateLimit"), `"default";r=0;t=3600`)
	same(t, "the next", ask(t, "GET", s.url).status, 429)

	s = startServer(t, "--limit=1/h", "--upstream", app, "--trusted-proxy=10.0.0.0/8,127.0.0.1")
	same(t, "from a proxy", ask(t, "GET", s.url, forged...).body, "GET a.test / [203.0.113.7, 127.0.0.1] [https] [203.0.113.7]\n")
}

func TestAnUpstreamThatFailsOrStalls(t *testing.T) {
	s := startServer(t, "--timeout=200ms", "--upstream", upstream(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/fail" {
			panic(http.ErrAbortHandler)
		}
		<-r.Context().Done()
	}))
	same(t, "a failure", ask(t, "GET", s.url+"/fail").status, 502)
	same(t, "a stall", ask(t, "GET", s.url).status, 504)
}

func TestTheTargetGoesOnAsItWasSent(t *testing.T) {
	s := startServer(t, "--upstream", upstream(t, echo)+"/base")
	for sent, want := range map[string]string{
		"/a?z=1&ids=1;2&q=5%&a=2": " /base/a?z=1&ids=1;2&q=5%&a=2 ",
		"/a%2F%41|\xff[é]":        " /base/a%2F%41%7C%FF[%C3%A9] ",
		"//a/../b?":               " /base//a/../b? ",
		"x:http://a/login":        "400 Bad Request",
	} {
		contains(t, string(must(io.ReadAll(dial(t, s.url, "GET "+sent+" HTTP/1.0\r\n\r\n")))), want)
	}
}

func TestAResponseKeepsItsFieldsAndGainsNoType(t *testing.T) {
	s := startServer(t, "--limit=2/h", "--fields=both", "--upstream", upstream(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", "</a.css>")
		w.WriteHeader(http.StatusEarlyHints)
		w.WriteHeader(http.StatusEarlyHints)
		w.Header()["Link"], w.Header()["Content-Type"] = nil, nil
		fmt.Fprint(w, "<html>")
	}))
	a := ask(t, "GET", s.url)
	same(t, "the fields", fmt.Sprint(a.Values("RateLimit"), a.Values("X-RateLimit-Remaining")), `["default";r=1;t=1800] [1]`)
	same(t, "other headers", a.Get("Content-Type")+a.Get("Link"), "")
}

func TestAnUploadGoesOnAfterItsResponseBegins(t *testing.T) {
	s := startServer(t, "--timeout=5s", "--limit=5/s leaky-bucket", "--upstream", upstream(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		w.(http.Flusher).Flush()
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}))
	for _, parts := range [][2]string{
		{"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n", "1\r\nb\r\n0\r\n\r\n"},
		{"Content-Length: 2\r\n\r\na", "b"}, // which is read early, as it waits for its turn
	} {
		conn := dial(t, s.url, "POST / HTTP/1.1\r\nHost: a\r\n"+parts[0])
		response := must(http.ReadResponse(bufio.NewReader(conn), nil))
		must(io.WriteString(conn, parts[1]))
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		same(t, "the echo", string(body), "ab")
	}
}

func TestAnUpstreamThatStopsReadingAnUpload(t *testing.T) {
	deaf := must(net.Listen("tcp", "127.0.0.1:0"))
	defer deaf.Close()
	s := startServer(t, "--timeout=200ms", "--upstream=http://"+deaf.Addr().String())
	conn := dial(t, s.url, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1000000000000\r\n\r\n")
	go func() { _, _ = io.Copy(conn, rand.NewChaCha8([32]byte{})) }()
	line, _ := bufio.NewReader(conn).ReadString('\n')
	contains(t, line, "504")
}

func TestAnUploadThatFailsIsTheClientsFault(t *testing.T) {
	s := startServer(t, "--timeout=200ms", "--upstream", upstream(t, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	for want, rest := range map[string]string{"408": "Content-Length: 10\r\n\r\n12345", "400": "Transfer-Encoding: chunked\r\n\r\nno size\r\n"} {
		line, _ := bufio.NewReader(dial(t, s.url, "POST / HTTP/1.1\r\nHost: a\r\n"+rest)).ReadString('\n')
		contains(t, line, want)
	}
}

func dial(t *testing.T, url, send string) net.Conn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(url, "http://")))
	t.Cleanup(func() { conn.Close() })
	same(t, "SetDeadline", conn.SetDeadline(time.Now().Add(time.Minute)), nil)
	must(io.WriteString(conn, send))
	return conn
}

func TestAClientThatStallsIsDropped(t *testing.T) {
	dropped := make(chan struct{})
	s := startServer(t, "--timeout=200ms", "--limit=2/h", "--upstream", upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.Method == http.MethodGet {
			_, _ = io.Copy(w, rand.NewChaCha8([32]byte{}))
			close(dropped)
		}
	}))
	dial(t, s.url, "GET / HTTP/1.1\r\nHost: a\r\n\r\n") // and reads nothing
	<-dropped
	const halfABody = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 10\r\n\r\n12345"
	for _, sent := range []string{"GET / HT", halfABody, halfABody} { // the last is denied
		_, err := io.ReadAll(dial(t, s.url, sent))
		same(t, "the end of "+sent, err, nil)
	}
}

func TestStreamsAndWebSocketsOutlastTheTimeout(t *testing.T) {
	const timeout = 300 * time.Millisecond
	s := startServer(t, "--timeout="+timeout.String(), "--upstream", upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			body := must(io.ReadAll(r.Body))
			w.(http.Flusher).Flush()
			time.Sleep(2 * timeout)
			_, _ = w.Write(body)
			return
		}
		conn := must(websocket.Accept(w, r, nil))
		kind, message, _ := conn.Read(t.Context())
		_ = conn.Write(t.Context(), kind, message)
		_ = conn.CloseNow()
	}))
	socket, _, err := websocket.Dial(t.Context(), s.url, nil)
	defer must(socket, err).CloseNow() //nolint:errcheck // the test has ended

	response := must(http.Post(s.url, "text/plain", strings.NewReader("late")))
	defer response.Body.Close()
	same(t, "the stream", string(must(io.ReadAll(response.Body))), "late")
	same(t, "its connection is closed", response.Close, false)

	same(t, "Write", socket.Write(t.Context(), websocket.MessageText, []byte("ping")), nil)
	_, message, _ := socket.Read(t.Context())
	same(t, "the echo", string(message), "ping")
}

func TestShutdownLetsRequestsFinish(t *testing.T) {
	for grace, finishes := range map[string]bool{"1m": true, "10ms": false} {
		arrived, release := make(chan struct{}), make(chan struct{})
		s := startServer(t, "--grace", grace, "--upstream", upstream(t, func(_ http.ResponseWriter, r *http.Request) {
			close(arrived)
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}))
		conn := dial(t, s.url, "GET / HTTP/1.1\r\nHost: a\r\n\r\n")
		<-arrived
		if s.signal(syscall.SIGTERM, "shutting down"); finishes {
			same(t, "health", ask(t, "GET", s.admin+"/health").status, 503)
			close(release)
		}
		line, _ := bufio.NewReader(conn).ReadString('\n')
		same(t, "it finished in "+grace, line == "HTTP/1.1 200 OK\r\n", finishes)
		same(t, "the exit", s.cmd.Wait(), nil)
	}
}
