package replay

import (
	"slices"
	"time"

	"github.com/weir/weir/cmd/weir/internal/trace"
)

// Peaks returns the most that each key offered within any window of some length, in ascending order.
func Peaks(log *trace.Trace, window time.Duration) []float64 {
	within, peaks := make([]float64, len(log.Keys)), make([]float64, len(log.Keys))
	oldest := log.Requests
	for _, r := range log.Requests {
		for ; r.UnixNano-oldest[0].UnixNano >= int64(window); oldest = oldest[1:] {
			within[log.Key(oldest[0])] -= float64(max(log.Cost(oldest[0]), 0))
		}
		key := log.Key(r)
		if within[key] += float64(max(log.Cost(r), 0)); within[key] > peaks[key] {
			peaks[key] = within[key]
		}
	}
	slices.Sort(peaks)
	return peaks
}
