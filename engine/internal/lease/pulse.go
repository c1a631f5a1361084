package lease

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"
	"weak"
)

const (
	beatInterval = time.Second
	// rememberedBeats is how many beats a node stays counted for, at the authority and
	// by the others. An authority that restarts empty at first counts too few.
	rememberedBeats = 5
	maxNodes        = 1_000_000
)

// A pulse is a node's heartbeats. They also sweep its accounts.
type pulse struct {
	id        string
	afterFunc func(time.Duration, func()) (stop func() bool)
	resized   func()
	counts    [rememberedBeats]int64 // the newest first

	mu     sync.Mutex
	stop   func() bool
	closed bool
}

func (p *pulse) init(cfg Config) {
	p.id, p.afterFunc, p.resized = rand.Text(), cfg.AfterFunc, cfg.Resized
	p.counts[0] = int64(cfg.Nodes)
}

// Start sends the first heartbeat, without waiting for it. The timer has only a weak
// pointer, so that a limiter dropped without Close is collected, and its beats then end.
func (n *Node) Start() {
	n.clock.Exact() // a caller's clock counts from its first reading, which must not be left to chance
	target := weak.Make(n)
	var beat func()
	beat = func() {
		if n := target.Value(); n != nil {
			n.beat()
			n.pulse.schedule(beat)
		}
	}
	go beat()
}

func (n *Node) beat() {
	if now := n.clock.Exact(); n.accounts != nil {
		n.accounts.Sweep(now)
	}
	p := &n.pulse
	ctx, cancel := context.WithTimeout(context.Background(), n.timeout)
	defer cancel()
	sent := n.clock.Now()
	nodes, err := n.authority.Heartbeat(ctx, n.name, p.id, rememberedBeats*beatInterval)
	if err != nil {
		if !p.isClosed() { // or else the authority's client may well be closed too
			n.health.failed(0, err)
		}
		return
	}
	n.health.succeeded()
	n.queue.timed(n.clock.Now() - sent)
	copy(p.counts[1:], p.counts[:])
	p.counts[0] = min(max(int64(nodes), 1), maxNodes)
	if most := slices.Max(p.counts[:]); n.health.nodes.Swap(most) != most {
		p.resized()
	}
}

func (p *pulse) schedule(beat func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.stop = p.afterFunc(beatInterval, beat)
	}
}

func (p *pulse) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}

// Close ends the heartbeats. The node still decides.
func (n *Node) Close() {
	p := &n.pulse
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed = true; p.stop != nil {
		p.stop()
	}
}
