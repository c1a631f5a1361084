package grpclimit_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/weir/weir/engine/grpclimit"
	"github.com/weir/weir/engine/httplimit"
	check "github.com/weir/weir/engine/internal/adaptertest"
	"github.com/weir/weir/engine/rules"
)

const pushback = "grpc-retry-pushback-ms"

// The policy's own backoff is far too short, so only the pushback can make a retry pass.
var retrying = grpc.WithDefaultServiceConfig(`{"methodConfig": [{"name": [{}], "retryPolicy": {"maxAttempts": 2,
	"initialBackoff": "0.000001s", "maxBackoff": "0.000001s", "backoffMultiplier": 1, "retryableStatusCodes": ["RESOURCE_EXHAUSTED"]}}]}`)

func TestADenialHasItsWaitTwice(t *testing.T) {
	clock := check.Clock()
	client := connect(t, tcp, check.Open(t, "1/s", config{Name: "api", Clock: clock}), grpclimit.ByPeer, grpclimit.Options{})
	var header, trailer metadata.MD
	check.Must(client.EmptyCall(t.Context(), new(pb.Empty), grpc.Trailer(&trailer)))
	check.Equal(t, "an admitted call's trailers", len(trailer), 0)

	clock.Advance(time.Microsecond)
	_, err := client.EmptyCall(t.Context(), new(pb.Empty), grpc.Header(&header), grpc.Trailer(&trailer))
	check.Fails(t, err, "ResourceExhausted", `"api" is used up`)
	check.Equal(t, "RetryInfo", status.Convert(err).Details()[0].(*errdetails.RetryInfo).GetRetryDelay().AsDuration(), time.Second-time.Microsecond)
	check.Equal(t, "the metadata", fmt.Sprint(len(header), trailer[pushback]), "0 [1000]")
}

func TestARetryPolicyObeysThePushback(t *testing.T) {
	lim := check.Open(t, "5/s burst=1", config{})
	client := connect(t, tcp, lim, grpclimit.ByPeer, grpclimit.Options{}, retrying)
	for range 2 {
		_, err := client.EmptyCall(t.Context(), new(pb.Empty))
		check.Equal(t, "a call", err, nil)
		_, err = check.Must(client.StreamingOutputCall(t.Context(), new(pb.StreamingOutputCallRequest))).Recv()
		check.Equal(t, "a stream", err, nil)
	}
	check.Equal(t, "any was denied at first", lim.Stats().Denied > 0, true)

	never := check.Open(t, "0/s", config{})
	_, err := connect(t, tcp, never, grpclimit.ByPeer, grpclimit.Options{}, retrying).EmptyCall(t.Context(), new(pb.Empty))
	check.Fails(t, err, "never admits")
	check.Equal(t, "attempts at what can never pass", never.Stats().Denied, 1)
}

func TestMetadataDoesNotGrowOverAStream(t *testing.T) {
	const messages = 100_000
	for _, policy := range []grpclimit.Messages{grpclimit.PaceMessages, grpclimit.DenyMessages} {
		lim := check.Open(t, "100001/d", config{Clock: check.Clock()})
		var header, trailer metadata.MD
		taken, err := upload(t.Context(), connect(t, tcp, lim, grpclimit.ByPeer, grpclimit.Options{Messages: policy}), messages, grpc.Header(&header), grpc.Trailer(&trailer))
		check.Equal(t, "the stream", fmt.Sprint(taken, err, lim.Stats().Admitted), "100000 <nil> 100001")
		check.Equal(t, "its metadata", fmt.Sprint(header, trailer), "map[content-type:[application/grpc]] map[]")
	}
}

func TestAStreamIsRefusedOnce(t *testing.T) {
	lim := check.Open(t, "10/10s", config{Clock: check.Clock()})
	var trailer metadata.MD
	_, err := upload(t.Context(), connect(t, tcp, lim, grpclimit.ByPeer, grpclimit.Options{Messages: grpclimit.DenyMessages}), 500, grpc.Trailer(&trailer))
	check.Equal(t, "the end", fmt.Sprint(status.Code(err), trailer[pushback], lim.Stats().Admitted), "ResourceExhausted [1000] 10")
}

func TestMessagesAreFreeOrPaced(t *testing.T) {
	for policy, want := range map[grpclimit.Messages]time.Duration{grpclimit.FreeMessages: 0, grpclimit.PaceMessages: 20 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			client, start := connect(t, inMemory, check.Open(t, "1/s", config{}), grpclimit.ByPeer, grpclimit.Options{Messages: policy}), time.Now()
			check.Equal(t, "messages", check.Must(upload(t.Context(), client, 20)), 20)
			check.Equal(t, "the time", time.Since(start), want)

			time.Sleep(time.Second) // a stream from the server is one call, and its request is no message
			check.Must(check.Must(client.StreamingOutputCall(t.Context(), new(pb.StreamingOutputCallRequest))).Recv())
			check.Equal(t, "the time", time.Since(start), want+time.Second)
		})
	}
}

func TestALeakyBucketDelaysACallUpToItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, start := connect(t, inMemory, check.Open(t, "1/s leaky-bucket", config{}), grpclimit.ByPeer, grpclimit.Options{}), time.Now()
		check.Must(client.EmptyCall(t.Context(), new(pb.Empty)))
		check.Must(client.EmptyCall(t.Context(), new(pb.Empty)))
		hurried, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		_, err := client.EmptyCall(hurried, new(pb.Empty))
		check.Equal(t, "the third", status.Code(err), codes.ResourceExhausted)
		check.Equal(t, "the time", time.Since(start), time.Second)
	})
}

func TestAHandlerSettlesItsCost(t *testing.T) {
	lim := check.Open(t, "100/h", config{Clock: check.Clock()})
	client := connect(t, tcp, lim, grpclimit.ByPeer, grpclimit.Options{Cost: func(_ context.Context, _ string, m proto.Message) int64 {
		return int64(m.(*pb.SimpleRequest).GetResponseSize())
	}})
	for i, want := range []codes.Code{codes.OK, codes.OK, codes.ResourceExhausted} {
		_, err := client.UnaryCall(t.Context(), &pb.SimpleRequest{ResponseSize: 90, Payload: &pb.Payload{Body: make([]byte, 10)}})
		check.Equal(t, fmt.Sprint("call ", i), status.Code(err), want)
	}
	_, err := client.UnaryCall(t.Context(), &pb.SimpleRequest{ResponseSize: -1})
	check.Equal(t, "a negative cost", status.Code(err), codes.Internal)
}

func TestARuleFileLimitsCalls(t *testing.T) {
	set := check.Must(rules.New(strings.NewReader(`
rules:
  - name: empty
    match: {host: api.test, path: /grpc.testing.TestService/EmptyCall}
    key: header:x-key
    limit: 1/h`), rules.Options{Clients: check.Must(httplimit.NewClients(httplimit.ClientOptions{ProxyCount: 1}))}))
	client := connect(t, tcp, set, grpclimit.AsHTTP(httplimit.Request), grpclimit.Options{})
	for _, pair := range [][]string{{"x-key", "a"}, {"x-key", "b"}, {"x-forwarded-for", "192.0.2.1"}, {"x-forwarded-for", "192.0.2.2"}} {
		ctx := metadata.AppendToOutgoingContext(t.Context(), pair...)
		for _, want := range []codes.Code{codes.OK, codes.ResourceExhausted} {
			_, err := client.EmptyCall(ctx, new(pb.Empty))
			check.Equal(t, pair[1], status.Code(err), want)
		}
		check.Must(upload(ctx, client, 1))
	}
}

func TestAPeersKeyIsThatOfHTTP(t *testing.T) {
	for address, want := range map[net.Addr]string{
		&net.TCPAddr{IP: net.ParseIP("192.0.2.1"), Port: 1}:           "192.0.2.1",
		&net.TCPAddr{IP: net.ParseIP("2001:db8::7"), Zone: "eth0"}:    "2001:db8::",
		&net.UDPAddr{IP: net.ParseIP("2001:db8:0:1::7"), Port: 50051}: "2001:db8:0:1::",
		&net.UnixAddr{Name: "@"}:                                      "invalid IP",
	} {
		ctx := peer.NewContext(t.Context(), &peer.Peer{Addr: address})
		check.Equal(t, "ByPeer", grpclimit.ByPeer(ctx, "").Client.String(), want)
		check.Equal(t, "AsHTTP", grpclimit.AsHTTP(httplimit.By())(ctx, "").Client.String(), want)
	}
}
