//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/weir/weir/engine"
)

const (
	floodKeys     = 100e6
	floodMaxBytes = 64 << 20
)

// sketchedAlgorithms stand for the sketch's three shapes: one word a cell, two and four.
var sketchedAlgorithms = []string{"token-bucket", "sliding-counter", "sliding-window"}

// falseDenials prints how often the sketch denies what the limit would admit.
func (s *session) falseDenials(ctx context.Context) error {
	sizes := []int64{1 << 20, 8 << 20, 64 << 20}
	t := table{
		caption: "SketchOnly: the share of the requests within 100/h that are denied. One key in n makes n requests or more, all in one instant.",
		columns: []string{"cell"},
	}
	for _, size := range sizes {
		t.columns = append(t.columns, fmt.Sprintf("%4d MiB", size>>20))
	}
	for _, algorithm := range sketchedAlgorithms {
		for _, keys := range []int{1e4, 1e5, 1e6, 1e7} {
			row := []string{fmt.Sprintf("sketch, %s, %s", algorithm, shortCount(keys))}
			if s.quick && keys > 1e5 || !s.cells.MatchString(row[0]) {
				continue
			}
			requests, due := heavyTail(keys)
			for _, size := range sizes {
				lim, err := newStillLimiter(algorithm, engine.Config[uint32]{MaxBytes: size, SketchOnly: true})
				if err != nil || ctx.Err() != nil {
					return errors.Join(err, ctx.Err())
				}
				row = append(row, fmt.Sprintf("%.3f%%", 100*(1-float64(countAllowed(lim, requests))/float64(due))))
			}
			t.row(row...)
		}
	}
	return nil
}

// heavyTail returns keys' requests in random order, and how many are within the limit.
func heavyTail(keys int) (requests []uint32, due int) {
	random := rand.New(rand.NewPCG(1, uint64(keys)))
	for key := range uint32(keys) {
		demand := int(min(1/random.Float64(), 2*float64(lasting.count)))
		due += min(demand, int(lasting.count))
		for range demand {
			requests = append(requests, key)
		}
	}
	random.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
	return requests, due
}

// newStillLimiter returns a limiter of 100/h in which no time passes.
func newStillLimiter(algorithm string, cfg engine.Config[uint32]) (lim *engine.Limiter[uint32], err error) {
	if cfg.Limit, err = (cell{regime: lasting}).setup().limit(algorithm); err != nil {
		return nil, err
	}
	cfg.Clock = engine.NewFakeClock(time.Now())
	return engine.New(cfg)
}

func countAllowed(lim *engine.Limiter[uint32], keys []uint32) (allowed int) {
	for _, key := range keys {
		if lim.Allow(key) {
			allowed++
		}
	}
	return allowed
}

// A Flood is what becomes of a limiter that is sent far more keys than it can hold.
type Flood struct {
	PeakHeap      float64
	Timing        Timing
	DrainedPasses bool
}

func (s *session) flood(ctx context.Context) error {
	t := table{
		caption: "100M keys, one call each, under 100/h and a MaxBytes of 64 MiB. One other key was drained beforehand.",
		columns: []string{"cell", "peak live heap", "admitted", "ns a call", "drained key"},
	}
	for _, algorithm := range sketchedAlgorithms {
		name := "flood, " + algorithm
		if s.quick || !s.cells.MatchString(name) {
			continue
		}
		p := start(ctx, contenders[0])
		f := call[Flood](p, "Flood", algorithm)
		if err := p.stop(); err != nil {
			return err
		}
		t.row(name, fmt.Sprintf("%.2f MiB", f.PeakHeap/(1<<20)), f.Timing.admittedShare(),
			fmt.Sprintf("%.0f", medianNanos([]Timing{f.Timing})), map[bool]string{true: "PASSES", false: "denied"}[f.DrainedPasses])
	}
	return nil
}

// Flood weighs the heap after every million keys.
func (w *Worker) Flood(algorithm string, f *Flood) error {
	const drained = floodKeys
	keys := make([]uint32, 1e6)
	heap := liveHeap()
	lim, err := newStillLimiter(algorithm, engine.Config[uint32]{MaxBytes: floodMaxBytes})
	if err != nil {
		return err
	}
	lim.Take(drained, lasting.count)
	for f.Timing.Calls < floodKeys {
		for i := range keys {
			keys[i] = uint32(f.Timing.Calls + i)
		}
		start := time.Now()
		f.Timing.add(Timing{Calls: len(keys), Admitted: countAllowed(lim, keys)})
		f.Timing.Elapsed += time.Since(start)
		f.PeakHeap = max(f.PeakHeap, liveHeap()-heap)
	}
	f.DrainedPasses = lim.Allow(drained)
	runtime.KeepAlive(keys)
	return nil
}
