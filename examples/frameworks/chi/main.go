// Chi limits each client's requests about each project, in a chi router.
package main

import (
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
)

func newRouter(gate engine.Gate[httplimit.Key]) http.Handler {
	key := httplimit.By(httplimit.Address(), httplimit.PathValue("project"))
	router := chi.NewRouter()
	// With runs after routing, when the path's values are known. Use runs before it.
	router.With(httplimit.Middleware(gate, key, httplimit.Options{})).
		Get("/projects/{project}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") })
	return router
}

func main() {
	lim, err := engine.New(engine.Config[httplimit.Key]{Limit: engine.TokenBucket(100, time.Minute)})
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: "127.0.0.1:8080", Handler: newRouter(lim), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
