package grid

import (
	"math/rand/v2"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"
	"unsafe"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/clock"
)

const day = 24 * time.Hour

// A steppableClock has independent monotonic and wall times, and a source that reads them.
type steppableClock struct {
	elapsed, offset atomic.Int64
	origin          time.Time
	source          *clock.Source
	wall            *clock.Wall
	follower        *Follower
}

func newSteppableClock(date time.Time) *steppableClock {
	c := &steppableClock{origin: time.Now()}
	c.offset.Store(int64(date.Sub(c.origin)))
	c.source = clock.From(c.readTime, func(time.Time) {})
	c.wall = c.source.NewWall()
	c.follower = NewFollower(c.wall)
	c.source.Exact()
	return c
}

// readTime edits the monotonic part of a time.Time, for which package time has no function.
func (c *steppableClock) readTime() time.Time {
	type layout struct {
		_         uint64
		monotonic int64
	}
	offset := c.offset.Load()
	now := c.origin.Add(time.Duration(c.elapsed.Load() + offset))
	(*layout)(unsafe.Pointer(&now)).monotonic -= offset
	return now
}

func (c *steppableClock) getDate() time.Time { return c.readTime().Round(0) }

// A windowShape builds a grid, and finds its edges without using this package.
type windowShape struct {
	name   string
	period time.Duration // the longest window
	build  func() Grid
	// getLabel returns equal values for two dates if and only if they are in one window.
	getLabel func(time.Time) int64
}

func listShapes(t *testing.T) []windowShape {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	makeEven := func(period time.Duration) windowShape {
		return windowShape{period.String(), period, func() Grid { return Even(1, period) }, func(date time.Time) int64 {
			return date.UnixNano() / int64(period)
		}}
	}
	return []windowShape{
		makeEven(time.Second), makeEven(7 * time.Minute), makeEven(day),
		{"days", day + time.Hour, func() Grid { return Days(zone) }, func(date time.Time) int64 {
			return int64(date.In(zone).Year()*400 + date.In(zone).YearDay())
		}},
		{"months", 31*day + time.Hour, func() Grid { return Months(zone) }, func(date time.Time) int64 {
			return int64(date.In(zone).Year()*12 + int(date.In(zone).Month()))
		}},
	}
}

// searchEdge returns the first edge at or after date, by bisection.
func (s windowShape) searchEdge(date time.Time) time.Time {
	low, high := date.Add(-1), date.Add(s.period)
	for high.Sub(low) > 1 {
		if middle := low.Add(high.Sub(low) / 2); s.getLabel(middle) == s.getLabel(low) {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

func (s windowShape) buildFollowing(f *Follower) *Grid {
	g := new(s.build())
	g.Follow(f)
	g.Anchor(f.wall.Zero())
	return g
}

var testDate = time.Date(2026, time.March, 5, 13, 14, 15, 16, time.UTC)

func TestFixedWindow_RandomCorrectionsKeepItsInvariants(t *testing.T) {
	for _, shape := range listShapes(t) {
		t.Run(shape.name, func(t *testing.T) {
			for seed := range uint64(40) {
				checkRandomHistory(t, shape, seed)
			}
		})
	}
}

func checkRandomHistory(t *testing.T, shape windowShape, seed uint64) {
	random, c := rand.New(rand.NewPCG(seed, 1)), newSteppableClock(testDate)
	g := shape.buildFollowing(c.follower)
	require := func(holds bool, invariant string) {
		t.Helper()
		if !holds {
			t.Fatalf("seed %d, date %v: expected that %s", seed, c.getDate(), invariant)
		}
	}
	// locateNow checks what holds at any time.
	locateNow := func() (now, step int64, left time.Duration) {
		now = c.source.Exact()
		step, scaled := g.Locate(now)
		left = time.Duration(scaled)
		end := c.getDate().Add(left)
		require(left > 0 && shape.searchEdge(end).Equal(end), "the window ends at an edge of the wall clock")
		require(c.wall.Date(now).Equal(c.getDate()), "Date is the wall clock's")
		require(g.Until(uint64(step), now) == 0 && g.Until(uint64(step)+1, now) == left, "Until agrees with Locate")
		require(g.Until(uint64(step)+2, now) == left+shape.searchEdge(end.Add(1)).Sub(end), "the next window is whole")
		require(g.Ahead(now+int64(left)-1) == step && g.Ahead(now+int64(left)) == step+1, "Ahead agrees with Locate")
		for _, f := range []*Follower{c.follower, NewFollower(c.wall)} {
			lateStep, lateLeft := shape.buildFollowing(f).Locate(now)
			require(lateStep == step && lateLeft == scaled, "a new grid agrees with an old one")
		}
		return now, step, left
	}

	pastSteps := map[int64]int64{}
	now, step, left := locateNow()
	maxEnd, earliestEnd := c.getDate().Add(left), now+int64(left)
	for range 60 {
		oldStep, oldLeft, oldEnd := step, left, c.getDate().Add(left)
		if random.IntN(2) == 0 {
			pastSteps[now] = step
			pause := 1 + random.Int64N(int64(shape.period)<<1>>random.IntN(5))
			c.elapsed.Add(pause)
			now, step, left = locateNow()
			require(step >= oldStep && (step == oldStep) == (pause < int64(oldLeft)), "the window ends when it was due to")
		} else {
			jump := 25*time.Millisecond + time.Duration(random.Int64N(int64(shape.period)<<3>>random.IntN(8)))
			if random.IntN(2) == 0 {
				jump = -jump
			}
			c.offset.Add(int64(jump))
			now, step, left = locateNow()
			date := c.getDate()
			latestAllowed := shape.searchEdge(date.Add(min(oldLeft, maxEnd.Sub(date))))
			if step == oldStep {
				require(!date.Add(left).After(latestAllowed), "the window is not extended past the first edge")
				require(jump > 0 || left >= oldLeft, "a backward step does not shorten the window")
				require(now+int64(left) >= earliestEnd || !date.Add(left).Before(maxEnd), "an early end grants a new date")
			} else {
				require(step == oldStep+1 && jump > 0, "only a forward step begins a window, and only one")
				require(now >= earliestEnd || !date.Before(maxEnd), "an early end grants a new date")
				require(date.Add(left).Equal(shape.searchEdge(date.Add(1))), "the new window ends at the next edge")
			}
			if jump < 0 || oldEnd.Equal(maxEnd) {
				require(latestAllowed.After(date) == (step == oldStep), "a window begins if the edge is past")
				require(step != oldStep || date.Add(left).Equal(latestAllowed), "the window ends at the first edge")
			}
		}
		if step != oldStep || now+int64(left) < earliestEnd {
			earliestEnd = now + int64(left)
		}
		if end := c.getDate().Add(left); end.After(maxEnd) {
			maxEnd = end
		}
	}
	for then, expected := range pastSteps {
		step, left := g.Locate(then)
		require(step == expected && g.Ahead(then) == expected, "a past time keeps its step")
		require(g.Ahead(then+int64(left)-1) == step && g.Ahead(then+int64(left)) > step, "a past step ends where the next began")
	}
}

func TestFixedWindow_ForwardStepsAfterAWrongJumpDoNotExtendItIndefinitely(t *testing.T) {
	for _, shape := range listShapes(t) {
		c := newSteppableClock(testDate)
		g := shape.buildFollowing(c.follower)
		for _, jump := range []time.Duration{74 * 365 * day, -74 * 365 * day} {
			c.offset.Add(int64(jump))
			c.source.Exact()
		}
		first := g.Step(c.source.Exact())
		for range 60 { // 20 periods
			c.elapsed.Add(int64(shape.period / 3))
			c.offset.Add(int64(shape.period / 7))
			c.source.Exact()
		}
		if count := g.Step(c.source.Exact()) - first; count < 10 || count > 29 {
			t.Errorf("%s: %d windows in 20 periods, expected 10 to 29", shape.name, count)
		}
	}
}

func TestFixedWindow_ConcurrentGridsAgreeDuringCorrections(t *testing.T) {
	for _, shape := range listShapes(t) {
		c := newSteppableClock(testDate)
		shared := shape.buildFollowing(c.follower)
		var group sync.WaitGroup
		for seed := range uint64(4) {
			group.Go(func() {
				random, previous := rand.New(rand.NewPCG(seed, 2)), int64(0)
				for range 200 {
					c.offset.Add(random.Int64N(int64(4*shape.period)) - int64(2*shape.period))
					now := c.source.Exact()
					// A correction at the very time now may still change its step.
					c.elapsed.Add(int64(shape.period / 16))
					c.source.Exact()
					step, lateStep := shared.Step(now), shape.buildFollowing(c.follower).Step(now)
					if step < previous || lateStep != step {
						t.Errorf("%s: step %d after %d, and %d on a new grid", shape.name, step, previous, lateStep)
						return
					}
					previous = step
				}
			})
		}
		group.Wait()
	}
}

func TestFixedWindow_AllocatesOnlyOncePerCorrectionAndShape(t *testing.T) {
	c := newSteppableClock(testDate)
	c.offset.Add(int64(time.Hour))
	now, g := c.source.Exact(), new(Grid)
	count := testing.AllocsPerRun(10, func() {
		*g = Even(1, time.Minute)
		g.Follow(c.follower)
		g.Anchor(c.wall.Zero())
		g.Until(uint64(g.Step(now))+1, c.source.Exact())
	})
	if count != 0 {
		t.Errorf("%v allocations for a new grid, expected 0", count)
	}
}

func TestFollower_KeepsShapesApart(t *testing.T) {
	c, shapes := newSteppableClock(testDate), listShapes(t)
	for period := range time.Duration(2 * cachedShapeCount) {
		shapes = append(shapes, windowShape{build: func() Grid { return Even(1, (period+2)*time.Second) }})
	}
	c.offset.Add(int64(50*day + time.Second/3))
	now := c.source.Exact() + int64(40*day)
	for i, shape := range shapes {
		step, left := shape.buildFollowing(c.follower).Locate(now)
		expectedStep, expectedLeft := shape.buildFollowing(NewFollower(c.wall)).Locate(now)
		if step != expectedStep || left != expectedLeft {
			t.Errorf("shape %d: step %d with %d left, expected %d with %d", i, step, left, expectedStep, expectedLeft)
		}
	}
}
