package replay

import (
	"iter"
	"slices"

	"github.com/weir/weir/cmd/weir/internal/trace"
	"github.com/weir/weir/engine"
)

const (
	chunkRequests = 8192
	// chunksAhead is how far a lane may be ahead of whoever takes its decisions.
	chunksAhead = 3
)

// A Meter is told how many more requests have been gone through. It must be safe for concurrent use.
type Meter func(requests int)

// A runner hands over a lane's decisions a chunk of the log at a time, and gets the buffers back.
type runner struct {
	full, empty chan []engine.Decision
}

// laneOf spreads keys, of which the busiest tend to have the lowest numbers.
func laneOf(key trace.KeyID, lanes int) int {
	return int(uint64(key*0x9e3779b1) * uint64(lanes) >> 32)
}

func startRunner(log *trace.Trace, lanes []lane, own int) runner {
	r := runner{make(chan []engine.Decision, chunksAhead), make(chan []engine.Decision, chunksAhead)}
	for range chunksAhead {
		r.empty <- nil
	}
	go func() {
		for chunk := range slices.Chunk(log.Requests, chunkRequests) {
			decisions, wanted := <-r.empty
			if !wanted {
				return
			}
			for _, request := range chunk {
				if laneOf(log.Key(request), len(lanes)) == own {
					decisions = append(decisions, lanes[own](log, request))
				}
			}
			r.full <- decisions
		}
	}()
	return r
}

// Decisions yields a log's requests, each with a decision that is valid until the next.
func (p *Policy) Decisions(log *trace.Trace, meter Meter) iter.Seq2[trace.Request, *engine.Decision] {
	lanes := p.lanes
	p.lanes = nil // so that their tables go when they have run
	return func(yield func(trace.Request, *engine.Decision) bool) {
		var runners [maxLanes]runner
		for i := range lanes {
			runners[i] = startRunner(log, lanes, i)
			defer close(runners[i].empty)
		}
		for chunk := range slices.Chunk(log.Requests, chunkRequests) {
			var decisions [maxLanes][]engine.Decision
			var taken [maxLanes]int
			for i := range lanes {
				decisions[i] = <-runners[i].full
			}
			for _, request := range chunk {
				i := laneOf(log.Key(request), len(lanes))
				if taken[i]++; !yield(request, &decisions[i][taken[i]-1]) {
					return
				}
			}
			for i := range lanes {
				runners[i].empty <- decisions[i][:0]
			}
			meter(len(chunk))
		}
	}
}
