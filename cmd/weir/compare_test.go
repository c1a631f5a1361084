package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

type outcome struct {
	Limit        string
	Denied       int
	KeysAffected int `json:"keys_affected"`
	Delayed      int
	MeanDelay    float64 `json:"mean_delay"`
	LongestDelay float64 `json:"longest_delay"`
	Peak         float64
}

type score struct {
	Denied, Of int
	Met        bool
}

type findings struct {
	outcome
	Requests, Keys int
	OfferedPeak    float64 `json:"offered_peak"`
	Limits         []outcome
	Rules          []struct {
		Name   string
		Denied int
	}
	Suggestion struct {
		Limit, Fitted         engine.Limit
		Earlier, Later, Whole score
	}
}

func findingsOf(t *testing.T, log string, args ...string) (f findings) {
	t.Helper()
	same(t, "Unmarshal", json.Unmarshal([]byte(output(t, log, append([]string{"replay", "--json"}, args...)...)), &f), nil)
	return f
}

func TestLimitsSideBySideDoWhatEachDoesAlone(t *testing.T) {
	limits := []string{"--limit=10/m", "--limit=10/m leaky-bucket", "--limit=1/s sliding-log"}
	for i, got := range findingsOf(t, "", append(limits, sampleTrace)...).Limits {
		same(t, limits[i], got, findingsOf(t, "", limits[i], sampleTrace).outcome)
	}
	contains(t, output(t, "", "replay", "--limit=10/m", "--limit=10/m burst=20", sampleTrace),
		"Keys affected  3 (9.7%)     2 (6.5%)", "198.51.100.23  13        3 (23.1%)    0\n")
}

func TestThePeakIsWhenRequestsReachTheBackend(t *testing.T) {
	// One key's queue drains into the second in which three others arrive.
	log := "time,key\n" + strings.Repeat("0,a\n", 8) + "2.5,b\n2.6,c\n2.7,d\n"
	f := findingsOf(t, log, "--limit=2/s leaky-bucket queue=5", "-")
	same(t, "the offered peak", f.OfferedPeak, 8)
	same(t, "the outcome", f.outcome, outcome{"2/s leaky-bucket queue=5", 2, 1, 5, 1.5, 2.5, 5})
}

func TestARuleFileIsReplayed(t *testing.T) {
	rules := writeFile(t, "rules.yaml", `
exempt: {address: 10.0.0.0/8}
rules:
  - {name: login, match: {method: POST, path: /login}, limit: 1/h}
  - {name: api, match: {host: api.test, path: /v1/*}, key: "header:X-API-Key", limit: 1/h, overrides: {vip: 2/h}}
  - {name: trial, key: global, limit: 1/h, shadow: true}`)
	for _, server := range []string{"caddy", "traefik"} {
		f := findingsOf(t, realLog(server), "--config", rules, "-")
		same(t, server, fmt.Sprint(f.Denied, f.KeysAffected, f.Rules), "2 2 [{login 1} {api 1} {trial 1}]")
	}
	contains(t, output(t, realLog("caddy"), "replay", "--config", rules, "--decisions", "-"), `"rule":"login","reason":"over-limit"`)

	r := weir(nil, "replay", "--config", rules, "--limit=3/h", "testdata/nginx.log")
	contains(t, r.stdout, "Denied         0    1 (25.0%)", "in shadow mode")
	contains(t, r.stderr, "no value for header:X-Api-Key", "no value for host")

	const named = "time,client,verb,host,url,token\n1,ann,POST,,/login,\n1,bob,POST,,/login,\n1,ann,POST,,/login,\n1,10.0.0.1,POST,,/login,\n1,10.0.0.1,POST,,/login,\n" +
		"2,cy,GET,api.test,/v1,vip\n2,di,GET,api.test,/v1,vip\n2,ed,GET,api.test,/v1,vip\n"
	f := findingsOf(t, named, "--config", rules, "--field=method=verb", "--field=header:x-api-key=token", "-")
	same(t, "with clients' names", fmt.Sprint(f.Denied, f.Rules[:2]), "2 [{login 1} {api 1}]")
	wantFailure(t, weir(nil, "replay", "--config", writeFile(t, "bad.yaml", "rules:\n- nme: a"), sampleTrace), exitFailure, "bad.yaml: line 2")
}

func TestARuleFileGivesWhatItsLimitDoes(t *testing.T) {
	for _, limit := range []string{"7/m burst=3", "10/m leaky-bucket", "10/m sliding-window", "10/m sliding-counter", "20/d fixed-window tz=Asia/Tokyo"} {
		for _, log := range []string{visitors(1, 50, 1), "time,key\n" + strings.Repeat("-7200,a\n-3600,a\n", 30)} {
			both := findingsOf(t, log, "--limit", limit, "--config", writeFile(t, "r.yaml", "rules: [{name: a, limit: "+limit+"}]"), "-").Limits
			both[1].Limit = both[0].Limit
			same(t, limit, both[1], both[0])
		}
	}
}

// visitors returns a log of that many clients, who each make a burst and then some steady requests.
func visitors(seed uint64, clients, mostCost int) string {
	random, log := rand.New(rand.NewPCG(seed, 0)), []byte("time,key,cost\n")
	for client := range clients {
		at, pace := 1_700_000_000+random.Float64()*3600, 0.5+10*random.Float64()
		for i, burst := 0, random.IntN(12); i < 40; i++ {
			if i > burst {
				at += random.ExpFloat64() * pace
			}
			log = fmt.Appendf(log, "%.3f,c%d,%d\n", at, client, 1+random.IntN(mostCost))
		}
	}
	return string(log)
}

func TestNoLimitIsTighterThanTheSuggestion(t *testing.T) {
	suggestions := 0
	for seed, goal := range []string{"0%", "5% of clients", "touch at most 20% of clients", "1% of requests", "10% requests", "5%"} {
		log := visitors(uint64(seed), 40, 1+seed/5*3)
		s := findingsOf(t, log, "--suggest", goal, "--horizon=20s", "-").Suggestion
		meets := func(limit engine.Limit) bool {
			f, percent := findingsOf(t, log, "--limit", limit.String(), "-"), []int{0, 5, 20, 1, 10, 5}[seed]
			if strings.Contains(goal, "requests") {
				return 100*f.Denied <= percent*f.Requests
			}
			return 100*f.KeysAffected <= percent*f.Keys
		}
		same(t, goal+" is met", meets(s.Limit) && s.Whole.Met && s.Earlier.Met, true)
		if s.Limit == s.Fitted {
			continue // it is the tightest for the earlier part alone
		}
		suggestions++
		size := float64(s.Limit.Burst()) + 20*float64(s.Limit.Count())/s.Limit.Period().Seconds()
		for perMinute := int64(10); perMinute < 600; perMinute += 1 + 9*min(perMinute/100, 1) {
			if burst := int64(size - float64(perMinute)/3 - 1e-6); burst > 0 && meets(engine.TokenBucket(perMinute, time.Minute).WithBurst(burst)) {
				t.Errorf("%s: %d/m burst=%d is tighter than %v", goal, perMinute, burst, s.Limit)
			}
		}
	}
	same(t, "enough were fitted on the whole log", suggestions >= 2, true)
}

func TestASuggestionIsFittedEarlyAndJudgedLate(t *testing.T) {
	log := "time,key\n"
	for minute := range 7 {
		log += strings.Repeat(fmt.Sprintf("%d,c%[1]d\n", 60*minute), 10)
	}
	s := findingsOf(t, log+strings.Repeat("999,late\n", 30), "--suggest", "-").Suggestion
	same(t, "the suggestion", fmt.Sprint(s), "{1/d burst=30 1/d burst=10 {0 7 true} {1 1 false} {0 8 true}}")
	contains(t, output(t, log+strings.Repeat("999,late\n", 30), "replay", "--suggest", "-"), "over the goal's 0", "fitted again on the whole log")

	for log, want := range map[string]string{
		"time,key": "an earlier and a later part", "time,key\n1,a\n1,b": "at one time",
		"time,key,cost\n1,a,-1\n2,a,1": "negative costs", "time,key,cost\n1,a,9000000000000000000\n2,a,1": "larger unit",
	} {
		wantFailure(t, weir(strings.NewReader(log), "replay", "--suggest", "-"), exitFailure, want)
	}
}

func TestTheNASATracesSuggestionMeetsItsGoal(t *testing.T) {
	path := nasaTrace(t)
	s := findingsOf(t, "", "--suggest", "touch at most 0.1% of clients", path).Suggestion
	f := findingsOf(t, "", "--limit", s.Limit.String(), path)
	if f.KeysAffected*1000 > f.Keys || s.Limit.Burst() > 50 {
		t.Errorf("%v touches %d of %d clients", s.Limit, f.KeysAffected, f.Keys)
	}
}
