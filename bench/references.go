//go:build unix

package main

import (
	"hash/maphash"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/puzpuzpuz/xsync/v4"

	"github.com/weir/weir/bench/internal/cpu"
)

// A gcra is the least that a token bucket can be. Its interval is rounded, and
// nothing expires.
type gcra struct {
	interval, capacity uint64
}

func newGCRA(s Setup, ticksPerNano float64) gcra {
	interval := uint64(float64(s.Period) * ticksPerNano / float64(s.Count))
	return gcra{interval, interval * uint64(s.Count)}
}

func (g gcra) allow(word *atomic.Uint64, now uint64) bool {
	for {
		full := word.Load()
		next := max(full, now) + g.interval
		if next-now > g.capacity {
			return false
		}
		if word.CompareAndSwap(full, next) {
			return true
		}
	}
}

// newXsyncGCRA is what an expert might write in ten minutes.
func newXsyncGCRA(s Setup) (limiter, error) {
	words := xsync.NewMap[string, *atomic.Uint64]()
	create := func() (*atomic.Uint64, bool) { return new(atomic.Uint64), false }
	g, start := newGCRA(s, 1), time.Now()
	return limiter{allow: func(key string) bool {
		word, _ := words.LoadOrCompute(key, create)
		return g.allow(word, uint64(time.Since(start)))
	}}, nil
}

// newFloor is one array of 16-byte slots, sized beforehand to be two-thirds
// full, on the raw cycle counter. It cannot grow, shrink or forget.
func newFloor(s Setup) (limiter, error) {
	type slot struct{ fingerprint, word atomic.Uint64 }
	slots := make([]slot, s.Keys*3/2+1)
	seed, g, start := maphash.MakeSeed(), newGCRA(s, ticksPerNano()), cpu.Ticks()
	return limiter{allow: func(key string) bool {
		fingerprint := maphash.String(seed, key) | 1
		i, _ := bits.Mul64(fingerprint, uint64(len(slots)))
		now := uint64(cpu.Ticks() - start)
		for {
			switch slots[i].fingerprint.Load() {
			case fingerprint:
				return g.allow(&slots[i].word, now)
			case 0:
				slots[i].fingerprint.CompareAndSwap(0, fingerprint)
			default:
				if i++; i == uint64(len(slots)) {
					i = 0
				}
			}
		}
	}}, nil
}

func ticksPerNano() float64 {
	start, ticks := time.Now(), cpu.Ticks()
	time.Sleep(5 * time.Millisecond)
	return float64(cpu.Ticks()-ticks) / float64(time.Since(start))
}
