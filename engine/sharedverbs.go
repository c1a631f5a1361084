package engine

import (
	"context"
	"time"

	"github.com/weir/weir/engine/internal/lease"
	"github.com/weir/weir/engine/prefetch"
)

// These are the verbs of a limiter that has an authority. Reserve and shadow mode use the
// first either way.

func (l *Limiter[K]) decideShared(ctx context.Context, key K, req request, out *sharedResult) error {
	digest := func() prefetch.Key { return l.digester.Sum(key) }
	err := out.decide(&lease.Caller{Context: ctx}, l.probeFor(key), digest, req)
	if l.top != nil && req.verb != peek {
		l.observe(key, out.fingerprint, out.allowed(), out.now)
	}
	return err
}

func (l *Limiter[K]) decisionShared(key K, req request) (d Decision) {
	var res sharedResult
	_ = l.decideShared(context.Background(), key, req, &res) // that context never ends
	res.rule.report(res.answer, res.outcome, &d)
	return d
}

func (l *Limiter[K]) allowShared(key K) bool {
	var a lease.Answer
	probe := l.probeFor(key)
	if r := ruleOf(probe); r.sharedLimit() != nil && l.top == nil && l.core.fleet.Local(r.target(probe), lease.Ask{Cost: 1}, r.clock.Now(), &a) == lease.Answered {
		l.core.count(a.RetryAfter == 0)
		return a.RetryAfter == 0 || l.core.shadow.Load()
	}
	d := l.decisionShared(key, request{cost: 1})
	l.core.conclude(&d)
	return d.Allowed
}

func (l *Limiter[K]) allowSharedBatch(keys []K, out []bool) {
	var caller lease.Caller
	for from := 0; from < len(keys); from += batchSize {
		l.allowInOneTrip(&caller, keys[from:min(from+batchSize, len(keys))], out[from:])
	}
}

func (l *Limiter[K]) allowInOneTrip(caller *lease.Caller, keys []K, out []bool) {
	var batch lease.Batch
	var asked [batchSize]uint8
	var a lease.Answer
	node, now, count := l.core.fleet.Node, l.core.clock.Now(), 0
	alone := func(i int, pending *lease.Pending) {
		var res sharedResult
		res.decideAlone(l.probeFor(keys[i]), request{cost: 1}, pending)
		l.core.countCause(res.reason(res.outcome), res.outcome == approximately)
		out[i] = res.allowed()
	}
	for i, key := range keys {
		probe := l.probeFor(key)
		r := ruleOf(probe)
		if r.sharedLimit() == nil {
			out[i] = allow(probe)
			continue
		}
		switch node.Local(r.target(probe), lease.Ask{Cost: 1}, now, &a) {
		case lease.Answered:
			out[i] = a.RetryAfter == 0
		case lease.CutOff:
			alone(i, nil)
		default:
			digest := prefetch.Key(l.digester.Sum(key))
			node.Add(&batch, r.target(probe), &digest)
			asked[count] = uint8(i)
			count++
		}
	}
	node.Send(caller, &batch, func(nth int, outcome lease.Outcome, a lease.Answer) {
		if i := int(asked[nth]); outcome == lease.CutOff {
			alone(i, a.Pending)
		} else {
			out[i] = a.RetryAfter == 0
		}
	})
	for i := 0; l.top != nil && i < len(keys); i++ {
		l.observe(keys[i], max(l.hasher.Sum(keys[i]), 1), out[i], now+int64(i))
	}
}

func (l *Limiter[K]) awaitShared(ctx context.Context, key K, req request, t *Ticket) error {
	digest := func() prefetch.Key { return l.digester.Sum(key) }
	var res sharedResult
	err := res.await(ctx, l.probeFor(key), digest, req)
	if t.holdShared(&res, req.cost); l.top != nil {
		l.observe(key, res.fingerprint, t.Allowed, res.now)
	}
	err = t.setCanceled(err)
	l.core.countDecision(&t.Decision)
	return err
}

func (l *Limiter[K]) resetShared(key K) (asNew bool) {
	probe := l.probeFor(key)
	target, f := ruleOf(probe).target(probe), l.core.fleet
	if asNew = reset(probe); target.Limit == nil { // the key may have usage under an earlier limit, and the authority accepts a Reset under any limit
		target.Limit = f.NewLimit(TokenBucket(1, time.Second).laidOpen())
	}
	digest := prefetch.Key(l.digester.Sum(key))
	return f.reset(target, &digest) && asNew
}
