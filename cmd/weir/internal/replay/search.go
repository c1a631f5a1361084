package replay

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/weir/weir/cmd/weir/internal/trace"
	"github.com/weir/weir/engine"
)

// maxCount is the most that a limit's count or burst can be.
const maxCount = 1e12

// A rate has two significant digits.
type rate struct {
	count  int64
	period time.Duration
}

// rates ascend from 1 a day. Each is in the shortest period that gives it two digits.
var rates = func() (all []rate) {
	for _, span := range []struct {
		period      time.Duration
		first, last int64
	}{{24 * time.Hour, 1, 230}, {time.Hour, 10, 590}, {time.Minute, 10, 590}, {time.Second, 10, maxCount}} {
		for count, step := span.first, int64(1); count <= span.last; count += step {
			if all = append(all, rate{count, span.period}); count == 100*step {
				step *= 10
			}
		}
	}
	return all
}()

// limit writes 120/m as 2/s.
func (r rate) limit(burst int64) engine.Limit {
	for _, shorter := range []time.Duration{time.Hour, time.Minute, time.Second} {
		if times := int64(r.period / shorter); times > 1 && r.count%times == 0 {
			r = rate{r.count / times, shorter}
		}
	}
	return engine.TokenBucket(r.count, r.period).WithBurst(burst)
}

// A search tries rates. It models the bucket itself, as one pass can then give each client's least
// burst, where the limiter could only pass or fail a guess.
type search struct {
	log     *trace.Trace
	goal    Goal
	horizon time.Duration
	meter   Meter
	clients []client
	// best is the tightest limit so far, and bestSize what it lets a client have within the horizon.
	best     engine.Limit
	bestSize float64
}

// A client's backlog is what it has spent and not regained, times the period in nanoseconds, so
// that ordinary logs need no rounding.
type client struct {
	last             int64
	backlog, highest float64
	seen             bool
}

func tightest(log *trace.Trace, goal Goal, horizon time.Duration, meter Meter) engine.Limit {
	s := &search{log: log, goal: goal, horizon: horizon, meter: meter, clients: make([]client, len(log.Keys)), bestSize: math.Inf(1)}
	slowest := s.try(0, 1, s.burstSparing(rates[0], Goal{}))
	s.between(0, len(rates), slowest, 1)
	return s.best
}

// between tries the rates between two, whose bursts are known. A higher rate never needs a larger
// burst, so most need no pass over the log.
func (s *search) between(low, high int, lowBurst, highBurst int64) {
	if high-low < 2 || lowBurst == highBurst || s.size(rates[low+1], highBurst) >= s.bestSize {
		return
	}
	middle := (low + high) / 2
	burst := s.try(middle, highBurst, lowBurst)
	s.between(low, middle, lowBurst, burst)
	s.between(middle, high, burst, highBurst)
}

func (s *search) size(r rate, burst int64) float64 {
	return float64(burst) + float64(r.count)*float64(s.horizon)/float64(r.period)
}

// try returns a rate's least burst that meets the goal, which lies in a range.
func (s *search) try(index int, least, most int64) (burst int64) {
	r := rates[index]
	if s.goal.OfRequests {
		burst = least + int64(sort.Search(int(min(most-least, math.MaxInt)), func(i int) bool { return s.deniesFew(r, least+int64(i)) }))
	} else {
		burst = s.burstSparing(r, s.goal)
	}
	if size := s.size(r, burst); size < s.bestSize {
		s.best, s.bestSize = r.limit(burst), size
	}
	return burst
}

// charged returns a client's backlog with a request added.
func (c *client) charged(r rate, at, cost int64) float64 {
	if c.backlog -= float64(at-c.last) * float64(r.count); c.backlog < 0 || !c.seen {
		c.backlog = 0
	}
	c.last, c.seen = at, true
	return c.backlog + float64(max(cost, 0))*float64(r.period)
}

// burstSparing returns the least that leaves all but a goal's share of the clients untouched.
func (s *search) burstSparing(r rate, goal Goal) int64 {
	defer s.meter(len(s.log.Requests))
	clear(s.clients)
	for _, request := range s.log.Requests {
		c := &s.clients[s.log.Key(request)]
		if c.backlog = c.charged(r, request.UnixNano, s.log.Cost(request)); c.backlog > c.highest {
			c.highest = c.backlog
		}
	}
	var needs []float64
	for _, c := range s.clients {
		if c.seen {
			needs = append(needs, math.Ceil(c.highest/float64(r.period)))
		}
	}
	slices.Sort(needs)
	return int64(min(max(needs[len(needs)-1-goal.Allowance(len(needs))], 1), 2*maxCount))
}

// deniesFew reports whether a limit meets a goal of requests.
func (s *search) deniesFew(r rate, burst int64) bool {
	defer s.meter(len(s.log.Requests))
	clear(s.clients)
	capacity, allowance := float64(burst)*float64(r.period), s.goal.Allowance(len(s.log.Requests))
	for _, request := range s.log.Requests {
		c, cost := &s.clients[s.log.Key(request)], s.log.Cost(request)
		if backlog := c.charged(r, request.UnixNano, cost); backlog <= capacity && cost >= 0 {
			c.backlog = backlog
		} else if allowance--; allowance < 0 {
			return false
		}
	}
	return true
}
