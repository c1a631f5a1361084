package engine

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	day = 24 * time.Hour
	// month stands for a calendar month, which has no one length.
	month time.Duration = math.MinInt64
)

type periodUnit struct {
	length time.Duration
	names  []string // the first is the one that is printed
}

// periodUnits runs from the longest to the shortest.
var periodUnits = []periodUnit{
	{day, []string{"d", "day", "days"}},
	{time.Hour, []string{"h", "hr", "hrs", "hour", "hours"}},
	{time.Minute, []string{"m", "min", "mins", "minute", "minutes"}},
	{time.Second, []string{"s", "sec", "secs", "second", "seconds"}},
	{time.Millisecond, []string{"ms", "millisecond", "milliseconds"}},
	{time.Microsecond, []string{"us", "µs", "μs", "microsecond", "microseconds"}},
	{time.Nanosecond, []string{"ns", "nanosecond", "nanoseconds"}},
}

var (
	periodShape = regexp.MustCompile(`^(\pL+|(\d+(\.\d+)?\pL+)+)$`)
	monthShape  = regexp.MustCompile(`^1?months?$`)
	periodTerm  = regexp.MustCompile(`([\d.]*)(\pL+)`)
)

// parsePeriod reads a lower-case unit, or a sum of multiples such as 1h30m.
func parsePeriod(text string) (time.Duration, error) {
	if monthShape.MatchString(text) {
		return month, nil
	}
	if !periodShape.MatchString(text) {
		return 0, fmt.Errorf("period %q is not a length of time: use s, m, h, d or a multiple such as 15m", text)
	}
	total := new(big.Rat)
	for _, term := range periodTerm.FindAllStringSubmatch(text, -1) {
		length, err := unitLength(term[2])
		if err != nil {
			return 0, err
		}
		nanos := big.NewRat(int64(length), 1)
		if multiple, given := new(big.Rat).SetString(term[1]); given {
			nanos.Mul(nanos, multiple)
		}
		total.Add(total, nanos)
	}
	switch {
	case !total.IsInt():
		return 0, fmt.Errorf("period %q is not a whole number of nanoseconds: round it", text)
	case !total.Num().IsInt64():
		return 0, fmt.Errorf("period %q is too long: use at most 106751d", text)
	}
	return time.Duration(total.Num().Int64()), nil
}

func unitLength(name string) (time.Duration, error) {
	for _, unit := range periodUnits {
		if slices.Contains(unit.names, name) {
			return unit.length, nil
		}
	}
	if strings.TrimSuffix(name, "s") == "month" {
		return 0, errors.New("months differ in length, so they cannot be added up: use month alone, or days, such as 90d")
	}
	return 0, fmt.Errorf("unknown unit %q in the period: use ms, s, m, h or d", name)
}

// formatPeriod writes a period in the longest unit that divides it.
func formatPeriod(period time.Duration) string {
	if period == month {
		return "month"
	}
	unit := periodUnits[slices.IndexFunc(periodUnits, func(u periodUnit) bool { return period%u.length == 0 })]
	if period == unit.length {
		return unit.names[0]
	}
	return strconv.FormatInt(int64(period/unit.length), 10) + unit.names[0]
}
