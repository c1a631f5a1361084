package httplimit_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
)

func show(handler http.Handler, r *http.Request) {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	fmt.Println(w.Code, w.Header().Get("RateLimit"))
}

func Example() {
	mux := hello
	lim, err := engine.New(engine.Config[httplimit.Key]{Limit: engine.TokenBucket(100, time.Minute)})
	if err != nil {
		log.Fatal(err)
	}
	handler := httplimit.Middleware(lim, httplimit.By(httplimit.Address()), httplimit.Options{})(mux)

	show(handler, httptest.NewRequest(http.MethodGet, "/", nil))
	// Output: 200 "default";r=99;t=1
}

func ExampleBy() {
	tenant := func(r *http.Request) string { return r.URL.Hostname() } // a part of your own
	key := httplimit.By(tenant, httplimit.Bearer())

	r := httptest.NewRequest(http.MethodGet, "http://acme.test/", nil)
	fmt.Printf("%q\n", key(r)) // the address stands in for the token
	r.Header.Set("Authorization", "Bearer abc")
	fmt.Printf("%q\n", key(r).Text)
	// Output:
	// {"192.0.2.1" "acme.test\x00"}
	// "acme.test\x00abc"
}

func ExampleNewClients() {
	clients, err := httplimit.NewClients(httplimit.ClientOptions{TrustedProxies: []string{"10.0.0.0/8"}})
	if err != nil {
		log.Fatal(err)
	}
	key := clients.By(httplimit.Header("X-API-Key"))

	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.RemoteAddr = "10.0.0.1:4711"
	r.Header.Set("X-Forwarded-For", "1.1.1.1, 203.0.113.7")
	fmt.Println(key(r).Client)
	// Output: 203.0.113.7
}

func perHour(name string, count int64) *engine.Limiter[httplimit.Key] {
	lim, err := engine.New(engine.Config[httplimit.Key]{Name: name, Limit: engine.TokenBucket(count, time.Hour)})
	if err != nil {
		log.Fatal(err)
	}
	return lim
}

func Example_layers() {
	perKey, perAddress := perHour("key", 10), perHour("address", 1)
	layers, err := engine.NewLayers(
		engine.By(perKey, httplimit.By(httplimit.Header("X-API-Key"))),
		engine.By(perAddress, httplimit.By(httplimit.Address())),
	)
	if err != nil {
		log.Fatal(err)
	}
	limit := httplimit.Middleware(layers, httplimit.Request, httplimit.Options{})

	for _, key := range []string{"made", "up"} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.Header.Set("X-API-Key", key)
		show(limit(hello), r)
	}
	// Output:
	// 200 "address";r=0;t=3600
	// 429 "address";r=0;t=3600
}

func ExampleSettle() {
	lim := perHour("tokens", 3600)
	generate := func(http.ResponseWriter, *http.Request) (tokens int64) { return 200 }
	limit := httplimit.Middleware(lim, httplimit.By(httplimit.Bearer()), httplimit.Options{
		Cost: func(*http.Request) int64 { return 1000 }, // an estimate
	})
	handler := limit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := httplimit.Settle(r.Context(), generate(w, r)); err != nil {
			log.Print(err)
		}
	}))

	show(handler, httptest.NewRequest(http.MethodPost, "/", nil))
	show(handler, httptest.NewRequest(http.MethodPost, "/", nil))
	// Output:
	// 200 "tokens";r=2600;t=1000
	// 200 "tokens";r=2400;t=1200
}

func ExampleTransport() {
	thirdParty := httptest.NewServer(hello)
	lim, err := engine.New(engine.Config[string]{Limit: engine.LeakyBucket(100, time.Second)})
	if err != nil {
		log.Fatal(err)
	}
	client := &http.Client{Transport: &httplimit.Transport[string]{
		Gate: lim,
		Key:  func(r *http.Request) string { return r.URL.Host },
	}}

	response, err := client.Get(thirdParty.URL)
	if err != nil {
		log.Fatal(err)
	}
	defer thirdParty.Close()
	defer response.Body.Close()
	fmt.Println(response.Status)
	// Output: 200 OK
}
