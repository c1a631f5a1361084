package grid

import (
	"math"
	"time"

	"go.uber.org/atomic"
)

const (
	secondsPerHour = 60 * 60
	secondsPerDay  = 24 * secondsPerHour
	// stepBits holds the days in the longest time.Duration, and hourBits the hours in a month.
	stepBits = 20
	hourBits = 10
	endShift = stepBits + hourBits
)

// A calendar is a [numbering] with a cache.
type calendar struct {
	zero atomic.Int64 // the Unix second of time 0
	// latest caches the latest step located. From the high bits down, it holds the second
	// at which the step ends, its length in whole hours, and its number.
	latest atomic.Uint64
	calendarUnit
}

// A calendarUnit is the days or the months of a zone.
type calendarUnit struct {
	zone   *time.Location
	months bool
}

// A numbering numbers days or months from the one that contains the Unix second zero.
// Its other seconds are relative to zero.
type numbering struct {
	calendarUnit
	zero int64
}

// Days returns the grid of a zone's calendar days.
func Days(zone *time.Location) Grid {
	return Grid{perPeriod: 1, period: 1e9, calendar: &calendar{calendarUnit: calendarUnit{zone, false}}}
}

// Months is [Days] for calendar months.
func Months(zone *time.Location) Grid {
	return Grid{perPeriod: 1, period: 1e9, calendar: &calendar{calendarUnit: calendarUnit{zone, true}}}
}

func (c *calendar) loadNumbering() numbering { return numbering{c.calendarUnit, c.zero.Load()} }

// locate takes nanoseconds since the second of time 0.
func (c *calendar) locate(now uint64) (step int64, left uint64) {
	latest := c.latest.Load()
	end, hours := (latest>>endShift)*1e9, (latest>>stepBits)%(1<<hourBits)
	if now < end && end-now <= hours*uint64(time.Hour) {
		return int64(latest % (1 << stepBits)), end - now
	}
	return c.locateUncached(now, latest)
}

func (c *calendar) locateUncached(now, latest uint64) (int64, uint64) {
	n := c.loadNumbering()
	step, end := n.findStep(now / 1e9)
	if end > latest>>endShift {
		hours := uint64(1<<hourBits - 1) // no time precedes step 0
		if step > 0 {
			hours = (end - n.computeStart(step)) / secondsPerHour
		}
		c.latest.CompareAndSwap(latest, end<<endShift|hours<<stepBits|step)
	}
	return int64(step), end*1e9 - now
}

// start is [numbering.computeStart], from the cache if possible.
func (c *calendar) start(step uint64) uint64 {
	if latest := c.latest.Load(); latest != 0 && step == latest%(1<<stepBits)+1 {
		return latest >> endShift
	}
	return c.loadNumbering().computeStart(step)
}

// nominalSeconds returns the length of a day or of the longest month, ignoring zone transitions.
func (u calendarUnit) nominalSeconds() uint64 {
	if u.months {
		return 31 * secondsPerDay
	}
	return secondsPerDay
}

// roundUp returns the first edge at or after date. Both are Unix nanoseconds.
func (u calendarUnit) roundUp(date int64) int64 {
	n := numbering{u, time.Unix(0, date).Add(-1).Unix()}
	_, end := n.findStep(0)
	return min(n.zero+int64(end), math.MaxInt64/int64(time.Second)) * 1e9
}

// findStep returns the step of a second, and the second at which that step ends.
func (n numbering) findStep(second uint64) (step, end uint64) {
	// The guess is early, by up to two days or a month in every four years.
	for step = max(second/n.nominalSeconds(), 1) - 1; ; step++ {
		if end = n.computeStart(step + 1); end > second {
			return step, end
		}
	}
}

// computeStart returns the second at which a step begins, or 0 if that is before time 0.
func (n numbering) computeStart(step uint64) uint64 {
	step = min(step, 1<<stepBits) // a debt can end later, but no time.Duration does
	year, month, day := time.Unix(n.zero, 0).In(n.zone).Date()
	if n.months {
		month, day = month+time.Month(step), 1
	} else {
		day += int(step)
	}
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()
	return uint64(max(n.firstReaching(midnight)-n.zero, 0))
}

// firstReaching returns the first Unix second at which the zone's clocks show a
// reading or a later one. time.Date is free to choose where they skip or repeat it.
func (u calendarUnit) firstReaching(reading int64) int64 {
	_, before := time.Unix(reading-secondsPerDay, 0).In(u.zone).Zone()
	unchanged := time.Unix(reading-int64(before), 0).In(u.zone)
	_, after := unchanged.Zone()
	if after == before {
		return unchanged.Unix()
	}
	change, _ := unchanged.ZoneBounds()
	return max(reading-int64(after), change.Unix())
}
