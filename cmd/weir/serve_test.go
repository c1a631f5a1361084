//go:build unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/weir/weir/fuzz/program"
	"github.com/weir/weir/fuzz/redistest"
)

func TestWithNoFlagsItPrintsALineToTry(t *testing.T) {
	program.Need(t, "curl")
	first, second := startWith(t, nil), startWith(t, nil)
	same(t, "two copies have their own ports", first.url != second.url && first.admin != second.admin, true)
	line, found := strings.CutPrefix(must(second.stdout.ReadString('\n')), "Try: ")
	same(t, "it has a line to try", found, true)
	curl := program.Command(t, "sh", "-c", line)
	curl.Env = append(os.Environ(), "no_proxy=*")
	contains(t, string(must(curl.Output())), strings.Repeat("200 ", 20), "429")
}

func TestServeRefusesBadFlags(t *testing.T) {
	for line, want := range map[string]string{
		"--limit fast":                        `"fast"`,
		"--limit 1/s burst=2":                 "in quotes",
		"--limit 1/s --limit 2/s":             "use --config",
		"--limit 1/s --config a":              "not both",
		"--config=":                           "is a variable not set",
		"--upstream localhost:3000":           "http or https URL",
		"--upstream http://a:b@c":             "user name",
		"--trusted-proxy nginx":               "address or a network",
		"--trusted-proxy 0.0.0.0/0":           "choose its address",
		"--deny-status 200":                   "400 to 599",
		"--fields all":                        "draft, legacy",
		"--redis redis://a --state b":         "not both",
		"--redis redis://a --outage sometime": "share, allow or deny",
		"--outage deny":                       "need --redis",
		"--timeout 0":                         "above 0",
		"--max-memory 0":                      "from 1",
	} {
		wantFailure(t, weir(nil, strings.Fields("serve --check "+line)...), exitUsage, want, "Usage: weir serve")
	}
	for _, password := range []string{"hunter2%", "/hunter2", "12?hunter2", "#hunter2", "a@b/hunter2"} {
		r := weir(nil, "serve", "--check", "--redis", "redis://:"+password+"@host")
		wantFailure(t, r, exitFailure, "percent-encoded")
		same(t, "the password is shown", strings.Contains(r.stderr, "hunter2"), false)
	}
}

func TestCheckReadsTheRulesAndExits(t *testing.T) {
	contains(t, output(t, "", "serve", "--check", "--config", "../../examples/rules.yaml"), "4 rules")
	bad := writeFile(t, "rules.yaml", "rules:\n  - name: a\n    limt: 1/s")
	wantFailure(t, weir(nil, "serve", "--check", "--config", bad), exitFailure, bad+`: line 3: unknown field "limt"`)
	wantFailure(t, weir(nil, "serve", "--check", "--config", "absent.yaml"), exitFailure, "absent.yaml")
}

func TestSIGHUPReloadsAndABadFileKeepsTheOldRules(t *testing.T) {
	file := writeFile(t, "rules.yaml", "rules: [{name: a, limit: 2/h}]")
	s := startServer(t, "--config", file)
	same(t, "at first", passing(t, "GET", s.url), 2)

	writeFile(t, file, "rules:\n- {name: a, limit: lots}")
	s.signal(syscall.SIGHUP, "line 2")
	same(t, "under the old rules", passing(t, "GET", s.url), 0)
	contains(t, ask(t, "GET", s.admin+"/health").body, "degraded", "line 2")
	contains(t, ask(t, "GET", s.admin+"/metrics").body, "weir_reload_ok 0")
	same(t, "a reload through the admin listener", ask(t, "POST", s.admin+"/reload").status, 422)

	writeFile(t, file, "rules: [{name: a, limit: 5/h}, {name: b, limit: 9/h}]")
	s.signal(syscall.SIGHUP, "reloaded")
	same(t, "under the new ones", passing(t, "GET", s.url), 3)
	contains(t, ask(t, "GET", s.admin+"/metrics").body, "weir_reload_ok 1", `weir_admitted_total{limiter="a"} 5`, `weir_admitted_total{limiter="b"} 3`)
}

func TestTheStateFileKeepsUsageThroughARestartOrACrash(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	s := startServer(t, "--limit=3/h", "--state", state)
	ask(t, "GET", s.url)
	s.signal(syscall.SIGTERM, "shutting down")
	same(t, "the exit", s.cmd.Wait(), nil)
	same(t, "the mode", must(os.Stat(state)).Mode(), 0o600)

	s = startServer(t, "--limit=3/h", "--state", state, "--save-every=10ms")
	same(t, "after a restart", passing(t, "GET", s.url), 2)
	for range 2 { // the first save may have begun before those requests
		before := must(os.Stat(state)).ModTime()
		redistest.Await(t, "a save", func() bool { return must(os.Stat(state)).ModTime() != before })
	}
	s.signal(syscall.SIGKILL, "")
	_ = s.cmd.Wait()
	same(t, "after a crash", passing(t, "GET", startServer(t, "--limit=3/h", "--state", state).url), 0)
}

func TestUsageIsSavedBeforeAStreamHoldsUpTheShutdown(t *testing.T) {
	args := []string{"--limit=1/h", "--state", filepath.Join(t.TempDir(), "state"), "--upstream", upstream(t, func(w http.ResponseWriter, r *http.Request) {
		if w.(http.Flusher).Flush(); r.URL.Path == "/stream" {
			<-r.Context().Done()
		}
	})}
	s := startServer(t, args...)
	defer must(http.Get(s.url + "/stream")).Body.Close()
	s.signal(syscall.SIGTERM, "shutting down")
	s.signal(syscall.SIGKILL, "")
	_ = s.cmd.Wait()
	same(t, "after a restart", passing(t, "GET", startServer(t, args...).url), 0)
}

func TestRulesThatDoNotFitNameTheFlag(t *testing.T) {
	var rules strings.Builder
	for i := range 250 {
		fmt.Fprintf(&rules, "{name: r%d, limit: 1/h}, ", i)
	}
	file := writeFile(t, "rules.yaml", fmt.Sprintf("rules: [%s]", &rules))
	wantFailure(t, weir(nil, "serve", "--check", "--config", file, "--max-memory=1"), exitFailure, "no memory", "raise --max-memory\n")
}

func TestAStateFileThatCannotBeUsedStopsTheStart(t *testing.T) {
	for want, state := range map[string]string{"move it away": writeFile(t, "notes", "my notes"), "cannot be written": filepath.Join(t.TempDir(), "a", "b")} {
		wantFailure(t, weir(nil, "serve", "--listen=127.0.0.1:0", "--admin=off", "--state", state), exitFailure, state, want)
	}
}

func TestForwardedRequestsAreBelievedOnlyFromATrustedProxy(t *testing.T) {
	file := writeFile(t, "rules.yaml", "rules: [{name: a, limit: 1/h, match: {method: POST, host: a.test, path: /login}, key: query:user}]")
	about := func(target string) []string {
		return []string{"X-Forwarded-Method", "POST", "X-Forwarded-Host", "a.test", "X-Forwarded-Uri", target}
	}
	s := startServer(t, "--config", file, "--trusted-proxy=127.0.0.1", "--deny-status=403")
	same(t, "a login", passing(t, "GET", s.url, about("/login?user=ann")...), 1)
	same(t, "another spelling", ask(t, "GET", s.url, about("/%zz/../%6cogin?user=ann")...).status, 403)
	same(t, "another path", passing(t, "GET", s.url, about("/other?user=ann")...), 20)

	s = startServer(t, "--config", file)
	same(t, "a client that names another path", passing(t, "POST", s.url+"/login", append(about("/other"), "Host", "a.test")...), 1)
	s.awaitLog("--trusted-proxy")
}

func TestTheAdminListener(t *testing.T) {
	s := startServer(t, "--config", writeFile(t, "rules.yaml", "rules: [{name: api, limit: 2/h, key: query:k, overrides: {vip: 5/h}}]"))
	const hostile = "%3Cb%3E%1B%C2%9B%22"
	for _, key := range []string{"", "?k=" + hostile, "?k=" + strings.Repeat("%01", 500)} {
		same(t, "passing", passing(t, "GET", s.url+key), 2)
	}
	redistest.Await(t, "the top keys", func() bool {
		ask(t, "GET", s.url) // each is sampled
		ask(t, "GET", s.url+"?k="+hostile)
		ask(t, "GET", s.url+"?k="+strings.Repeat("%01", 500))
		_, denied, _ := strings.Cut(ask(t, "GET", s.admin+"/top").body, "most_denied")
		return strings.Contains(denied, `{"address":"127.0.0.1","count"`) && strings.Contains(denied, `\u0001"],"cut":true`) &&
			strings.Contains(denied, `["\u003cb\u003e\u001b\u009b\""]`)
	})

	contains(t, ask(t, "GET", s.admin+"/key?value="+hostile).body, `"rule":"api","limit":"2/h","allowed":false,"remaining":0`)
	contains(t, ask(t, "GET", s.admin+"/key?rule=api&value=vip").body, `"limit":"5/h","allowed":true,"remaining":5`)
	contains(t, ask(t, "DELETE", s.admin+"/key?address=127.0.0.1").body, `"remaining":2`)
	same(t, "after a reset", passing(t, "GET", s.url), 2)
	same(t, "another key", passing(t, "GET", s.url+"?k="+hostile), 0)
	for query, want := range map[string]string{"/key": "counts by [query:k]", "/key?rule=x": `[\"api\"]`, "/key?address=x": "not an address", "/top?n=0": "from 1"} {
		contains(t, ask(t, "GET", s.admin+query).body, want)
	}

	same(t, "health", ask(t, "GET", s.admin+"/health").body, `{"status":"ok","rules":1}`+"\n")
	same(t, "from a web page", ask(t, "DELETE", s.admin+"/key?value=vip", "Sec-Fetch-Site", "cross-site").status, 403)
	same(t, "under another name", ask(t, "GET", s.admin+"/top", "Host", "rebound.test").status, 403)
	same(t, "on the public listener", ask(t, "GET", s.url+"/metrics?k=new").body, "")
}
