//go:build unix

package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-chi/httprate"
	"github.com/puzpuzpuz/xsync/v4"
	"github.com/sethvargo/go-limiter/memorystore"
	"github.com/throttled/throttled/v2"
	"github.com/throttled/throttled/v2/store/memstore"
	ulule "github.com/ulule/limiter/v3"
	ululememory "github.com/ulule/limiter/v3/drivers/store/memory"
	"golang.org/x/time/rate"

	"github.com/weir/weir/engine"
)

type role uint8

const (
	// ours is weir's token bucket, and a variant any other of its algorithms or verbs.
	ours role = iota
	variant
	peer
	// A reference is not a usable limiter, and counts in no ratio.
	reference
	// A baseline is the work around the limiter. Its time is taken off the others'.
	baseline
)

// A contender is one way to give every key count requests in each period.
type contender struct {
	name    string
	role    role
	batched bool
	// sameState marks one that stores just what another does, and needs no weighing.
	sameState bool
	// windowed marks a peer that counts in windows, and a ring, which is compared
	// with only those.
	windowed bool
	make     func(Setup) (limiter, error)
}

// A Setup is the limit that a contender is made with.
type Setup struct {
	Count    int64
	Period   time.Duration
	Keys     int // only the floor may use this: the others are not pre-sized
	Spelling spelling
}

func (c contender) isWeir() bool { return c.role == ours || c.role == variant }

type limiter struct {
	allow      func(key string) bool
	allowBatch func(keys []string, out []bool) // only weir has one
}

var contenders = []contender{
	{name: "Allow", role: ours, make: weir{}.make},
	{name: "Allow portable", role: ours, sameState: true, make: weir{clock: engine.PortableClock{}}.make},
	{name: "Batch", role: ours, batched: true, make: weir{}.make},
	{name: "Batch portable", role: ours, batched: true, make: weir{clock: engine.PortableClock{}}.make},
	{name: "Take", role: variant, sameState: true, make: weir{verb: take}.make},
	{name: "Acquire", role: variant, sameState: true, make: weir{verb: acquire}.make},
	{name: "leaky", role: variant, make: weir{algorithm: "leaky-bucket"}.make},
	{name: "leaky Take", role: variant, sameState: true, make: weir{algorithm: "leaky-bucket", verb: take}.make},
	{name: "fixed", role: variant, make: weir{algorithm: "fixed-window"}.make},
	{name: "counter", role: variant, make: weir{algorithm: "sliding-counter"}.make},
	{name: "10 slots", role: variant, windowed: true, make: weir{algorithm: "sliding-window slots=10"}.make},
	{name: "60 slots", role: variant, windowed: true, make: weir{algorithm: "sliding-window"}.make},
	{name: "1000 slots", role: variant, windowed: true, make: weir{algorithm: "sliding-window slots=1000"}.make},
	{name: "log", role: variant, windowed: true, make: weir{algorithm: "sliding-log"}.make},
	{name: "rate+mutex", role: peer, make: newRateWithMutex},
	{name: "rate+xsync", role: peer, make: newRateWithXsync},
	{name: "sethvargo", role: peer, windowed: true, make: newSethvargo},
	{name: "throttled", role: peer, make: newThrottled},
	{name: "ulule", role: peer, windowed: true, make: newUlule},
	{name: "httprate", role: peer, windowed: true, make: newHttprate},
	{name: "xsync GCRA", role: reference, make: newXsyncGCRA},
	{name: "floor", role: reference, make: newFloor},
}

// A weir is one way to use weir. Its zero value is Allow with every default.
type weir struct {
	algorithm string
	clock     engine.Clock
	verb      verb
}

type verb uint8

const (
	allow verb = iota
	take
	acquire
)

func (w weir) make(s Setup) (limiter, error) {
	limit, err := s.limit(w.algorithm)
	if err != nil {
		return limiter{}, err
	}
	lim, err := engine.New(engine.Config[string]{Limit: limit, Clock: w.clock})
	switch w.verb {
	case take:
		return limiter{allow: func(key string) bool { return lim.Take(key, 1).Allowed }}, err
	case acquire:
		return through(lim), err
	default:
		return limiter{allow: func(key string) bool { return lim.Allow(key) }, allowBatch: lim.AllowBatch}, err
	}
}

// through calls a gate as middleware does, by the interface.
func through(gate engine.Gate[string]) limiter {
	ctx := context.Background()
	return limiter{allow: func(key string) bool {
		ticket, err := gate.Acquire(ctx, key, 1)
		return ticket.Allowed && err == nil
	}}
}

func (s Setup) limit(algorithm string) (engine.Limit, error) {
	return engine.ParseLimit(fmt.Sprintf("%d/%v %s", s.Count, s.Period, algorithm))
}

func (s Setup) newRateLimiter() *rate.Limiter {
	return rate.NewLimiter(rate.Limit(float64(s.Count)/s.Period.Seconds()), int(s.Count))
}

func newRateWithMutex(s Setup) (limiter, error) {
	var mu sync.Mutex
	limiters := map[string]*rate.Limiter{}
	return limiter{allow: func(key string) bool {
		mu.Lock()
		lim := limiters[key]
		if lim == nil {
			lim = s.newRateLimiter()
			limiters[key] = lim
		}
		mu.Unlock()
		return lim.Allow()
	}}, nil
}

func newRateWithXsync(s Setup) (limiter, error) {
	limiters := xsync.NewMap[string, *rate.Limiter]()
	create := func() (*rate.Limiter, bool) { return s.newRateLimiter(), false }
	return limiter{allow: func(key string) bool {
		lim, _ := limiters.LoadOrCompute(key, create)
		return lim.Allow()
	}}, nil
}

func newSethvargo(s Setup) (limiter, error) {
	store, err := memorystore.New(&memorystore.Config{Tokens: uint64(s.Count), Interval: s.Period})
	ctx := context.Background()
	return limiter{allow: func(key string) bool {
		_, _, _, ok, err := store.Take(ctx, key)
		return ok && err == nil
	}}, err
}

// newThrottled leaves the store unbounded, which is its faster form: a bound
// adds an LRU list.
func newThrottled(s Setup) (limiter, error) {
	store, err := memstore.NewCtx(0)
	if err != nil {
		return limiter{}, err
	}
	quota := throttled.RateQuota{MaxRate: throttled.PerDuration(int(s.Count), s.Period), MaxBurst: int(s.Count) - 1}
	lim, err := throttled.NewGCRARateLimiterCtx(store, quota)
	ctx := context.Background()
	return limiter{allow: func(key string) bool {
		limited, _, err := lim.RateLimitCtx(ctx, key, 1)
		return !limited && err == nil
	}}, err
}

func newUlule(s Setup) (limiter, error) {
	lim := ulule.New(ululememory.NewStore(), ulule.Rate{Limit: s.Count, Period: s.Period})
	ctx := context.Background()
	return limiter{allow: func(key string) bool {
		result, err := lim.Get(ctx, key)
		return !result.Reached && err == nil
	}}, nil
}

// newHttprate drives the counter as its middleware does, under one mutex, but
// sets no headers and reads the clock once instead of twice.
func newHttprate(s Setup) (limiter, error) {
	var mu sync.Mutex
	counter := httprate.NewLocalLimitCounter(s.Period)
	start := time.Now().UTC()
	return limiter{allow: func(key string) bool {
		elapsed := time.Now().UTC().Sub(start)
		intoWindow := elapsed % s.Period
		window := start.Add(elapsed - intoWindow)
		mu.Lock()
		defer mu.Unlock()
		current, previous, err := counter.Get(key, window, window.Add(-s.Period))
		used := float64(previous)*float64(s.Period-intoWindow)/float64(s.Period) + float64(current)
		return err == nil && used+1 <= float64(s.Count) && counter.Increment(key, window) == nil
	}}, nil
}
