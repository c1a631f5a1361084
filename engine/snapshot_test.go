package engine_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

func snapshot[K comparable](t testing.TB, lim *engine.Limiter[K]) []byte {
	t.Helper()
	var saved bytes.Buffer
	if err := lim.Snapshot(&saved); err != nil {
		t.Fatal(err)
	}
	return saved.Bytes()
}

func restore[K comparable](t *testing.T, cfg engine.Config[K], saved []byte) *engine.Limiter[K] {
	t.Helper()
	lim, err := engine.Restore(cfg, bytes.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { lim.Close() })
	return lim
}

var savedLimits = []string{
	"70/m", "70/m leaky-bucket", "7777/30d", "70/m fixed-window", "70/d fixed-window tz=America/New_York", "70/month fixed-window",
	"70/m sliding-window", "70/m sliding-log", "1e9/30d sliding-log", "70/m sliding-counter",
}

// churn charges and books some keys over two periods.
func churn(lim *engine.Limiter[int], clock *engine.FakeClock, keys int, random *rand.Rand) {
	limit := lim.Limit()
	for range 40 * keys {
		key, cost := random.IntN(keys), 1+random.Int64N(limit.Burst()/10)
		if random.IntN(20) == 0 {
			lim.Reserve(key, cost)
		} else {
			lim.Take(key, cost)
		}
		clock.Advance(time.Duration(random.Int64N(int64(limit.Period()) / int64(10*keys))))
	}
}

func TestARestoredLimiterDecidesAsIfItHadKeptRunning(t *testing.T) {
	skipIfShort(t)
	const keys = 100
	for _, limit := range savedLimits {
		for _, downtime := range []float64{0, 0.01, 0.6, 1.3, 50} {
			clock, random := engine.NewFakeClock(start.Add(1234567891)), rand.New(rand.NewPCG(7, 0))
			cfg := engine.Config[int]{Limit: parse(t, limit), Clock: clock, Snapshots: true}
			running := open(t, cfg)
			churn(running, clock, keys, random)
			saved := snapshot(t, running)
			clock.Advance(time.Duration(downtime * float64(cfg.Limit.Period())))
			restored := restore(t, cfg, saved)
			for range 10 * keys {
				key, cost := random.IntN(keys), random.Int64N(cfg.Limit.Burst()/2)
				equal(t, fmt.Sprintf("key %d under %s, after %v periods", key, limit, downtime), restored.Take(key, cost), running.Take(key, cost))
				clock.Advance(cfg.Limit.Period() / (5 * keys))
			}
		}
	}
}

func TestRestoringUnderANewLimitConvertsAsSetLimitDoes(t *testing.T) {
	skipIfShort(t)
	const keys = 30
	limits := []string{"70/m", "20/m", "500/h leaky-bucket", "70/m fixed-window", "30/m fixed-window", "70/m sliding-window", "25/m sliding-window", "90/2m sliding-log", "900/2m sliding-log", "70/m sliding-counter", "200/m sliding-counter"}
	for _, from := range limits {
		for _, to := range append(limits, "unlimited", "0/s") {
			clock, random := engine.NewFakeClock(start), rand.New(rand.NewPCG(8, 0))
			cfg := engine.Config[int]{Limit: parse(t, from), Clock: clock, Snapshots: true}
			running := open(t, cfg)
			for range 10 * keys {
				running.Take(random.IntN(keys), 1+random.Int64N(9))
				clock.Advance(time.Second / 4)
			}
			saved := snapshot(t, running)
			clock.Advance(7 * time.Second)
			cfg.Limit = parse(t, to)
			restored := restore(t, cfg, saved)
			equal(t, "SetLimit", running.SetLimit(cfg.Limit), nil)
			for i := range 4 * keys {
				equal(t, fmt.Sprintf("key %d from %s to %s", i%keys, from, to), restored.Peek(i%keys, 15), running.Peek(i%keys, 15))
				clock.Advance(time.Second)
			}
		}
	}
}

func keepsUsage[K comparable](t *testing.T, used, other K) {
	t.Helper()
	cfg := engine.Config[K]{Limit: parse(t, "3/h"), Clock: engine.NewFakeClock(start), Snapshots: true}
	lim := open(t, cfg)
	lim.Allow(used)
	restored := restore(t, cfg, snapshot(t, lim))
	equal(t, fmt.Sprint("passed for ", used), [2]int{passes(restored, used, 5), passes(restored, other, 5)}, [2]int{2, 3})
	equal(t, "allocations", testing.AllocsPerRun(10, func() { restored.Allow(used) }), 0)
}

func TestKeysOfEveryKindAreRestored(t *testing.T) {
	type pair struct{ a, b string }
	keepsUsage(t, "", "a")
	keepsUsage(t, int8(-1), 1)
	keepsUsage(t, pair{"aa", "b"}, pair{"a", "ab"})
	keepsUsage(t, [16]byte{15: 1}, [16]byte{})
	keepsUsage(t, netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("::ffff:192.0.2.1"))
	keepsUsage(t, netip.MustParseAddr("fe80::1%eth0"), netip.MustParseAddr("fe80::1%eth1"))
	keepsUsage(t, netip.MustParsePrefix("2001:db8::/64"), netip.MustParsePrefix("2001:db8::/48"))
}

func TestPlansAreRestoredByName(t *testing.T) {
	plans := func(names ...string) map[string]engine.Limit {
		limits := map[string]engine.Limit{}
		for _, name := range names {
			limits[name] = parse(t, "5/h sliding-log")
		}
		return limits
	}
	cfg := engine.Config[string]{Limit: parse(t, "3/h"), Plans: plans("", "kept", "gone"), Plan: self, Clock: engine.NewFakeClock(start), Snapshots: true}
	lim := open(t, cfg)
	for _, key := range []string{"", "kept", "gone", "new", "none"} {
		lim.Allow(key)
	}
	cfg.Plans, cfg.InitialUsage = plans("", "kept", "new"), 1
	restored := restore(t, cfg, snapshot(t, lim))
	for key, want := range map[string]int{"": 4, "kept": 4, "gone": 2, "new": 4, "none": 2} {
		equal(t, fmt.Sprintf("passed for %q", key), passes(restored, key, 9), want)
	}
}

func TestNoKeyIsRefilledByARestoreAtTheCap(t *testing.T) {
	skipIfShort(t)
	const keys = 20_000
	for _, limit := range []string{"3/h", "3/h fixed-window", "3/h sliding-log", "3/h sliding-counter"} {
		memories := []engine.Config[int]{{MaxBytes: 256 << 10}, {MaxBytes: 64 << 10}, {MaxBytes: 1 << 20, SketchOnly: true}, {}}
		for i, before := range memories {
			clock := engine.NewFakeClock(start)
			before.Limit, before.Clock, before.Snapshots = parse(t, limit), clock, true
			lim, spent := open(t, before), make([]int, keys)
			for key := range spent {
				spent[key] = passes(lim, key, 1+key%2)
			}
			saved, after := snapshot(t, lim), memories[(i+1)%len(memories)]
			after.Limit, after.Clock = before.Limit, clock
			clock.Advance(time.Minute)
			for _, cfg := range []engine.Config[int]{before, after} {
				restored := restore(t, cfg, saved)
				for key, spent := range spent {
					if room := restored.Peek(key, 0).Remaining; room > int64(3-spent) {
						t.Fatalf("%s, from memory %d: key %d had spent %d, and has room for %d", limit, i, key, spent, room)
					}
				}
				clock.Advance(3 * time.Hour)
				equal(t, "room once all has expired", restore(t, cfg, saved).Peek(1, 0).Remaining, 3)
				clock.Set(start.Add(time.Minute))
			}
		}
	}
}

func TestAFullTableFitsItsOwnCapAgain(t *testing.T) {
	skipIfShort(t)
	cfg := engine.Config[int]{Limit: parse(t, "1/h"), Clock: engine.NewFakeClock(start), Snapshots: true, MaxBytes: 1 << 20, WhenFull: engine.DenyNewKeys}
	lim := open(t, cfg)
	admitted, saved := passingKeys(lim, 0, 100_000), snapshot(t, lim)
	equal(t, "keys", restore(t, cfg, saved).Stats().Keys, int64(admitted))
	cfg.MaxBytes /= 2
	_, err := engine.Restore(cfg, bytes.NewReader(saved))
	equal(t, "the error in half the memory", fmt.Sprint(err), "engine: Restore: the snapshot's keys do not fit: raise MaxBytes, or let Config.WhenFull put the rest in the sketch")
}

func TestAClockBehindTheSnapshotGivesNothing(t *testing.T) {
	for _, algorithm := range everyAlgorithm {
		for _, behind := range []time.Duration{2 * time.Second, year} {
			cfg := engine.Config[string]{Limit: parse(t, "5/h "+algorithm), Clock: engine.NewFakeClock(start.Add(time.Second)), Snapshots: true}
			lim := open(t, cfg)
			lim.Take("key", lim.Limit().Burst())
			clock := engine.NewFakeClock(start.Add(time.Second - behind))
			cfg.Clock = clock
			restored := restore(t, cfg, snapshot(t, lim))
			equal(t, fmt.Sprintf("passed under %s, %v behind", algorithm, behind), saturate(restored, clock, 10*time.Minute, time.Second), 0)
			clock.Advance(2 * time.Hour)
			equal(t, "room two hours later", restored.Peek("key", 0).Remaining, lim.Limit().Burst())
		}
	}
}

func TestASnapshotUnderTrafficHasAllThatCameBefore(t *testing.T) {
	const keys = 5000
	for _, algorithm := range []string{"token-bucket", "sliding-log", "sliding-window slots=1000000"} {
		clock := engine.NewFakeClock(start)
		cfg := engine.Config[int]{Limit: parse(t, "100000/3000d "+algorithm), Clock: clock, Snapshots: true}
		lim := open(t, cfg)
		var begun, done [keys]atomic.Int64
		var stop atomic.Bool
		var traffic sync.WaitGroup
		for seed := range uint64(3) {
			traffic.Go(func() {
				for random := rand.New(rand.NewPCG(seed, 9)); !stop.Load(); clock.Advance(time.Microsecond) {
					key := random.IntN(keys) * random.IntN(2) // key 0 is hot
					if begun[key].Add(1); lim.Allow(key) {
						done[key].Add(1)
					}
				}
			})
		}
		for i := range 6 {
			var least [keys]int64
			for key := range least {
				least[key] = done[key].Load()
			}
			traffic.Go(func() { _ = lim.Throttle(1 - float64(i%2)/1e7) })
			restored := restore(t, cfg, snapshot(t, lim))
			for key := range least {
				between(t, fmt.Sprintf("the usage of key %d under %s", key, algorithm), 100_000-restored.Peek(key, 0).Remaining, least[key], begun[key].Load())
			}
		}
		stop.Store(true)
		traffic.Wait()
	}
}
