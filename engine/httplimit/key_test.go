package httplimit_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"testing"

	"github.com/weir/weir/engine/httplimit"
	check "github.com/weir/weir/engine/internal/adaptertest"
)

func TestAMissingKeyFallsBackToTheAddress(t *testing.T) {
	s := listen(t, httplimit.Middleware(check.Open(t, "1/h", config{}), httplimit.By(httplimit.Header("X-Key")), options{})(hello))
	for i, c := range []struct {
		headers []string
		want    int
	}{
		{[]string{"X-Key", "127.0.0.1"}, 200}, // which does not drain that address
		{nil, 200},
		{nil, 429},
		{[]string{"X-Key", ""}, 429},
		{[]string{"X-Key", "made up", "X-Key", "real"}, 429},
		{[]string{"X-Key", "real", "X-Key", "real"}, 200},
		{[]string{"X-Key", "real"}, 429},
	} {
		check.Equal(t, fmt.Sprint("request ", i), s.get("/", c.headers...).status, c.want)
	}
}

func TestEachPartReadsItsValue(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("GET /users/{id}", hello)
	r := from("192.0.2.1:1", "http://api.test/users/7?user=ann&twice=a&twice=b&nul=a%00b&split=a&x=;split=b&bad=a&bad=%", "Authorization", "bEARER  token", "Cookie", "sid=abc; twice=a; twice=b")
	address := httplimit.Key{Client: netip.MustParseAddr("192.0.2.1")}
	check.Equal(t, "the route, outside the router", httplimit.By(httplimit.Route())(r), address)
	check.Equal(t, "RouteOf", httplimit.By(httplimit.RouteOf(mux))(r).Text, "GET /users/{id}")
	mux.ServeHTTP(discard{}, r)
	for want, part := range map[string]httplimit.Part{
		"token": httplimit.Bearer(), "ann": httplimit.Query("user"), "abc": httplimit.Cookie("sid"), "7": httplimit.PathValue("id"),
		"GET /users/{id}": httplimit.Route(), "api.test": httplimit.Header("host"),
	} {
		check.Equal(t, "the key", httplimit.By(part)(r), httplimit.Key{Text: want})
		check.Equal(t, "with the address", httplimit.By(httplimit.Address(), part)(r), httplimit.Key{Client: address.Client, Text: want})
	}
	for _, part := range []httplimit.Part{httplimit.Query("twice"), httplimit.Cookie("twice"), httplimit.Query("nul"), httplimit.Query("absent"),
		httplimit.Query("split"), httplimit.Query("bad")} {
		check.Equal(t, "a doubtful value", httplimit.By(part)(r), address)
	}
	r.URL.RawQuery = "user=ann#1"
	check.Equal(t, "a value with a fragment", httplimit.By(httplimit.Query("user"))(r), address)
}

func TestKeysOfSeveralPartsAreDistinct(t *testing.T) {
	key, seen := httplimit.By(httplimit.Query("a"), httplimit.Query("b")), map[httplimit.Key]bool{}
	queries := []string{"a=aa&b=b", "a=a&b=ab", "a=a:b&b=c", "a=a&b=b:c", "a=x", "b=x", ""}
	for _, query := range queries {
		seen[key(from("192.0.2.1:1", "/?"+query))] = true
	}
	check.Equal(t, "keys", len(seen), len(queries))
}

type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}
