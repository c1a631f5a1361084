//go:build unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/weir/weir/fuzz/program"
	"github.com/weir/weir/fuzz/redistest"
)

// asCommand has the test binary be weir itself.
const asCommand = "WEIR_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Unsetenv(redisVariable)
	m.Run()
}

// A server is a process of weir serve.
type server struct {
	t          *testing.T
	cmd        *exec.Cmd
	url, admin string
	stdout     *bufio.Reader

	mu  sync.Mutex
	log bytes.Buffer
}

func startServer(t *testing.T, args ...string) *server {
	return startWith(t, append([]string{"--listen=127.0.0.1:0", "--admin=127.0.0.1:0"}, args...))
}

func startWith(t *testing.T, args []string) *server {
	s := &server{t: t, cmd: program.Command(t, must(os.Executable()), append([]string{"serve"}, args...)...)}
	s.cmd.Env, s.cmd.Stderr = append(os.Environ(), asCommand+"=1"), s
	s.stdout = bufio.NewReader(must(s.cmd.StdoutPipe()))
	background(t, s.cmd)
	for _, at := range []*string{&s.url, &s.admin} {
		line, _ := s.stdout.ReadString('\n')
		if *at = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(line); *at == "" {
			t.Fatalf("weir serve printed %q, ended with %v, and logged %q", line, s.cmd.Wait(), s.logged())
		}
	}
	return s
}

func background(t *testing.T, cmd *exec.Cmd) {
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
}

func (s *server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

func (s *server) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

func (s *server) awaitLog(phrase string) {
	s.t.Helper()
	redistest.Await(s.t, "the log to have "+phrase, func() bool { return strings.Contains(s.logged(), phrase) })
}

// signal returns once the log has a phrase.
func (s *server) signal(signal os.Signal, phrase string) {
	s.t.Helper()
	same(s.t, "Signal", s.cmd.Process.Signal(signal), nil)
	s.awaitLog(phrase)
}

type answer struct {
	http.Header
	status int
	body   string
}

// ask takes headers as names and values in turn. From is the address to connect from.
func ask(t *testing.T, method, url string, headers ...string) answer {
	t.Helper()
	var dialer net.Dialer
	r := must(http.NewRequestWithContext(t.Context(), method, url, nil))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	if from := r.Header.Get("From"); from != "" {
		l, err := net.Listen("tcp", from+":0")
		if err != nil {
			t.Skip("this system has one loopback address:", err)
		}
		l.Close()
		dialer.LocalAddr = &net.TCPAddr{IP: net.ParseIP(from)}
	}
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	response := must((&http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}).RoundTrip(r))
	defer response.Body.Close()
	return answer{response.Header, response.StatusCode, string(must(io.ReadAll(response.Body)))}
}

// passing counts how many of up to 20 requests pass before one is refused.
func passing(t *testing.T, method, url string, headers ...string) (passed int) {
	t.Helper()
	for passed < 20 && ask(t, method, url, headers...).status == http.StatusOK {
		passed++
	}
	return passed
}

func upstream(t *testing.T, handler http.HandlerFunc) string {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}
