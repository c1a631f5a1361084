package redistest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

const masterName = "weir"

// A Sentinel watches a master and its replica.
type Sentinel struct {
	Master, Replica *Server
	// Addr is the sentinel's own. It calls the master "weir".
	Addr string
}

// StartSentinel returns one that promotes the replica once the master has been silent for a time.
func StartSentinel(tb testing.TB, downAfter time.Duration) *Sentinel {
	tb.Helper()
	s := &Sentinel{Master: Start(tb)}
	master := strings.Replace(s.Master.Addr, ":", " ", 1)
	s.Replica = Start(tb, "replicaof "+master)
	awaitSync(tb, s.Replica.Client(tb))
	s.Addr = Start(tb,
		fmt.Sprintf("sentinel monitor %s %s 1", masterName, master),
		fmt.Sprintf("sentinel down-after-milliseconds %s %d", masterName, downAfter.Milliseconds()),
		fmt.Sprintf("sentinel failover-timeout %s 5000", masterName),
	).Addr
	client := closing(tb, goredis.NewSentinelClient(&goredis.Options{Addr: s.Addr}))
	Await(tb, "the sentinel to find the replica", func() bool {
		replicas := client.Replicas(tb.Context(), masterName).Val()
		return len(replicas) == 1 && replicas[0]["master-link-status"] == "ok"
	})
	return s
}

func awaitSync(tb testing.TB, replica *goredis.Client) {
	tb.Helper()
	Await(tb, "the replica to catch up", func() bool {
		return strings.Contains(replica.Info(tb.Context(), "replication").Val(), "master_link_status:up")
	})
}

func (s *Sentinel) options() *goredis.FailoverOptions {
	return &goredis.FailoverOptions{MasterName: masterName, SentinelAddrs: []string{s.Addr}}
}

// Client connects to whichever server is the master.
func (s *Sentinel) Client(tb testing.TB) *goredis.Client {
	return closing(tb, goredis.NewFailoverClient(s.options()))
}

// ClusterClient connects to both servers, and sends reads to either.
func (s *Sentinel) ClusterClient(tb testing.TB) *goredis.ClusterClient {
	options := s.options()
	options.RouteRandomly = true
	return closing(tb, goredis.NewFailoverClusterClient(options))
}
