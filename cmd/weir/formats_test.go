package main

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/weir/weir/engine/httplimit"
)

func keysOf(t *testing.T, log string, flags ...string) string {
	t.Helper()
	var keys []string
	for _, d := range decisionsOf(t, log, flags...) {
		keys = append(keys, d.Key)
	}
	return strings.Join(keys, "|")
}

// The logs in testdata are of the same four requests, by nginx 1.22, Caddy 2.11 and Traefik 3.7.
func realLog(server string) (requests string) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/" + server + ".log")))) {
		if server != "caddy" || strings.Contains(line, "handled request") {
			requests += line
		}
	}
	return requests
}

func TestRealServersLogs(t *testing.T) {
	for _, server := range []string{"nginx", "caddy", "traefik"} {
		log := realLog(server)
		for _, saved := range []string{log, gzipped(log), "\uFEFF" + strings.ReplaceAll(log, "\n", "\r\n\r\n")} {
			wantText(t, keysOf(t, saved, "--proxy-count=1"), "127.0.0.2|127.0.0.2|127.0.0.2|2001:db8::/64")
		}
		contains(t, keysOf(t, log, "--key=method", "--key=path", "--key=status"), "POST /login 200|POST /", "ogin?next=1 200|GET /v1/a 200|GET /v1/b 200")
		wantText(t, keysOf(t, log, "--key=header:user-agent"), `curl/7.88.1|say "hi" \|curl/7.88.1|curl/7.88.1`)
		d := decisionsOf(t, log, "--cost=bytes")[0]
		same(t, server+"'s cost and time", fmt.Sprint(d.Cost, " ", d.Time[:10]), "5 1799087889")
	}
	for _, server := range []string{"caddy", "traefik"} {
		wantText(t, keysOf(t, realLog(server), "--key=header:X-API-Key"), "(none from 127.0.0.2)|(none from 127.0.0.2)|k1|k1")
	}
}

func TestAServersOtherMessagesAreNoRequests(t *testing.T) {
	other := `{"ts":1799087885.9,"msg":"admin endpoint started","address":"localhost:2019","key":"k"}` + "\n"
	r := weir(strings.NewReader(other+string(must(os.ReadFile("testdata/caddy.log")))), "replay", "--limit=1/s", "--json", "-")
	contains(t, r.stdout, `"requests":4,"keys":2,"unreadable":3`)
	wantFailure(t, weir(nil, "replay", "--limit=1/s", "--key=header:Authorization", "testdata/caddy.log"), exitFailure, "no line has a value") // it is redacted
}

func TestKindsOfAccessLine(t *testing.T) {
	const at = " [02/Jan/2024:16:04:05 +0100] "
	for line, want := range map[string]string{
		"192.0.2.1 - -" + at + `"GET / HTTP/1.0" 304 -`:                                   "192.0.2.1 0",
		"a.example.com ident ann" + at + `"GET /" 200 7`:                                  "a.example.com 7",
		"api.test:443 192.0.2.1 - -" + at + `"GET /\"\\ HTTP/1.1" 200 7 "-" "a \"b\" c"`:  "192.0.2.1 7",
		"1.1.1.1, 192.0.2.1 - -" + at + `"-" 408 0 "-" "-"`:                               "192.0.2.1 0",
		"::ffff:192.0.2.1 - -" + at + `"\x16\x03\x01" 400 157 "-" "-" rt=0.001`:           "192.0.2.1 157",
		"192.0.2.1 - -" + at + `"GET /a"b HTTP/1.0" 200 7 "-" "-" 1 "app@file" "url" 2ms`: "192.0.2.1 7",
	} {
		d := decisionsOf(t, line, "--cost=bytes")[0]
		same(t, line, fmt.Sprint(d.Time, " ", d.Key, " ", d.Cost), "1704207845 "+want)
	}
	whole := "192.0.2.1 - -" + at + `"GET / HTTP/1.0" 200 7` + "\n"
	contains(t, weir(strings.NewReader(whole[20:]+whole+whole[:50]), "replay", "--limit=1/s", "--json", "-").stdout, `"requests":1,"keys":1,"unreadable":2`)
	wantFailure(t, weir(strings.NewReader(whole), "replay", "--limit=1/s", "--key=token", "-"), exitFailure, `no field "token"`, "user_agent")
}

func TestAnyFieldsOfJSONAndCSV(t *testing.T) {
	flags := []string{"--time=at", "--key=auth.user", "--cost=usage.total*"}
	for _, log := range []string{
		`{"at":"2024-01-02T15:04:05Z","auth":{"user":7},"usage":{"total*":12}}`,
		`{"at":1704207845000,"auth.user":"7","usage.total*":"12","time":"other"}`,
		"At\tauth.user\tusage.total*\ttime\n1704207845\t7\t12\tother",
	} {
		same(t, log, decisionsOf(t, log, flags...)[0], decided{"1704207845", "7", 12})
	}
	same(t, "in another case", decisionsOf(t, `{"Time":1,"KEY":"a","Cost":5}`)[0], decided{"1", "a", 5})
	wantText(t, keysOf(t, "time,a,b\n1,x y,z\n2,x,y z", "--key=a", "--key=b"), `"x y" z|x "y z"`)
	wantText(t, keysOf(t, `{"time":1,"ClientHost":"1.1.1.1, 192.0.2.1"}`), "192.0.2.1")
}

func TestAddressesBecomeKeysAsInTheMiddleware(t *testing.T) {
	for _, bits := range []int{64, 56} {
		key := must(httplimit.NewClients(httplimit.ClientOptions{IPv6Bits: bits})).By()
		for _, address := range []string{"192.0.2.1", "192.0.2.1:80", "::ffff:192.0.2.1", "64:ff9b::c000:201", "2001:DB8:0:1ff:1::7", "[2001:db8::7]:443", "fe80::1%eth0"} {
			got := keysOf(t, "time,key\n1,"+address, fmt.Sprint("--ipv6-prefix=", bits))
			wantText(t, strings.TrimSuffix(got, fmt.Sprint("/", bits)), key(&http.Request{RemoteAddr: address}).Client.String())
		}
	}
	for _, other := range []string{"192.0.2.1:ann", "tenant:7", "a:b:c", "[::1]x"} {
		wantText(t, keysOf(t, "time,key\n1,"+other), other)
	}
	const forwarded = "time,ip,X-Forwarded-For\n1,10.0.0.1,\"1.1.1.1, 203.0.113.7\"\n2,192.0.2.1,203.0.113.7"
	wantText(t, keysOf(t, forwarded), "10.0.0.1|192.0.2.1")
	wantText(t, keysOf(t, forwarded, "--trusted-proxy=10.0.0.0/8"), "203.0.113.7|192.0.2.1")
}

func TestSeveralFilesOfAnyFormatsAreMerged(t *testing.T) {
	rotated, empty := writeFile(t, "old.gz", gzipped("key,time\nb,1\nc,3")), writeFile(t, "new.log", "")
	wantText(t, keysOf(t, `{"ts":1,"key":"a"}`+"\n"+`{"ts":2,"key":"b"}`, rotated, empty), "a|b|b|c")
	wantFailure(t, weir(strings.NewReader("\n"), "replay", "--limit=1/s", "-", empty), exitFailure, "the log is empty")
}

func TestProxiesAreLookedPastOnlyForAPeersAddress(t *testing.T) {
	const rows = ",X-Forwarded-For\n1,10.0.0.1,203.0.113.7\n2,tenant-7,203.0.113.7\n3,10.0.0.1:ann,203.0.113.7"
	const want = "203.0.113.7|tenant-7|10.0.0.1:ann"
	wantText(t, keysOf(t, "time,key"+rows, "--proxy-count=1"), want)
	wantText(t, keysOf(t, "time,remote_addr"+rows, "--proxy-count=1", "--key=remote_addr"), want)
	wantText(t, keysOf(t, "time,target"+rows, "--proxy-count=1", "--key=target"), "10.0.0.1|tenant-7|10.0.0.1:ann")
}

func TestOneFileUnderTwoNamesIsRefused(t *testing.T) {
	wantFailure(t, weir(nil, "replay", "--limit=1/s", sampleTrace, "./"+sampleTrace), exitUsage, "are one file")
}

func TestAPageThatReplacesAnotherIsPrivateToo(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no such modes")
	}
	page := writeFile(t, "old.html", "")
	same(t, "Chmod", os.Chmod(page, 0o644), nil)
	output(t, "", "replay", "--limit=1/s", "--html", page, sampleTrace)
	same(t, "mode", must(os.Stat(page)).Mode().Perm(), 0o600)
}
