//go:build linux

package soak_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/fuzz/redistest"
)

var (
	length = flag.Duration("length", 3*time.Second, "how long the soak runs at least")
	seed   = flag.Uint64("seed", 1, "the seed of its keys, costs and pauses")
)

const (
	// tick is the usual pause between a caller's calls.
	tick = 8 * time.Millisecond
	// patience is how long anything that should happen is waited for, even on a busy machine.
	patience = time.Minute
)

func TestMain(m *testing.M) { redistest.Main(m) }

func TestSoak(t *testing.T) {
	redistest.SkipIfShort(t)
	s := &soak{t: t, events: map[string]int64{}}
	s.ctx, s.stop = context.WithCancel(t.Context())
	defer s.stop()
	for _, a := range algorithms {
		s.addLocal(a)
	}
	s.addFull()
	s.addLayers()
	s.addGateway()
	s.addFleet()
	gauges := s.addGauges()

	s.run()
	for _, w := range s.watches {
		t.Log(w)
	}
	for _, name := range slices.Sorted(maps.Keys(s.events)) {
		t.Logf("%-44s %d", name, s.events[name])
	}
	gauges.judge(t)
}

// A soak is loops that are all added first, and then run until it stops.
type soak struct {
	t       *testing.T
	ctx     context.Context
	stop    func()
	loops   []func()
	watches []*watch
	failure sync.Once

	mu     sync.Mutex
	events map[string]int64
}

// every adds a loop. Its pauses vary by half either way, so that loops meet in every phase.
func (s *soak) every(pause time.Duration, step func(*rand.Rand)) {
	random := rand.New(rand.NewPCG(*seed, uint64(len(s.loops))))
	s.loops = append(s.loops, func() {
		for timer := time.NewTimer(0); ; step(random) {
			timer.Reset(pause/2 + time.Duration(random.Int64N(int64(pause))))
			select {
			case <-s.ctx.Done():
				return
			case <-timer.C:
			}
		}
	})
}

// steadily makes up for the ticks that a loop has missed, so that a busy machine does not shrink a population.
func steadily(step func(*rand.Rand)) func(*rand.Rand) {
	var done instant
	return func(random *rand.Rand) {
		until := now()
		for done = max(done, until-period); done < until; done += tick {
			step(random)
		}
	}
}

// expect returns the counter of something that must happen, or the soak has not tested it.
func (s *soak) expect(name string) (count func(int64)) {
	s.events[name] = 0
	return func(n int64) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.events[name] += n
	}
}

// repeat adds a loop of a step that must not fail.
func (s *soak) repeat(name string, pause time.Duration, step func() error) {
	count := s.expect(name)
	s.every(pause, func(*rand.Rand) {
		s.check(name, step())
		count(1)
	})
}

// fail stops the soak, as what follows a first failure says little.
func (s *soak) fail(err error) {
	s.failure.Do(func() {
		s.t.Errorf("after %v, with -seed %d: %v", time.Since(began).Round(time.Millisecond), *seed, err)
	})
	s.stop()
}

func (s *soak) check(what string, err error) {
	if err != nil {
		s.fail(fmt.Errorf("%s: %w", what, err))
	}
}

func (s *soak) sleep(d time.Duration) {
	select {
	case <-s.ctx.Done():
	case <-time.After(d):
	}
}

// await returns once nothing is missing.
func (s *soak) await(missing func() []string) {
	for deadline := time.Now().Add(patience); s.ctx.Err() == nil && missing() != nil; s.sleep(10 * tick) {
		if time.Now().After(deadline) {
			s.fail(fmt.Errorf("waited %v for %q", patience, missing()))
		}
	}
}

func (s *soak) run() {
	var running sync.WaitGroup
	for _, loop := range s.loops {
		running.Go(loop)
	}
	s.sleep(*length)
	s.await(s.untested)
	s.stop()
	running.Wait()
}

func (s *soak) untested() (names []string) {
	for _, w := range s.watches {
		if !w.judged() {
			names = append(names, w.name)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, count := range s.events {
		if count == 0 {
			names = append(names, name)
		}
	}
	return names
}

// must is for setting up.
func must[T comparable](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
