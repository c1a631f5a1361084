//go:build unix

package main

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

type routeKey struct {
	tenant int64
	route  string
}

// manyKeys outgrows the caches, but for -short, which only checks that benchmarks run.
func manyKeys() int {
	if testing.Short() {
		return 1 << 11
	}
	return 1 << 20
}

func newLimiter[K comparable](b *testing.B, r regime, algorithm string, cfg engine.Config[K]) *engine.Limiter[K] {
	b.Helper()
	var err error
	if cfg.Limit, err = (cell{regime: r}).setup().limit(algorithm); err != nil {
		b.Fatal(err)
	}
	lim, err := engine.New(cfg)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { lim.Close() })
	return lim
}

// benchmarkVerbs times each verb on known keys of one type.
func benchmarkVerbs[K comparable](b *testing.B, r regime, algorithm string, cfg engine.Config[K], key func(i int) K) {
	for _, size := range []int{1 << 10, manyKeys()} {
		b.Run(fmt.Sprintf("keys=%d", size), func(b *testing.B) {
			lim, keys := newLimiter(b, r, algorithm, cfg), make([]K, size)
			for i := range keys {
				keys[i] = key(i)
				lim.Allow(keys[i])
			}
			b.Run("Allow", func(b *testing.B) {
				b.ReportAllocs()
				for i := range b.N {
					lim.Allow(keys[i&(size-1)])
				}
			})
			b.Run("Take", func(b *testing.B) {
				b.ReportAllocs()
				for i := range b.N {
					lim.Take(keys[i&(size-1)], 1)
				}
			})
			b.Run("Acquire", func(b *testing.B) {
				if algorithm == "leaky-bucket" {
					b.Skip("it would sleep")
				}
				b.ReportAllocs()
				acquireEach(b, lim, keys)
			})
			b.Run("AllowBatch", func(b *testing.B) {
				b.ReportAllocs()
				var out [batchKeys]bool
				for i := 0; i < b.N; i += batchKeys {
					lim.AllowBatch(keys[i&(size-1):][:batchKeys], out[:])
				}
			})
		})
	}
}

func acquireEach[K comparable](b *testing.B, gate engine.Gate[K], keys []K) {
	for i, ctx := 0, b.Context(); i < b.N; i++ {
		if ticket, err := gate.Acquire(ctx, keys[i&(len(keys)-1)], 1); err != nil {
			b.Fatal(ticket.Decision, err)
		}
	}
}

type stringConfig = engine.Config[string]

func addressText(i int) string { return address(i).String() }

func BenchmarkAlgorithms(b *testing.B) {
	for _, algorithm := range allAlgorithms {
		for _, r := range []regime{admitting, denying, expiring, streaming} {
			b.Run(algorithm+"/"+strings.ReplaceAll(r.name, "/", " per "), func(b *testing.B) {
				benchmarkVerbs(b, r, algorithm, stringConfig{}, addressText)
			})
		}
	}
}

func BenchmarkCalendar(b *testing.B) {
	benchmarkVerbs(b, regime{count: 1e9, period: 24 * time.Hour}, "fixed-window tz=America/New_York", stringConfig{}, addressText)
}

func BenchmarkSketchOnly(b *testing.B) {
	for _, algorithm := range sketchedAlgorithms {
		b.Run(algorithm, func(b *testing.B) {
			benchmarkVerbs(b, admitting, algorithm, stringConfig{SketchOnly: true}, addressText)
		})
	}
}

// BenchmarkTopKeys times a flood of denials, with and without heavy hitters.
func BenchmarkTopKeys(b *testing.B) {
	for _, on := range []bool{false, true} {
		b.Run(fmt.Sprint(on), func(b *testing.B) { benchmarkVerbs(b, denying, "", stringConfig{TopKeys: on}, addressText) })
	}
}

func BenchmarkShedding(b *testing.B) {
	benchmarkVerbs(b, admitting, "", stringConfig{ShedAbove: 0.8}, addressText)
}

// BenchmarkWarmingUp times the path of a limit that is throttled.
func BenchmarkWarmingUp(b *testing.B) {
	benchmarkVerbs(b, admitting, "", stringConfig{WarmUp: time.Hour}, addressText)
}

func BenchmarkPortableClock(b *testing.B) {
	benchmarkVerbs(b, admitting, "", stringConfig{Clock: engine.PortableClock{}}, addressText)
}

func benchmarkKeyType[K comparable](b *testing.B, key func(i int) K) {
	benchmarkVerbs(b, admitting, "", engine.Config[K]{}, key)
}

func BenchmarkToken200Bytes(b *testing.B) {
	benchmarkKeyType(b, func(i int) string { return fmt.Sprintf("%s%020d", strings.Repeat("k", 180), i) })
}

func BenchmarkInteger(b *testing.B) { benchmarkKeyType(b, func(i int) int64 { return int64(i) }) }

func BenchmarkIPv4(b *testing.B) { benchmarkKeyType(b, address) }

func BenchmarkIPv6(b *testing.B) {
	benchmarkKeyType(b, func(i int) netip.Addr {
		return netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, 13: byte(i >> 16), byte(i >> 8), byte(i)})
	})
}

func BenchmarkStruct(b *testing.B) {
	benchmarkKeyType(b, func(i int) routeKey { return routeKey{int64(i), "/v1/orders"} })
}

// BenchmarkNewKeys fills one limiter after another with a million keys.
func BenchmarkNewKeys(b *testing.B) {
	keys := newStream(allNew, 1e6)
	var lim *engine.Limiter[string]
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if i%keys.len() == 0 {
			lim, _ = engine.New(engine.Config[string]{Limit: engine.TokenBucket(lasting.count, lasting.period)})
		}
		lim.Allow(keys.key(i % keys.len()))
	}
}

// BenchmarkFlood sends new keys to a limiter that has no room for them.
func BenchmarkFlood(b *testing.B) {
	lim := newLimiter(b, lasting, "", engine.Config[int]{MaxBytes: 16 << 20})
	key := 0
	for ; key < 2e6; key++ {
		lim.Allow(key)
	}
	b.ReportAllocs()
	for b.Loop() {
		key++
		lim.Allow(key)
	}
}

// BenchmarkUnusedLimiter reports, as B/op, what a limiter costs before its first key.
func BenchmarkUnusedLimiter(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := engine.New(engine.Config[string]{Limit: engine.TokenBucket(lasting.count, lasting.period)}); err != nil {
			b.Fatal(err)
		}
	}
}
