package engine

import (
	"math/rand/v2"
	"time"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/engine/internal/fingerprint"
)

const topHalfLife = time.Minute

// topKeys tracks a limiter's heavy hitters.
type topKeys[K comparable] struct {
	requests, denials *approx.Top
	speller           fingerprint.Speller[K]
	clockMayStand     bool
}

func newTopKeys[K comparable](clockMayStand bool) *topKeys[K] {
	requests, _ := approx.NewTop(topHalfLife) // fails only for a bad half-life
	denials, _ := approx.NewTop(topHalfLife)
	return &topKeys[K]{requests, denials, fingerprint.NewSpeller[K](), clockMayStand}
}

// Hottest returns up to n of the keys with the most requests, whatever their cost,
// highest first. Counts halve every minute, and under load come from a sample.
// It returns nil unless [Config.TopKeys] is set.
//
// A key of several fields has spaces between them, and its strings as [strconv.Quote] writes them.
func (l *Limiter[K]) Hottest(n int) []approx.Hitter {
	if l.top == nil {
		return nil
	}
	return l.top.requests.List(n, time.Unix(0, l.core.clock.Now()))
}

// MostDenied is [Limiter.Hottest] for requests that were denied.
func (l *Limiter[K]) MostDenied(n int) []approx.Hitter {
	if l.top == nil {
		return nil
	}
	return l.top.denials.List(n, time.Unix(0, l.core.clock.Now()))
}

// observe counts a request, if it is sampled. The system's time is as good as a
// random number for that, and has been paid for.
func (l *Limiter[K]) observe(key K, fingerprint uint64, allowed bool, now int64) {
	const scramble = 0x9e3779b97f4a7c15
	random := (uint64(now) ^ fingerprint) * scramble >> 32
	if l.top.clockMayStand {
		random = rand.Uint64()
	}
	if weight := l.top.requests.Sample(random, now); weight > 0 {
		l.record(l.top.requests, key, fingerprint, weight, now)
	}
	if weight := l.top.denials.Sample(random, now); weight > 0 && !allowed {
		l.record(l.top.denials, key, fingerprint, weight, now)
	}
}

func (l *Limiter[K]) record(top *approx.Top, key K, fingerprint, weight uint64, now int64) {
	var buffer [6 * approx.MaxKeyBytes]byte // quoting makes a byte four at worst
	top.Record(fingerprint, l.top.speller.Append(buffer[:0], key, approx.MaxKeyBytes), weight, time.Unix(0, now))
}
