package replay

import (
	"time"

	"github.com/weir/weir/cmd/weir/internal/trace"
)

const maxIntervals = 360

// roundWidths are in seconds. Past the last, a width doubles.
var roundWidths = []int64{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400}

// Traffic is the cost that passes some point, over time.
type Traffic struct {
	// Peak is that of the busiest second of the clock, which begins at PeakAt.
	Peak   float64
	PeakAt time.Time
	// Intervals has the total of each, from Start. What is delayed past the last is left out.
	Intervals []float64
	Start     time.Time
	Width     time.Duration

	start, width int64 // in seconds
	// second is the latest arrival's, and inSecond its total so far.
	second   int64
	inSecond float64
	// later has the totals of seconds that delayed requests go in. It is pruned at twice its last size.
	later  map[int64]float64
	pruned int
}

func newTraffic(log *trace.Trace) *Traffic {
	first, last := log.Bounds()
	t := &Traffic{width: 1, second: first.Unix() - 1, later: map[int64]float64{}}
	for i := 1; (last.Unix()-first.Unix())/t.width >= maxIntervals; i++ {
		if t.width *= 2; i < len(roundWidths) {
			t.width = roundWidths[i]
		}
	}
	t.Width = time.Duration(t.width) * time.Second
	t.Start = first.Truncate(t.Width)
	t.start = t.Start.Unix()
	t.Intervals = make([]float64, (last.Unix()-t.start)/t.width+1)
	return t
}

// add takes requests in the order that they arrive.
func (t *Traffic) add(arrival time.Time, delay time.Duration, cost int64) {
	amount, second := float64(max(cost, 0)), arrival.Unix()
	if second != t.second {
		t.second, t.inSecond = second, t.later[second]
	}
	if delay > 0 {
		second = arrival.Add(delay).Unix()
	}
	total := amount
	if second == t.second {
		t.inSecond += amount
		total = t.inSecond
	} else {
		total += t.later[second]
		t.later[second] = total
		t.prune()
	}
	if total > t.Peak {
		t.Peak, t.PeakAt = total, time.Unix(second, 0).UTC()
	}
	if i := (second - t.start) / t.width; i < int64(len(t.Intervals)) {
		t.Intervals[i] += amount
	}
}

func (t *Traffic) prune() {
	if len(t.later) < 2*t.pruned+1024 {
		return
	}
	for second := range t.later {
		if second <= t.second {
			delete(t.later, second)
		}
	}
	t.pruned = len(t.later)
}
