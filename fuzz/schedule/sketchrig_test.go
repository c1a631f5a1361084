//go:build schedule

package schedule

import (
	"errors"
	"math"
	"testing"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/fuzz/internal/history"
)

// A sketchRace is threads that race on the smallest sketch, which has one page a row.
type sketchRace struct {
	name        string
	forgetting  approx.Config
	before      sketchAction
	threads     []sketchAction
	preemptions int
}

func (race sketchRace) program(t *testing.T) Program {
	cfg := race.forgetting
	cfg.MaxBytes = approx.MinBytes
	checker := history.NewSketchChecker(cfg)
	return func() ([]func(), func() error) {
		inner, err := approx.NewSketch(cfg)
		if err != nil {
			t.Fatal(err)
		}
		sketch := &history.Sketch{Sketch: inner}
		return stage(sketch, race.before, race.threads), func() error {
			for _, key := range keysOf(sketch.Calls()) {
				sketch.AskEmpty(key, 0)
				sketch.Add(key, 0, 0)
			}
			if sketch.Sweep(math.MaxInt64) || !sketch.Empty(math.MaxInt64) {
				return errors.New("the count of pages is not 0 after all have been freed")
			}
			return checker.Check(sketch.Calls())
		}
	}
}

type sketchAction = action[*history.Sketch]

func add(key, n uint64, now int64) sketchAction {
	return func(sketch *history.Sketch) { sketch.Add(key, n, now) }
}

// absorb takes in a sketch that drains, and holds n for key 1.
func absorb(t *testing.T, n uint64, now int64) sketchAction {
	const key = 1
	cfg := draining
	cfg.MaxBytes = approx.MinBytes
	from, err := approx.NewSketch(cfg)
	if err != nil {
		t.Fatal(err)
	}
	from.Add(key, n, now)
	return func(sketch *history.Sketch) { sketch.Absorb(from, key, n, now) }
}

func estimate(key uint64, now int64) sketchAction { return add(key, 0, now) }

func askEmpty(key uint64, now int64) sketchAction {
	return func(sketch *history.Sketch) { sketch.AskEmpty(key, now) }
}

func sweepSketch(now int64) sketchAction {
	return func(sketch *history.Sketch) { sketch.Sweep(now) }
}

// neighbour returns a key that shares some of another's cells, but not all. A sketch
// hides where keys land, but an addition writes only the cells that are too low.
func neighbour(t *testing.T, forgetting approx.Config, of uint64) uint64 {
	writesAfter := func(before sketchAction, key uint64) int {
		return writes(sketchRace{forgetting: forgetting, before: before, threads: []sketchAction{add(key, 1, 0)}}.program(t))
	}
	all := writesAfter(add(of, 2, 0), of)
	return first(t, "a key that shares a cell", func(key uint64) bool { return writesAfter(add(of, 2, 0), key) < all })
}
