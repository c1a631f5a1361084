// Package serve is the command "weir serve": a limiting reverse proxy, or an endpoint that
// another proxy asks.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/metrics"
	"github.com/weir/weir/engine/rules"
)

const heapFloorBytes = 32 << 20

// A Config is the command's flags.
type Config struct {
	// Listen and Admin are "" for their defaults.
	Listen, Admin string
	// Upstream is nil to answer for another proxy.
	Upstream *url.URL
	// Limit is used if there is no RuleFile.
	Limit      engine.Limit
	RuleFile   string
	Rules      rules.Options
	Redis      string
	DenyStatus int
	Fields     httplimit.Fields

	SaveEvery, Timeout, Grace time.Duration
	Log                       *slog.Logger
}

// Check reads the rules, and neither connects nor listens.
func Check(cfg Config, stdout io.Writer) error {
	if cfg.Redis != "" {
		client, err := redisClient(cfg.Redis)
		if err != nil {
			return err
		}
		client.Close()
		cfg.Redis, cfg.Rules.Authority = "", engine.NewLocalAuthority(engine.PortableClock{})
	}
	k, err := newKeeper(cfg)
	if err != nil {
		return err
	}
	defer k.close()
	_, err = fmt.Fprintf(stdout, "weir would enforce %s.\n", k.describe())
	return err
}

// Run serves until the context ends, and then lets requests finish and saves the state.
func Run(ctx context.Context, cfg Config, reloads <-chan os.Signal, stdout io.Writer) error {
	// A second copy of the command stops here, before it has touched the state file.
	public, err := listen("--listen", cfg.Listen, DefaultListen)
	if err != nil {
		return err
	}
	defer public.Close()
	var private net.Listener
	if cfg.Admin != "off" {
		if private, err = listen("--admin", cfg.Admin, DefaultAdmin); err != nil {
			return err
		}
		defer private.Close()
		cfg.Rules.TopKeys = true
	}
	k, err := newKeeper(cfg)
	if err != nil {
		return err
	}
	defer k.close()
	if err := k.save(); err != nil { // now, and not when the usage is about to be lost
		return err
	}

	// With few keys the heap is so small that the collector would run every few thousand requests.
	// Memory that is never touched spaces its runs out, and takes no pages.
	defer runtime.KeepAlive(make([]byte, heapFloorBytes))

	failures := make(chan error, 2)
	start := func(l net.Listener, h http.Handler) *http.Server {
		server := newServer(h, cfg)
		go func() { failures <- server.Serve(impatientListener{l, cfg.Timeout}) }()
		return server
	}
	gateway := start(public, handler(cfg, k))
	fmt.Fprintf(stdout, "weir is listening on %s, and enforces %s.\n", urlOf(public), k.describe())
	if private != nil {
		defer start(private, admin(ctx, k, private.Addr())).Close()
		fmt.Fprintf(stdout, "Its metrics are at %s/metrics\n", urlOf(private))
	}
	if cfg.Upstream == nil {
		fmt.Fprintf(stdout, "Try: curl -s -o /dev/null -w '%%{http_code} ' '%s/[1-25]'\n", urlOf(public))
	}

	err = k.tend(ctx, reloads, failures)
	_ = k.save() // a supervisor may kill the process before the grace ends; the last save reports a failure
	cfg.Log.Info("shutting down")
	return errors.Join(err, drain(gateway, cfg), k.save())
}

func handler(cfg Config, k *keeper) http.Handler {
	limit := httplimit.Middleware(metrics.Timed(k.collector, k.set), httplimit.Request,
		httplimit.Options{DenyStatus: cfg.DenyStatus, Fields: cfg.Fields})
	if cfg.Upstream != nil {
		return limit(reverseProxy(cfg))
	}
	return asOriginal(cfg, limit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
}

// drain cuts off what has not finished in time.
func drain(server *http.Server, cfg Config) error {
	ctx, cancel := context.WithTimeout(context.Background(), cfg.Grace)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	cfg.Log.Warn("cutting off the requests that have not finished", "grace", cfg.Grace)
	return server.Close()
}
