package grpclimit

import (
	"context"
	"net"
	"net/http"
	"net/url"

	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"github.com/weir/weir/engine/httplimit"
)

// A KeyFunc returns whose limit a call counts against. The method is as in "/pkg.Service/Name".
type KeyFunc[K any] = func(ctx context.Context, method string) K

var direct httplimit.Clients

// ByPeer is the [KeyFunc] of the connection's address, with an IPv6 /64 as one client.
func ByPeer(ctx context.Context, _ string) httplimit.Key {
	p, ok := peer.FromContext(ctx)
	if !ok {
		return httplimit.Key{}
	}
	if address, ok := p.Addr.(*net.TCPAddr); ok {
		return httplimit.Key{Client: direct.Mask(address.AddrPort().Addr())}
	}
	return httplimit.Key{Client: direct.Mask(direct.Address(&http.Request{RemoteAddr: remoteAddr(p)}))}
}

// AsHTTP shows a call to a key function of package httplimit as the HTTP/2 request that it is:
// its metadata as headers, and its method as path and route. Trusted proxies, layers and rule
// files then work as they do there.
func AsHTTP[K any](key func(*http.Request) K) KeyFunc[K] {
	return func(ctx context.Context, method string) K {
		md, _ := metadata.FromIncomingContext(ctx)
		r := http.Request{Method: http.MethodPost, URL: &url.URL{Path: method}, Pattern: method, Header: make(http.Header, len(md))}
		for name, values := range md {
			if name != ":authority" {
				r.Header[http.CanonicalHeaderKey(name)] = values
			} else if len(values) > 0 {
				r.Host = values[0]
			}
		}
		if p, ok := peer.FromContext(ctx); ok {
			r.RemoteAddr = remoteAddr(p)
		}
		return key(r.WithContext(ctx))
	}
}

func remoteAddr(p *peer.Peer) string {
	if p.Addr == nil {
		return ""
	}
	return p.Addr.String()
}
