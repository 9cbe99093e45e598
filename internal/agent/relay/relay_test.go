package relay_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/hmz/hmz/internal/agent/relay"
)

// company takes logs by gRPC, and refuses those of any team but one.
type company struct {
	plogotlp.UnimplementedGRPCServer
	got chan string
}

func (c *company) Export(ctx context.Context, request plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	sent, _ := metadata.FromIncomingContext(ctx)
	if fmt.Sprint(sent["x-team"], sent["x-hmz-key"]) != "[payments] []" {
		return plogotlp.NewExportResponse(), status.Error(codes.Unauthenticated, "who?")
	}
	c.got <- request.Logs().ResourceLogs().At(0).SchemaUrl()
	return plogotlp.NewExportResponse(), nil
}

func serve(t *testing.T, server *grpc.Server) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestRequestsReachACollectorThatTakesGRPCByEitherProtocol(t *testing.T) {
	theirs := &company{got: make(chan string, 3)}
	server := grpc.NewServer()
	plogotlp.RegisterGRPCServer(server, theirs)
	var recorded atomic.Int64
	fork := &relay.Fork{
		Route:  relay.Route{"logs": {URL: "http://" + serve(t, server) + "/v1/logs", GRPC: true}},
		Client: new(relay.Client),
		Warn:   func(error) {},
		Record: func(context.Context, *relay.Request) (*relay.Answer, error) {
			recorded.Add(1)
			return &relay.Answer{Code: http.StatusOK}, nil
		},
	}
	defer fork.Client.Close()

	request := plogotlp.NewExportRequest()
	request.Logs().ResourceLogs().AppendEmpty().SetSchemaUrl("mark")
	body, _ := request.MarshalProto()
	for team, want := range map[string]int{"payments": http.StatusOK, "other": http.StatusUnauthorized} {
		header := http.Header{"Content-Type": {"application/x-protobuf"}, "X-Team": {team}, "X-Hmz-Key": {"ours"}}
		if answer := fork.Take(t.Context(), &relay.Request{Signal: "logs", Header: header, Body: body}); answer.Code != want {
			t.Errorf("by HTTP, %s gets %d %s", team, answer.Code, answer.Body)
		}
	}

	body, _ = request.MarshalJSON()
	header := http.Header{"Content-Type": {"application/json"}, "X-Team": {"payments"}}
	if answer := fork.Take(t.Context(), &relay.Request{Signal: "logs", Header: header, Body: body}); !answer.OK() ||
		!json.Valid(answer.Body) {
		t.Errorf("as JSON it gets %d %s", answer.Code, answer.Body)
	}

	conn, err := grpc.NewClient(serve(t, fork.NewGRPC()), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	for team, want := range map[string]codes.Code{"payments": codes.OK, "other": codes.Unauthenticated} {
		if _, err := plogotlp.NewGRPCClient(conn).Export(metadata.AppendToOutgoingContext(t.Context(), "x-team", team),
			request); status.Code(err) != want {
			t.Errorf("by gRPC, %s gets %v", team, err)
		}
	}
	if len(theirs.got) != 3 || <-theirs.got+<-theirs.got+<-theirs.got != "markmarkmark" || recorded.Load() != 5 {
		t.Errorf("hmz recorded %d", recorded.Load())
	}
}
