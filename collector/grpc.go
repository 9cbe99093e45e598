package collector

import (
	"net/http"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	_ "google.golang.org/grpc/encoding/gzip" // OTLP servers must accept it.
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"

	"github.com/hmz/hmz/collector/internal/otlp"
)

// NewGRPC makes a server of OTLP/gRPC. Its methods are streams to gRPC, so it
// is stream interceptors that apply to them.
func (c *Collector) NewGRPC(options ...grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append(options, grpc.MaxRecvMsgSize(maxRequest), grpc.ForceServerCodecV2(rawCodec{}))...)
	for signal, service := range map[otlp.Signal]string{
		otlp.Traces: "trace.v1.TraceService", otlp.Logs: "logs.v1.LogsService", otlp.Metrics: "metrics.v1.MetricsService",
	} {
		// A unary handler would be called only once its request was in memory.
		export := func(_ any, stream grpc.ServerStream) error {
			stored, refused := c.receiveMessage(signal, stream)
			c.health.count(stored, refused)
			if refused != nil {
				return refused.status().Err()
			}
			return stream.SendMsg(stored.protobuf())
		}
		server.RegisterService(&grpc.ServiceDesc{
			ServiceName: "opentelemetry.proto.collector." + service,
			Streams:     []grpc.StreamDesc{{StreamName: "Export", Handler: export}},
		}, nil)
	}
	return server
}

// unseenMessage is the room taken for a message until it has arrived.
const unseenMessage = 8 << 20

func (c *Collector) receiveMessage(signal otlp.Signal, stream grpc.ServerStream) (receipt, *refusal) {
	ctx := stream.Context()
	room := room{intake: c.intake}
	defer room.leave()
	if refused := room.resize(ctx, unseenMessage); refused != nil {
		return receipt{}, refused
	}
	var body []byte
	arrived := make(chan error, 1)
	go func() { arrived <- stream.RecvMsg(&body) }() // It ends with the stream, at the latest.
	select {
	case <-time.After(patience):
		return receipt{}, new(tooSlow)
	case err := <-arrived:
		if status.Code(err) == codes.ResourceExhausted {
			return receipt{}, new(tooLarge)
		} else if err != nil {
			return receipt{}, &refusal{http.StatusBadRequest, "cannot read the message: " + err.Error()}
		}
	}
	if refused := room.resize(ctx, len(body)); refused != nil {
		return receipt{}, refused
	}
	return c.receive(ctx, export{signal: signal, encoding: otlp.Protobuf, body: body})
}

// rawCodec leaves decoding to the handler, since gRPC would answer an
// undecodable request with INTERNAL where OTLP asks for INVALID_ARGUMENT.
type rawCodec struct{}

func (rawCodec) Name() string { return "proto" }

func (rawCodec) Marshal(reply any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(reply.([]byte))}, nil
}

func (rawCodec) Unmarshal(data mem.BufferSlice, into any) error {
	*into.(*[]byte) = data.Materialize()
	return nil
}
