// Gin limits each client's requests to one group of a gin router. To limit them all, wrap the
// router, which is an http.Handler.
package main

import (
	"log"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
)

// forGin adapts net/http middleware.
func forGin(middleware func(http.Handler) http.Handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		middleware(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			c.Request = r
			c.Next()
		})).ServeHTTP(c.Writer, c.Request)
		c.Abort() // the handlers have run, or must not
	}
}

func newRouter(gate engine.Gate[httplimit.Key]) http.Handler {
	router := gin.New()
	api := router.Group("/api", forGin(httplimit.Middleware(gate, httplimit.By(httplimit.Address()), httplimit.Options{})))
	api.GET("/hello", func(c *gin.Context) { c.String(http.StatusOK, "hello\n") })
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
