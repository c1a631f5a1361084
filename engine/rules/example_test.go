package rules_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"

	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/rules"
)

func Example() {
	path, mux := "../../examples/rules.yaml", http.NotFoundHandler()
	file, err := os.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	set, err := rules.New(file, rules.Options{})
	if err != nil {
		log.Fatal(err)
	}
	handler := httplimit.Middleware(set, httplimit.Request, httplimit.Options{})(mux)

	defer file.Close()
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/a/../login", nil))
	fmt.Println(w.Header().Get("RateLimit-Policy"))
	// Output: "login";q=5;w=60
}

func mustRead(text string) *rules.Set {
	set, err := rules.New(strings.NewReader(text), rules.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return set
}

func ExampleSet_Reload() {
	set := mustRead("rules: [{name: api, limit: 10/h}]")
	defer set.Close()

	fmt.Println(set.Reload(strings.NewReader("rules: [{name: api, limit: 20/h}]")))
	fmt.Println(set.Reload(strings.NewReader("rules: [{name: api}]")))
	fmt.Println(set.Rules()[0].Limiter.Limit())
	// Output:
	// <nil>
	// line 1: the rule "api" has no limit: add one, such as "limit: 100/m"
	// 20/h
}

func ExampleRule_Key() {
	set := mustRead("rules: [{name: api, key: bearer, limit: 10/h, overrides: {abc: 50/h}}]")
	defer set.Close()

	rule := set.Rules()[0]
	key, err := rule.Key(netip.Addr{}, "abc")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(rule.LimitOf(key), rule.Limiter.Peek(key, 1).Remaining)
	// Output: 50/h 50
}

func ExampleSet_Matches() {
	set := mustRead("rules: [{name: login, match: {path: /login}, limit: 5/m}, {name: client, limit: 100/m}]")
	defer set.Close()

	matches := set.Matches(httptest.NewRequest(http.MethodPost, "/login", nil), nil)
	for _, m := range matches {
		fmt.Println(m.Rule.Limiter.Name(), m.Key.Client)
	}
	fmt.Println(set.Take(matches, 1).Remaining)
	// Output:
	// login 192.0.2.1
	// client 192.0.2.1
	// 4
}
