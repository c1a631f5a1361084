package prefetchtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

var comparedLimits = []string{
	"7/m", "1/3s burst=1", "2500/s burst=40", "300000000/s burst=1000000000", "5/30d", "1000000000000/s",
	"7/m leaky-bucket", "3000/s leaky-bucket queue=0", "100/s leaky-bucket queue=500",
	"7/m fixed-window", "1000000000000/15m fixed-window", "9/d fixed-window tz=America/New_York", "100/month fixed-window tz=Asia/Tehran",
	"7/m sliding-window", "1000/s sliding-window slots=8", "50/30d sliding-window slots=1000000",
	"7/m sliding-log", "17/30s sliding-log", "1000000/500ms sliding-log",
	"7/m sliding-counter", "1000000000/30d sliding-counter", "100/s sliding-counter",
}

// Compare makes the same random calls of a local limiter and of one that asks an authority.
// Their decisions must be equal, but for durations rounded up to a microsecond. The limit
// must be one that both keep exactly.
func Compare(t *testing.T, open Opener, limit string, seed uint64) {
	c := &comparison{rig: newRig(t, open), random: rand.New(rand.NewPCG(seed, 0))}
	c.pair = [2]*engine.Limiter[string]{c.limiter(limit, false), c.limiter(limit, true)}
	c.limit = c.pair[0].Limit()
	for range 300 {
		c.step()
	}
}

type comparison struct {
	*rig
	random *rand.Rand
	limit  engine.Limit
	// pair is the local limiter and the shared one, and tickets are theirs.
	pair    [2]*engine.Limiter[string]
	tickets []*[2]engine.Ticket
	last    engine.Decision
	// reservedUntil is the time of the last reservation. An authority may leave a debt's
	// installments where they are until then, so no ticket is settled before it.
	reservedUntil time.Time
	log           []string
}

func (c *comparison) step() {
	cost := c.cost()
	// A local bucket rounds a booking of its whole capacity up to a nanosecond.
	bookable := min(cost, c.limit.Burst()*7/8)
	switch choice := c.random.IntN(20); {
	case choice < 5:
		c.advance()
	case choice < 11:
		c.both("Take", cost, func(i int) engine.Decision { return c.pair[i].Take("key", cost) })
	case choice < 13:
		c.both("Peek", cost, func(i int) engine.Decision { return c.pair[i].Peek("key", cost) })
	case choice < 16 && !c.hasReservation():
		tickets := new([2]engine.Ticket)
		c.both("Reserve", bookable, func(i int) engine.Decision {
			tickets[i] = c.pair[i].Reserve("key", bookable)
			return tickets[i].Decision
		})
		if c.last.Delay == 0 {
			c.tickets = append(c.tickets, tickets)
		} else {
			c.reservedUntil = c.clock.Now().Add(c.last.Delay)
		}
	case choice < 19 && len(c.tickets) > 0 && !c.hasReservation():
		index := c.random.IntN(len(c.tickets))
		tickets := c.tickets[index]
		c.tickets = slices.Delete(c.tickets, index, index+1)
		realCost := c.drawRealCost(cost)
		c.both("Settle", realCost, func(i int) engine.Decision {
			_ = tickets[i].Settle(realCost) // a denied ticket changes nothing
			return c.pair[i].Peek("key", 0)
		})
	case choice == 19:
		c.both("Reset", 0, func(i int) engine.Decision { return engine.Decision{Allowed: c.pair[i].Reset("key")} })
	}
}

func (c *comparison) hasReservation() bool { return c.clock.Now().Before(c.reservedUntil) }

// drawRealCost returns a refund, a cost near the estimate, or a debt of several capacities.
func (c *comparison) drawRealCost(cost int64) int64 {
	return []int64{0, 0, cost, cost, cost + c.random.Int64N(3*c.limit.Burst())}[c.random.IntN(5)]
}

func (c *comparison) cost() int64 {
	burst := c.limit.Burst()
	costs := []int64{0, 1, 1, 2, burst, burst + 1, c.last.Remaining, c.last.Remaining + 1, c.random.Int64N(burst) + 1, c.random.Int64N(burst/8+1) + 1}
	return costs[c.random.IntN(len(costs))]
}

// advance favours the moments just before and at which a decision changes.
func (c *comparison) advance() {
	period := int64(c.limit.Period())
	retry, reset := roundUp(c.last.RetryAfter), roundUp(c.last.ResetAfter)
	waits := []time.Duration{retry, retry - time.Microsecond, reset, reset - time.Microsecond, time.Duration(c.random.Int64N(period)), time.Duration(c.random.Int64N(period/16 + 1))}
	wait := roundUp(max(waits[c.random.IntN(len(waits))], 0))
	c.log = append(c.log, fmt.Sprint("after ", wait))
	c.clock.Advance(wait)
}

func roundUp(d time.Duration) time.Duration {
	return (d + time.Microsecond - 1).Truncate(time.Microsecond)
}

func (c *comparison) both(verb string, cost int64, call func(i int) engine.Decision) {
	local, shared := call(0), call(1)
	c.last, c.log = local, append(c.log, fmt.Sprintf("%s %d: %+v", verb, cost, local))
	for _, d := range []*engine.Decision{&local, &shared} {
		d.RetryAfter, d.ResetAfter, d.Delay = roundUp(d.RetryAfter), roundUp(d.ResetAfter), roundUp(d.Delay)
	}
	if shared != local {
		c.Fatalf("%s\nbut with the authority: %+v, status %+v", strings.Join(c.log[max(len(c.log)-20, 0):], "\n"), shared, c.pair[1].Stats().Authority)
	}
}
