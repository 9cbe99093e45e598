package relay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/encoding/gzip" // Exporters compress their messages.
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hmz/hmz/collector"
)

const protobufType = "application/x-protobuf"

var methods = map[string]string{
	"traces":  "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
	"logs":    "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
	"metrics": "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
}

// opaque is a message of any type: protobuf keeps the fields that it does not know as they are.
func opaque(body []byte) proto.Message {
	message := new(emptypb.Empty)
	message.ProtoReflect().SetUnknown(body)
	return message
}

// NewGRPC makes a server that takes OTLP/gRPC.
func (f *Fork) NewGRPC() *grpc.Server {
	return grpc.NewServer(grpc.MaxRecvMsgSize(MaxBody), grpc.UnknownServiceHandler(f.export))
}

func (f *Fork) export(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	signal := slices.IndexFunc(Signals, func(signal string) bool { return methods[signal] == method })
	if signal < 0 {
		return status.Error(codes.Unimplemented, "hmz takes only traces, logs and metrics")
	}

	message := opaque(nil)
	if err := stream.RecvMsg(message); err != nil {
		return err
	}
	header := http.Header{}
	sent, _ := metadata.FromIncomingContext(stream.Context())
	for name, values := range sent {
		header[http.CanonicalHeaderKey(name)] = values
	}

	header.Set("Content-Type", protobufType)
	answer := f.Take(stream.Context(), &Request{
		Signal: Signals[signal],
		Header: header,
		Body:   message.ProtoReflect().GetUnknown(),
		GRPC:   true,
	})
	switch {
	case answer.OK():
		return stream.SendMsg(opaque(answer.Body))
	case answer.status != nil:
		return answer.status.Err()
	case answer.Code >= http.StatusInternalServerError || answer.Code == http.StatusTooManyRequests:
		return status.Error(codes.Unavailable, http.StatusText(answer.Code))
	}
	return status.Error(codes.InvalidArgument, http.StatusText(answer.Code))
}

func (c *Client) sendGRPC(ctx context.Context, to Target, r *Request) (*Answer, error) {
	isJSON := strings.Contains(r.Header.Get("Content-Type"), "json")
	body, err := r.Inflated()
	if err == nil && isJSON { // Gemini CLI sends only JSON over HTTP, and gRPC takes only protobuf.
		body, err = collector.ToProtobuf(r.Signal, body)
	}
	if err != nil {
		return Refusal(http.StatusBadRequest, err), nil
	}

	conn, err := c.grpcConn(to)
	if err != nil {
		return nil, err
	}
	sent := metadata.MD{}
	for name, values := range endToEnd(r.Header) {
		if !strings.HasPrefix(name, "Content-") && !strings.HasPrefix(name, "Grpc-") && !strings.HasPrefix(name, ":") {
			sent.Set(name, values...)
		}
	}

	reply := opaque(nil)
	err = conn.Invoke(metadata.NewOutgoingContext(ctx, sent), methods[r.Signal], opaque(body), reply)
	result := status.Convert(err)

	answer := &Answer{
		Code:   httpCode(result.Code()),
		Header: http.Header{"Content-Type": {protobufType}},
		Body:   reply.ProtoReflect().GetUnknown(),
		status: result,
	}
	if !answer.OK() {
		answer.Body, _ = proto.Marshal(result.Proto()) // Only invalid UTF-8 could fail it.
	}

	if isJSON {
		answer.Header.Set("Content-Type", "application/json")
		answer.Body, _ = json.Marshal(map[string]string{"message": result.Message()}) // Strings always encode.
	}
	return answer, nil
}

// httpCode converts a gRPC code to the HTTP status that OTLP retries, or does not retry, alike.
func httpCode(code codes.Code) int {
	switch code {
	case codes.OK:
		return http.StatusOK
	case codes.Canceled, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.Unavailable, codes.DataLoss:
		return http.StatusServiceUnavailable
	case codes.ResourceExhausted:
		return http.StatusTooManyRequests
	case codes.Unauthenticated:
		return http.StatusUnauthorized
	case codes.PermissionDenied:
		return http.StatusForbidden
	}
	return http.StatusBadRequest
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func (c *Client) grpcConn(to Target) (*grpc.ClientConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.grpcConns[to]; known != nil {
		return known, nil
	}

	address, err := url.Parse(to.URL)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	transport := insecure.NewCredentials()
	if address.Scheme == "https" {
		secure, err := to.tls()
		if err != nil {
			return nil, err
		}
		transport = credentials.NewTLS(secure)
	}

	port := cmp.Or(address.Port(), defaultPorts[address.Scheme])
	conn, err := grpc.NewClient(net.JoinHostPort(address.Hostname(), port),
		grpc.WithTransportCredentials(transport), grpc.WithDisableServiceConfig())
	if err != nil {
		return nil, err
	}

	if c.grpcConns == nil {
		c.grpcConns = map[Target]*grpc.ClientConn{}
	}
	c.grpcConns[to] = conn
	return conn, nil
}
