package redis_test

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/prefetch"
	"github.com/weir/weir/engine/prefetch/redis"
	"github.com/weir/weir/fuzz/redistest"
)

func TestBracesDoNotChooseAClustersServer(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t, 3)
	keysSpread(t, cluster.Client(t), cluster.Masters)
}

func TestBracesDoNotChooseARingsServer(t *testing.T) {
	t.Parallel()
	ring := redistest.StartRing(t, 3)
	keysSpread(t, ring.Client(t), ring)
}

func keysSpread(t *testing.T, client goredis.UniversalClient, servers []*redistest.Server) {
	lim := open(t, engine.Config[string]{Name: "{api}", Limit: parse(t, "1/d"), Authority: redis.New(client, redis.Options{}), Prefetch: exact})
	keys, allowed := make([]string, 600), make([]bool, 600)
	for i := range keys {
		keys[i] = fmt.Sprint("{tenant}", i)
	}
	lim.AllowBatch(keys, allowed)
	total := 0
	for _, s := range servers {
		held := len(s.Client(t).Keys(t.Context(), "*[^s]").Val()) // all but the list of nodes
		if total += held; held < 150 {
			t.Errorf("%s holds %d of 600 keys, want about a third", s.Addr, held)
		}
	}
	equal(t, "keys on all servers", total, len(keys))
}

func TestAClusterBehindOneAddressIsChargedOnce(t *testing.T) {
	t.Parallel()
	client := redistest.StartCluster(t, 1).Masters[0].Client(t)
	// Of 513 keys the last has a call to itself, which is not refused.
	for _, keys := range []int{2, 513} {
		a := redis.New(client, redis.Options{Prefix: strconv.Itoa(keys)})
		allLeave(t, a, takeEach(keys, 10), 90)
		allLeave(t, a, takeEach(keys, 10), 80)
	}
}

func TestAKeyKeepsItsUsageThroughResharding(t *testing.T) {
	t.Parallel()
	ctx, cluster := t.Context(), redistest.StartCluster(t, 2)
	a, key := redis.New(cluster.Client(t), redis.Options{}), redisKey("0")
	slot := cluster.Masters[0].Client(t).ClusterKeySlot(ctx, key).Val()
	from, to := cluster.Masters[slot/8192], cluster.Masters[1-slot/8192]
	source, target := from.Client(t), to.Client(t)
	// The key is asked for twice, and among others that stay where they are.
	batch, remaining := append(takeEach(20, 0), take(hundred, "0", 4), take(hundred, "0", 6)), int64(100)
	charge := func(when string) {
		t.Helper()
		remaining -= 10
		equal(t, "remaining "+when, exchange(t, a, batch...)[len(batch)-1].Remaining, remaining)
	}
	charge("at first")

	must(t, target.Do(ctx, "cluster", "setslot", slot, "importing", from.ID(t)).Err())
	must(t, source.Do(ctx, "cluster", "setslot", slot, "migrating", to.ID(t)).Err())
	charge("before the key has moved")

	host, port, _ := net.SplitHostPort(to.Addr)
	must(t, source.Do(ctx, "migrate", host, port, key, 0, 60_000).Err())
	says(t, source.Exists(ctx, key).Err(), "ASK")
	must(t, target.ScriptFlush(ctx).Err())
	charge("after ASK and NOSCRIPT")
	charge("after ASK")

	must(t, target.Do(ctx, "cluster", "setslot", slot, "node", to.ID(t)).Err())
	redistest.Await(t, "the slot to move", func() bool {
		_ = source.Do(ctx, "cluster", "setslot", slot, "node", to.ID(t)) // it may have heard already
		return strings.HasPrefix(fmt.Sprint(source.Exists(ctx, key).Err()), "MOVED")
	})
	charge("after MOVED")
	charge("at last")
}

func TestAnExchangeIsRepeatedThoughAnotherFoundTheClusterFirst(t *testing.T) {
	t.Parallel()
	client := redistest.StartCluster(t, 1).Masters[0].Client(t)
	a, overtaken := redis.New(client, redis.Options{}), false
	client.AddHook(pipelineHook(func(next goredis.ProcessPipelineHook) goredis.ProcessPipelineHook {
		return func(ctx context.Context, commands []goredis.Cmder) error {
			if !overtaken {
				overtaken = true
				_ = a.Exchange(ctx, takeEach(2, 10), make([]prefetch.Reply, 2))
			}
			return next(ctx, commands)
		}
	}))
	allLeave(t, a, takeEach(2, 10), 80)
}

func TestARefusedRequestIsNotRepeatedAfterALaterOneForItsKey(t *testing.T) {
	t.Parallel()
	a := redis.New(redistest.StartCluster(t, 1).Masters[0].Client(t), redis.Options{})
	// The last has a call to itself, which is not refused.
	replies := try(t, a, append(takeEach(512, 10), take(hundred, "0", 1))...)
	says(t, replies[0].Err, "CROSSSLOT")
	equal(t, "what the others left", [2]int64{replies[1].Remaining, replies[512].Remaining}, [2]int64{90, 99})
}

func TestAnExchangeWaitsForItsSlowestServer(t *testing.T) {
	t.Parallel()
	client := redistest.StartRing(t, 2).Client(t)
	a := redis.New(client, redis.Options{})
	first, err := client.GetShardClientForKey(redisKey("0"))
	must(t, err)
	// Only the other server has yet to be connected to, and sent the script.
	exchange(t, a, take(hundred, "0", 0))
	answered := make(chan struct{})
	release := sync.OnceFunc(func() { close(answered) })
	must(t, client.ForEachShard(t.Context(), func(_ context.Context, shard *goredis.Client) error {
		shard.AddHook(pipelineHook(func(next goredis.ProcessPipelineHook) goredis.ProcessPipelineHook {
			return func(ctx context.Context, commands []goredis.Cmder) error {
				if shard == first {
					defer release()
				} else {
					<-answered
				}
				return next(ctx, commands)
			}
		}))
		return nil
	}))
	allLeave(t, a, takeEach(50, 10), 90)
}
