// Package redistest starts Redis servers on loopback, for tests and benchmarks.
//
// WEIR_REDIS_SERVER names another program than redis-server, such as valkey-server.
// Tests are skipped if there is none, unless WEIR_REQUIRE_PROGRAMS is set.
package redistest

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/fuzz/program"
)

// A Server is a process that keeps nothing on disk.
type Server struct {
	// Addr stays the same through restarts.
	Addr string

	dir     string
	config  string
	process *os.Process
	exited  chan struct{}
}

func programName() string { return cmp.Or(os.Getenv("WEIR_REDIS_SERVER"), "redis-server") }

// Program returns the path of the server's program.
func Program() (string, error) { return exec.LookPath(programName()) }

// Start is [Launch] for a test, which kills the server when it ends.
func Start(tb testing.TB, config ...string) *Server {
	tb.Helper()
	program.Need(tb, programName())
	s, err := Launch(tb.TempDir(), config...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.Kill)
	return s
}

// Launch starts a server in an empty directory, with more lines of configuration. It is
// a sentinel if any begins with that word.
func Launch(dir string, config ...string) (s *Server, err error) {
	for range 3 { // another process may take the port first
		var port string
		if port, err = FreePort(); err != nil {
			return nil, err
		}
		lines := append([]string{"bind 127.0.0.1", "port " + port, "dir ."}, config...)
		s = &Server{Addr: "127.0.0.1:" + port, dir: dir, config: strings.Join(lines, "\n") + "\n"}
		if err = s.Restart(); err == nil {
			return s, nil
		}
	}
	return nil, err
}

// FreePort returns a port of 127.0.0.1 that nothing listens on just now. It is below those
// that the system gives to connections, one of which could take it during a restart, and
// so is a cluster's second port, 10,000 higher.
func FreePort() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(10_000 + rand.IntN(10_000))
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", err
}

// Restart kills the server if it is running, and starts it again, empty.
func (s *Server) Restart() error {
	s.Kill()
	path, err := Program()
	if err != nil {
		return err
	}
	args, config := []string{"redis.conf", "--sentinel"}, s.config
	if !strings.Contains(config, "\nsentinel ") {
		args, config = args[:1], config+"save \"\"\nrepl-diskless-sync-delay 0\n"
	}
	if err := os.WriteFile(filepath.Join(s.dir, "redis.conf"), []byte(config), 0o600); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(s.dir, "dump.rdb")) // a replica keeps what it was first sent
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, program.EndWithParent()
	log, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	s.process, s.exited = cmd.Process, make(chan struct{})

	// Its own log says when it listens. A connection could be to whoever else has the port.
	ready, exited := make(chan struct{}, 1), s.exited
	var last string
	go func() {
		for lines := bufio.NewScanner(log); lines.Scan(); {
			if last = lines.Text(); len(ready) == 0 && (strings.Contains(last, "Ready to accept") || strings.Contains(last, "Sentinel ID is")) {
				ready <- struct{}{}
			}
		}
		_ = cmd.Wait() // it ends by being killed
		close(exited)
	}()
	select {
	case <-ready:
		return nil
	case <-time.After(30 * time.Second):
		s.Kill()
	case <-exited:
	}
	return fmt.Errorf("%s did not start: %s", path, last)
}

// Kill ends the server at once.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Kill() // it may have ended
		<-s.exited
	}
}
