//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A regime is a limit, chosen for what it makes the limiters do.
type regime struct {
	name   string
	count  int64
	period time.Duration
}

var (
	// admitting refills like 100/h, so state lasts, but is too deep to drain.
	admitting = regime{"admitting", 100e6, 1e6 * time.Hour}
	// denying is drained by the one call that fills the table.
	denying = regime{"denying", 1, time.Hour}
	lasting = regime{"100/h", 100, time.Hour}
	// expiring forgets all but the hottest keys between their calls.
	expiring = regime{"100/s", 100, time.Second}
	// These two are a ring's worst case. Nearly every call is admitted, in a later
	// slot than its key's last, with the first on few keys and the second on many.
	streaming = regime{"1e6/10ms", 1e6, 10 * time.Millisecond}
	trickling = regime{"1000/m", 1000, time.Minute}
)

// maxFillRounds limits the all-new cells, where a turn is a whole fill.
const maxFillRounds = 3

// A cell is one row of the speed table.
type cell struct {
	regime   regime
	keys     int
	turn     Turn
	spelling spelling
}

func (c cell) setup() Setup { return Setup{c.regime.count, c.regime.period, c.keys, c.spelling} }

func (c cell) name() string {
	mode := fmt.Sprintf("%dg", c.turn.Goroutines)
	if c.turn.Serial {
		mode = "serial"
	}
	if c.turn.Littered {
		mode += ", busy collector"
	}
	if c.spelling != ipv4 {
		mode += ", " + string(c.spelling)
	}
	return fmt.Sprintf("%s, %s %s, %s", c.regime.name, shortCount(c.keys), c.turn.Pattern, mode)
}

// cellsFor returns the selected cells with that regime and number of keys.
func (s *session) cellsFor(r regime, keys int, patterns ...pattern) (cells []cell) {
	for _, p := range patterns {
		for _, goroutines := range slices.Compact([]int{1, runtime.GOMAXPROCS(0)}) {
			cells = append(cells, cell{regime: r, keys: keys, turn: Turn{Pattern: p, Goroutines: goroutines, Length: s.turn}})
		}
		if r == admitting && !s.quick {
			cells = append(cells, cell{regime: r, keys: keys, turn: Turn{Pattern: p, Goroutines: 1, Serial: true, Length: s.turn}})
		}
	}
	return s.selected(cells...)
}

func (s *session) selected(cells ...cell) []cell {
	return slices.DeleteFunc(cells, func(c cell) bool { return !s.cells.MatchString(c.name()) })
}

func (s *session) sizesFor(r regime) []int {
	switch small := []int{1, 1000}; r {
	case streaming:
		return small
	case trickling:
		return []int{1e6}
	default:
		return append(small, s.largeSizes()...)
	}
}

func (s *session) patternsFor(keys int) []pattern {
	if keys == 1 || s.quick && keys > 1000 {
		return []pattern{uniform}
	}
	if s.quick {
		return []pattern{zipf}
	}
	return []pattern{uniform, zipf}
}

func (s *session) speed(ctx context.Context) error {
	table := newSpeedTable(s.contenders)
	defer table.printVariants()
	known, fresh := []regime{admitting, denying, lasting, expiring, streaming, trickling}, []regime{lasting, expiring}
	if s.quick {
		known, fresh = []regime{admitting, denying, expiring}, []regime{lasting}
	}
	for _, r := range known {
		for _, keys := range s.sizesFor(r) {
			if err := s.timeKnownKeys(ctx, s.cellsFor(r, keys, s.patternsFor(keys)...), table); err != nil {
				return err
			}
		}
	}
	for _, r := range fresh {
		for _, keys := range s.largeSizes() {
			for _, c := range s.cellsFor(r, keys, allNew) {
				if err := s.timeNewKeys(ctx, c, table); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// beside prints a shorter table, of other contenders, whose cells' names have a prefix.
func (s *session) beside(ctx context.Context, prefix string, all []contender, caption string) error {
	table := newSpeedTable(s.among(all))
	table.caption = caption
	regimes, sizes := []regime{admitting, denying}, []int{1000, 1e6}
	if s.quick {
		regimes, sizes = regimes[:1], sizes[:1]
	}
	for _, r := range regimes {
		r.name = prefix + ", " + r.name
		for _, keys := range sizes {
			if err := s.timeKnownKeys(ctx, s.cellsFor(r, keys, s.patternsFor(keys)...), table); err != nil {
				return err
			}
		}
	}
	return nil
}

// among returns the contenders that -only selects, and the baseline if they have one.
func (s *session) among(all []contender) []contender {
	selected := func(c contender) bool { return s.only.MatchString(c.name) }
	if !slices.ContainsFunc(all, selected) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(all), func(c contender) bool { return !selected(c) && c.role != baseline })
}

// timeKnownKeys times cells that share a limit and a set of keys.
func (s *session) timeKnownKeys(ctx context.Context, cells []cell, table *speedTable) (err error) {
	if len(cells) == 0 || len(table.contenders) == 0 {
		return nil
	}
	var processes []*process
	for _, c := range table.contenders {
		p := start(ctx, c)
		defer func() { err = errors.Join(err, p.stop()) }()
		processes = append(processes, p)
	}
	prepare(processes, func(p *process) {
		call[struct{}](p, "Setup", cells[0].setup())
		if !p.isWeir() {
			call[struct{}](p, "Fill", cells[0].keys)
		}
	})
	for _, c := range cells {
		prepare(processes, func(p *process) {
			call[struct{}](p, "Plan", c.turn)
			// weir would forget most keys 36 s after their last call, and then
			// have an easier, smaller table than the rest.
			if p.isWeir() {
				call[struct{}](p, "Fill", c.keys)
			}
		})
		timings := make([][]Timing, len(processes))
		for range s.rounds {
			for i, p := range processes {
				timings[i] = append(timings[i], call[Timing](p, "Run", c.turn))
				if p.err != nil {
					return nil // reported by stop
				}
			}
		}
		table.add(c.name(), timings)
	}
	return nil
}

// prepare does untimed work in all the processes at once.
func prepare(processes []*process, work func(*process)) {
	var group sync.WaitGroup
	for _, p := range processes {
		group.Go(func() { work(p) })
	}
	group.Wait()
}

// timeNewKeys times filling an empty limiter, in a new process each time.
func (s *session) timeNewKeys(ctx context.Context, c cell, table *speedTable) error {
	if len(table.contenders) == 0 {
		return nil
	}
	rounds := min(s.rounds, maxFillRounds)
	if s.quick || c.keys > 1e6 {
		rounds = 1
	}
	timings := make([][]Timing, len(table.contenders))
	for range rounds {
		for i, contender := range table.contenders {
			p := start(ctx, contender)
			call[struct{}](p, "Setup", c.setup())
			call[struct{}](p, "Plan", c.turn)
			timings[i] = append(timings[i], call[Timing](p, "Run", c.turn))
			if err := p.stop(); err != nil {
				return err
			}
		}
	}
	table.add(c.name(), timings)
	return nil
}
