package engine

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"sync"
	"time"

	"github.com/weir/weir/engine/internal/ledger"
	"github.com/weir/weir/engine/internal/saturate"
	"github.com/weir/weir/engine/prefetch"
	"github.com/weir/weir/shard"
)

var errAuthorityFull = errors.New("engine: the LocalAuthority has no memory left for another key")

// A LocalAuthority is a [prefetch.Authority] in this process, for tests and for running
// without Redis. It is an ordinary limiter whose keys have limits of their own. It takes one
// request at a time, in up to 512 MiB.
type LocalAuthority struct {
	seed maphash.Seed
	core *core

	mu sync.Mutex
	// nodes has, for each name, the time until which each node is counted.
	nodes   map[string]map[string]int64
	sweptAt int64
}

// NewLocalAuthority returns an authority on a clock, or on the system's if that is nil.
func NewLocalAuthority(c Clock) *LocalAuthority {
	a := &LocalAuthority{seed: maphash.MakeSeed(), nodes: map[string]map[string]int64{}}
	memory, _ := Config[int]{WhenFull: DenyNewKeys}.memoryPlan() // that is valid
	a.core = newCore("", c, memory)
	_ = a.core.openTable(Unlimited()) // the budget is ample
	a.core.sweeper.close()            // heartbeats sweep, so that there is no timer to stop
	return a
}

// Heartbeat implements [prefetch.Authority]. It also gives back idle keys' memory.
func (a *LocalAuthority) Heartbeat(_ context.Context, name, node string, ttl time.Duration) (nodes int, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := a.core.clock.Exact()
	if time.Duration(now-a.sweptAt) >= minSweepInterval {
		a.sweptAt = now
		a.core.sweep()
		maps.DeleteFunc(a.nodes, func(_ string, until map[string]int64) bool { return countNodes(until, now) == 0 })
	}
	if a.nodes[name] == nil {
		a.nodes[name] = map[string]int64{}
	}
	a.nodes[name][node] = saturate.After(now, ttl)
	return countNodes(a.nodes[name], now), nil
}

func countNodes(until map[string]int64, now int64) int {
	maps.DeleteFunc(until, func(_ string, then int64) bool { return then <= now })
	return len(until)
}

// Exchange implements [prefetch.Authority].
func (a *LocalAuthority) Exchange(ctx context.Context, requests []prefetch.Request, replies []prefetch.Reply) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range requests {
		replies[i] = prefetch.Reply{}
		replies[i].Err = a.carryOut(&requests[i], &replies[i])
	}
	return nil
}

func (a *LocalAuthority) carryOut(req *prefetch.Request, reply *prefetch.Reply) error {
	type identity struct {
		name string
		key  prefetch.Key
	}
	limit := limitOf(req.Limit)
	if limit.count == 0 {
		return fmt.Errorf("engine: LocalAuthority: the limit %q has a count of 0", limit)
	}
	r := a.core.anonymousRule(limit, a.core.clock.Exact())
	if r.err() != nil {
		return fmt.Errorf("engine: LocalAuthority: %w", limit.Validate())
	}
	key := receipt{rule: r, fingerprint: maphash.Comparable(a.seed, identity{req.Name, req.Key})}

	var res result
	switch cost := uint64(req.Cost); req.Verb {
	case prefetch.Take:
		res = takeAtAuthority(key.locate(), req, reply)
	case prefetch.Peek:
		if decide(key.locate(), request{cost, req.Patience, take}.asCheck(), &res); !r.queues && res.retryAfter <= req.Patience {
			res.retryAfter, res.delay = 0, res.retryAfter
		}
	case prefetch.Refund:
		res = refundAtAuthority(key, req, reply)
	case prefetch.Owe:
		if err := key.addDebt(cost); err != nil {
			return errAuthorityFull
		}
		res, reply.Granted = key.balance(), req.Cost
	case prefetch.Reset:
		reset(key.locate())
		res = key.balance()
	}
	if res.outcome == noRoom {
		return errAuthorityFull
	}
	reply.Remaining, reply.RetryAfter, reply.ResetAfter, reply.Delay = res.remaining, res.retryAfter, res.resetAfter, res.delay
	return nil
}

func takeAtAuthority(probe shard.Probe, req *prefetch.Request, reply *prefetch.Reply) (res result) {
	cost, verb := uint64(req.Cost), take
	if req.Patience > 0 {
		verb = reserve
	}
	if probe = decide(probe, request{cost, req.Patience, verb}, &res); !res.allowed() || cost == 0 {
		return res
	}
	if req.More > 0 && res.delay == 0 {
		if more := cost * uint64(min(req.More, res.remaining/req.Parts/req.Cost)); more > 0 {
			decide(probe, request{more, forever, take}, &res)
			cost += more
		}
	}
	r := (&charge{res.receipt, cost}).ledgerReceipt()
	reply.Granted = int64(cost)
	reply.Receipt = prefetch.Receipt{uint64(r.Time), cost, r.Position, r.Backlog.Units, r.Backlog.Ticks, r.Lineage, r.Version, r.Refunded}
	return res
}

// refundAtAuthority leaves the key under the limit that it has now, which may not be the charge's.
func refundAtAuthority(key receipt, req *prefetch.Request, reply *prefetch.Reply) (res result) {
	// The receipt becomes that of a charge which was smaller by the earlier refunds.
	words, earlier := req.Receipt, uint64(req.Refunded)
	key.now, key.detail = int64(words[0]), &ledger.Receipt{
		Time: int64(words[0]), Cost: words[1] - min(earlier, words[1]), Position: words[2] - earlier*key.rule.enforced.PerToken,
		Backlog: ledger.Tokens{Units: words[3] - min(earlier, words[3]), Ticks: words[4]}, Lineage: words[5], Version: words[6], Refunded: words[7],
	}
	if (&charge{receipt: key}).refund(uint64(req.Cost), false) {
		reply.Granted = req.Cost
	}
	var k keyState
	k.read(key.locate(), false)
	key.rule = k.rule
	return key.balance()
}
