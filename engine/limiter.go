package engine

import (
	"hash/maphash"

	"github.com/weir/weir/engine/internal/fingerprint"
)

// A Limiter holds every key to a [Limit], each by itself. It is safe for
// concurrent use, and no decision waits for another goroutine, unless it has to ask
// [Config.Authority].
//
// It tracks a key by a 64-bit fingerprint, not by the key. Two keys with one
// fingerprint would share a limit. Among 10 million strings or structs, the
// chance that any two do is 3 in a million, and nobody can arrange it.
type Limiter[K comparable] struct {
	hasher fingerprint.Hasher[K]
	core   *core
	// limitOf, planOf and top are nil unless configured.
	limitOf func(K) Limit
	planOf  func(K) string
	top     *topKeys[K]
	// digester is nil unless it has an authority.
	digester *fingerprint.Digester[K]
	// plain is set if all of those are nil, and the hasher is plain too. With
	// hasOnlyLimitFunc, that holds for all but limitOf.
	plain, hasOnlyLimitFunc bool
}

// Allow charges the key a cost of 1 if that fits, and reports whether it did. It
// never queues: true means go now. Under a leaky bucket it therefore passes only
// when the queue is empty.
func (l *Limiter[K]) Allow(key K) (allowed bool) {
	if l.plain { // every instruction counts here: see [shard.Probe.ReadQuickly]
		allowed, _ = l.core.allowKey(maphash.Comparable(l.hasher.Seed, key))
		return allowed || l.core.shadow.Load()
	}
	if l.hasOnlyLimitFunc {
		allowed, _ = l.core.allowSelected(maphash.Comparable(l.hasher.Seed, key), l.limitOf(key), nil)
		return allowed || l.core.shadow.Load()
	}
	if l.digester != nil {
		return l.allowShared(key)
	}
	fingerprint := l.hasher.Sum(key)
	var now int64
	if l.core.selects {
		var s selection
		l.selectLimit(key, &s)
		allowed, now = l.core.allowSelected(fingerprint, s.limit, s.plan)
	} else {
		allowed, now = l.core.allowKey(fingerprint)
	}
	if l.top != nil {
		l.observe(key, fingerprint, allowed, now)
	}
	return allowed || l.core.shadow.Load()
}

// Take charges the key a cost of n if all of it fits, and nothing otherwise. Under
// a leaky bucket, the caller must then wait out [Decision.Delay]. A cost of 0
// always passes, and only reads the balance. A negative cost is denied.
func (l *Limiter[K]) Take(key K, n int64) (d Decision) {
	switch {
	case l.plain:
		l.core.takeKey(maphash.Comparable(l.hasher.Seed, key), uint64(n), &d)
	case l.digester != nil:
		d = l.decisionShared(key, takeRequest(uint64(n)))
		l.core.conclude(&d)
	default:
		fingerprint := l.hasher.Sum(key)
		var now int64
		if l.core.selects {
			var s selection
			probe := l.core.prefetchKey(fingerprint)
			l.selectLimit(key, &s)
			now = l.core.takeSelected(probe, &s, uint64(n), &d)
		} else {
			now = l.core.takeKey(fingerprint, uint64(n), &d)
		}
		if l.top != nil {
			l.observe(key, fingerprint, d.Reason == NotDenied, now)
		}
	}
	return d
}

// Close stops the timer that gives back idle keys' memory and the heartbeats to an
// authority, and leaves the limiter's part of a [Budget] to the others. It returns nil.
//
// Requests still in flight, and any that follow, are limited as before. Calling
// it twice is harmless, and so is dropping a limiter without calling it.
func (l *Limiter[K]) Close() error {
	if l.core.sweeper.close(); l.core.fleet != nil {
		l.core.fleet.Close()
	}
	l.core.release()
	return nil
}
