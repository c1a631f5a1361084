package replay

import (
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/weir/weir/cmd/weir/internal/trace"
	"github.com/weir/weir/engine"
)

// fittedPercent is the share of the requests that a limit is fitted on.
const fittedPercent = 70

// A Suggestion is a limit for a goal, and how well fitting one predicts what comes after.
type Suggestion struct {
	Goal Goal
	// Fitted is the tightest limit for the requests before Split. Later is its score on the others.
	Fitted         engine.Limit
	Split          time.Time
	Earlier, Later Score
	// Limit is Fitted if that meets the goal on the whole log, and else the tightest that does.
	Limit engine.Limit
	Whole Score
	// Result is what Limit does to the whole log.
	Result *Result
}

// Suggest finds token buckets. One is tighter than another if it lets a client have less within the
// horizon. Every score comes from the real limiter.
func Suggest(log *trace.Trace, goal Goal, horizon time.Duration, meter Meter) (*Suggestion, error) {
	split := splitOf(log.Requests)
	if split == 0 {
		return nil, errors.New("--suggest needs an earlier and a later part, and the log's requests are all at one time, or there are none")
	}
	judgeOf := func(part *trace.Trace) judge { return judge{part, goal, goal.population(part), horizon, meter} }
	fitted, err := judgeOf(log.Part(0, split)).fit()
	if err != nil {
		return nil, err
	}
	limit, whole := fitted.limit, judgeOf(log)
	later, _ := judgeOf(log.Part(split, len(log.Requests))).try(limit) // that limit has run once
	final, _ := whole.try(limit)
	if !final.Met {
		if final, err = whole.fit(); err != nil {
			return nil, err
		}
	}
	return &Suggestion{
		Goal: goal, Split: log.Requests[split].Time(), Fitted: limit, Earlier: fitted.Score, Later: later.Score,
		Limit: final.limit, Whole: final.Score, Result: final.result,
	}, nil
}

// splitOf keeps requests of one time together. It returns 0 if that leaves a part empty.
func splitOf(requests []trace.Request) int {
	if len(requests) == 0 {
		return 0
	}
	at := max(requests[int64(len(requests))*fittedPercent/100].UnixNano, requests[0].UnixNano+1)
	return sort.Search(len(requests), func(i int) bool { return requests[i].UnixNano >= at }) % len(requests)
}

// A judge holds limits to a goal, on one part of a log.
type judge struct {
	log        *trace.Trace
	goal       Goal
	population int
	horizon    time.Duration
	meter      Meter
}

// A trial is how one limit did.
type trial struct {
	limit  engine.Limit
	result *Result
	Score
}

// fit allows for the search's rounding, which shows only with very large costs.
func (j judge) fit() (trial, error) {
	limit := tightest(j.log, j.goal, j.horizon, j.meter)
	for range 3 {
		if t, err := j.try(limit); t.Met {
			return t, nil
		} else if err != nil {
			return t, fmt.Errorf("the costs are too large for any limit: count in a larger unit: %w", err)
		}
		limit = limit.WithBurst(limit.Burst() + limit.Burst()/1e6 + 1)
	}
	return trial{}, fmt.Errorf("no limit can %v: look for negative costs, which are always denied", j.goal)
}

func (j judge) try(limit engine.Limit) (trial, error) {
	p, err := OfLimit(limit)
	if err != nil {
		return trial{}, err
	}
	result := resultOf(j.log, p, j.meter)
	return trial{limit, result, j.goal.score(result, j.population)}, nil
}
