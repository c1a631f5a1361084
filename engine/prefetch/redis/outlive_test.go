//go:build race

package redis_test

import (
	"context"
	"errors"
	"net"
	"runtime"
	"sync"
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"github.com/weir/weir/engine/prefetch/redis"
)

// The race detector is the only judge of this. No connection is made.
func TestAnAttemptThatOutlivesItsCallerSharesNothingWithIt(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	errNoServer := errors.New("no server")
	dial := func(context.Context, string, string) (net.Conn, error) { return nil, errNoServer }
	// Waiting for the caller would order the two, and hide a race.
	dawdle := func() {
		for range 20 {
			runtime.Gosched()
		}
	}
	one := goredis.NewClient(&goredis.Options{Dialer: dial})
	one.AddHook(pipelineHook(func(goredis.ProcessPipelineHook) goredis.ProcessPipelineHook {
		return func(context.Context, []goredis.Cmder) error { dawdle(); return nil }
	}))
	cluster := goredis.NewClusterClient(&goredis.ClusterOptions{
		Dialer:       dial,
		ClusterSlots: func(context.Context) ([]goredis.ClusterSlot, error) { dawdle(); return nil, errNoServer },
	})
	for _, client := range []goredis.UniversalClient{one, cluster} {
		defer client.Close()
		for range 20 {
			a := redis.New(client, redis.Options{})
			var all sync.WaitGroup
			for range 2 {
				all.Go(func() { _, _ = a.Heartbeat(ended, "api", "node", exact.Timeout); dawdle(); dawdle() })
			}
			all.Wait()
		}
	}
}
