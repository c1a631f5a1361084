//go:build unix

package main

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/weir/weir/engine"
)

// A Sweep is what callers see while all but a thousand keys are dropped.
type Sweep struct {
	Took      time.Duration
	HeapAfter float64
	Latency   Histogram
}

const sweepHotKeys = 1000

// sweep measures weir alone: no peer can be made to drop its keys on cue.
func (s *session) sweep(ctx context.Context) error {
	t := table{
		caption: "One goroutine's calls on 1,000 keys while a sweep drops all the others.",
		columns: append([]string{"cell", "sweep took", "heap after", "  calls"}, latencyColumns...),
	}
	for _, keys := range s.largeSizes() {
		name := "sweep, " + shortCount(keys)
		if !s.cells.MatchString(name) {
			continue
		}
		p := start(ctx, contenders[0])
		sweep := call[Sweep](p, "Expire", keys)
		if err := p.stop(); err != nil {
			return err
		}
		t.row(append([]string{
			name, shortDuration(sweep.Took), fmt.Sprintf("%.2f MB", sweep.HeapAfter/1e6), strconv.Itoa(sweep.Latency.Total),
		}, sweep.Latency.values()...)...)
	}
	return nil
}

// Expire fills a limiter on a fake clock, which then runs the sweep on cue.
func (w *Worker) Expire(keys int, sweep *Sweep) error {
	hot := newStream(allNew, sweepHotKeys)
	heap := liveHeap()
	clock := engine.NewFakeClock(time.Now())
	lim, err := weir{clock: clock}.make(cell{regime: admitting}.setup())
	if err != nil {
		return err
	}
	for i := range keys {
		lim.allow(address(i).String())
	}

	var done atomic.Bool
	go func() {
		start := time.Now()
		clock.Advance(time.Hour)
		sweep.Took = time.Since(start)
		done.Store(true)
	}()
	for i := 0; !done.Load(); i++ {
		sweep.Latency.time(lim.allow, hot.key(i%sweepHotKeys))
	}
	sweep.HeapAfter = liveHeap() - heap
	runtime.KeepAlive(lim)
	return nil
}
