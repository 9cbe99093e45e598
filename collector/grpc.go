package collector

import (
	"context"
	"strings"

	"google.golang.org/grpc"
	_ "google.golang.org/grpc/encoding/gzip" // OTLP servers must accept it.
	"google.golang.org/grpc/mem"

	"github.com/hmz/hmz/collector/internal/otlp"
)

// NewGRPC makes a server of OTLP/gRPC.
func (c *Collector) NewGRPC(options ...grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append(options, grpc.MaxRecvMsgSize(maxRequest), grpc.ForceServerCodecV2(rawCodec{}))...)
	for signal, service := range map[otlp.Signal]string{
		otlp.Traces: "trace.v1.TraceService", otlp.Logs: "logs.v1.LogsService", otlp.Metrics: "metrics.v1.MetricsService",
	} {
		export := func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
			var body []byte
			if err := decode(&body); err != nil {
				return nil, err
			}
			leave, refused := c.intake.admit(ctx, len(body))
			var stored receipt
			if refused == nil {
				defer leave()
				stored, refused = c.receive(ctx, signal, otlp.Protobuf, body)
			}
			if c.health.count(stored, refused); refused != nil {
				refused.reason = strings.ToValidUTF8(refused.reason, "?")
				return nil, refused.status().Err()
			}
			return stored.protobuf(), nil
		}
		server.RegisterService(&grpc.ServiceDesc{
			ServiceName: "opentelemetry.proto.collector." + service,
			Methods:     []grpc.MethodDesc{{MethodName: "Export", Handler: export}},
		}, nil)
	}
	return server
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
