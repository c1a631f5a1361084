package engine_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
)

// Every throng's limit is 40 in 4 seconds, or less.
const (
	throngCount  = 40
	throngPeriod = 4 * time.Second
	throngPace   = throngPeriod / throngCount
)

// A throng is random callers on key 0, in a synctest bubble.
type throng struct {
	*rand.Rand
	lim   *engine.Limiter[int]
	began time.Time
	group sync.WaitGroup
	// What its callers do, besides waiting, hanging up and asking.
	settles, reserves, changes, resets bool

	mu     sync.Mutex
	visits []*visit
}

// A visit's cost is the lower of what it was charged and what it settled for.
type visit struct {
	cost           int64
	at             time.Duration
	asleep, passed bool
	cancel         context.CancelFunc
}

func (g *throng) arrive(t *testing.T, ask func(context.Context, int, int64) (engine.Ticket, error)) {
	patience := year
	if g.IntN(8) == 0 {
		patience = time.Duration(g.Int64N(int64(5 * throngPeriod)))
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	cost := 1 + g.Int64N(1+g.Int64N(1+g.Int64N(throngCount)))
	actual, work := cost, time.Duration(g.IntN(3))*time.Duration(g.Int64N(int64(time.Second)))
	if g.settles {
		actual = g.Int64N(cost + 3)
	}
	v := &visit{cost: min(cost, actual), asleep: true, cancel: cancel}
	g.visits = append(g.visits, v)
	g.group.Go(func() {
		defer cancel()
		ticket, err := ask(ctx, 0, cost)
		if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, engine.ErrQueueFull) && !errors.Is(err, engine.ErrNeverFits) {
			t.Errorf("a cost of %d: %v", cost, err)
		}
		g.mu.Lock()
		v.at, v.asleep, v.passed = time.Since(g.began), false, ticket.Allowed && err == nil
		g.mu.Unlock()
		time.Sleep(work)
		_ = ticket.Settle(actual) // fails for a denial
	})
	synctest.Wait()
}

func (g *throng) allow(_ context.Context, key int, _ int64) (t engine.Ticket, _ error) {
	t.Allowed = g.lim.Allow(key)
	return t, nil
}

func (g *throng) reserve(ctx context.Context, key int, cost int64) (t engine.Ticket, _ error) {
	t = g.lim.Reserve(key, cost)
	select {
	case <-time.After(t.Delay):
	case <-ctx.Done():
		t.Cancel()
		t.Allowed = false
	}
	return t, nil
}

func (g *throng) sleepers() (asleep []*visit) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, v := range g.visits {
		if v.asleep {
			asleep = append(asleep, v)
		}
	}
	return asleep
}

// run has callers come about once in each gap.
func (g *throng) run(t *testing.T, limits [2]engine.Limit, gap time.Duration) {
	for range 300 {
		switch dice := g.IntN(20); {
		case dice < 11:
			g.arrive(t, g.lim.Wait)
		case dice < 13:
			g.arrive(t, g.lim.Acquire)
		case dice < 15:
			g.arrive(t, g.allow)
			g.visits[len(g.visits)-1].cost = 1
		case dice < 18:
			for asleep := g.sleepers(); len(asleep) > 0 && g.IntN(2) == 0; {
				asleep[g.IntN(len(asleep))].cancel()
			}
		case dice == 18 && g.reserves:
			g.arrive(t, g.reserve)
		case dice == 19 && g.resets && g.IntN(3) == 0:
			g.lim.Reset(0)
		case dice == 19 && g.changes:
			matches(t, g.lim.SetLimit(limits[g.IntN(2)]), nil)
		}
		time.Sleep(time.Duration(g.IntN(2)) * time.Duration(g.Int64N(int64(4*gap))))
		synctest.Wait()
	}
	g.group.Wait()
}

// audit checks when the callers left against most, the bound on what leaves from one time to another.
func (g *throng) audit(t *testing.T, most func(from, to *visit) int64) {
	left := slices.DeleteFunc(g.visits, func(v *visit) bool { return !v.passed || v.cost == 0 })
	byTime := func(a, b *visit) int { return cmp.Compare(a.at, b.at) }
	if !g.reserves && !slices.IsSortedFunc(left, byTime) {
		t.Error("somebody was overtaken")
	}
	if g.resets {
		return
	}
	slices.SortStableFunc(left, byTime)
	for i, from := range left {
		var total int64
		for _, to := range left[i:] {
			if total += to.cost; total > most(from, to) {
				t.Fatalf("%d left from %v to %v, want at most %d", total, from.at, to.at, most(from, to))
			}
		}
	}
}

func (g *throng) bound(algorithm string) func(from, to *visit) int64 {
	return func(from, to *visit) int64 {
		switch span := to.at - from.at; algorithm {
		case "token-bucket":
			if g.settles { // a refund counts from when it is made
				return 2*throngCount + int64(span/throngPace)
			}
			return throngCount + int64(span/throngPace)
		case "leaky-bucket":
			return to.cost + int64(span/throngPace)
		case "fixed-window", "sliding-counter":
			return throngCount * int64(1+to.at/throngPeriod-from.at/throngPeriod)
		default:
			return throngCount * int64(1+span/throngPeriod)
		}
	}
}

func TestRandomCallersKeepToTheLimitAndTheirOrder(t *testing.T) {
	for algorithm, options := range map[string]string{
		"token-bucket": "burst=40", "leaky-bucket": "queue=900", "fixed-window": "",
		"sliding-window": "slots=20", "sliding-log": "", "sliding-counter": "",
	} {
		limits := [2]engine.Limit{parse(t, "40/4s "+algorithm+" "+options), parse(t, "39/4s "+algorithm+" "+options)}
		for seed := range uint64(16) {
			t.Run(fmt.Sprint(algorithm, "/", seed), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					g := &throng{
						Rand: rand.New(rand.NewPCG(seed, 1)), lim: open(t, engine.Config[int]{Limit: limits[0]}), began: time.Now(),
						settles: seed&1 != 0, reserves: seed&2 != 0, changes: seed&4 != 0, resets: seed%5 == 4,
					}
					if g.reserves && strings.HasSuffix(algorithm, "bucket") {
						g.changes = false // reservations keep their times under another rate
					}
					g.run(t, limits, []time.Duration{time.Microsecond, throngPace, 3 * throngPace}[seed%3])
					g.audit(t, g.bound(algorithm))

					lines := reflect.ValueOf(g.lim).Elem().FieldByName("core").Elem().FieldByName("waiters").FieldByName("lines")
					equal(t, "lines", lines.Len(), 0)
					if rest := g.lim.Peek(0, 0).ResetAfter; !g.reserves && rest > 5*throngPeriod {
						t.Errorf("with nobody waiting, the key is as new only after %v", rest)
					}
					time.Sleep(g.lim.Peek(0, 0).ResetAfter)
					equal(t, "remaining", remaining(g.lim, 0), g.lim.Limit().Burst())
				})
			})
		}
	}
}

func TestALongLineMakesASavedUpRefundByItself(t *testing.T) {
	withCrowd(t, "100/h fixed-window", func(t *testing.T, c *crowd) {
		small, _ := c.lim.Acquire(t.Context(), 0, 1)
		large, _ := c.lim.Acquire(t.Context(), 0, 99)
		time.Sleep(time.Second)
		for range 100 {
			c.join(t, 1)
		}
		small.Cancel()
		large.Cancel()
		equal(t, "the last departure", c.departures()[99].Truncate(time.Second), time.Second)
	})
}

func TestARingRefundsAChargeThatABookingHadMadeItForget(t *testing.T) {
	for _, limit := range []string{"100/m sliding-window", "100/m sliding-log"} {
		withCrowd(t, limit, func(t *testing.T, c *crowd) {
			ticket, _ := c.lim.Acquire(t.Context(), 0, 60)
			time.Sleep(2 * time.Second)
			c.lim.Take(0, 40)
			c.join(t, 70)
			equal(t, "refunded", ticket.Cancel(), true)
			c.all[0].cancel()
			c.group.Wait()
			equal(t, "remaining", remaining(c.lim, 0), 60)
		})
	}
}

func TestAResetMovesTheWaitersBeforeAReservation(t *testing.T) {
	withCrowd(t, "1/s", func(t *testing.T, c *crowd) {
		for range 3 {
			c.join(t, 1)
		}
		c.lim.Reserve(0, 1)
		c.lim.Reset(0)
		c.join(t, 1)
		sameSeconds(t, c.departures(), 0, 0, 1, 2)
	})
}

func TestAWaiterBookedPastAnUnbookedOneCanStillBeTakenBack(t *testing.T) {
	const day = 24 * time.Hour
	withCrowd(t, "1000/30d sliding-log", func(t *testing.T, c *crowd) {
		c.lim.Close() // spares weeks of sweeps
		c.lim.Take(0, 1000)
		for _, cost := range []int64{1000, 900, 500, 500, 50} { // the 500s are too far ahead to book
			c.join(t, cost)
		}
		time.Sleep(25 * day)
		for _, i := range []int{2, 0, 1, 3, 4} {
			c.all[i].cancel()
			synctest.Wait()
		}
		equal(t, "the wait", c.lim.Peek(0, 1).RetryAfter, 5*day)
	})
}
