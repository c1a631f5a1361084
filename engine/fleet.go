package engine

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"time"

	"github.com/weir/weir/engine/internal/lease"
	"github.com/weir/weir/engine/prefetch"
)

// A fleet is what a limiter with an authority has besides its table. That then
// enforces the node's share of each limit, and stays empty until an outage.
type fleet struct {
	*lease.Node
	outage     prefetch.Policy
	turnstiles turnstiles
	crossing   crossing
}

func (c Config[K]) validateFleet() error {
	switch {
	case c.Authority == nil && c.Prefetch != prefetch.Options{}:
		return errors.New("Config.Authority: not set, so Config.Prefetch has no effect: give one, or remove Prefetch")
	case c.Authority == nil:
	case c.Name == "":
		return errors.New("Config.Name: not set, and an authority needs it to tell limiters apart: give the same name on every node")
	case c.Snapshots:
		return errors.New("Config.Snapshots: the authority keeps the usage through a restart: remove one of them")
	case c.SketchOnly:
		return errors.New("Config.SketchOnly: the authority keeps every key by itself: remove one of them")
	}
	return nil
}

func (c *core) join(authority prefetch.Authority, options prefetch.Options) error {
	node, err := lease.New(lease.Config{
		Options: options, Name: c.name, Authority: authority, Budget: c.memory.budget.tables, BudgetIsShared: c.memory.borrowed, Evictions: &c.evictions,
		Clock: c.clock, Now: c.timers.Now, AfterFunc: c.timers.AfterFunc, Resized: c.reshare,
	})
	if err == nil {
		c.fleet = &fleet{Node: node, outage: options.Outage}
		c.settings.Store(&settings{throttle: 1, nodeCount: node.Nodes()})
	}
	return err
}

// attachAuthority gives a rule that is being compiled its limit at the authority, and its local share.
func (f *fleet) attachAuthority(r, previous *rule) {
	limit := r.configured.throttledTo(r.settings.throttle)
	r.extras = &ruleExtras{localShare: limit.dividedAmong(r.settings.nodeCount)}
	if previous != nil && previous.configured == r.configured && previous.settings.throttle == r.settings.throttle {
		r.extras.shared = previous.sharedLimit() // whose leases stay valid
	} else {
		r.extras.shared = f.NewLimit(limit.laidOpen())
	}
}

// reshare divides every limit again, among the nodes that there are now.
func (c *core) reshare() {
	defer c.lockForChange()()
	c.changeSettings(func(s *settings) { s.nodeCount = c.fleet.Nodes() })
}

// dividedAmong keeps a bucket's rate as a fraction, and rounds capacities up.
func (l Limit) dividedAmong(nodes int64) Limit {
	part := func(whole int64) int64 { return (whole + nodes - 1) / nodes }
	if !l.isRefillingBucket() {
		l.count = part(l.count)
		return l
	}
	if rate := big.NewRat(l.count, nodes); rate.Denom().Int64() <= math.MaxInt64/int64(l.period) {
		l.count, l.period = rate.Num().Int64(), l.period*time.Duration(rate.Denom().Int64())
	} else {
		l.count = max(l.count/nodes, 1)
	}
	if l.kind == leakyBucketKind {
		l.option = part(l.option+1) - 1
	} else {
		l.option = part(l.option)
	}
	return l
}

// laidOpen returns a valid limit as an authority sees it.
func (l Limit) laidOpen() prefetch.Limit {
	open := prefetch.Limit{Algorithm: prefetch.Algorithm(l.algorithm()), Count: l.count, Period: l.Period(), Burst: l.Burst(), Monthly: l.period == month}
	if l.kind == slidingWindowKind {
		open.Slots = l.option
	}
	if open.Monthly || l.zone() != "" {
		zone, _ := l.location()
		open.Zone = cmp.Or(zone, time.UTC)
	}
	return open
}

// limitOf is the reverse of [Limit.laidOpen].
func limitOf(open *prefetch.Limit) Limit {
	l := newLimit(algorithmName(open.Algorithm), open.Count, open.Period)
	switch l.kind {
	case tokenBucketKind:
		l.option = open.Burst
	case leakyBucketKind:
		l.option = open.Burst - 1
	case slidingWindowKind:
		l.option = open.Slots
	}
	if open.Zone != nil {
		l = l.withZone(open.Zone.String())
	}
	if open.Monthly {
		l.period = month
	}
	return l
}
