package serve

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
)

// These are the addresses unless flags name others. Any free port stands in for one that is taken.
const (
	DefaultListen = "127.0.0.1:8080"
	DefaultAdmin  = "127.0.0.1:9080"
)

func listen(flag, address, usual string) (net.Listener, error) {
	l, err := net.Listen("tcp", cmp.Or(address, usual))
	if err != nil && address == "" {
		l, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("%s takes a free host:port, such as %s: %w", flag, usual, err)
	}
	return l, nil
}

// urlOf returns one at which this machine reaches a listener.
func urlOf(l net.Listener) string {
	at := l.Addr().(*net.TCPAddr).AddrPort()
	if at.Addr().IsUnspecified() {
		at = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), at.Port())
	}
	return "http://" + netip.AddrPortFrom(at.Addr().Unmap(), at.Port()).String()
}
