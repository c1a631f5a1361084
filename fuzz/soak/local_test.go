//go:build linux

package soak_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/weir/weir/engine"
)

// These keys are watched. The crowd's come after them.
const (
	takenKey uint64 = iota
	settledKey
	awaitedKey
	firstOfCrowd
)

// A crowd is a population of one size, whose oldest key leaves whenever a new one comes.
type crowd struct{ size, arrived uint64 }

func (c *crowd) newcomer() uint64 {
	c.arrived++
	return firstOfCrowd + c.size + c.arrived
}

func (c *crowd) member(random *rand.Rand) uint64 {
	return firstOfCrowd + c.arrived + 1 + random.Uint64N(c.size)
}

// A local is a limiter whose limit changes, and which is replaced by its restore.
type local struct {
	*soak
	algorithm
	terms *terms
	// restoring keeps callers out, since what is admitted after a snapshot is forgotten.
	restoring sync.RWMutex
	config    engine.Config[uint64]
	limiter   *engine.Limiter[uint64]
}

func (s *soak) newLocal(a algorithm, maxBytes int64) *local {
	l := &local{soak: s, algorithm: a, terms: newTerms(strict)}
	l.config = engine.Config[uint64]{Name: a.name, Limit: a.limit(strict), MaxBytes: maxBytes, Snapshots: true}
	l.limiter = must(engine.New(l.config))
	s.t.Cleanup(func() { l.limiter.Close() })
	s.repeat("changes of limit", 2*time.Second, l.changeLimit)
	s.repeat("snapshots under load", 3*time.Second, l.snapshot)
	s.repeat("restores", 3*time.Second, l.restore)
	return l
}

// call adds a loop that uses the limiter.
func (l *local) call(step func(*rand.Rand)) {
	l.every(tick, func(random *rand.Rand) {
		l.restoring.RLock()
		defer l.restoring.RUnlock()
		step(random)
	})
}

func (l *local) changeLimit() error {
	l.restoring.RLock()
	defer l.restoring.RUnlock()
	return l.terms.flip(func(count int64) error { return l.limiter.SetLimit(l.limit(count)) })
}

func (l *local) snapshot() error {
	l.restoring.RLock()
	defer l.restoring.RUnlock()
	return l.limiter.Snapshot(io.Discard)
}

func (l *local) restore() error {
	l.restoring.Lock()
	defer l.restoring.Unlock()
	var file bytes.Buffer
	if err := l.limiter.Snapshot(&file); err != nil {
		return err
	}
	l.config.Limit = l.limiter.Limit()
	restored, err := engine.Restore(l.config, &file)
	if err != nil {
		return err
	}
	l.limiter.Close()
	l.limiter = restored
	return nil
}

// watchDepartures is for calls that wait out their delay, which a leaky bucket lets go one at a time.
func (l *local) watchDepartures(verb string, highestCost int64) *watch {
	bound := l.ceiling(l.terms)
	if l.name == leakyBucket.name {
		bound = &bucketCeiling{terms: l.terms, burst: highestCost}
	}
	return l.watch(l.name+", "+verb, bound, l.terms)
}

func (s *soak) addLocal(a algorithm) {
	l := s.newLocal(a, 0)
	l.addCrowd()
	l.addTakers()
	l.addSettler()
	l.addWaiters()
}

// addCrowd uses every verb on keys that come and go.
func (l *local) addCrowd() {
	people, count := crowd{size: 10_000}, l.expect("new keys")
	keys, allowed := make([]uint64, 64), make([]bool, 64)
	l.call(steadily(func(random *rand.Rand) {
		for i := range keys {
			if d := l.limiter.Take(people.newcomer(), 1+random.Int64N(burst)); !d.Allowed {
				l.fail(fmt.Errorf("%s denied a new key: %+v", l.name, d))
			}
			l.limiter.Allow(people.member(random))
			keys[i] = people.member(random)
		}
		l.limiter.AllowBatch(keys, allowed)
		if ticket := l.limiter.Reserve(people.member(random), burst); ticket.Allowed {
			l.check("Settle", ticket.Settle(random.Int64N(2*burst)))
		}
		l.limiter.Reset(people.member(random))
		count(int64(len(keys)))
	}))
}

func (l *local) addTakers() {
	w := l.watch(l.name+", Take and Allow", l.ceiling(l.terms), l.terms)
	l.call(func(random *rand.Rand) {
		before, cost := now(), 1+random.Int64N(3)
		w.record(before, cost, l.limiter.Take(takenKey, cost).Allowed)
	})
	l.call(func(*rand.Rand) {
		before := now()
		w.record(before, 1, l.limiter.Allow(takenKey))
	})
}

// addSettler charges an estimate, and is watched for what it keeps of that.
func (l *local) addSettler() {
	const estimate = 4
	w := l.watchDepartures("tickets", estimate)
	l.call(func(random *rand.Rand) {
		before, cost := now(), random.Int64N(estimate+1)
		ticket, err := l.limiter.Acquire(context.Background(), settledKey, estimate)
		if l.check("Acquire", err); ticket.Allowed {
			l.check("Settle", ticket.Settle(cost))
		}
		w.record(before, cost, ticket.Allowed)
	})
}

// addWaiters has some meet their deadline, and some leave the line.
func (l *local) addWaiters() {
	const highestCost = 2
	w, left := l.watchDepartures("waiters", highestCost), l.expect("waiters who left")
	for range 3 {
		l.call(func(random *rand.Rand) {
			ctx, leave := context.WithTimeout(context.Background(), period/2)
			defer leave()
			defer time.AfterFunc(time.Duration(random.Int64N(int64(period))), leave).Stop()
			before, cost := now(), 1+random.Int64N(highestCost)
			_, err := l.limiter.Wait(ctx, awaitedKey, cost)
			if w.record(before, cost, err == nil); err != nil && ctx.Err() != nil {
				left(1)
			}
		})
	}
}
