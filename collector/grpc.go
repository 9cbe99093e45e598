package collector

import (
	"context"
	"net/http"
	"strings"
	"time"

	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	_ "google.golang.org/grpc/encoding/gzip" // OTLP servers must accept it.
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"

	"github.com/hmz/hmz/collector/internal/otlp"
)

// An Admitter is asked before a call's message is read. It gives the call its context, or refuses it with a status.
type Admitter func(context.Context) (context.Context, error)

// NewGRPC makes a server of OTLP/gRPC, to whose methods no interceptor applies.
func (c *Collector) NewGRPC(admit Admitter, options ...grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append(options, grpc.MaxRecvMsgSize(maxRequest), grpc.ForceServerCodecV2(rawCodec{}))...)
	for signal, service := range map[otlp.Signal]string{
		otlp.Traces:  "trace.v1.TraceService",
		otlp.Logs:    "logs.v1.LogsService",
		otlp.Metrics: "metrics.v1.MetricsService",
	} {
		// A unary handler would be called only once its request was in memory.
		export := func(_ any, stream grpc.ServerStream) error {
			ctx, err := admit(stream.Context())
			if err != nil {
				return err
			}
			stored, failure := c.receiveMessage(ctx, signal, stream)
			c.health.count(stored, failure)
			if failure != nil {
				return failure.status().Err()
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

// unseenMessage is the bytes reserved for a message until it has arrived.
const unseenMessage = 8 << 20

func (c *Collector) receiveMessage(ctx context.Context, signal otlp.Signal, stream grpc.ServerStream) (exportResult, *requestError) {
	address := ""
	if p, known := peer.FromContext(ctx); known {
		address = p.Addr.String()
	}
	from := c.originAt(ctx, address, func(name string) string { return strings.Join(metadata.ValueFromIncomingContext(ctx, name), ",") })
	reserved := c.limiter.open(from.account)
	defer reserved.release()
	if failure := reserved.resize(ctx, unseenMessage); failure != nil {
		return exportResult{}, failure
	}
	var body []byte
	arrived := make(chan error, 1)
	go func() { arrived <- stream.RecvMsg(&body) }() // It ends with the stream, at the latest.
	select {
	case <-time.After(readTimeout):
		return exportResult{}, new(tooSlow)
	case err := <-arrived:
		if status.Code(err) == codes.ResourceExhausted {
			return exportResult{}, new(tooLarge)
		} else if err != nil {
			return exportResult{}, &requestError{http.StatusBadRequest, "cannot read the message: " + err.Error()}
		}
	}
	if failure := reserved.resize(ctx, len(body)); failure != nil {
		return exportResult{}, failure
	}
	return c.receive(ctx, export{signal: signal, encoding: otlp.Protobuf, body: body, from: from})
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
