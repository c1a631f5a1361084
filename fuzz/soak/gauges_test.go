//go:build linux

package soak_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/metrics"
	"syscall"
	"testing"
	"time"
)

const (
	readEvery = time.Second
	// warmUp is left out of a trend, which needs twice as long again.
	warmUp = 30 * time.Second
	mib    = 1 << 20
)

// A gauge is something that must not grow.
type gauge struct {
	name string
	tolerance
	read     func() (float64, error)
	readings []float64
}

type gauges []gauge

func (s *soak) addGauges() gauges {
	all := gauges{
		{name: "resident MiB", tolerance: tolerance{share: 0.1}, read: residentMiB},
		{name: "live heap MiB", tolerance: tolerance{share: 0.15}, read: liveHeapMiB},
		{name: "goroutines", tolerance: tolerance{amount: 5}, read: func() (float64, error) { return float64(runtime.NumGoroutine()), nil }},
		{name: "open files", tolerance: tolerance{amount: 5}, read: openFiles},
	}
	for i := range all {
		all[i].readings = make([]float64, 0, int(*length/readEvery)*2) // or they would be a leak themselves
	}
	s.every(readEvery, func(*rand.Rand) {
		for i := range all {
			reading, err := all[i].read()
			if s.check(all[i].name, err); time.Since(began) > warmUp {
				all[i].readings = append(all[i].readings, reading)
			}
		}
	})
	return all
}

func (all gauges) judge(t *testing.T) {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err == nil {
		t.Logf("the load took %.2f of a core, Redis aside", float64(usage.Utime.Nano()+usage.Stime.Nano())/float64(time.Since(began)))
	}
	if *length < 3*warmUp || t.Failed() {
		t.Logf("growth is judged after a whole run of -length %v or more", 3*warmUp)
		return
	}
	for _, g := range all {
		trend := trendOf(g.readings)
		t.Logf("%-14s %.1f in the first third, and %.1f in the last; by tenths, %.1f", g.name, trend.early, trend.late, medians(g.readings, 10))
		if !g.allows(trend) {
			t.Errorf("%s grew", g.name)
		}
	}
}

func residentMiB() (float64, error) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var mapped, resident float64
	_, err = fmt.Sscan(string(text), &mapped, &resident)
	return resident * float64(os.Getpagesize()) / mib, err
}

// liveHeapMiB is as of the last collection.
func liveHeapMiB() (float64, error) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64()) / mib, nil
}

func openFiles() (float64, error) {
	files, err := os.ReadDir("/proc/self/fd")
	return float64(len(files)), err
}
