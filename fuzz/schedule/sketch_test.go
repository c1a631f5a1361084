//go:build schedule

package schedule

import (
	"testing"

	"github.com/weir/weir/approx"
	"github.com/weir/weir/fuzz/internal/history"
)

var (
	draining = approx.Config{Drain: 1}
	keepOne  = approx.Config{Keep: 1}
	keepTwo  = approx.Config{Keep: 2}
	// So fast a drain fills a page's words with time in four units.
	torrent = approx.Config{Drain: 1 << 59}
)

var sketchRaces = []sketchRace{
	{
		name:       "two additions to one key",
		forgetting: draining,
		before:     add(1, 1, 0),
		threads:    []sketchAction{add(1, 1, 0), add(1, 2, 0)},
	},
	{
		name:        "three additions to one key",
		forgetting:  draining,
		before:      add(1, 1, 0),
		threads:     []sketchAction{add(1, 1, 0), add(1, 1, 0), add(1, 2, 1)},
		preemptions: 2,
	},
	{
		name:        "two additions allocate the pages",
		forgetting:  draining,
		threads:     []sketchAction{add(1, 5, 0), inOrder(add(1, 1, 2), askEmpty(1, 2))},
		preemptions: 3,
	},
	{
		name:        "an addition against the sweep that frees its pages",
		forgetting:  draining,
		before:      add(1, 2, 0),
		threads:     []sketchAction{inOrder(add(1, 5, 1), askEmpty(1, 2)), sweepSketch(2)},
		preemptions: 2,
	},
	{
		name:        "an allocation against the sweep",
		forgetting:  keepTwo,
		threads:     []sketchAction{add(1, 1, 0), sweepSketch(1)},
		preemptions: 2,
	},
	{
		name:        "a sweep from the past against a new page",
		forgetting:  draining,
		threads:     []sketchAction{add(1, 5, 3), sweepSketch(0)},
		preemptions: 2,
	},
	{
		name:        "what a sweep drops is not missed in the past",
		forgetting:  draining,
		before:      add(1, 2, 0),
		threads:     []sketchAction{inOrder(askEmpty(1, 0), estimate(1, 0)), sweepSketch(2)},
		preemptions: 2,
	},
	{
		name:        "two sweeps free one page",
		forgetting:  keepOne,
		before:      add(1, 1, 0),
		threads:     []sketchAction{sweepSketch(1), inOrder(sweepSketch(1), add(1, 1, 1))},
		preemptions: 1,
	},
	{
		name:        "an addition against a move of the epoch",
		forgetting:  torrent,
		before:      add(1, 1<<61, 0),
		threads:     []sketchAction{add(1, 1<<60, 3), add(1, 1, 5)},
		preemptions: 2,
	},
	{
		name:       "two additions across a unit's edge",
		forgetting: keepTwo,
		before:     add(1, 1, 0),
		threads:    []sketchAction{add(1, 1, 0), add(1, 2, 1)},
	},
	{
		name:       "two additions across the edge of a unit that is not kept",
		forgetting: keepOne,
		before:     add(1, 1, 0),
		threads:    []sketchAction{add(1, 1, 0), add(1, 2, 1)},
	},
	{
		name:        "a caller stalled until its lane comes round again",
		forgetting:  keepTwo,
		before:      add(1, 1, 0),
		threads:     []sketchAction{add(1, 1, 0), inOrder(add(1, 2, 1), add(1, 4, 2))},
		preemptions: 3,
	},
}

func TestSketch(t *testing.T) {
	other := neighbour(t, draining, 1)
	sharing := sketchRace{
		name:        "two additions to one key, and one to a key that shares a cell",
		forgetting:  draining,
		before:      add(1, 1, 0),
		threads:     []sketchAction{add(1, 1, 0), add(1, 1, 0), add(other, 2, 0)},
		preemptions: 2,
	}
	absorbing := sketchRace{
		name:       "an absorption against an addition that shares a cell",
		forgetting: draining,
		before:     add(other, 1, 0),
		threads:    []sketchAction{absorb(t, 5, 0), add(other, 1, 0)},
	}
	swept := sketchRace{
		name:        "an absorption against the sweep that frees its pages",
		forgetting:  draining,
		before:      add(other, 1, 0),
		threads:     []sketchAction{absorb(t, 5, 1), sweepSketch(2)},
		preemptions: 1,
	}
	allocating := sketchRace{
		name:        "an absorption against a later addition that allocates",
		forgetting:  draining,
		threads:     []sketchAction{absorb(t, 5, 1), add(other, 1, 4)},
		preemptions: 1,
	}
	late := sketchRace{
		name:       "additions from before an absorption's unit",
		forgetting: keepOne,
		before:     inOrder(add(other, 1, 0), absorb(t, 1, 1)),
		threads:    []sketchAction{add(1, 1, 0), add(1, 1, 0)},
	}
	for _, race := range append(sketchRaces, sharing, absorbing, swept, allocating, late) {
		t.Run(race.name, func(t *testing.T) { explore(t, race.preemptions, manyRotations, race.program) })
	}
}

func TestSketch_PackedCells(t *testing.T) {
	for name, cfg := range map[string]approx.Config{"drain": {Drain: 1, MaxAmount: 15}, "keep": {Keep: 2, MaxAmount: 15}} {
		other := neighbour(t, cfg, 1)
		race := sketchRace{
			forgetting: cfg,
			before:     inOrder(add(1, 1, 0), add(other, 1, 0)),
			threads:    []sketchAction{add(1, 1, 0), add(1, 2, 1), add(other, 2, 1)},
		}
		t.Run(name, func(t *testing.T) { explore(t, 2, fewRotations, race.program) })
	}
}

func TestSketchFiguresDuringASweep(t *testing.T) {
	race := sketchRace{forgetting: draining, before: add(1, 2, 0)}
	t.Run("a frozen cell is listed at its amount", func(t *testing.T) {
		race.threads = []sketchAction{sweepSketch(2), func(sketch *history.Sketch) {
			for c := range sketch.Cells(0) {
				ensure(c.Amount <= 2, "a cell holds more than was added")
			}
		}}
		explore(t, 1, fewRotations, race.program)
	})
	t.Run("a sweep finishes one that has stalled", func(t *testing.T) {
		race.threads = []sketchAction{sweepSketch(2), func(sketch *history.Sketch) { ensure(!sketch.Sweep(2), "a page is left") }}
		interrupt(t, race.program(t), 2) // the time has moved, and a word is frozen
	})
	t.Run("a page is counted before it can be freed", func(t *testing.T) {
		race.before, race.threads = nil, []sketchAction{add(1, 1, 0), func(sketch *history.Sketch) {
			sketch.Sweep(0)
			ensure(sketch.Bytes() >= 0, "the bytes are negative")
		}}
		explore(t, 1, fewRotations, race.program)
	})
}
