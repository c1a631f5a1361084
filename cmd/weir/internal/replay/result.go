package replay

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/cmd/weir/internal/trace"
	"github.com/weir/weir/engine"
)

const maxWorstKeys = 5

// A Comparison is what some policies each did to one log.
type Comparison struct {
	Log     *trace.Trace
	Offered *Traffic
	// Requests has each key's count, and Keys is how many of those are not 0.
	Requests []uint32
	Keys     int
	Results  []*Result
}

// A Result is what one policy did.
type Result struct {
	*Policy
	Denied  int
	Reasons [len(engine.Stats{}.DeniedFor)]int
	// Denials has each key's count. Affected keys have any, and the Worst have the most.
	Denials  []uint32
	Affected int
	Worst    []trace.KeyID

	Delayed                 int
	MeanDelay, LongestDelay time.Duration
	// Admitted is what reached the backend, when it did.
	Admitted *Traffic
}

// Compare decides a log under each policy.
func Compare(log *trace.Trace, policies []*Policy, meter Meter) *Comparison {
	c := &Comparison{Log: log, Results: make([]*Result, len(policies))}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	group.Go(func() error {
		c.countOffered()
		return nil
	})
	for i, p := range policies {
		group.Go(func() error {
			c.Results[i] = resultOf(log, p, meter)
			return nil
		})
	}
	_ = group.Wait() // none fails
	return c
}

func (c *Comparison) countOffered() {
	c.Offered, c.Requests = newTraffic(c.Log), make([]uint32, len(c.Log.Keys))
	for _, r := range c.Log.Requests {
		c.Offered.add(r.Time(), 0, c.Log.Cost(r))
		if c.Requests[c.Log.Key(r)]++; c.Requests[c.Log.Key(r)] == 1 {
			c.Keys++
		}
	}
}

func resultOf(log *trace.Trace, p *Policy, meter Meter) *Result {
	res := &Result{Policy: p, Denials: make([]uint32, len(log.Keys)), Admitted: newTraffic(log)}
	var delays float64
	for r, d := range p.Decisions(log, meter) {
		if !d.Allowed {
			res.Denials[log.Key(r)]++
			res.Reasons[d.Reason]++
			continue
		}
		if res.Admitted.add(r.Time(), d.Delay, log.Cost(r)); d.Delay > 0 {
			res.Delayed, res.LongestDelay, delays = res.Delayed+1, max(res.LongestDelay, d.Delay), delays+float64(d.Delay)
		}
	}
	res.MeanDelay = time.Duration(delays / float64(max(res.Delayed, 1)))
	for key, denials := range res.Denials {
		if denials > 0 {
			res.Denied, res.Affected = res.Denied+int(denials), res.Affected+1
			res.rank(trace.KeyID(key), log.Keys)
		}
	}
	return res
}

// rank keeps a key if it is among the worst hit so far. Ties go by name, so that the
// order of the log's rows does not show.
func (r *Result) rank(key trace.KeyID, names []string) {
	at, _ := slices.BinarySearchFunc(r.Worst, key, func(x, y trace.KeyID) int {
		return cmp.Or(cmp.Compare(r.Denials[y], r.Denials[x]), cmp.Compare(names[x], names[y]))
	})
	r.Worst = slices.Insert(r.Worst, at, key)
	r.Worst = r.Worst[:min(len(r.Worst), maxWorstKeys)]
}
