package rules_test

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"

	check "github.com/weir/weir/engine/internal/adaptertest"
	"github.com/weir/weir/engine/rules"
)

// blocks checks which requests a rule with a limit of 0 applies to.
func blocks(t *testing.T, fields string, blocked, free []string) {
	t.Helper()
	set := open(t, "rules: [{name: block, limit: 0/s, "+fields+"}]", rules.Options{})
	for want, requests := range map[bool][]string{false: blocked, true: free} {
		for _, text := range requests {
			check.Equal(t, fields+" lets pass "+text, take(set, request(text)).Allowed, want)
		}
	}
}

func gets(targets string) (requests []string) {
	for target := range strings.FieldsSeq(targets) {
		requests = append(requests, "GET "+target)
	}
	return requests
}

func TestNoSpellingOfAPathEscapesItsRule(t *testing.T) {
	blocks(t, "match: {path: /login}", gets(`/login /login/ /login?next=1 //login /login// /./login /login/. /a/../login /../login /login/a/..
		/%6cogin /%6Cogin /%256cogin /LOGIN /a/%2e%2e/login /a/..%2flogin /a%2f..%2flogin /%2flogin /a\..\login /a/..;/login /login;x=1
		/;x/login /login%20 /login%00.png /login#x /login%3f /a//../login /login/../other http://other.test/login http:login x:http://a/login`),
		gets(`/ * /logins /a/login /login/a /a//login /log/in /other?/login /a/../other /100%25`))
	blocks(t, "match: {path: /api/*}", gets(`/api /api/ /api/a/b //api/a /x/../api/a /api/../x /API/a /api%2fa`), gets(`/ /apis /a/api/b`))
	blocks(t, `match: {path: "/users/{id}/posts"}`, gets(`/users/7/posts /users/a%2Fb/posts /users//posts /users/7//posts/`), gets(`/users/posts /users/7/8/posts /users/7`))
	blocks(t, `match: {path: "/{$}"}`, gets(`/ // /a/.. http://a.test`), gets(`/a /a//b`))
	blocks(t, `match: {path: /caf%C3%A9}`, gets(`/café /caf%c3%a9`), gets(`/cafe`))
}

func TestNoSpellingOfAPathGainsAnExemption(t *testing.T) {
	blocks(t, "exempt: {path: [/static/*, /healthz]}",
		gets(`/static/../login /static/%2e%2e/login /static/..;/login /static/..%2flogin /static/%252e%252e/login /static/..\login /login/../static/a
			/login;/../healthz //healthz /HEALTHZ /static%2fa /healthz/a`),
		gets(`/static/a.css /static/a%20b.css /healthz /healthz/ /%68ealthz /healthz?full`))
}

func TestConditions(t *testing.T) {
	blocks(t, `match: {host: [API.test, "*.example.com", "::1"]}`,
		[]string{"GET /|Host: api.test", "GET /|Host: Api.Test.:8080", "GET /|Host: a.b.example.com", "GET http://api.test/|Host: other", "GET /|Host: [::1]:80", "GET /|Host: api.test:"},
		[]string{"GET /|Host: example.com", "GET /|Host: badexample.com", "GET /|Host: api.test.evil", "GET /"})
	blocks(t, "match: {method: [get, POST]}", []string{"GET /", "HEAD /", "post /"}, []string{"PUT /"})
	blocks(t, `match: {header: {x-plan: [free, 1], X-Key: "*"}}`,
		[]string{"GET /|X-Plan: free|X-Key: a", "GET /|X-Plan: 1|X-Key: a", "GET /|X-Plan: pro|X-Plan: free|X-Key: a"},
		[]string{"GET /|X-Plan: free", "GET /|X-Plan: freer|X-Key: a"})
	blocks(t, "exempt: {header: {X-Plan: pro}}", []string{"GET /", "GET /|X-Plan: pro|X-Plan: free"}, []string{"GET /|X-Plan: pro"})
	blocks(t, `exempt: {address: [10.0.0.0/8, "2001:db8::7"]}`,
		[]string{"GET /", "GET /|X-Forwarded-For: 10.0.0.1", "GET /|From: [2001:db8::8]:1"},
		[]string{"GET /|From: 10.1.2.3:1", "GET /|From: [::ffff:10.1.2.3]:1", "GET /|From: [2001:db8::7]:1"})
	blocks(t, "match: [{method: POST, path: /a}, {path: /b}]", []string{"POST /a", "GET /b"}, []string{"GET /a", "POST /c"})
}

// readings are the paths that backends of several kinds take a request's target for.
func readings(u *url.URL) []string {
	withoutParameters := func(text string) string {
		segments := strings.Split(text, "/")
		for i := range segments {
			segments[i], _, _ = strings.Cut(segments[i], ";")
		}
		return strings.Join(segments, "/")
	}
	decoded := func(text string) string {
		again, _ := url.PathUnescape(text)
		return again
	}
	all := []string{u.Path}
	for _, text := range []string{u.Path, decoded(u.Path), strings.ReplaceAll(u.Path, `\`, "/"), withoutParameters(u.Path),
		decoded(withoutParameters(u.EscapedPath())), decoded(path.Clean(u.EscapedPath())), u.ResolveReference(u).Path} {
		all = append(all, path.Clean("/"+text))
	}
	return all
}

func FuzzPaths(f *testing.F) {
	for _, seed := range []string{"\x00\x01\x00\x02", "\x00\x03\x00\x04\x00\x01\x00\x02", "\x00\x01\x08\x07\x03\x00\x02", "\x00\x03\x00\x06\x06\x0a\x01"} {
		f.Add([]byte(seed))
	}
	load := func(fields string) *rules.Set {
		return check.Must(rules.New(strings.NewReader("rules: [{name: block, limit: 0/s, "+fields+"}]"), rules.Options{}))
	}
	matching, exempting := load("match: {path: /a/b}"), load("exempt: {path: /a/*}")
	pieces := []string{"/", "a", "b", "c", "..", ".", "%2e", "%2f", ";", "%3b", `\`, "%5c", "%252f", "%252e", "%61", "%25", "/a", "/b", "/.."}
	f.Fuzz(func(t *testing.T, choices []byte) {
		target := "/"
		for _, c := range choices {
			target += pieces[int(c)%len(pieces)]
		}
		r := &http.Request{URL: check.Must(url.ParseRequestURI(target))}
		for _, reading := range readings(r.URL) {
			if reading == "/a/b" && take(matching, r).Allowed {
				t.Errorf("%s escapes its rule", target)
			}
			if !strings.HasPrefix(reading+"/", "/a/") && take(exempting, r).Allowed {
				t.Errorf("%s is exempt, and can be read as %s", target, reading)
			}
		}
	})
}
