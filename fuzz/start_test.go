package fuzz

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // for a system without zone files

	"github.com/weir/weir/engine"
)

// start is where a fake clock begins when that does not matter.
var start = time.Unix(1_800_000_000, 0)

// oddDays are dates around which a zone's calendar is irregular.
var oddDays = []struct{ zone, date string }{
	{"UTC", "2028-02-29"},
	{"America/New_York", "2026-03-08"},    // 23 hours
	{"Europe/Paris", "2040-12-31"},        // a leap year's end, past the zone file's table
	{"America/Sao_Paulo", "2018-11-04"},   // no midnight
	{"America/Sao_Paulo", "2019-02-17"},   // at midnight, back to 23:00
	{"America/Havana", "2026-11-01"},      // two midnights, and a month begins
	{"America/Asuncion", "2023-10-01"},    // no midnight, and a month begins
	{"Asia/Amman", "2021-10-29"},          // two midnights, east of Greenwich
	{"America/St_Johns", "2009-11-01"},    // at 00:01, back into the month before
	{"Australia/Lord_Howe", "2026-04-05"}, // back by half an hour
	{"Pacific/Apia", "2011-12-30"},        // skipped
	{"Pacific/Kiritimati", "1994-12-31"},  // skipped, and a month ends
	{"Pacific/Kwajalein", "1969-10-01"},   // back by 23 hours
	{"Africa/Monrovia", "1972-01-07"},     // an offset with seconds
}

// pickStart returns a time between the years 880 and 3060. For a limit with a
// zone it is mostly a little before the clocks there change.
func pickStart(t *testing.T, limit engine.Limit, s *script) time.Time {
	seconds := s.magnitude(35)
	picked := oneOf(s, start, time.Unix(seconds, s.below(1e9)), time.Unix(-seconds, s.below(1e9)))
	_, zoneName, zoned := strings.Cut(limit.String(), "tz=")
	if !zoned {
		return picked
	}
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	if _, change := picked.In(zone).ZoneBounds(); !change.IsZero() {
		picked = change
	}
	for _, odd := range oddDays {
		if odd.zone == zoneName && s.below(2) == 0 {
			picked = parseDate(t, odd.date)
		}
	}
	return picked.Add(-time.Duration(s.below(int64(day))))
}

func parseDate(t *testing.T, text string) time.Time {
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		t.Fatal(err)
	}
	return date
}
