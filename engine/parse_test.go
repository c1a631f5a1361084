package engine_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

func TestParseLimit(t *testing.T) {
	const day = 24 * time.Hour
	for _, tc := range []struct {
		want      engine.Limit
		spellings []string // the first is what String returns
	}{
		{engine.TokenBucket(10, time.Second), []string{
			"10/s", "10r/s", "10 r/s", "10R/S", "10/1s", "10/sec", " 10 / Second ", "10/1000ms", "10/s token-bucket", "10/s burst=10",
		}},
		{engine.TokenBucket(100, time.Second).WithBurst(200), []string{
			"100/s burst=200", "100/s\tBURST = 200\n", "100/s  Token-Bucket  burst=2e2", "100/1 s burst=200", "100/s\u00a0burst=200",
		}},
		{engine.TokenBucket(5, 15*time.Minute), []string{"5/15m", "5/15 minutes", "5/900s", "5/0.25h"}},
		{engine.TokenBucket(1, 90*time.Minute), []string{"1/90m", "1/1h30m", "1/1.5h"}},
		{engine.TokenBucket(5, 30*day), []string{"5/30d", "5 / 30 DAYS", "5/720h"}},
		{engine.TokenBucket(7, time.Minute), []string{"7/m", "7/M", "007/minute"}},
		{engine.TokenBucket(1, 500*time.Millisecond), []string{"1/500ms", "1/0.5s"}},
		{engine.TokenBucket(1, time.Microsecond), []string{"1/us", "1/1µs", "1/1000ns"}},
		{engine.TokenBucket(3e8, time.Second), []string{"300000000/s", "3e8/s", "3E+08/s", "0.3e9/s"}},
		{engine.TokenBucket(1e12, day), []string{"1000000000000/d"}},
		{engine.TokenBucket(0, time.Hour), []string{"0/h", "0/hour burst=0"}},
		{engine.LeakyBucket(10, time.Second), []string{"10/s leaky-bucket", "10 r/s Leaky-Bucket queue=10"}},
		{engine.LeakyBucket(10, time.Second).WithQueue(0), []string{"10/s leaky-bucket queue=0"}},
		{engine.FixedWindow(5, day), []string{"5/d fixed-window", "5 / 24 hours fixed-window"}},
		{engine.Daily(5, "America/New_York"), []string{"5/d fixed-window tz=America/New_York", "5/DAY FIXED-WINDOW TZ = America / New_York"}},
		{engine.Monthly(5, ""), []string{"5/month fixed-window", "5 / 1 Month fixed-window"}},
		{engine.Monthly(5, "UTC"), []string{"5/month fixed-window tz=UTC"}},
		{engine.SlidingWindow(5, time.Minute), []string{"5/m sliding-window", "5/m sliding-window slots=60"}},
		{engine.SlidingWindow(5, time.Minute).WithSlots(1000), []string{"5/m sliding-window slots=1000", "5/m sliding-window SLOTS=1E3"}},
		{engine.SlidingLog(1e12, 15*time.Minute), []string{"1000000000000/15m sliding-log", "1e12/15 m sliding-log"}},
		{engine.SlidingCounter(0, time.Hour), []string{"0/h sliding-counter"}},
		{engine.Unlimited(), []string{"unlimited", "  Unlimited "}},
	} {
		equal(t, "String", tc.want.String(), tc.spellings[0])
		for _, text := range tc.spellings {
			equal(t, text, parse(t, text), tc.want)
		}
	}
}

func TestParseLimitNamesTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                 "write COUNT/PERIOD",
		"100":                              "write COUNT/PERIOD",
		"100 per second":                   "write COUNT/PERIOD",
		"/s":                               `count "" is not a whole number`,
		"-1/s":                             `count "-1" is not a whole number`,
		"0.5/s":                            "a longer period for a fraction",
		"1.000/s":                          "digits alone",
		"1,000/s":                          "digits alone",
		"1 000/s":                          `"1" is not a rate`,
		"1.25e1/s":                         "not a whole number",
		"1000000000001/s":                  "out of range",
		"1e99/s":                           "out of range",
		"1/":                               "not a length of time",
		"1/5":                              "not a length of time",
		"1/-5s":                            "not a length of time",
		"1/0s":                             "too short",
		"1/1.5ns":                          "whole number of nanoseconds",
		"1/200000d":                        "too long",
		"1/fortnight":                      `unknown unit "fortnight"`,
		"100/month":                        "use 30d",
		"1/s burst=0":                      "burst 0 is out of range",
		"1/s burst=":                       `burst "" is not a whole number`,
		"1/s burst=2 burst=3":              "given twice",
		"1/s burst 2":                      `unexpected "burst"`,
		"1/s brust=2":                      `unknown option "brust"`,
		"1/s token":                        `unexpected "token"`,
		"1/3months fixed-window":           "use month alone",
		"1/s sliding window":               "sliding-window sliding-log",
		"1/s burst=2 token-bucket":         "then one algorithm",
		"1/s queue=2":                      "or use leaky-bucket",
		"1/s sliding-log slots=5":          "or use sliding-window",
		"1/s sliding-log size=5":           "sliding-log takes none",
		"1/s leaky-bucket queue=2e12":      "use 0 to 1e12",
		"0/s leaky-bucket queue=1":         "remove the queue",
		"1/s sliding-window slots=0":       "use 1 to 1000000",
		"1/us sliding-window slots=1001":   "use 1 to 1000,",
		"2e9/s sliding-counter":            "use at most 1e9",
		"1/h fixed-window tz=UTC":          "use d or month",
		"1/d fixed-window tz=":             "name a zone",
		"1/d fixed-window tz=Mars/Olympus": `unknown zone "Mars/Olympus"`,
		"1/d fixed-window tz=../\x1b[2J":   `"../\x1b[2J"`,
		"0/s burst=5":                      "remove the burst",
		"unlimited burst=5":                "nothing may follow",
		"1/\x1b[2Js":                       `\x1b`,
		strings.Repeat("1", 1<<20):         "use at most 1024",
	} {
		if _, err := engine.ParseLimit(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("ParseLimit(%.30q): got error %v, want one with %q", text, err, cause)
		}
	}
}

func TestLimitIsTextInConfigurationFiles(t *testing.T) {
	const file = `{"Limit":"100/s burst=200"}`
	var settings struct{ Limit engine.Limit }
	equal(t, "reading", json.Unmarshal([]byte(file), &settings), nil)
	if json.Unmarshal([]byte(`{"Limit":"fast"}`), &settings) == nil {
		t.Fatal("a bad limit was accepted")
	}
	written, err := json.Marshal(settings)
	equal(t, "writing", err, nil)
	equal(t, "written", string(written), file)
}
