package grpclimit_test

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/test/bufconn"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/grpclimit"
	"github.com/weir/weir/engine/httplimit"
	check "github.com/weir/weir/engine/internal/adaptertest"
)

type config = engine.Config[httplimit.Key]

type service struct {
	pb.UnimplementedTestServiceServer
}

func (service) EmptyCall(context.Context, *pb.Empty) (*pb.Empty, error) { return new(pb.Empty), nil }

// UnaryCall settles at the size of its payload.
func (service) UnaryCall(ctx context.Context, r *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	return new(pb.SimpleResponse), grpclimit.Settle(ctx, int64(len(r.GetPayload().GetBody())))
}

func (service) StreamingOutputCall(_ *pb.StreamingOutputCallRequest, s pb.TestService_StreamingOutputCallServer) error {
	return s.Send(new(pb.StreamingOutputCallResponse))
}

// StreamingInputCall counts messages. It ignores a failure a hundred times, as a careless handler might.
func (service) StreamingInputCall(s pb.TestService_StreamingInputCallServer) error {
	for count, failures := int32(0), 0; ; {
		switch _, err := s.Recv(); {
		case errors.Is(err, io.EOF):
			return s.SendAndClose(&pb.StreamingInputCallResponse{AggregatedPayloadSize: count})
		case err == nil:
			count++
		case failures == 100:
			return err
		default:
			failures++
		}
	}
}

// A network gives a server its listener, and a client the way to it.
type network func() (net.Listener, func(context.Context, string) (net.Conn, error))

func tcp() (net.Listener, func(context.Context, string) (net.Conn, error)) {
	l := check.Must(net.Listen("tcp", "127.0.0.1:0"))
	return l, func(context.Context, string) (net.Conn, error) { return net.Dial("tcp", l.Addr().String()) }
}

// inMemory is for a bubble, where time stands still during real I/O.
func inMemory() (net.Listener, func(context.Context, string) (net.Conn, error)) {
	l := bufconn.Listen(1 << 16)
	return l, func(ctx context.Context, _ string) (net.Conn, error) { return l.DialContext(ctx) }
}

func connect[K any](t *testing.T, n network, gate engine.Gate[K], key grpclimit.KeyFunc[K], o grpclimit.Options, more ...grpc.DialOption) pb.TestServiceClient {
	server := grpc.NewServer(grpc.UnaryInterceptor(grpclimit.Unary(gate, key, o)), grpc.StreamInterceptor(grpclimit.Stream(gate, key, o)))
	pb.RegisterTestServiceServer(server, service{})
	listener, dial := n()
	go server.Serve(listener) //nolint:errcheck // it ends with Stop
	t.Cleanup(server.Stop)
	conn := check.Must(grpc.NewClient("passthrough:///api.test",
		append(more, grpc.WithContextDialer(dial), grpc.WithTransportCredentials(insecure.NewCredentials()))...))
	t.Cleanup(func() { conn.Close() })
	return pb.NewTestServiceClient(conn)
}

// upload returns how many of that many messages the server took.
func upload(ctx context.Context, client pb.TestServiceClient, messages int, options ...grpc.CallOption) (int32, error) {
	stream := check.Must(client.StreamingInputCall(ctx, options...))
	for i := 0; i < messages && stream.Send(new(pb.StreamingInputCallRequest)) == nil; {
		i++
	}
	response, err := stream.CloseAndRecv()
	return response.GetAggregatedPayloadSize(), err
}
