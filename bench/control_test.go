//go:build unix

package main

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/weir/weir/engine"
)

var allAlgorithms = []string{"token-bucket", "leaky-bucket", "fixed-window", "sliding-counter", "sliding-window", "sliding-log"}

func BenchmarkLayers(b *testing.B) {
	keys := newStream(zipf, 1000)
	for _, c := range layered[:2] {
		for _, r := range []regime{admitting, denying} {
			b.Run(c.name+"/"+r.name, func(b *testing.B) {
				lim, err := c.make(cell{regime: r}.setup())
				if err != nil {
					b.Fatal(err)
				}
				b.ReportAllocs()
				for i := range b.N {
					lim.allow(keys.key(i & (keys.len() - 1)))
				}
			})
		}
	}
}

// BenchmarkTickets times a booking and its settling, on 1,000 keys that each keep
// what a second's calls have spent.
func BenchmarkTickets(b *testing.B) {
	const keys, estimate = 1000, 10
	for _, algorithm := range allAlgorithms {
		for name, cost := range map[string]int64{"cancelled": 0, "lower": estimate / 2, "higher": 2 * estimate} {
			b.Run(algorithm+"/"+name, func(b *testing.B) {
				lim := newLimiter(b, regime{count: 1e6, period: expiring.period}, algorithm, engine.Config[int]{})
				b.ReportAllocs()
				for i := range b.N {
					ticket := lim.Reserve(i%keys, estimate)
					if err := ticket.Settle(cost); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// BenchmarkSetLimit times one change of count over a million keys.
func BenchmarkSetLimit(b *testing.B) {
	for _, algorithm := range allAlgorithms {
		b.Run(algorithm, func(b *testing.B) {
			lim := newLimiter(b, admitting, algorithm, engine.Config[int]{})
			for key := range manyKeys() {
				lim.Allow(key)
			}
			for s := deep; b.Loop(); {
				s.Count++
				limit, _ := s.limit(algorithm) // SetLimit refuses a bad one
				if err := lim.SetLimit(limit); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkPlans times Allow on keys that are spread evenly over the plans.
func BenchmarkPlans(b *testing.B) {
	const keys = 1 << 14
	for _, count := range []int{3, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			names, plans := make([]string, count), map[string]engine.Limit{}
			for i := range names {
				names[i] = "plan-" + strconv.Itoa(i)
				plans[names[i]] = engine.TokenBucket(admitting.count+int64(i), admitting.period)
			}
			lim := newLimiter(b, admitting, "", engine.Config[int]{Plans: plans, Plan: func(key int) string { return names[key%count] }})
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				lim.Allow(i % keys)
			}
		})
	}
}

// BenchmarkLimitFunc times Allow on keys with limits of their own, beside the same keys under
// one limit. The function computes the limit, so that no lookup of the caller's is timed.
func BenchmarkLimitFunc(b *testing.B) {
	for _, keyCount := range []int{1 << 10, manyKeys()} {
		for _, limitCount := range []int{0, 100, keyCount / 5} {
			b.Run(fmt.Sprintf("keys=%d/limits=%d", keyCount, limitCount), func(b *testing.B) {
				var cfg engine.Config[string]
				if limitCount > 0 {
					cfg.LimitFunc = func(key string) engine.Limit {
						tenant := uint64(binary.LittleEndian.Uint32([]byte(key[:4]))) * uint64(limitCount) >> 32
						return engine.TokenBucket(admitting.count+int64(tenant), admitting.period)
					}
				}
				lim, keys, random := newLimiter(b, admitting, "", cfg), make([]string, keyCount), rand.New(rand.NewPCG(1, 1))
				for i := range keys {
					keys[i] = string(binary.LittleEndian.AppendUint32(nil, random.Uint32())) + addressText(i)
					lim.Allow(keys[i])
				}
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					lim.Allow(keys[i&(keyCount-1)])
				}
			})
		}
	}
}

// BenchmarkAfterSetLimit times Allow on keys that still remember the limit before.
func BenchmarkAfterSetLimit(b *testing.B) {
	const keyCount = 1 << 10
	lim := newLimiter(b, admitting, "", engine.Config[int]{})
	for key := range keyCount {
		lim.Allow(key)
	}
	if err := lim.SetLimit(engine.TokenBucket(2*admitting.count, admitting.period)); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		lim.Allow(i % keyCount)
	}
}
