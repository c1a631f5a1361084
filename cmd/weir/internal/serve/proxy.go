package serve

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"sync"
)

const (
	idleUpstreamConnections = 1024
	copyBufferBytes         = 32 << 10
)

func upstreamTransport(cfg Config) *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = nil               // the upstream is the one that was named
	transport.DisableCompression = true // that is between the client and the upstream
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = idleUpstreamConnections, idleUpstreamConnections
	transport.ResponseHeaderTimeout = cfg.Timeout // which starts only once the upstream has taken the whole body
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatientConn{conn, cfg.Timeout}, nil
	}
	return transport
}

func reverseProxy(cfg Config) http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport:  upstreamTransport(cfg),
		BufferPool: new(buffers),
		ErrorLog:   slog.NewLogLogger(cfg.Log.Handler(), slog.LevelWarn),
		Rewrite: func(p *httputil.ProxyRequest) {
			keepTarget(p)
			if p.SetURL(cfg.Upstream); cfg.Upstream.Scheme == "http" { // over TLS, the host must be the certificate's
				p.Out.Host = p.In.Host
			}
			forward(p, cfg.Rules.Clients.Proxied(p.In))
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			status := uploadOf(r).fault()
			if status == 0 {
				if status = upstreamFault(err); r.Context().Err() == nil {
					cfg.Log.Warn("the upstream failed", "error", err)
				}
			}
			http.Error(w, http.StatusText(status), status)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Opaque != "" { // "x:http://a/b" would go on as "http://a/b", outside the upstream's own path
			http.Error(w, "The request's target is not a path.", http.StatusBadRequest)
			return
		}
		proxy.ServeHTTP(&relay{ResponseWriter: w, upload: uploadOf(r)}, r)
	})
}

func upstreamFault(err error) (status int) {
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return http.StatusGatewayTimeout
	}
	return http.StatusBadGateway
}

var notInPaths = regexp.MustCompile(`[^-\w.~!$&'()*+,;=:@/%\[\]]+`)

// keepTarget undoes two of the standard library's habits. It drops the parameters that it cannot
// parse, and for one character such as "|" it encodes a path afresh, which makes "%2F" a slash.
func keepTarget(p *httputil.ProxyRequest) {
	p.Out.URL.RawQuery = p.In.URL.RawQuery
	if raw := p.In.URL.RawPath; raw != "" {
		p.Out.URL.RawPath = notInPaths.ReplaceAllStringFunc(raw, url.PathEscape)
	}
}

// forward adds this hop to what a trusted proxy has said, and replaces what anyone else has.
func forward(p *httputil.ProxyRequest, trusted bool) {
	keep := func(names ...string) {
		for _, name := range names {
			if values := p.In.Header[name]; trusted && values != nil {
				p.Out.Header[name] = values
			}
		}
	}
	keep("X-Forwarded-For")
	p.SetXForwarded()
	keep("Forwarded", "X-Forwarded-Host", "X-Forwarded-Proto")
	if !trusted {
		p.Out.Header.Del("X-Real-Ip")
	}
}

// buffers spares each response an allocation of its own.
type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[copyBufferBytes]byte); ok {
		return buffer[:]
	}
	return make([]byte, copyBufferBytes)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[copyBufferBytes]byte)(buffer)) }
