package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"
)

type counts struct{ Requests, Keys, Allowed, Denied int }

func wantCounts(t *testing.T, summaryJSON string, want counts) {
	t.Helper()
	var got counts
	if err := json.Unmarshal([]byte(summaryJSON), &got); err != nil || got != want {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

type decided struct {
	Time json.Number
	Key  string
	Cost int64
}

func decisionsOf(t *testing.T, log string, flags ...string) []decided {
	t.Helper()
	var all []decided
	for line := range strings.Lines(output(t, log, append([]string{"replay", "--limit=1/s", "--decisions", "-"}, flags...)...)) {
		var d decided
		if err := json.Unmarshal([]byte(line), &d); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		all = append(all, d)
	}
	return all
}

func TestSampleTrace(t *testing.T) {
	const want = `Requests      413
Keys          31
Time span     9m21.703s, from 2025-03-14 09:00:30 to 2025-03-14 09:09:52 UTC
Peak offered  13/s, at 2025-03-14 09:04:10

Limit          10/m
Allowed        263
Denied         150 (36.3%)
Keys affected  3 (9.7%)
Peak admitted  10/s

Worst-hit key  Requests  Denied
203.0.113.7    150       121 (80.7%)
203.0.113.99   70        26 (37.1%)
198.51.100.23  13        3 (23.1%)
`
	wantText(t, output(t, "", "replay", "--limit", "10/m", sampleTrace), want)
}

func nasaTrace(t *testing.T) string {
	const path = "../../../shared/traces/nasa-1995-08-01.csv"
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the NASA trace is not part of the repository: %v", err)
	}
	return path
}

// The expected counts come from an exact rational model.
func TestNASATrace(t *testing.T) {
	path := nasaTrace(t)
	const requests, keys = 30_969, 2_365
	for limit, denied := range map[string]int{
		"10/m":                         176,
		"7/m burst=3":                  7_300,
		"1/s burst=2":                  2_284,
		"10/m leaky-bucket queue=5":    831,
		"10/m fixed-window":            535,
		"10/m sliding-window":          1_042,
		"10/m sliding-window slots=10": 1_096,
		"10/m sliding-log":             1_015,
		"10/m sliding-counter":         883,
	} {
		t.Run(limit, func(t *testing.T) {
			wantCounts(t, output(t, "", "replay", "--limit", limit, "--json", path), counts{requests, keys, requests - denied, denied})
		})
	}
}

const costlyLog = `time,key,cost
1700000000.000000001,a,2
1700000000.000000002,a,2
1700000001,a,0
1700000001,b,4
1700000001,b,-1
`

func TestOutput(t *testing.T) {
	tests := []struct{ name, log, flag, want string }{
		{"decisions", costlyLog, "--decisions", `{"time":1700000000.000000001,"key":"a","cost":2,"allowed":true,"remaining":1,"retry_after":0,"reset_after":40,"delay":0}
{"time":1700000000.000000002,"key":"a","cost":2,"allowed":false,"remaining":1,"retry_after":19.999999999,"reset_after":39.999999999,"delay":0,"reason":"over-limit"}
{"time":1700000001,"key":"a","cost":0,"allowed":true,"remaining":1,"retry_after":0,"reset_after":39.000000001,"delay":0}
{"time":1700000001,"key":"b","cost":4,"allowed":false,"remaining":3,"retry_after":0,"reset_after":0,"delay":0,"reason":"never-fits"}
{"time":1700000001,"key":"b","cost":-1,"allowed":false,"remaining":3,"retry_after":0,"reset_after":0,"delay":0,"reason":"negative-cost"}
`},
		{"json", costlyLog, "--json", `{"requests":5,"keys":2,"unreadable":0,` +
			`"start":"2023-11-14T22:13:20.000000001Z","end":"2023-11-14T22:13:21Z","span":0.999999999,"offered_peak":4,"limit":"3/m","allowed":2,"denied":3,` +
			`"reasons":{"negative-cost":1,"never-fits":1,"over-limit":1},"keys_affected":2,` +
			`"worst_keys":[{"key":"b","requests":2,"denied":2},{"key":"a","requests":3,"denied":1}],` +
			`"delayed":0,"mean_delay":0,"longest_delay":0,"peak":2}` + "\n"},
		{"text", costlyLog, "--json=false", `Requests      5
Keys          2
Time span     999.999999ms, from 2023-11-14 22:13:20 to 2023-11-14 22:13:21 UTC
Peak offered  cost 4/s, at 2023-11-14 22:13:20

Limit            3/m
Allowed          2
Denied           3 (60.0%)
  over-limit     1
  never-fits     1
  negative-cost  1
Keys affected    2 (100.0%)
Peak admitted    cost 2/s

Worst-hit key  Requests  Denied
b              2         2 (100.0%)
a              3         1 (33.3%)
`},
		{"no decisions", "time,key", "--decisions", ""},
		{"empty json", "time,key", "--json", `{"requests":0,"keys":0,"unreadable":0,"span":0,"offered_peak":0,"limit":"3/m","allowed":0,"denied":0,` +
			`"reasons":{},"keys_affected":0,"worst_keys":[],"delayed":0,"mean_delay":0,"longest_delay":0,"peak":0}` + "\n"},
		{"empty text", "time,key", "--json=false", `Requests  0
Keys      0

Limit          3/m
Allowed        0
Denied         0
Keys affected  0
Peak admitted  0/s
`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			wantText(t, output(t, tt.log, "replay", "--limit=3/m", tt.flag, "-"), tt.want)
		})
	}
}

func TestEqualTimesKeepTheirOrder(t *testing.T) {
	const rows = 200
	log := "time,key,cost\n"
	var want []decided
	for i := range rows {
		log += fmt.Sprintf("%d,a,%d\n", 1-i%2, i)
	}
	for second := range 2 {
		for i := 1 - second; i < rows; i += 2 {
			want = append(want, decided{json.Number(fmt.Sprint(second)), "a", int64(i)})
		}
	}
	if got := decisionsOf(t, log); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWorstKeysAreRankedAndFew(t *testing.T) {
	log := "time,key\n0," + strings.Join(strings.Split("gfedcbazyz", ""), "\n0,")
	var got struct {
		Worst []struct{ Key string } `json:"worst_keys"`
	}
	if err := json.Unmarshal([]byte(output(t, log, "replay", "--limit=0/s", "--json", "-")), &got); err != nil {
		t.Fatal(err)
	}
	wantText(t, fmt.Sprint(got.Worst), "[{z} {a} {b} {c} {d}]")
}

func TestLongestSpan(t *testing.T) {
	const last = "9223372035.854775807"
	log := "time,key\n-1,a\n-1,a\n" + last + ",a\n" + last + ",a\n"
	wantCounts(t, output(t, log, "replay", "--limit=1/d", "--json", "-"), counts{4, 1, 2, 2})
}

func TestKeysStayText(t *testing.T) {
	tests := []struct{ key, inTerminal, inJSON string }{
		{"José 東京", "José 東京", "José 東京"},
		{"\x1b[2Jx", `"\x1b[2Jx"`, "\x1b[2Jx"},
		{"a\tb\nc\x00\x7f", `"a\tb\nc\x00\x7f"`, "a\tb\nc\x00\x7f"},
		{"a\u009b\u202e\U000e0041", `"a\u009b\u202e\U000e0041"`, "a\u009b\u202e\U000e0041"},
		{`say "\"`, `"say \"\\\""`, `say "\"`},
		{"Jos\xe9", `"Jos\xe9"`, `Jos\xe9`},
		{strings.Repeat("k", 81), `"` + strings.Repeat("k", 80) + `"...`, strings.Repeat("k", 81)},
	}
	for _, tt := range tests {
		t.Run(tt.inTerminal, func(t *testing.T) {
			log := "time,key\n0,\"" + strings.ReplaceAll(tt.key, `"`, `""`) + "\"\n"
			wantText(t, decisionsOf(t, log)[0].Key, tt.inJSON)
			if text := output(t, log, "replay", "--limit=0/s", "-"); !strings.Contains(text, "\n"+tt.inTerminal+"  ") {
				t.Errorf("summary %q lacks %s", text, tt.inTerminal)
			}
			for _, flag := range []string{"--json=false", "--json", "--decisions"} {
				text := output(t, log, "replay", "--limit=0/s", flag, "-")
				if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
					t.Errorf("%s prints a raw control character: %q", flag, text)
				}
			}
		})
	}
}
