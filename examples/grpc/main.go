// Grpc limits each client of a gRPC server, over its calls and streams together.
package main

import (
	"log"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/grpclimit"
	"github.com/weir/weir/engine/httplimit"
)

func main() {
	lim, err := engine.New(engine.Config[httplimit.Key]{Limit: engine.TokenBucket(100, time.Minute)})
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer(
		grpc.ChainUnaryInterceptor(grpclimit.Unary(lim, grpclimit.ByPeer, grpclimit.Options{})),
		grpc.ChainStreamInterceptor(grpclimit.Stream(lim, grpclimit.ByPeer, grpclimit.Options{})),
	)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())

	listener, err := net.Listen("tcp", "127.0.0.1:50051")
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(server.Serve(listener))
}
