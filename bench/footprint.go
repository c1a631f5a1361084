//go:build unix

package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/metrics"
	"time"
)

// A Footprint is what holding keys costs, besides the calls' usual time.
type Footprint struct {
	HeapPerKey float64
	// These are the mean and the highest over the sizes measured on the way.
	MeanHeapPerKey, WorstHeapPerKey float64
	RSSPerKey                       float64
	// CollectorCPU is spent while filling, and Collection on one cycle afterwards.
	CollectorCPU, Collection time.Duration
	Latency                  Histogram
}

// worstHeapFrom is the least number of keys at which heap per key is promised.
const worstHeapFrom = 100_000

func (s *session) footprint(ctx context.Context) error {
	t := table{
		caption: "Filling an empty limiter from one goroutine, with keys allocated as a server would. Bytes are per key.",
		columns: append([]string{"cell", "  heap", "mean heap", "worst heap", "   RSS", "GC filling", "GC cycle"}, latencyColumns...),
	}
	for _, keys := range s.largeSizes() {
		for _, c := range s.contenders {
			name := fmt.Sprintf("growth, %s, %s", shortCount(keys), c.name)
			if c.batched || c.sameState || s.quick && !c.isWeir() || !s.cells.MatchString(name) {
				continue
			}
			p := start(ctx, c)
			f := call[Footprint](p, "Grow", cell{regime: denying, keys: keys}.setup())
			if err := p.stop(); err != nil {
				return err
			}
			mean, worst := "-", "-"
			if f.WorstHeapPerKey != 0 {
				mean, worst = fmt.Sprintf("%.1f", f.MeanHeapPerKey), fmt.Sprintf("%.1f", f.WorstHeapPerKey)
			}
			t.row(append([]string{
				name, fmt.Sprintf("%.1f", f.HeapPerKey), mean, worst, fmt.Sprintf("%.0f", f.RSSPerKey),
				shortDuration(f.CollectorCPU), shortDuration(f.Collection),
			}, f.Latency.values()...)...)
		}
	}
	return nil
}

// Grow fills a new limiter, and measures it.
func (w *Worker) Grow(s Setup, f *Footprint) error {
	heap, rss, collector := liveHeap(), residentBytes(), collectorCPU()
	lim, err := w.contender.make(s)
	if err != nil {
		return err
	}
	for i := range s.Keys {
		f.Latency.time(lim.allow, address(i).String())
	}
	f.RSSPerKey = (residentBytes() - rss) / float64(s.Keys)
	f.CollectorCPU = collectorCPU() - collector
	f.HeapPerKey = (liveHeap() - heap) / float64(s.Keys)
	start := time.Now()
	runtime.GC()
	f.Collection = time.Since(start)
	runtime.KeepAlive(lim)

	if w.contender.isWeir() { // it takes a hundred collections, which only weir can afford
		f.MeanHeapPerKey, f.WorstHeapPerKey, err = w.heapOverSizes(s)
	}
	return err
}

// heapOverSizes fills a limiter, and weighs it each time it has grown by 4%.
func (w *Worker) heapOverSizes(s Setup) (mean, worst float64, err error) {
	heap := liveHeap()
	lim, err := w.contender.make(s)
	if err != nil {
		return 0, 0, err
	}
	var sum, sizes float64
	for keys, next := 1, worstHeapFrom; keys <= s.Keys; keys++ {
		lim.allow(address(keys).String())
		if keys == next || keys == s.Keys {
			perKey := (liveHeap() - heap) / float64(keys)
			sum, sizes, worst = sum+perKey, sizes+1, max(worst, perKey)
			next += next / 25
		}
	}
	runtime.KeepAlive(lim)
	return sum / sizes, worst, nil
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// collectorCPU counts finished cycles only.
func collectorCPU() time.Duration {
	sample := []metrics.Sample{{Name: "/cpu/classes/gc/total:cpu-seconds"}}
	metrics.Read(sample)
	return time.Duration(sample[0].Value.Float64() * float64(time.Second))
}

// residentBytes returns NaN where there is no /proc.
func residentBytes() float64 {
	statm, _ := os.ReadFile("/proc/self/statm") // a failure leaves nothing to scan
	var size, resident float64
	if _, err := fmt.Sscan(string(statm), &size, &resident); err != nil {
		return math.NaN()
	}
	return resident * float64(os.Getpagesize())
}
