package trace

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// maxUnixSeconds, in 2262, is the last whole second whose nanoseconds all fit an int64.
	maxUnixSeconds = math.MaxInt64/int64(time.Second) - 1
	// A number too large for seconds is in the unit that puts it after this, in 1973.
	earliestGuessed = 100_000_000

	tooPrecise = "is finer than a nanosecond: round it to nine decimals of a second"
	outOfRange = "is out of a limiter's range: use the years 1678 to 2261"
	timeFix    = "write Unix seconds, such as 1704207845.25, or a date such as 2024-01-02T15:04:05Z"
)

var (
	// yearLast matches dates such as 01/02/2024 and 1.2.24.
	yearLast   = regexp.MustCompile(`^(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)\b,?(.*)`)
	scientific = regexp.MustCompile(`^(\d)[.,](\d+)E\+?(\d\d?)$`)
	namedZone  = regexp.MustCompile(`:\d\d(\.\d+)? [A-Z]{3,5}$`)
)

// dateLayouts all start with the year or name the month, which leaves no doubt about the order of
// month and day. Package time reads a fraction after the seconds unasked.
var dateLayouts = func() []string {
	layouts := []string{time.RFC3339, "02/Jan/2006:15:04:05 -0700"}
	for _, dateTime := range []string{
		"2006-01-02T15:04:05", "2006-1-2 15:04:05", "2006-01-02T15:04", "2006-1-2 15:04", "2006-1-2 3:04:05 PM", "2006-1-2 3:04 PM",
		"20060102T150405", "2006/1/2 15:04:05", "2-Jan-2006 15:04:05", "2 Jan 2006 15:04:05", "Mon, 2 Jan 2006 15:04:05",
	} {
		// A name without an offset, such as CST, could be any of several zones.
		for _, zone := range []string{"Z07:00", "", "Z0700", "Z07", " Z07:00", " Z0700", " Z07", " UTC", " GMT", " -0700 MST"} {
			layouts = append(layouts, dateTime+zone)
		}
	}
	return append(layouts, "2006-1-2")
}()

// A timeParser reads times as nanoseconds since the Unix epoch.
type timeParser struct {
	unit      time.Duration // 0 to go by a number's size
	dateOrder string
	// A log seldom changes its spelling, and a busy one repeats each second many times.
	lastLayout int
	lastText   string
	lastTime   int64
}

// newTimeParser takes the unit that the field's name gives, or 0.
func newTimeParser(o Options, named time.Duration) *timeParser {
	return &timeParser{unit: cmp.Or(o.Unit, named), dateOrder: o.DateOrder}
}

func (p *timeParser) parse(text string) (unixNano int64, err error) {
	if text == p.lastText && text != "" {
		return p.lastTime, nil
	}
	if number, ok := splitDecimal(text); ok {
		return p.unixTime(text, number)
	}
	if unixNano, err = p.spelledTime(text); err == nil {
		p.lastText, p.lastTime = text, unixNano
	}
	return unixNano, err
}

func (p *timeParser) spelledTime(text string) (int64, error) {
	date, err := time.ParseInLocation(dateLayouts[p.lastLayout], text, time.UTC)
	if err != nil {
		upper := strings.ToUpper(strings.Trim(text, "[]"))
		if parts := scientific.FindStringSubmatch(upper); parts != nil {
			return p.scientificTime(text, parts[1]+parts[2], parts[3])
		}
		if date, err = p.anyDate(text, upper); err != nil {
			return 0, err
		}
	}
	switch {
	case date.Unix() < -maxUnixSeconds || date.Unix() > maxUnixSeconds:
		return 0, badValue("time", text, outOfRange)
	case finerThan(9, dateFraction(text)): // package time would drop the rest
		return 0, ambiguous("time", text, tooPrecise)
	}
	return date.UnixNano(), nil
}

func (p *timeParser) anyDate(text, upper string) (time.Time, error) {
	if parts := yearLast.FindStringSubmatch(upper); parts != nil {
		day, month, year := parts[1], parts[2], parts[3]
		switch p.dateOrder {
		case "":
			return time.Time{}, ambiguous("time", text, "does not start with the year, so day and month could be swapped: add --date-order dmy or --date-order mdy")
		case "mdy":
			day, month = month, day
		}
		century := "20"
		if year >= "69" { // as in package time
			century = "19"
		}
		upper = century[:4-len(year)] + year + "-" + month + "-" + day + parts[4]
	}
	for i := range dateLayouts {
		layout := (p.lastLayout + i) % len(dateLayouts)
		if date, err := time.ParseInLocation(dateLayouts[layout], upper, time.UTC); err == nil {
			p.lastLayout = layout
			return date, nil
		}
	}
	switch {
	case namedZone.MatchString(upper):
		return time.Time{}, ambiguous("time", text, "names a zone that could be any of several: write its offset, as in 2024-01-02 15:04:05 -0600")
	case yearLast.MatchString(text):
		return time.Time{}, ambiguous("time", text, "is not a date in the order "+p.dateOrder+": check --date-order")
	}
	return time.Time{}, badValue("time", text, "is not a time: "+timeFix)
}

// scientificTime takes all of a number's digits, of which the first is before the point.
func (p *timeParser) scientificTime(text, digits, exponent string) (int64, error) {
	whole, _ := strconv.Atoi(exponent) // it is digits
	if whole++; len(digits) < min(whole, len("1704207845")) {
		return 0, ambiguous("time", text, "may have been rounded by a spreadsheet: export the column as text, or with all its digits")
	}
	digits += strings.Repeat("0", max(whole-len(digits), 0))
	return p.unixTime(text, decimal{whole: digits[:whole], fraction: digits[whole:]})
}

func (p *timeParser) unixTime(text string, d decimal) (int64, error) {
	if d.mark == ',' && d.mayBeGrouped() {
		return 0, ambiguous("time", text, "could be a fraction or thousands: write a decimal point, or no separator")
	}
	var n int64
	for _, digit := range []byte(d.whole) {
		if n > (math.MaxInt64-9)/10 {
			return 0, badValue("time", text, outOfRange)
		}
		n = n*10 + int64(digit-'0')
	}
	decimals, most := 9, maxUnixSeconds // those of seconds
	for unit := time.Second; unit > p.unit && unit > 1 && (p.unit != 0 || n > most); unit /= 1000 {
		decimals, most = decimals-3, most*1000
	}
	switch {
	case n > most:
		return 0, badValue("time", text, outOfRange)
	case p.unit == 0 && decimals < 9 && n < most/maxUnixSeconds*earliestGuessed, p.unit == 0 && isCompactDate(d):
		return 0, ambiguous("time", text, "is not plainly a Unix time: add --time-unit, or "+timeFix)
	case finerThan(decimals, d.fraction) && len(d.whole) == len("45293"): // rounded, it would pass for seconds
		return 0, ambiguous("time", text, "may be a spreadsheet's count of days: export the column as dates, such as 2024-01-02 15:04:05")
	case finerThan(decimals, d.fraction):
		return 0, ambiguous("time", text, tooPrecise)
	}
	for place := range decimals {
		n *= 10
		if place < len(d.fraction) {
			n += int64(d.fraction[place] - '0')
		}
	}
	if d.negative {
		n = -n
	}
	return n, nil
}

// isCompactDate reports whether a number could be 202401021504 or 20240102150405123. As Unix times
// those lie in the 1970s.
func isCompactDate(d decimal) bool {
	return (len(d.whole) == 12 || len(d.whole) == 15 || len(d.whole) == 18) && strings.HasPrefix(d.whole, "20")
}

func dateFraction(text string) string {
	for i := len(text) - 1; i >= 0; i-- {
		if text[i] == '.' || text[i] == ',' {
			return leadingDigits(text[i+1:])
		}
	}
	return ""
}

func finerThan(decimals int, fraction string) bool {
	return len(fraction) > decimals && len(strings.TrimRight(fraction, "0")) > decimals
}
