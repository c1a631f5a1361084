package engine

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine/internal/bucket"
	"github.com/weir/weir/engine/internal/counter"
)

// maxSlots is finer than anyone needs short of a sliding log, and fits a ring's
// word beside the largest count.
const maxSlots = 1_000_000

// Validate returns nil for a limit that [New] accepts, and otherwise an error that names the cause.
func (l Limit) Validate() error {
	if l.algorithm() == "" {
		return errors.New("not set: make one with ParseLimit, or a constructor such as TokenBucket")
	}
	if option := l.kindValue().foreignOption; option != "" {
		return l.algorithm().refuse(option)
	}
	switch {
	case l.algorithm() == unlimited:
		return nil
	case l.count < 0 || l.count > bucket.MaxCount:
		return fmt.Errorf("count %d is out of range: use 0 to 1e12", l.count)
	case l.period == month && l.algorithm() != fixedWindow:
		return fmt.Errorf("months differ in length, and %s needs an even period: use 30d, or fixed-window", l.algorithm())
	case l.Period() < bucket.MinPeriod:
		return fmt.Errorf("period %v is too short: use %v or more, such as time.Second", l.period, bucket.MinPeriod)
	case l.count == 0 && l.option != 0 && l.algorithm() != slidingWindow:
		return fmt.Errorf("a count of 0 admits nothing: remove the %s, or raise the count", l.algorithm().option())
	}
	return l.validateForAlgorithm()
}

func (l Limit) validateForAlgorithm() error {
	switch l.algorithm() {
	case tokenBucket:
		if l.count > 0 && (l.option < 1 || l.option > bucket.MaxCount) {
			return fmt.Errorf("burst %d is out of range: use 1 to 1e12, or a count of 0 to admit nothing", l.option)
		}
	case leakyBucket:
		if l.option < 0 || l.option > bucket.MaxCount {
			return fmt.Errorf("queue %d is out of range: use 0 to 1e12", l.option)
		}
	case fixedWindow:
		_, err := l.location()
		return err
	case slidingWindow:
		if most := min(maxSlots, int64(l.period)); l.option < 1 || l.option > most {
			return fmt.Errorf("slots %d is out of range: use 1 to %d, or sliding-log", l.option, most)
		}
	case slidingCounter:
		if l.count > counter.MaxCount {
			return fmt.Errorf("count %d is out of range for sliding-counter: use at most 1e9, or sliding-window", l.count)
		}
	}
	return nil
}

// maxLoadedZones is more than the zone database has. A file system may know many names for one.
const maxLoadedZones = 1024

// loadedZones spares each new limit from [Config.LimitFunc] a read of its zone's file.
var loadedZones = atomic.NewPointer(&map[string]*time.Location{})

// location returns the zone of a fixed window's calendar.
func (l Limit) location() (*time.Location, error) {
	if l.zone() != "" && l.period != day && l.period != month {
		return nil, fmt.Errorf("tz is for calendar days and months, and the period is %s: use d or month, or remove tz", formatPeriod(l.period))
	}
	if location := (*loadedZones.Load())[l.zone()]; location != nil {
		return location, nil
	}
	location, err := time.LoadLocation(l.zone())
	if err != nil {
		// The cause repeats the name unquoted, and so is not fit for a terminal.
		return nil, fmt.Errorf("unknown zone %q: use a name such as UTC or America/New_York, in that letter case, and import time/tzdata if the system has no zone files", l.zone())
	}
	zones := maps.Clone(*loadedZones.Load())
	zones[l.zone()] = location
	if len(zones) <= maxLoadedZones {
		loadedZones.Store(&zones) // a racing caller's zone may be lost, and is then loaded again
	}
	return location, nil
}
