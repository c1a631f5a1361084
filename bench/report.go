//go:build unix

package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const nameWidth = 33

// A table prints Markdown a row at a time, and nothing if it gets no row.
type table struct {
	caption string
	columns []string
	started bool
}

func (t *table) row(values ...string) {
	if !t.started {
		t.started = true
		fmt.Printf("\n%s\n\n", t.caption)
		t.row(t.columns...)
		fmt.Println("|:--" + strings.Repeat("|--:", len(t.columns)-1) + "|")
	}
	fmt.Printf("| %-*s |", nameWidth, values[0])
	for i, value := range values[1:] {
		fmt.Printf(" %*s |", utf8.RuneCountInString(t.columns[i+1]), value)
	}
	fmt.Println()
}

// A speedTable has a column for each contender, then one for each ratio. The
// variants would make it too wide, and follow in a table of their own.
type speedTable struct {
	table
	contenders  []contender
	variants    table
	variantRows [][]string
}

func newSpeedTable(contenders []contender) *speedTable {
	t := &speedTable{contenders: contenders}
	t.caption = "Nanoseconds a call (wall time over all goroutines' calls). × is the fastest peer's time over weir's."
	t.columns = []string{"cell", "admitted"}
	t.variants.caption = "The other verbs and algorithms, in the same turns. × is over the fastest peer, or for slots and the log the fastest windowed one."
	t.variants.columns = []string{"cell"}
	var ratios []string
	for _, c := range contenders {
		if c.role == variant {
			t.variants.columns = append(t.variants.columns, fmt.Sprintf("%10s", c.name))
		} else {
			t.columns = append(t.columns, c.name)
		}
		if c.role == ours {
			ratios = append(ratios, "× "+c.name)
		}
	}
	t.columns = append(t.columns, ratios...)
	return t
}

// add prints a cell, given each contender's turns.
func (t *speedTable) add(name string, timings [][]Timing) {
	var first Timing
	for _, timing := range timings[0] {
		first.add(timing)
	}
	values, variants := []string{name, first.admittedShare()}, []string{name}
	var ratios []string
	for i, c := range t.contenders {
		nanos := t.nanos(timings, i)
		ratio := t.fastestPeer(timings, c.windowed) / nanos
		if c.role == variant {
			variants = append(variants, fmt.Sprintf("%.0f, %.2f×", nanos, ratio))
		} else {
			values = append(values, fmt.Sprintf("%.1f", nanos))
		}
		if c.role == ours {
			ratios = append(ratios, fmt.Sprintf("%.2f", ratio))
		}
	}
	t.row(append(values, ratios...)...)
	if len(variants) > 1 {
		t.variantRows = append(t.variantRows, variants)
	}
}

// nanos returns a contender's time, less that of any baseline.
func (t *speedTable) nanos(timings [][]Timing, i int) float64 {
	if base := slices.IndexFunc(t.contenders, func(c contender) bool { return c.role == baseline }); base >= 0 && base != i {
		return medianNanos(timings[i]) - medianNanos(timings[base])
	}
	return medianNanos(timings[i])
}

// fastestPeer returns NaN if there is none.
func (t *speedTable) fastestPeer(timings [][]Timing, windowed bool) float64 {
	fastest := math.NaN()
	for i, c := range t.contenders {
		if nanos := t.nanos(timings, i); c.role == peer && (c.windowed || !windowed) && !(fastest < nanos) {
			fastest = nanos
		}
	}
	return fastest
}

func (t *speedTable) printVariants() {
	for _, row := range t.variantRows {
		t.variants.row(row...)
	}
}

func (t Timing) admittedShare() string {
	return fmt.Sprintf("%.0f%%", 100*float64(t.Admitted)/float64(t.Calls))
}

func medianNanos(timings []Timing) float64 {
	var nanos []float64
	for _, t := range timings {
		nanos = append(nanos, float64(t.Elapsed)/float64(t.Calls))
	}
	return median(nanos)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func shortCount(n int) string {
	switch {
	case n%1e6 == 0:
		return strconv.Itoa(n/1e6) + "M"
	case n%1e3 == 0:
		return strconv.Itoa(n/1e3) + "k"
	default:
		return strconv.Itoa(n)
	}
}

// shortDuration keeps three digits.
func shortDuration(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}
