package oracle_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // for a system without zone files

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/oracle"
)

// runHistory records steps, separated by semicolons, and returns the error of the last.
//
//	admit COST [DELAY]    sketch COST    deny COST [RETRY_AFTER]    remaining COST
//	settle INDEX COST     pause DURATION    reset    set LIMIT    select LIMIT
//
// INDEX counts the admissions from 0. The history starts at midnight UTC on 8 March 2026.
func runHistory(t *testing.T, limit, steps string) (err error) {
	t.Helper()
	now := time.Date(2026, time.March, 8, 0, 0, 0, 0, time.UTC)
	history := oracle.NewHistory(now, parseWith(t, engine.ParseLimit, limit))
	var requests []*oracle.Request
	for step := range strings.SplitSeq(steps, "; ") {
		if err != nil {
			t.Fatalf("%s: %s: before %q: %v", limit, steps, step, err)
		}
		verb, arguments, _ := strings.Cut(step, " ")
		words := strings.Fields(arguments + " 0")
		parseInteger := func(index int) int64 { return int64(parseWith(t, strconv.Atoi, words[index])) }
		parseDuration := func(index int) time.Duration { return parseWith(t, time.ParseDuration, words[index]) }
		switch verb {
		case "admit", "sketch":
			requests = append(requests, history.BeginRequest(now, oracle.Take, parseInteger(0)))
			err = history.Admit(requests[len(requests)-1], now.Add(parseDuration(1)), verb == "sketch")
		case "deny":
			err = history.Deny(history.BeginRequest(now, oracle.Take, parseInteger(0)), parseDuration(1), false)
		case "remaining":
			err = history.CheckRemaining(now, parseInteger(0), false)
		case "settle":
			history.Settle(now, requests[parseInteger(0)], parseInteger(1))
		case "pause":
			now = now.Add(parseDuration(0))
		case "reset":
			history.Reset(now)
		case "set":
			history.SetLimit(now, parseWith(t, engine.ParseLimit, arguments))
		case "select":
			history.SelectLimit(parseWith(t, engine.ParseLimit, arguments))
		default:
			t.Fatalf("unknown step %q", step)
		}
	}
	return err
}

func parseWith[T engine.Limit | int | time.Duration](t *testing.T, parse func(string) (T, error), text string) T {
	t.Helper()
	value, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// After each history the oracle must accept a cost of available, and reject one more.
func TestHistory_AcceptsExactlyTheAvailableCapacity(t *testing.T) {
	for name, c := range map[string]struct {
		limit, steps string
		available    int
	}{
		"bucket refills":                     {"10/10s burst=5", "admit 5; pause 3s", 3},
		"bucket saturates":                   {"10/10s burst=5", "admit 5; pause 1h", 5},
		"fixed window before its end":        {"10/m fixed-window", "pause 30s; admit 7; pause 29s", 3},
		"fixed window at its end":            {"10/m fixed-window", "pause 30s; admit 7; pause 30s", 10},
		"short day before its end":           {"10/d fixed-window tz=America/New_York", "pause 5h; admit 7; pause 22h59m", 3},
		"short day at its end":               {"10/d fixed-window tz=America/New_York", "pause 5h; admit 7; pause 23h", 10},
		"month before its end":               {"10/month fixed-window", "admit 7; pause 575h", 3},
		"month at its end":                   {"10/month fixed-window", "admit 7; pause 576h", 10},
		"sliding log":                        {"10/m sliding-log", "admit 4; pause 30s; admit 6; pause 30s", 4},
		"sliding window":                     {"10/m sliding-window", "pause 30s; admit 6; pause 59s", 4},
		"sliding counter":                    {"10/m sliding-counter", "admit 10; pause 90s", 5},
		"refund":                             {"10/h", "admit 10; settle 0 4", 6},
		"second use of a ticket":             {"10/h", "admit 10; settle 0 8; settle 0 0", 2},
		"refund is retroactive":              {"1000/m", "admit 500; admit 500; settle 0 0; pause 30s; admit 1000; settle 1 0", 0},
		"refund to an earlier window":        {"5/m fixed-window", "admit 5; pause 1m; admit 3; settle 0 0", 2},
		"refund after Reset":                 {"10/h", "admit 9; reset; admit 8; settle 0 0", 2},
		"overage after Reset":                {"10/h", "admit 1; reset; settle 0 5", 6},
		"overage is dated at Settle":         {"10/m sliding-log", "admit 1; pause 2m; settle 0 5", 6},
		"bucket debt":                        {"10/m", "admit 1; settle 0 55; pause 5m", 5},
		"fixed window debt":                  {"10/m fixed-window", "admit 1; settle 0 53; pause 5m", 7},
		"sliding log debt":                   {"10/m sliding-log", "admit 1; settle 0 53; pause 5m", 7},
		"sliding counter debt":               {"10/m sliding-counter", "admit 1; settle 0 53; pause 5m30s", 2},
		"debt under a raised count":          {"10/m fixed-window", "admit 1; settle 0 53; set 100/m fixed-window", 47},
		"debt under a lowered bucket":        {"100/m", "admit 1; settle 0 120; set 10/m; pause 150s", 5},
		"reservation":                        {"10/10s", "admit 10; admit 5 5s; pause 7s", 2},
		"refund before a reservation":        {"10/10s", "admit 10; admit 10 10s; pause 7s; settle 0 0", 3},
		"overage after a reservation":        {"10/10s", "admit 10; admit 5 5s; settle 0 12; pause 8s", 1},
		"reservation becomes debt":           {"10/10s", "admit 10; admit 5 5s; set 20/10s", 5},
		"lowered bucket":                     {"100/h", "admit 100; set 10/h; pause 6m", 1},
		"lowered and raised bucket":          {"100/h", "admit 90; set 10/h; set 100/h", 10},
		"lowered window has no debt":         {"100/m fixed-window", "admit 90; set 10/m fixed-window; pause 1m", 10},
		"counts share dates":                 {"10/m sliding-log", "admit 8; pause 30s; set 20/m sliding-log; admit 5; pause 30s", 15},
		"other algorithm":                    {"10/m", "admit 8; set 20/h sliding-log; pause 59m", 12},
		"count 0":                            {"50/d", "admit 40; set 0/s; set 50/d", 10},
		"unlimited":                          {"50/d", "admit 40; set unlimited; admit 1000; set 50/d", 10},
		"former limit gets later charges":    {"50/d fixed-window", "admit 10; set 100/s; admit 30; pause 1m; set 50/d fixed-window", 10},
		"former bucket saturates":            {"10/10s", "admit 5; set 1000/ms; admit 500; pause 3s; set 10/10s", 3},
		"return continues the former limit":  {"10/10s", "admit 10; set 10/d fixed-window; pause 3s; set 10/10s", 3},
		"return after expiry is a new limit": {"10/10s", "admit 8; set 10/d fixed-window; pause 1m; set 10/10s", 2},
		"former limit expires":               {"10/m sliding-log", "admit 5; set 10/s; pause 50s; admit 5; pause 10s; set 10/m sliding-log", 10},
		"selection waits for a request":      {"10/h", "admit 10; select 10/s; pause 1s", 0},
		"sketch sees its own charges":        {"10/h", "sketch 4; select 20/h; sketch 9; select 10/h", 6},
	} {
		t.Run(name, func(t *testing.T) {
			if err := runHistory(t, c.limit, c.steps+"; "+getAdmissionVerb(c.steps)+strconv.Itoa(c.available)); err != nil {
				t.Errorf("cost %d: %v", c.available, err)
			}
			if err := runHistory(t, c.limit, c.steps+"; "+getAdmissionVerb(c.steps)+strconv.Itoa(c.available+1)); !errors.Is(err, oracle.ErrExceeded) {
				t.Errorf("cost %d: got error %v, expected ErrExceeded", c.available+1, err)
			}
		})
	}
}

// getAdmissionVerb keeps a key in the sketch if its history starts there.
func getAdmissionVerb(steps string) string {
	if strings.HasPrefix(steps, "sketch") {
		return "sketch "
	}
	return "admit "
}

func TestHistory_ChecksTheLastStep(t *testing.T) {
	for _, c := range []struct {
		limit, steps string
		expected     error
	}{
		{"10/m", "admit 10; admit 0", nil},
		{"10/m", "admit 10; settle 0 11; admit 0", oracle.ErrExceeded},
		{"0/s", "admit 0", oracle.ErrExceeded},
		{"10/m", "admit 4; remaining 6", nil},
		{"10/m", "admit 4; remaining 7", oracle.ErrExceeded},
		{"10/10s", "admit 10; admit 5 4s", oracle.ErrExceeded},
		{"1/s leaky-bucket queue=2", "admit 1; admit 1 1s; admit 1 2s", nil},
		{"1/s leaky-bucket queue=2", "admit 1; admit 1 999ms", oracle.ErrExceeded},
		{"1/s leaky-bucket queue=2", "admit 1; admit 1 1s; admit 1 2s; admit 1 3s", oracle.ErrExceeded},
		{"1/s leaky-bucket queue=5", "admit 1; admit 1 1s; admit 1 2s; settle 1 0; admit 1 2s", oracle.ErrExceeded},
		{"10/m", "admit 9; deny 2", nil},
		{"10/m", "admit 9; deny 1", oracle.ErrUnjustified},
		{"10/m", "admit 10; settle 0 0; deny 1", nil},
		{"10/m sliding-window", "admit 10; pause 60500ms; deny 1", nil},
		{"10/m sliding-window", "admit 10; pause 62s; deny 1", oracle.ErrUnjustified},
		{"10/m sliding-log", "admit 10; deny 1 5s; pause 4s; deny 1", nil},
		{"10/m sliding-log", "admit 10; deny 1 5s; pause 5s; deny 1", oracle.ErrUnjustified},
		{"100/h", "admit 100; set 10/h; deny 1 6m", nil},
		{"100/h", "admit 100; set 10/h; deny 1 7m", oracle.ErrUnjustified},
		{"unlimited", "deny 1", oracle.ErrUnjustified},
	} {
		if err := runHistory(t, c.limit, c.steps); !errors.Is(err, c.expected) {
			t.Errorf("%s: %s: got error %v, expected %v", c.limit, c.steps, err, c.expected)
		}
	}
}
