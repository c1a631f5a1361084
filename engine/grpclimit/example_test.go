package grpclimit_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/grpclimit"
	"github.com/weir/weir/engine/httplimit"
)

func Example() {
	lim, err := engine.New(engine.Config[httplimit.Key]{Limit: engine.TokenBucket(100, time.Second)})
	if err != nil {
		log.Fatal(err)
	}
	key := grpclimit.AsHTTP(httplimit.By(httplimit.Bearer(), httplimit.Route())) // or grpclimit.ByPeer
	server := grpc.NewServer(
		grpc.ChainUnaryInterceptor(grpclimit.Unary(lim, key, grpclimit.Options{})),
		grpc.ChainStreamInterceptor(grpclimit.Stream(lim, key, grpclimit.Options{Messages: grpclimit.PaceMessages})),
	)
	server.Stop()
	// Output:
}

func ExampleSettle() {
	lim, err := engine.New(engine.Config[string]{Limit: engine.TokenBucket(3600, time.Hour)})
	if err != nil {
		log.Fatal(err)
	}
	byMethod := func(_ context.Context, method string) string { return method } // a key of your own
	limit := grpclimit.Unary(lim, byMethod, grpclimit.Options{
		Cost: func(context.Context, string, proto.Message) int64 { return 1000 }, // an estimate
	})
	generate := func(ctx context.Context, _ any) (any, error) { return nil, grpclimit.Settle(ctx, 3600) }

	for range 2 {
		_, err := limit(context.Background(), nil, &grpc.UnaryServerInfo{FullMethod: "/model.Text/Generate"}, generate)
		fmt.Println(status.Code(err))
	}
	// Output:
	// OK
	// ResourceExhausted
}
