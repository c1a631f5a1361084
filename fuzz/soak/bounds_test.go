package soak_test

import (
	"slices"
	"time"
)

const (
	// epsilon is the clock's error at its worst.
	epsilon = time.Millisecond
	// keptGrants is more than a key gets during its longest call.
	keptGrants = 256
)

// A grant counted at some moment between two instants. A caller who is held up only widens that
// span, and so cannot fake a violation.
type grant struct {
	before, after instant
	cost          int64
}

// A ceiling is a formula of docs/guarantees.md. It takes grants in the order that they end, and
// returns how much of its capacity the fullest interval that ends with this one needs. Over 1 is a violation.
type ceiling interface {
	add(grant) (fullness float64)
}

// A bucketCeiling is burst + r × (t + L + ε) in any t, and a burst more for each loss.
type bucketCeiling struct {
	terms    *terms
	burst    int64
	lifetime time.Duration
	starts   []start // in order
}

// A start is a grant, as the first of an interval.
type start struct {
	grant
	// supplied is all that the bucket had been given by then.
	supplied float64
}

func (c *bucketCeiling) suppliedBy(when instant) float64 {
	e := c.terms.at(when)
	return e.refilled + float64(e.losses*c.burst)
}

func (c *bucketCeiling) add(g grant) float64 {
	place := len(c.starts)
	for place > 0 && c.starts[place-1].before > g.before {
		place--
	}
	c.starts = slices.Insert(c.starts, place, start{g, c.suppliedBy(g.before - c.lifetime - epsilon)})
	if len(c.starts) > keptGrants {
		// Whatever is added to one of the oldest two intervals is added to both, so the fuller stands for them.
		c.starts[1].supplied = max(c.starts[1].supplied, c.starts[0].supplied+float64(c.starts[0].cost))
		c.starts = slices.Delete(c.starts, 0, 1)
	}
	var granted, most float64
	supplied := c.suppliedBy(g.after)
	for _, s := range slices.Backward(c.starts) {
		granted += float64(s.cost)
		most = max(most, granted-(supplied-s.supplied))
	}
	return most / float64(c.burst)
}

// A windowCeiling is C in each window, or in any P − ε if it slides, and C more for each loss.
type windowCeiling struct {
	terms  *terms
	slides bool
	recent []grant
}

func (c *windowCeiling) add(g grant) float64 {
	opened := g.after - period
	if !c.slides {
		opened = (g.after + epsilon).Truncate(period)
	}
	c.recent = slices.DeleteFunc(append(c.recent, g), func(g grant) bool { return g.before < opened+epsilon })
	var granted int64
	for _, g := range c.recent {
		granted += g.cost
	}
	capacities := 1 + c.terms.at(g.after).losses - c.terms.at(opened).losses
	return float64(granted) / float64(capacities*c.terms.highestSince(opened))
}

const (
	// stretch is for how many periods' worth of demand a floor waits. A window may owe one of them to the past.
	stretch = 4
	// leastServed leaves room for that, and for costs that do not divide a count.
	leastServed = 0.5
)

// A floor requires that a key gets a share of what is due to it: what it asks for, as far as that
// is within its rate. Time in which its callers are held up thus counts for nothing.
type floor struct {
	terms   *terms
	last    instant
	due     float64
	granted int64
}

// add returns the share that was served, if a stretch ends with this call.
func (f *floor) add(when instant, asked, granted int64) (served float64, ended bool) {
	e := f.terms.at(when)
	f.due += min(float64(asked), e.refilled-f.terms.at(f.last).refilled)
	if f.last, f.granted = when, f.granted+granted; f.due < float64(stretch*e.count) {
		return 0, false
	}
	served = float64(f.granted) / f.due
	f.due, f.granted = 0, 0
	return served, true
}
