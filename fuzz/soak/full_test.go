//go:build linux

package soak_test

import (
	"fmt"
	"math/rand/v2"
)

// addFull floods a limiter with more keys than its memory holds.
func (s *soak) addFull() {
	const maxBytes, newcomers = 32 << 10, 24
	a := slidingWindow
	a.name += " at its cap"
	l := s.newLocal(a, maxBytes)

	var people crowd
	overflowed := s.expect("new keys in the sketch")
	l.call(steadily(func(*rand.Rand) {
		var sketched int64
		for range newcomers {
			if l.limiter.Take(people.newcomer(), 1).Approximate {
				sketched++
			}
		}
		if overflowed(sketched); l.limiter.Stats().Bytes > maxBytes {
			s.fail(fmt.Errorf("%s holds %d bytes, of %d", a.name, l.limiter.Stats().Bytes, maxBytes))
		}
	}))
	l.addTakers()
	l.addVisitor()
}

// addVisitor watches a key that is new every few periods, and so may begin in the sketch and
// move to the table. The sketch may deny it early.
func (l *local) addVisitor() {
	w, sketched := l.watchFromAbove(l.name+", new keys", nil), l.expect("watched grants in the sketch")
	var key uint64
	var leaves instant
	l.call(func(random *rand.Rand) {
		before := now()
		if before > leaves {
			key, leaves, w.ceiling = key-1, before+2*period, l.ceiling(l.terms)
		}
		cost := 1 + random.Int64N(3)
		d := l.limiter.Take(key, cost)
		if w.record(before, cost, d.Allowed); d.Allowed && d.Approximate {
			sketched(1)
		}
	})
}
