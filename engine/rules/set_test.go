package rules_test

import (
	"fmt"
	"net/netip"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	check "github.com/weir/weir/engine/internal/adaptertest"
	"github.com/weir/weir/engine/rules"
)

// Every release must read testdata/rules-1.yaml alike.
func TestAFileOfTheFirstFormat(t *testing.T) {
	run(t, open(t, string(check.Must(os.ReadFile("testdata/rules-1.yaml"))), rules.Options{}),
		step{"POST /login", 5},
		step{"GET /v1/a|X-API-Key: key-of-a-scraper", 10},
		step{"GET /v1/a|X-API-Key: other", 85}, // what the address has left, as denials were not charged
		step{"GET /", 0},
		step{"GET /healthz", 100},
		step{"POST /login|From: 10.0.0.1:1", 100})
}

func TestKeys(t *testing.T) {
	for key, c := range map[string]struct{ first, same, other string }{
		"address":                  {"GET /u/1", "GET /v/2|From: 192.0.2.1:9", "GET /u/1|From: 192.0.2.2:1"},
		"header:x-key":             {"GET /u/1|X-Key: a", "GET /v/2|X-Key: a|From: 192.0.2.2:1", "GET /u/1|X-Key: 192.0.2.1"},
		"{header: X-Key}":          {"GET /u/1", "GET /v/2", "GET /u/1|From: 192.0.2.2:1"},
		"bearer":                   {"GET /u/1|Authorization: Bearer a", "GET /u/1|Authorization: bearer a", "GET /u/1|Authorization: Bearer b"},
		"query:q":                  {"GET /u/1?q=a", "GET /u/1?x&q=%61", "GET /u/1?q=b"},
		"cookie:sid":               {"GET /u/1|Cookie: sid=a", "GET /u/1|Cookie: x=1; sid=a", "GET /u/1|Cookie: sid=b"},
		"param:id":                 {"GET /u/1", "GET //v/%31;x/", "GET /u/2"},
		"route":                    {"GET /u/1", "GET /U/2", "GET /v/1"},
		"host":                     {"GET /u/1|Host: a.test", "GET /u/1|Host: A.test.:80", "GET /u/1|Host: b.test"},
		"[address, method, route]": {"GET /u/1", "get /u/2", "PUT /u/1"},
	} {
		set := open(t, `rules: [{name: r, limit: 1/h, match: {path: ["/u/{id}", "/v/{id}"]}, key: `+key+"}]", rules.Options{})
		run(t, set, step{c.first, 1}, step{c.same, 0}, step{c.other, 1})
	}
	run(t, open(t, "rules: [{name: r, limit: 1/h, key: global}]", rules.Options{}), step{"GET /", 1}, step{"GET /|From: 192.0.2.2:1", 0})
}

func TestPlansAndOverrides(t *testing.T) {
	run(t, open(t, `
rules:
  - name: keys
    key: [header:X-Key, method]
    limit: 1/h
    plans:
      pro: {limit: 5/h, keys: [a, b, 007]}
    overrides: {b: 2/h, c: unlimited, 192.0.2.1: 9/h}`, rules.Options{}),
		step{"GET /|X-Key: a", 5}, step{"PUT /|X-Key: a", 5}, step{"GET /|X-Key: 007", 5}, step{"GET /|X-Key: 7", 1},
		step{"GET /|X-Key: b", 2}, step{"GET /|X-Key: c", 100}, step{"GET /", 1})
	run(t, open(t, `
rules:
  - name: clients
    limit: 1/h
    plans:
      office: {limit: 5/h, keys: [10.0.0.0/8, "2001:db8::/32"]}
    overrides: {10.1.0.0/16: 2/h, "2001:db8:0:1::7": 3/h}`, rules.Options{}),
		step{"GET /|From: 10.0.0.1", 5}, step{"GET /|From: 10.0.0.2", 5}, step{"GET /|From: 10.1.0.1", 2}, step{"GET /", 1},
		step{"GET /|From: 2001:db8:0:1::8", 3}, step{"GET /|From: 2001:db8:0:2::8", 5})
}

func TestAPlansKeyIsSpelledAsARequestsIs(t *testing.T) {
	run(t, open(t, "rules: [{name: r, limit: 1/h, key: host, overrides: {API.test.: 3/h}}]", rules.Options{}), step{"GET /|Host: api.test", 3})
	run(t, open(t, "rules: [{name: r, limit: 1/h, key: method, overrides: {post: 3/h}}]", rules.Options{}), step{"POST /", 3})
}

func TestNoSpellingOfAPathGainsAnotherRoutesLimit(t *testing.T) {
	run(t, open(t, `
rules:
  - name: r
    key: route
    match: {path: [/free, "/u/{id}", "/u/{id}/export"]}
    limit: 5/h
    overrides: {/free: unlimited, "/u/{id}/export": 1/h}`, rules.Options{}),
		step{"GET /u/1/export", 1}, step{"GET /u/1//export", 0}, step{"GET /free/../u/1/export", 0}, step{"GET /u/1/x/../export", 0},
		step{"GET /free/../u/1", 5}, step{"GET /u/1", 0}, step{"GET //free", 100})
}

func TestAnyNumberOfRulesAreChargedAllOrNone(t *testing.T) {
	for _, count := range []int{2, 10, 11, 25} {
		text := "rules:\n"
		for i := range count - 1 {
			text += fmt.Sprintf("- {name: r%d, limit: 50/h}\n", i)
		}
		set := open(t, text+"- {name: last, limit: 3/h}", rules.Options{})
		check.Equal(t, "who speaks", take(set, request("GET /")).Name, "last")
		run(t, set, step{"GET /", 2}, step{"GET /", 0})
		first := set.Rules()[0]
		check.Equal(t, "the first rule's room", first.Limiter.Peek(check.Must(first.Key(netip.MustParseAddr("192.0.2.1"))), 0).Remaining, 47)
	}
}

func TestEveryCombinationOfRulesChargesItsOwn(t *testing.T) {
	const count = 11
	text := "rules:\n"
	for i := range count {
		text += fmt.Sprintf("- {name: r%d, limit: 1e6/h, match: {header: {H%[1]d: x}}}\n", i)
	}
	set := open(t, text, rules.Options{})
	for combination := range 1 << count {
		r := request("GET /")
		for i := range count {
			if combination>>i&1 != 0 {
				r.Header.Set(fmt.Sprint("H", i), "x")
			}
		}
		take(set, r)
	}
	for _, rule := range set.Rules() {
		check.Equal(t, rule.Limiter.Name(), rule.Limiter.Stats().Admitted, 1<<count/2)
	}
}

func TestCombinationsThatAreInUseAreNotBuiltAgain(t *testing.T) {
	const count = 60
	text := "rules:\n- {name: all, limit: 1e9/s}\n"
	for i := range count {
		text += fmt.Sprintf("- {name: r%d, limit: 1e9/s, match: {path: /%[1]d}}\n- {name: s%[1]d, limit: 1e9/s, match: {path: /%d}}\n", i, i*7%count)
	}
	set := open(t, text, rules.Options{})
	var each [][]rules.Match
	for i := range count {
		each = append(each, set.Matches(request(fmt.Sprint("GET /", i)), nil))
	}
	allocations := testing.AllocsPerRun(10, func() {
		for _, matches := range each {
			set.Take(matches, 1)
		}
	})
	check.Equal(t, "a round allocates only slabs for its tickets", allocations < count, true)
}

func TestAReloadGivesBackTheMemoryOfTheRulesThatItDrops(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // as with GOMEMLIMIT
	set := open(t, "rules: []", rules.Options{MaxBytes: 2 << 20, TopKeys: true})
	for i := 0; i < 36 && !t.Failed(); i++ { // which take twice the memory between them
		reload(t, set, fmt.Sprintf("rules: [{name: r%d, limit: 1/h}]", i))
	}
}

func TestTakeLeavesTheDelayToItsCaller(t *testing.T) {
	set := open(t, "rules: [{name: a, limit: 1/s leaky-bucket queue=5}, {name: b, limit: 9/h, match: {path: /b}}]", rules.Options{})
	for i, text := range []string{"GET /a", "GET /a", "GET /b"} {
		check.Equal(t, "the delay", take(set, request(text)).Delay, time.Duration(i)*time.Second)
	}
}

func TestAnExemptRequestCanBeSettled(t *testing.T) {
	ticket := check.Must(open(t, "rules: []", rules.Options{}).Acquire(t.Context(), request("GET /"), 5))
	check.Equal(t, "Settle", ticket.Settle(3), nil)
}

func TestAReloadKeepsUsage(t *testing.T) {
	set := open(t, `rules: [{name: a, key: "header:K", limit: 3/h, overrides: {vip: 4/h}, plans: {p: {limit: 5/h, keys: pro}}}]`, rules.Options{})
	run(t, set, step{"GET /|K: x", 3}, step{"GET /|K: vip", 4}, step{"GET /|K: pro", 5})
	const raised = `{name: a, key: "header:K", limit: 5/h sliding-log, overrides: {vip: 7/h, new: 2/h}, plans: {p: {limit: 9/h, keys: pro}}`
	reload(t, set, "rules: [{name: b, limit: 1/h, match: {path: /b}}, "+raised+"}]")
	run(t, set, step{"GET /|K: x", 2}, step{"GET /|K: vip", 3}, step{"GET /|K: pro", 4}, step{"GET /|K: new", 2}, step{"GET /b|K: y", 1})
	reload(t, set, "rules: ["+raised+", shadow: true}]")
	run(t, set, step{"GET /b|K: x", 100})
	reload(t, set, "rules: ["+raised+"}]")
	run(t, set, step{"GET /|K: x", 0})
}

func TestABadFileKeepsTheOldRules(t *testing.T) {
	clock := check.Clock()
	set := open(t, "rules: [{name: a, limit: 2/h}, {name: b, limit: 9/h}]", rules.Options{Clock: clock, MaxBytes: 1 << 20, Authority: engine.NewLocalAuthority(clock)})
	var manyRules strings.Builder
	for i := range 300 {
		fmt.Fprintf(&manyRules, "\n- {name: c%d, limit: 9/h}", i)
	}
	for i, c := range [][2]string{
		{"", "empty"},
		{"rules:\n- {name: a, limit: 50/h}\n- {name: b, limt: 9/h}", `line 3: unknown field "limt"`},
		{"rules:\n- {name: a, limit: 50/h}\n- {name: b, limit: 9/5000d}", "line 3: the period is too long for an authority"},
		{"rules:\n- {name: a, limit: 50/h}" + manyRules.String(), "no memory"},
	} {
		check.Fails(t, set.Reload(strings.NewReader(c[0])), c[1])
		run(t, set, step{fmt.Sprint("GET /|From: 192.0.2.", i), 2})
	}
}

func TestReloadsUnderTrafficAdmitNoMore(t *testing.T) {
	file := func(i int) string {
		return fmt.Sprintf("rules: [{name: r%d, limit: 1e6/h}, {name: a, limit: 500/%dh, overrides: {10.0.0.%[1]d: 1/s}}]", i%3, i%2+1)
	}
	set := open(t, file(0), rules.Options{})
	var admitted atomic.Int64
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 1000 {
				if check.Must(set.Acquire(t.Context(), request("GET /"), 1)).Allowed {
					admitted.Add(1)
				}
			}
		})
	}
	for i := range 100 {
		reload(t, set, file(i))
	}
	group.Wait()
	check.Equal(t, "admitted", admitted.Load(), 500)
}

func TestAKeyCanBeNamedForALookup(t *testing.T) {
	set := open(t, `rules: [{name: a, key: ["header:K", method], limit: 3/h, overrides: {vip: 4/h}}]`, rules.Options{})
	rule, address := set.Rules()[0], netip.MustParseAddr("::ffff:192.0.2.1")
	run(t, set, step{"GET /|K: vip", 4}, step{"GET /", 3})
	vip, keyless := check.Must(rule.Key(netip.Addr{}, "vip", "GET")), check.Must(rule.Key(address, "", "GET"))
	check.Equal(t, "either has room", rule.Limiter.Peek(vip, 1).Allowed || rule.Limiter.Peek(keyless, 1).Allowed, false)
	check.Equal(t, "their limits", fmt.Sprint(rule.LimitOf(vip), rule.LimitOf(keyless)), "4/h 3/h")
	_, err := rule.Key(netip.Addr{}, "vip")
	check.Fails(t, err, "counts by [header:K method]")
}
