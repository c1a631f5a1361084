//go:build linux

package soak_test

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
)

var errCut = errors.New("the link is cut")

// A link is one node's network.
type link struct{ cut atomic.Bool }

func (l *link) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if l.cut.Load() {
		return nil, errCut
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return linkedConn{conn, l}, nil
}

type linkedConn struct {
	net.Conn
	link *link
}

func (c linkedConn) Write(p []byte) (int, error) {
	if c.link.cut.Load() {
		return 0, errCut
	}
	return c.Conn.Write(p)
}
