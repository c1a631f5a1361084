package model

import (
	"math/big"
	"sync"
	"time"
)

// A calendar's day or month begins when a zone's clocks first show its date or
// a later one. So one that the zone skips is empty, and one that the clocks are
// set back into does not begin again.
type calendar struct {
	zone       *time.Location
	monthly    bool
	beginnings sync.Map // date to time.Time, as the search is slow
}

// calendars are shared, so that each searches for a beginning only once.
var calendars sync.Map

func calendarOf(zoneName string, monthly bool) *calendar {
	type name struct {
		zone    string
		monthly bool
	}
	if c, known := calendars.Load(name{zoneName, monthly}); known {
		return c.(*calendar)
	}
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		panic(err)
	}
	c := &calendar{zone: zone, monthly: monthly}
	calendars.Store(name{zoneName, monthly}, c)
	return c
}

func (c *calendar) ending(now, _ *big.Rat) *big.Rat {
	t := time.Unix(floor(quo(now, whole(time.Second))).Num().Int64(), 0)
	date := c.next(c.dateAt(t))
	for !c.beginning(date).After(t) {
		date = c.next(date)
	}
	return unixNanos(c.beginning(date))
}

// dateAt returns the date that the zone's clocks show, as a midnight in UTC.
func (c *calendar) dateAt(t time.Time) time.Time {
	year, month, day := t.In(c.zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func (c *calendar) next(date time.Time) time.Time {
	if c.monthly {
		return time.Date(date.Year(), date.Month()+1, 1, 0, 0, 0, 0, time.UTC)
	}
	return date.AddDate(0, 0, 1)
}

// beginning watches the zone's clocks by the minute, then by the second.
func (c *calendar) beginning(date time.Time) time.Time {
	if t, known := c.beginnings.Load(date); known {
		return t.(time.Time)
	}
	const aheadOfAnyZone = 16 * time.Hour
	t := date.Add(-aheadOfAnyZone)
	for _, step := range []time.Duration{time.Minute, time.Second} {
		for c.dateAt(t.Add(step)).Before(date) {
			t = t.Add(step)
		}
	}
	t = t.Add(time.Second)
	c.beginnings.Store(date, t)
	return t
}
