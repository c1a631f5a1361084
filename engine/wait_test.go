package engine_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
)

// A crowd is goroutines that wait on key 0, in a synctest bubble.
type crowd struct {
	lim   *engine.Limiter[int]
	began time.Time
	group sync.WaitGroup
	all   []*departure
}

type departure struct {
	at     time.Duration
	err    error
	cancel context.CancelFunc
}

func withCrowd(t *testing.T, limit string, test func(*testing.T, *crowd)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, &crowd{lim: open(t, engine.Config[int]{Limit: parse(t, limit)}), began: time.Now()})
	})
}

// join returns once the newcomer has gone, or is asleep.
func (c *crowd) join(t *testing.T, cost int64) *departure {
	ctx, cancel := context.WithCancel(t.Context())
	d := &departure{cancel: cancel}
	c.all = append(c.all, d)
	c.group.Go(func() {
		_, d.err = c.lim.Wait(ctx, 0, cost)
		d.at = time.Since(c.began)
	})
	synctest.Wait()
	return d
}

// departures returns when those who were admitted left, in the order that they came.
func (c *crowd) departures() (times []time.Duration) {
	c.group.Wait()
	for _, d := range c.all {
		if d.err == nil {
			times = append(times, d.at)
		}
	}
	return times
}

func sameSeconds(t *testing.T, got []time.Duration, seconds ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, seconds, func(d time.Duration, s float64) bool { return d.Seconds() == s }) {
		t.Fatalf("left at %v, want at %v seconds", got, seconds)
	}
}

func TestAnIdleBucketLetsItsBurstGoAndThenPaces(t *testing.T) {
	withCrowd(t, "1/s burst=10", func(t *testing.T, c *crowd) {
		c.lim.Allow(0)
		time.Sleep(30 * time.Second)
		began := time.Now()
		for i := range time.Duration(20) {
			ticket, err := c.lim.Wait(t.Context(), 0, 1)
			matches(t, err, nil)
			equal(t, "time", time.Since(began), max(i-9, 0)*time.Second)
			equal(t, "delay", ticket.Delay, min(time.Since(began), time.Second))
		}
	})
}

func TestWaitersBookLaterWindowsInOrder(t *testing.T) {
	for limit, seconds := range map[string][]float64{
		"4/4s":                        {0, 3, 4, 5, 7},
		"4/4s leaky-bucket queue=20":  {0, 4, 7, 8, 9},
		"4/4s fixed-window":           {0, 4, 4, 8, 8},
		"4/4s sliding-window slots=4": {0, 5, 5, 10, 10},
		"4/4s sliding-log":            {0, 4, 4, 8, 8},
		"4/4s sliding-counter":        {0, 7, 8, 9.333333334, 12},
	} {
		withCrowd(t, limit, func(t *testing.T, c *crowd) {
			for _, cost := range []int64{4, 3, 1, 1, 2} {
				c.join(t, cost)
			}
			t.Log(limit)
			sameSeconds(t, c.departures(), seconds...)
		})
	}
}

func TestASmallRequestDoesNotOvertakeAWaiter(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, clock := onFakeClock[int](t, limit(10, "m"))
		lim.Take(0, 5)
		big := lim.Reserve(0, 10)
		if !big.Allowed { // a leaky bucket books no further than its queue
			equal(t, "the limit", limit(10, "m"), "10/m leaky-bucket queue=9")
			return
		}
		clock.Advance(big.Delay - 1)
		equal(t, "passes", lim.Allow(0) || lim.Take(0, 1).Allowed, false)
	})
}

func TestWaitFailsAtOnceAndChargesNothing(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		withCrowd(t, limit(10, "h"), func(t *testing.T, c *crowd) {
			c.lim.Take(0, 9)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			late := engine.ErrDeadline
			if c.lim.Peek(0, 1).Delay > 0 {
				late = engine.ErrQueueFull
			}
			for cost, want := range map[int64]error{2: late, 11: engine.ErrNeverFits, -1: engine.ErrNegativeCost} {
				ticket, err := c.lim.Wait(ctx, 0, cost)
				matches(t, err, want)
				equal(t, "allowed", ticket.Allowed, false)
			}
			equal(t, "time", time.Since(c.began), 0)
			equal(t, "remaining", remaining(c.lim, 0), 1)
		})
	})
	matches(t, engine.ErrDeadline, context.DeadlineExceeded)
}

func TestAcquireWaitsOutALeakyBucketIfItsContextAllows(t *testing.T) {
	withCrowd(t, "1/s leaky-bucket queue=5", func(t *testing.T, c *crowd) {
		c.lim.Take(0, 3)
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		hurried, err := c.lim.Acquire(ctx, 0, 1)
		matches(t, err, nil)
		equal(t, "reason", hurried.Reason, engine.OverLimit)
		_, err = c.lim.Wait(ctx, 0, 1)
		matches(t, err, engine.ErrDeadline)

		equal(t, "delay", acquire(t, c.lim, 0, 1).Delay, 3*time.Second)
		equal(t, "time", time.Since(c.began), 3*time.Second)
	})
}

func TestThoseBehindACancelledWaiterMoveUp(t *testing.T) {
	for _, limit := range []string{"1/s leaky-bucket queue=9", "1/s burst=1", "1/s fixed-window", "1/s sliding-log"} {
		withCrowd(t, limit, func(t *testing.T, c *crowd) {
			c.join(t, 1)
			_, middle, _ := c.join(t, 1), c.join(t, 1), c.join(t, 1)
			middle.cancel()
			synctest.Wait()
			matches(t, middle.err, context.Canceled)
			c.join(t, 1)
			sameSeconds(t, c.departures(), 0, 1, 2, 3)
		})
	}
}

func TestACancelledPlaceStaysEmptyBeforeAReservation(t *testing.T) {
	for _, limit := range []string{"1/s leaky-bucket queue=9", "1/s burst=1", "1/s fixed-window", "1/s sliding-log"} {
		withCrowd(t, limit, func(t *testing.T, c *crowd) {
			c.join(t, 1)
			waiter, middle, last := c.join(t, 1), c.lim.Reserve(0, 1), c.lim.Reserve(0, 1)
			waiter.cancel()
			synctest.Wait()
			isBucket := strings.Contains(limit, "queue") || strings.Contains(limit, "burst")
			equal(t, "the middle one is refunded", middle.Cancel(), !isBucket)
			equal(t, "delay of the last", last.Delay, 3*time.Second)
			c.join(t, 1)
			sameSeconds(t, c.departures(), 0, 4)
		})
	}
}

func TestWaitersWhoAllHangUpLeaveTheKeyAsItWas(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		withCrowd(t, strings.Replace(limit(10, "m"), "queue=9", "queue=2000", 1), func(t *testing.T, c *crowd) {
			for range 2 {
				c.lim.Take(0, 2)
				time.Sleep(time.Second)
			}
			before := c.lim.Peek(0, 10)
			for i := range int64(200) {
				c.join(t, 10-i%3)
			}
			for _, d := range c.all {
				d.cancel()
				synctest.Wait()
			}
			equal(t, "admitted", len(c.departures()), 0)
			equal(t, "decision", c.lim.Peek(0, 10), before)
		})
	})
}

func TestACancelledReservationLeavesTheKeyAsItWas(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, limit func(int64, string) string) {
		lim, clock := onFakeClock[int](t, strings.Replace(limit(100, "h"), "queue=99", "queue=999", 1))
		lim.Take(0, 1)
		clock.Advance(time.Second)
		before := lim.Peek(0, 100)
		first, second := lim.Reserve(0, 100), lim.Reserve(0, 60)
		equal(t, "refunded", second.Cancel() && first.Cancel(), true)
		equal(t, "decision", lim.Peek(0, 100), before)
	})
}

func TestASettlementGoesBeforeTheWaiters(t *testing.T) {
	for _, tc := range []struct {
		limit   string
		cost    int64
		seconds []float64
	}{
		{"10/10s", 1, []float64{0, 0, 2}},
		{"10/10s", 13, []float64{7, 11, 14}},
		{"10/10s leaky-bucket queue=30", 1, []float64{1, 5, 9}},
		{"10/10s fixed-window", 1, []float64{0, 0, 10}},
		{"10/10s fixed-window", 15, []float64{10, 20, 20}},
		{"10/10s sliding-log", 1, []float64{0, 0, 10}},
		{"10/10s sliding-log", 15, []float64{10, 20, 20}},
	} {
		withCrowd(t, tc.limit, func(t *testing.T, c *crowd) {
			ticket := acquire(t, c.lim, 0, 10)
			for _, cost := range []int64{4, 4, 3} {
				c.join(t, cost)
			}
			t.Log(tc.limit, "settled at", tc.cost)
			matches(t, ticket.Settle(tc.cost), nil)
			sameSeconds(t, c.departures(), tc.seconds...)
		})
	}
}

// However long the line, real costs keep to the limit, and leave little of it unused.
func TestWaitersWhoSettleLowerGetTheWholeRate(t *testing.T) {
	const estimate, cost, rate, burst = 40, 10, 100, 100
	for _, workers := range []int{20, 500} {
		withCrowd(t, "100/s", func(t *testing.T, c *crowd) {
			var mu sync.Mutex
			var times []time.Duration
			for range workers {
				c.group.Go(func() {
					ticket, err := c.lim.Wait(t.Context(), 0, estimate)
					mu.Lock()
					times = append(times, time.Since(c.began))
					mu.Unlock()
					time.Sleep(50 * time.Millisecond)
					if err := errors.Join(err, ticket.Settle(cost)); err != nil {
						t.Error(err)
					}
				})
			}
			c.group.Wait()
			for i, from := range times {
				for j, to := range times[i:] {
					atMost(t, "spent", int64((j+1)*cost), burst+int64((to-from)*rate/time.Second))
				}
			}
			atMost(t, "the last departure", int64(times[workers-1]), int64(time.Duration(workers)*cost*time.Second/rate*11/10))
		})
	}
}

func TestWaitersBookAgainAfterAReset(t *testing.T) {
	withCrowd(t, "2/m sliding-log", func(t *testing.T, c *crowd) {
		for range 5 {
			c.join(t, 1)
		}
		time.Sleep(time.Second)
		c.lim.Reset(0)
		sameSeconds(t, c.departures(), 0, 0, 1, 1, 61)
	})
}

func TestAReservationCancelledTwiceIsRefundedOnce(t *testing.T) {
	lim, _ := onFakeClock[int](t, "1/s burst=1")
	lim.Reserve(0, 1)
	lim.Reserve(0, 1)
	ticket := lim.Reserve(0, 1)
	equal(t, "first cancel", ticket.Cancel(), true)
	equal(t, "second cancel", ticket.Cancel(), false)
	equal(t, "delay", lim.Reserve(0, 1).Delay, 2*time.Second)
	equal(t, "delay", lim.Reserve(0, 1).Delay, 3*time.Second)
}

func TestAThousandWaitersLeaveALeakyBucketEvenly(t *testing.T) {
	const waiters, gap = 1000, 10 * time.Millisecond
	withCrowd(t, "100/s leaky-bucket queue=1000", func(t *testing.T, c *crowd) {
		random := rand.New(rand.NewPCG(4, 4))
		for range waiters {
			if d := c.join(t, 1); random.IntN(4) == 0 {
				time.AfterFunc(time.Duration(random.Int64N(int64(waiters*gap/2))), d.cancel)
			}
			time.Sleep(gap / 10)
		}
		times := c.departures()
		if len(times) < waiters*3/4 || len(times) > waiters*9/10 {
			t.Fatalf("%d were admitted, want some to have cancelled", len(times))
		}
		for i, at := range times {
			if at%gap != 0 || i > 0 && at <= times[i-1] {
				t.Fatalf("waiter %d left at %v, want a multiple of %v after the one before", i, at, gap)
			}
		}
		atMost(t, "the last departure", int64(times[len(times)-1]), int64((waiters-1)*gap))
	})
}

func TestWaitersFollowAChangeOfLimit(t *testing.T) {
	for _, tc := range []struct {
		from, to string
		seconds  []float64
	}{
		{"1/h", "10/s", []float64{0, 1, 1, 1}},
		{"1/h", "1/s burst=1", []float64{0, 1.999722223, 2.999722223, 3.999722223}},
		{"1/h leaky-bucket queue=5", "unlimited", []float64{0, 1, 1, 1}},
		{"1/h fixed-window", "3/h fixed-window", []float64{0, 1, 1, 3600}},
		{"1/2s fixed-window", "0/2s fixed-window", []float64{0}},
		{"3/2s fixed-window", "1/2s fixed-window", []float64{0, 0, 0, 2}},
		{"1/m sliding-log", "2/m sliding-log", []float64{0, 1, 60, 61}},
		{"1/h sliding-log", "1/2s sliding-log", []float64{0, 3, 5, 7}},
		{"1/2s burst=1", "1/4s burst=1", []float64{0, 3, 7, 11}},
		{"1/2s leaky-bucket queue=3", "1/10s leaky-bucket queue=1", []float64{0, 6}},
	} {
		withCrowd(t, tc.from, func(t *testing.T, c *crowd) {
			for range 4 {
				c.join(t, 1)
			}
			time.Sleep(time.Second)
			t.Log(tc.from, "to", tc.to)
			setLimit(t, c.lim, tc.to)
			sameSeconds(t, c.departures(), tc.seconds...)
		})
	}
}

func TestAWaiterWhoseCostNoLongerFitsIsTold(t *testing.T) {
	withCrowd(t, "10/h", func(t *testing.T, c *crowd) {
		c.join(t, 10)
		big := c.join(t, 10)
		setLimit(t, c.lim, "5/h")
		synctest.Wait()
		matches(t, big.err, engine.ErrNeverFits)
	})
}

func TestAWaiterInTheSketchAsksAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &crowd{lim: open(t, engine.Config[int]{Limit: parse(t, "1/s"), SketchOnly: true}), began: time.Now()}
		for range 4 {
			c.join(t, 1)
		}
		equal(t, "Reserve", c.lim.Reserve(0, 1).Reason, engine.OverLimit)
		for i, departure := range c.departures() {
			const tokenTime = time.Second * 36 / 35 // the sketch refills that much slower
			between(t, "departure", departure, time.Duration(i)*time.Second, time.Duration(i)*(tokenTime+time.Microsecond))
		}
	})
}

func TestAFakeClockWakesAWaiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lim, clock := onFakeClock[int](t, "1/h")
		lim.Allow(0)
		done := make(chan error, 1)
		go func() {
			_, err := lim.Wait(t.Context(), 0, 1)
			done <- err
		}()
		synctest.Wait()
		clock.Advance(time.Hour - 1)
		synctest.Wait()
		equal(t, "woken early", len(done), 0)
		clock.Advance(1)
		matches(t, <-done, nil)
	})
}
