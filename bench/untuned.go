//go:build unix

package main

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// untuned times inputs that the other cells lack: long keys, crowds of goroutines, a busy
// collector, and keys that come and go.
func (s *session) untuned(ctx context.Context) error {
	if s.quick {
		return nil
	}
	table := newSpeedTable(slices.DeleteFunc(slices.Clone(s.contenders), func(c contender) bool {
		return c.isWeir() && !slices.Contains([]string{"Allow", "Batch", "Take", "Acquire", "60 slots"}, c.name)
	}))
	table.caption = "The same, on other inputs."
	defer table.printVariants()
	r := admitting
	r.name = "untuned"
	for _, base := range []cell{{regime: r, keys: 1000, turn: Turn{Pattern: zipf}}, {regime: r, keys: 1e6, turn: Turn{Pattern: uniform}}} {
		base.turn.Goroutines, base.turn.Length = 1, s.turn
		many, crowd, littered := base, base, base
		many.turn.Goroutines, crowd.turn.Goroutines, littered.turn.Littered = 64, 10_000, true
		if err := s.timeKnownKeys(ctx, s.selected(many, crowd, littered), table); err != nil {
			return err
		}
		for _, base.spelling = range []spelling{uuid, ipv6, token} {
			if err := s.timeKnownKeys(ctx, s.selected(base), table); err != nil {
				return err
			}
		}
	}
	r = expiring
	r.name = "untuned"
	for _, c := range s.cellsFor(r, 1e6, churning) {
		if err := s.timeNewKeys(ctx, c, table); err != nil {
			return err
		}
	}
	return nil
}

// runCrowd has more goroutines than processors, which each yield after a batch's worth of calls.
func (w *Worker) runCrowd(goroutines int, length time.Duration) (total Timing) {
	var ready, done sync.WaitGroup
	var deadline time.Time
	begin, parts, runs := make(chan struct{}), make([]Timing, goroutines), w.stream.len()/batchKeys
	ready.Add(goroutines)
	for g := range parts {
		done.Go(func() {
			var own Timing
			w.ask(w.stream.slice(0, 1), false) // which grows its stack
			ready.Done()
			<-begin
			for run := w.laps[0] + g; time.Until(deadline) > 0; run += goroutines {
				own.add(w.ask(w.stream.slice(run%runs*batchKeys, (run%runs+1)*batchKeys), false))
				runtime.Gosched()
			}
			parts[g] = own
		})
	}
	ready.Wait()
	deadline = time.Now().Add(length)
	close(begin)
	done.Wait()
	for _, part := range parts {
		total.add(part)
	}
	w.laps[0] += total.Calls / batchKeys
	total.Elapsed = length + time.Since(deadline)
	return total
}

// litter makes garbage with pointers in it, as fast as it can, until it is stopped.
func litter() (stop func()) {
	type node struct {
		next *node
		_    [120]byte
	}
	var stopped atomic.Bool
	var done sync.WaitGroup
	done.Go(func() {
		for kept, i := make([]*node, 1<<14), 0; !stopped.Load(); i++ {
			kept[i%len(kept)] = &node{next: new(node)}
		}
	})
	return func() {
		stopped.Store(true)
		done.Wait()
	}
}
