// Nethttp limits each client of a net/http server, and its logins more tightly.
package main

import (
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
)

func perClient(name string, limit engine.Limit) func(http.Handler) http.Handler {
	lim, err := engine.New(engine.Config[httplimit.Key]{Name: name, Limit: limit})
	if err != nil {
		log.Fatal(err)
	}
	return httplimit.Middleware(lim, httplimit.By(httplimit.Address()), httplimit.Options{})
}

func main() {
	hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") })
	mux := http.NewServeMux()
	mux.Handle("GET /", hello)
	mux.Handle("POST /login", perClient("login", engine.SlidingLog(5, time.Minute))(hello))

	server := &http.Server{
		Addr:              "127.0.0.1:8080",
		Handler:           perClient("all", engine.TokenBucket(100, time.Minute))(mux),
		ReadHeaderTimeout: 10 * time.Second,
	}
	log.Fatal(server.ListenAndServe())
}
