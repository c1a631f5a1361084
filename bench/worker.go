//go:build unix

package main

import (
	"runtime"
	"sync"
	"time"

	"github.com/weir/weir/bench/internal/cpu"
)

const (
	batchKeys = 64
	// lapKeys is how many requests a goroutine makes between looks at the time.
	lapKeys = 16 * batchKeys
)

// A Worker drives one contender, in that contender's process.
type Worker struct {
	contender contender
	setup     Setup
	limiter   limiter
	pattern   pattern
	stream    stream
	laps      []int // how far each goroutine has come, so that a turn goes on from the last
}

// A Turn is one timed run.
type Turn struct {
	Pattern    pattern
	Goroutines int
	// Serial makes each call wait until the one before has finished, as if it
	// depended on it. Otherwise the processor overlaps their cache misses.
	Serial bool
	Length time.Duration // ignored for a pattern that is gone through once
	// Littered has another goroutine keep the collector at work.
	Littered bool
}

// A Timing is the result of a turn.
type Timing struct {
	Calls, Admitted int
	Elapsed         time.Duration
}

// Setup makes the contender's limiter.
func (w *Worker) Setup(s Setup, _ *struct{}) (err error) {
	w.setup, w.laps = s, make([]int, runtime.GOMAXPROCS(0))
	w.limiter, err = w.contender.make(s)
	return err
}

// Plan lays out the requests of the turns to come.
func (w *Worker) Plan(turn Turn, _ *struct{}) error {
	if w.pattern != turn.Pattern {
		w.pattern, w.stream = turn.Pattern, w.setup.Spelling.stream(turn.Pattern, w.setup.Keys)
	}
	return nil
}

// Fill asks for each of that many keys once, and collects the garbage.
func (w *Worker) Fill(keys int, _ *struct{}) error {
	for i := range keys {
		w.limiter.allow(string(w.setup.Spelling.append(nil, i)))
	}
	runtime.GC()
	return nil
}

// Run takes a turn.
func (w *Worker) Run(turn Turn, timing *Timing) error {
	if turn.Littered {
		defer litter()()
	}
	if turn.Pattern.once() {
		*timing = together(turn.Goroutines, func(g int) Timing {
			share := w.stream.len() / turn.Goroutines
			return w.ask(w.stream.slice(g*share, (g+1)*share), turn.Serial)
		})
		return nil
	}
	w.runFor(turn, turn.Length/2) // the others' turns have emptied the caches
	*timing = w.runFor(turn, turn.Length)
	return nil
}

func (w *Worker) runFor(turn Turn, length time.Duration) Timing {
	if turn.Goroutines > len(w.laps) {
		return w.runCrowd(turn.Goroutines, length)
	}
	deadline := time.Now().Add(length)
	laps := w.stream.len() / lapKeys
	return together(turn.Goroutines, func(g int) (total Timing) {
		// Each goroutine keeps to its own part of the stream: one that caught
		// up with another would find its keys already in the cache.
		lap, share := w.laps[g], laps/turn.Goroutines
		for ; total.Calls == 0 || time.Until(deadline) > 0; lap++ {
			from := (g*share + lap%share) * lapKeys
			total.add(w.ask(w.stream.slice(from, from+lapKeys), turn.Serial))
		}
		w.laps[g] = lap
		return total
	})
}

func (w *Worker) ask(s stream, serial bool) Timing {
	if w.contender.batched {
		return w.askInBatches(s, serial)
	}
	allow, admitted := w.limiter.allow, 0
	for offset := 0; offset < len(s.records); offset += s.recordBytes {
		if allow(s.keyAt(offset)) {
			admitted++
		}
		if serial {
			cpu.Fence()
		}
	}
	return Timing{Calls: s.len(), Admitted: admitted}
}

type batch struct {
	keys [batchKeys]string
	out  [batchKeys]bool
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func (w *Worker) askInBatches(s stream, serial bool) Timing {
	batch := batches.Get().(*batch)
	defer batches.Put(batch)
	keys, out, admitted := batch.keys[:], batch.out[:], 0
	for from := 0; from < s.len(); from += batchKeys {
		keys = keys[:min(batchKeys, s.len()-from)]
		for i := range keys {
			keys[i] = s.key(from + i)
		}
		w.limiter.allowBatch(keys, out)
		for _, ok := range out[:len(keys)] {
			if ok {
				admitted++
			}
		}
		if serial {
			cpu.Fence()
		}
	}
	return Timing{Calls: s.len(), Admitted: admitted}
}

// together times work on that many goroutines, from the first start to the last end.
func together(goroutines int, work func(g int) Timing) (total Timing) {
	parts := make([]Timing, goroutines)
	var group sync.WaitGroup
	start := time.Now()
	for g := range parts {
		group.Go(func() { parts[g] = work(g) })
	}
	group.Wait()
	total.Elapsed = time.Since(start)
	for _, part := range parts {
		total.add(part)
	}
	return total
}

func (t *Timing) add(other Timing) {
	t.Calls += other.Calls
	t.Admitted += other.Admitted
}
