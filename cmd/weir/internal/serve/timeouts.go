package serve

import (
	"log/slog"
	"net"
	"net/http"
	"time"
)

const (
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

// newServer times out a stall, and not a whole request, which may be a stream or a large upload.
func newServer(handler http.Handler, cfg Config) *http.Server {
	return &http.Server{
		Handler:           timingUploads(handler, cfg.Timeout),
		ReadHeaderTimeout: min(headerTimeout, cfg.Timeout),
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(cfg.Log.Handler(), slog.LevelWarn),
	}
}

// An impatientListener drops clients that stop reading.
type impatientListener struct {
	net.Listener
	timeout time.Duration
}

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return impatientConn{conn, l.timeout}, nil
}

// An impatientConn fails a write that its peer does not take in time.
type impatientConn struct {
	net.Conn
	timeout time.Duration
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(c.timeout)) // a closed connection fails the write too
	return c.Conn.Write(p)
}

// CloseWrite lets the server deliver a denial to a client that is still sending.
func (c impatientConn) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }
