package httplimit_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dunglas/httpsfv"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
	check "github.com/weir/weir/engine/internal/adaptertest"
)

func TestRemainingCountsDownToZero(t *testing.T) {
	s, _ := guarded(t, "3/m", options{})
	for _, want := range []string{"200 r=2;t=20", "200 r=1;t=40", "200 r=0;t=60", "429 r=0;t=20", "429 r=0;t=20"} {
		a := s.get("/")
		check.Equal(t, "the answer", fmt.Sprint(a.status, " ", strings.TrimPrefix(a.Get("RateLimit"), `"default";`)), want)
		check.Equal(t, "the policy", a.Get("RateLimit-Policy"), `"default";q=3;w=60`)
		check.Equal(t, "has Retry-After", a.Get("Retry-After") != "", a.status == 429)
	}
}

func TestRetryAfterRoundsUpAndIsTrue(t *testing.T) {
	for wait, want := range map[time.Duration]int{200 * time.Millisecond: 1, 1900 * time.Millisecond: 2, 2 * time.Second: 2, 2*time.Second + 1: 3} {
		s, clock := guarded(t, "1/10s", options{})
		s.get("/")
		clock.Advance(10*time.Second - wait)
		check.Equal(t, fmt.Sprint("Retry-After for ", wait), s.get("/").Get("Retry-After"), strconv.Itoa(want))
		clock.Advance(time.Duration(want) * time.Second)
		check.Equal(t, "the status then", s.get("/").status, 200)
	}
}

func TestFieldsAreWellFormedForAnyNameAndLimit(t *testing.T) {
	for _, c := range []struct{ name, limit, wantName, wantPolicy string }{
		{"api", "5/500ms", "api", ";q=10;w=1"},
		{`a"b\c`, "3/1500ms", `a"b\c`, ";q=6;w=3"},
		{"x\r\nSet-Cookie: é", "10/month fixed-window", "x%0D%0ASet-Cookie: %C3%A9", ";q=10;w=2592000"},
		{strings.Repeat("n", 300), "1e12/1ms", strings.Repeat("n", 300), ";q=999999999999999;w=1"},
	} {
		lim := check.Open(t, c.limit, config{Name: c.name, Clock: check.Clock()})
		s := listen(t, httplimit.Middleware(lim, byAddress, options{Cost: func(*http.Request) int64 { return lim.Limit().Burst() }})(hello))
		s.get("/")
		a := s.get("/")
		for _, field := range []string{"RateLimit", "RateLimit-Policy"} {
			list, err := httpsfv.UnmarshalList(a.Values(field))
			if err != nil || len(list) != 1 || list[0].(httpsfv.Item).Value != c.wantName {
				t.Errorf("%s: %q reads as %v, with the error %v", field, a.Values(field), list, err)
			}
		}
		check.Equal(t, a.Get("RateLimit-Policy"), strings.HasSuffix(a.Get("RateLimit-Policy"), c.wantPolicy), true)

		var problem struct {
			Type     string
			Status   int
			Policies []string `json:"violated-policies"`
		}
		check.Equal(t, "reading the body", json.Unmarshal([]byte(a.body), &problem), nil)
		check.Equal(t, "the problem", fmt.Sprint(problem), "{https://iana.org/assignments/http-problem-types#quota-exceeded 429 ["+c.wantName+"]}")
		check.Equal(t, "its type", a.Get("Content-Type"), "application/problem+json")
	}
}

func TestTheChoiceOfFields(t *testing.T) {
	const draft, legacy = `"default";r=0;t=60`, "1 0 946684861" // a bubble starts in 2000
	for name, want := range map[string][2]string{"draft": {draft, "  "}, "legacy": {"", legacy}, "both": {draft, legacy}, "none": {"", "  "}} {
		synctest.Test(t, func(t *testing.T) {
			var o options
			check.Equal(t, "UnmarshalText", o.Fields.UnmarshalText([]byte(name)), nil)
			handler := httplimit.Middleware(check.Open(t, "1/m", config{}), byAddress, o)(hello)
			time.Sleep(time.Millisecond)
			for _, retryAfter := range []string{"", "60"} {
				w := httptest.NewRecorder()
				handler.ServeHTTP(w, from("192.0.2.1:1", "/"))
				h := w.Header()
				check.Equal(t, name, [2]string{h.Get("RateLimit"), h.Get("X-RateLimit-Limit") + " " + h.Get("X-RateLimit-Remaining") + " " + h.Get("X-RateLimit-Reset")}, want)
				check.Equal(t, "Retry-After", h.Get("Retry-After"), retryAfter)
			}
		})
	}
	check.Fails(t, new(httplimit.Fields).UnmarshalText([]byte("all")), "draft, legacy")
}

func TestThePolicyFollowsThePlanAndTheLayer(t *testing.T) {
	users := check.Open(t, "1/m", config{Name: "user", Clock: check.Clock(),
		Plans: map[string]engine.Limit{"pro": engine.TokenBucket(2, time.Hour)}, Plan: func(k httplimit.Key) string { return k.Text }})
	clients := check.Open(t, "3/d", config{Name: "client", Clock: check.Clock()})
	layers := check.Must(engine.NewLayers(engine.By(users, httplimit.By(httplimit.Header("X-Key"))), engine.By(clients, byAddress)))
	s := listen(t, httplimit.Middleware(layers, httplimit.Request, options{})(hello))
	for _, c := range [][2]string{{"pro", `"user";q=2;w=3600`}, {"a", `"user";q=1;w=60`}, {"b", `"user";q=1;w=60`}, {"c", `"client";q=3;w=86400`}} {
		check.Equal(t, "the policy of "+c[0], s.get("/", "X-Key", c[0]).Get("RateLimit-Policy"), c[1])
	}
}

func TestNestedMiddlewaresBothSpeak(t *testing.T) {
	wrap := func(name string, next http.Handler) http.Handler {
		return httplimit.Middleware(check.Open(t, "1/m", config{Name: name}), byAddress, options{})(next)
	}
	a := listen(t, wrap("outer", wrap("inner", hello))).get("/")
	check.Equal(t, "the policies", strings.Join(a.Values("RateLimit-Policy"), ", "), `"outer";q=1;w=60, "inner";q=1;w=60`)
	check.Equal(t, "the limits", len(a.Values("RateLimit")), 2)
}

func TestALimitThatIsNotEnforcedSendsNoFields(t *testing.T) {
	for limit, shadow := range map[string]bool{"unlimited": false, "1/h": true} {
		s := listen(t, httplimit.Middleware(check.Open(t, limit, config{Shadow: shadow}), byAddress, options{Fields: httplimit.BothFields})(hello))
		for range 2 {
			a := s.get("/")
			check.Equal(t, limit, a.body+a.Get("RateLimit")+a.Get("X-RateLimit-Limit")+a.Get("Retry-After"), "hello")
		}
	}
}
