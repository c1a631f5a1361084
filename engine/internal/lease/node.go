package lease

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/clock"
	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/engine/prefetch"
	"github.com/weir/weir/shard"
)

const (
	defaultLifetime = 100 * time.Millisecond
	defaultTimeout  = 250 * time.Millisecond
	// MinBytes is what a node takes of its budget before its first key.
	MinBytes = 4 << 10
)

// Config describes a node.
type Config struct {
	prefetch.Options
	Name      string
	Authority prefetch.Authority
	Clock     *clock.Source
	Now       func() time.Time
	AfterFunc func(time.Duration, func()) (stop func() bool)
	Budget    *shard.Budget
	// BudgetIsShared has the node's bytes go back to it when the node is collected.
	BudgetIsShared bool
	Evictions      *atomic.Int64
	// Resized is called when [Node.Nodes] has changed.
	Resized func()
}

// A Node is one limiter's dealings with its authority.
type Node struct {
	health   health
	queue    queue
	lifetime int64
	accounts *shard.Map[account] // nil in exact mode
	clock    *clock.Source

	name       string
	authority  prefetch.Authority
	timeout    time.Duration
	errTimeout error
	// amended counts refunds and resets, by a hash of their keys. A balance that was on
	// its way during one may be too low.
	amended [64]atomic.Uint32
	pulse   pulse
}

// New returns a node, or an error that names the option that is wrong. It asks the
// authority nothing before [Node.Start].
func New(cfg Config) (*Node, error) {
	switch {
	case cfg.Lifetime != 0 && (cfg.Lifetime < time.Millisecond || cfg.Lifetime > time.Minute):
		return nil, fmt.Errorf("Config.Prefetch.Lifetime: %v is out of range: use 1ms to 1m, or 0 for the default", cfg.Lifetime)
	case cfg.Lifetime != 0 && cfg.Exact:
		return nil, errors.New("Config.Prefetch.Lifetime: with Exact there are no leases: remove one of them")
	case cfg.Timeout != 0 && (cfg.Timeout < time.Millisecond || cfg.Timeout > time.Hour):
		return nil, fmt.Errorf("Config.Prefetch.Timeout: %v is out of range: use 1ms to 1h, or 0 for the default", cfg.Timeout)
	case cfg.Outage > prefetch.DenyAll:
		return nil, fmt.Errorf("Config.Prefetch.Outage: %d is no policy: use LocalShare, AllowAll or DenyAll", cfg.Outage)
	case cfg.Nodes < 0 || cfg.Nodes > maxNodes:
		return nil, fmt.Errorf("Config.Prefetch.Nodes: %d is out of range: use 1 to %d, or 0 for the default", cfg.Nodes, maxNodes)
	}
	n := &Node{
		lifetime: int64(cmp.Or(cfg.Lifetime, defaultLifetime)), timeout: cmp.Or(cfg.Timeout, defaultTimeout),
		clock: cfg.Clock, name: cfg.Name, authority: cfg.Authority,
	}
	n.errTimeout = fmt.Errorf("the authority did not answer in %v", n.timeout)
	n.queue.send = n.send
	n.health.init(cfg)
	n.pulse.init(cfg)
	if !cfg.Exact {
		var err error
		if n.accounts, err = shard.NewMap[account](shard.Config{Budget: cfg.Budget, OwnerBytes: MinBytes - shard.MinBytes, Evictions: cfg.Evictions}, accountHolds); err != nil {
			return nil, fmt.Errorf("no memory is left for leases, which take %d bytes before the first: raise MaxBytes, or the Budget", MinBytes)
		}
		if cfg.BudgetIsShared {
			n.accounts.Table().ReleaseWhenCollected()
		}
	}
	return n, nil
}

// leases reports whether a cost is worth leasing for. A lease would lapse on the way
// from an authority that is too slow.
func (n *Node) leases(l *Limit, cost int64) bool {
	return cost <= l.most && n.queue.roundTrip.Load() <= n.lifetime/3
}

func (n *Node) amendments(fingerprint uint64) *atomic.Uint32 {
	return &n.amended[fingerprint%uint64(len(n.amended))]
}

// find returns a key's account, or nil.
func (n *Node) find(t Target, now int64) (a *account) {
	if n.accounts != nil {
		a, _ = n.accounts.Load(t.Fingerprint, now)
	}
	return a
}

// open returns a key's account, which it makes if there is memory for it.
func (n *Node) open(t Target, key *prefetch.Key, now int64) *account {
	return n.accounts.Keep(t.Fingerprint, now, saturate.After(now+n.lifetime, n.timeout), func(a *account) { a.init(t, key) })
}

// Memory returns the figures of the node's table.
func (n *Node) Memory() (keys, bytes int64) {
	if n.accounts == nil {
		return 0, 0
	}
	table := n.accounts.Table()
	return table.Len(), table.Bytes()
}

// Release gives the node's table back to its budget. A nil node has none.
func (n *Node) Release() {
	if n != nil && n.accounts != nil {
		n.accounts.Table().Release()
	}
}
