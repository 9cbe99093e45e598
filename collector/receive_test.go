package collector_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	rpc "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const (
	asJSON     = "application/json"
	asProtobuf = "application/x-protobuf"
	limit      = 64 << 20
)

func export(t testing.TB, json string) ptraceotlp.ExportRequest {
	request := ptraceotlp.NewExportRequest()
	must(t, request.UnmarshalJSON([]byte(json)))
	return request
}

func protobuf(t testing.TB, json string) string {
	body, err := export(t, json).MarshalProto()
	must(t, err)
	return string(body)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

// post sends a body of unstated length, as a chunked one is.
func post(c *collector.Collector, media, coding string, body io.Reader) *httptest.ResponseRecorder {
	mux := http.NewServeMux()
	reply := httptest.NewRecorder()
	c.RegisterHTTP(mux)
	request := httptest.NewRequest(http.MethodPost, "/v1/traces", io.MultiReader(body))
	request.Header = http.Header{"Content-Type": {media}, "Content-Encoding": {coding}}
	mux.ServeHTTP(reply, request)
	return reply
}

func TestHTTPTakesEveryEncodingAndCountsARepeatOnce(t *testing.T) {
	m := hmztest.New(t)
	long := batch("a", 7) + strings.Repeat(" ", 1<<20)
	for _, c := range [][4]string{
		{asJSON + "; charset=utf-8", "", long, "{}"}, {asJSON, "gzip", gzipped(long), "{}"}, {asJSON, "", "{}", "{}"}, {asJSON, "", "\ufeff" + long, "{}"},
		{asProtobuf, "", protobuf(t, long), ""}, {asProtobuf, "gzip", gzipped(protobuf(t, long)), ""}, {asProtobuf, "", "", ""},
	} {
		reply := post(m.Collector, c[0], c[1], strings.NewReader(c[2]))
		if reply.Code != http.StatusOK || reply.Body.String() != c[3] || !strings.HasPrefix(c[0], reply.Header().Get("Content-Type")) {
			t.Errorf("%s %s: %d %v %s", c[0], c[1], reply.Code, reply.Header(), reply.Body)
		}
		m.Restart()
		expectOutput(t, m, 7)
	}
}

func TestHTTPRefusesWithAStatusThatNamesTheCause(t *testing.T) {
	t.Parallel()
	m := hmztest.New(t)
	good := batch("a", 7)
	cases := []struct {
		media, coding, body string
		code                int
		cause               string
	}{
		{asJSON, "", good[:50], 400, "not valid JSON"},
		{asJSON, "", `{"resourceSpans":7}`, 400, "not OTLP JSON"},
		{asJSON, "", strings.Repeat("[", 1<<20), 400, "nested deeper than 256"},
		{asProtobuf, "", protobuf(t, good)[:50], 400, "not OTLP protobuf"},
		{asJSON, "gzip", good, 400, "not gzip"},
		{asJSON, "gzip", gzipped(good)[:50], 400, "cannot read the body"},
		{asJSON, "br", good, 415, "Content-Encoding"},
		{"text/plain", "", good, 415, "Content-Type"},
		{asProtobuf, "gzip", strings.Repeat(gzipped(strings.Repeat(" ", limit/64)), 65), 413, "64 MiB"},
	}
	for _, c := range cases {
		reply := post(m.Collector, c.media, c.coding, strings.NewReader(c.body))
		unmarshal := protojson.Unmarshal
		if c.media == asProtobuf {
			unmarshal = proto.Unmarshal
		}
		var why rpc.Status
		if err := unmarshal(reply.Body.Bytes(), &why); err != nil || reply.Code != c.code || !strings.Contains(why.Message, c.cause) {
			t.Errorf("want %d %s: got %d %s, %v", c.code, c.cause, reply.Code, reply.Body, err)
		}
	}
	if h := m.Collector.Health(); h.Refused != int64(len(cases)) || h.Accepted+h.Commits+h.Queue != 0 {
		t.Errorf("health: %+v", h)
	}
}

func TestAnAbsurdRecordIsAPartialSuccess(t *testing.T) {
	m := hmztest.New(t)
	turn := hmztest.Turn("t", "actor", "s", 0, 9)
	body := hmztest.Traces(nil, turn.Chat("m", 1, 2, 10, 7), turn.Chat("m", 3, 4, 10, -1), turn.Chat("m", 5, 7e9, 10, 1))
	fromJSON := ptraceotlp.NewExportResponse()
	fromProtobuf := ptraceotlp.NewExportResponse()
	must(t, fromJSON.UnmarshalJSON(post(m.Collector, asJSON, "", strings.NewReader(body)).Body.Bytes()))
	must(t, fromProtobuf.UnmarshalProto(post(m.Collector, asProtobuf, "", strings.NewReader(protobuf(t, body))).Body.Bytes()))
	for _, reply := range []ptraceotlp.ExportResponse{fromJSON, fromProtobuf} {
		if partial := reply.PartialSuccess(); partial.RejectedSpans() != 2 || !strings.Contains(partial.ErrorMessage(), "1970 and 2200") {
			t.Errorf("%d rejected: %s", partial.RejectedSpans(), partial.ErrorMessage())
		}
	}
	expectOutput(t, m, 7)
	if h := m.Collector.Health(); h.Accepted != 2 || h.Rejected != 4 || h.Commits != 2 {
		t.Errorf("health: %+v", h)
	}
}

// A hookedStore appends only if its hook lets it.
type hookedStore struct {
	storage.Store
	hook func() error
}

func (s hookedStore) Append(ctx context.Context, blocks []storage.Block, cursors []storage.Cursor) error {
	if err := s.hook(); err != nil || s.Store == nil {
		return err
	}
	return s.Store.Append(ctx, blocks, cursors)
}

// breakable gives the machine a collector whose store fails while the flag is set.
func breakable(m *hmztest.Machine) *atomic.Bool {
	broken := new(atomic.Bool)
	m.Collector = collector.New(hookedStore{m.Store, func() error {
		if broken.Load() {
			return errors.New("the disk is full")
		}
		return nil
	}}, collector.Machine{Home: m.UserHome, Getenv: func(string) string { return "" }})
	return broken
}

func dial(t *testing.T, m *hmztest.Machine) *grpc.ClientConn {
	s, _ := m.Serve()
	conn, err := grpc.NewClient(s.GRPCAddress(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestAFailingStoreAsksForARetryAndRecovers(t *testing.T) {
	m := hmztest.New(t)
	broken := breakable(m)
	client := ptraceotlp.NewGRPCClient(dial(t, m))
	broken.Store(true)
	reply := post(m.Collector, asJSON, "", strings.NewReader(batch("a", 7)))
	if reply.Code != http.StatusServiceUnavailable || reply.Header().Get("Retry-After") != "1" || !strings.Contains(reply.Body.String(), "the disk is full") {
		t.Errorf("HTTP: %d %v %s", reply.Code, reply.Header(), reply.Body)
	}
	_, err := client.Export(t.Context(), export(t, batch("b", 30)))
	if s := status.Convert(err); s.Code() != codes.Unavailable || s.Details()[0].(*errdetails.RetryInfo).RetryDelay.Seconds != 1 {
		t.Errorf("gRPC: %v", err)
	}
	broken.Store(false)
	m.Post("traces", batch("a", 7))
	_, err = client.Export(t.Context(), export(t, batch("b", 30)))
	must(t, err)
	expectOutput(t, m, 37)
	if h := m.Collector.Health(); h.Deferred != 2 || h.FailedCommits != 2 || h.Accepted != 4 {
		t.Errorf("health: %+v", h)
	}
}

func TestOverloadPushesBackAndNothingIsAcknowledgedBeforeItsCommit(t *testing.T) {
	t.Parallel()
	const clients = 500
	body := protobuf(t, batch("a", 7))
	resume := make(chan struct{})
	c := collector.New(hookedStore{hook: func() error { <-resume; return nil }}, collector.Machine{})
	replies := make(chan *httptest.ResponseRecorder, clients)
	var all sync.WaitGroup
	for range clients {
		all.Go(func() { replies <- post(c, asProtobuf, "", strings.NewReader(body)) })
	}
	first := <-replies
	h := c.Health()
	if first.Code != http.StatusServiceUnavailable || first.Header().Get("Retry-After") != "1" || h.Accepted != 0 || h.Queue == 0 || h.Queue > h.QueueLimit {
		t.Errorf("while the store hangs: %d, %+v", first.Code, h)
	}
	close(resume)
	all.Wait()
	h = c.Health()
	if h.Accepted != 2*(clients-h.Deferred) || h.Accepted == 0 || h.Queue != 0 {
		t.Errorf("afterwards: %+v", h)
	}
}

func TestOneSenderCannotHoldTheMemoryAgainstTheOthers(t *testing.T) {
	t.Parallel()
	m := hmztest.New(t)
	mux := http.NewServeMux()
	m.Collector.RegisterHTTP(mux)
	send := func(user string, body io.Reader, size int64) int {
		ctx := access.As(t.Context(), access.Person{User: user, Role: access.Member})
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/v1/traces", body)
		request.Header.Set("Content-Type", "application/json")
		request.ContentLength = size
		reply := httptest.NewRecorder()
		mux.ServeHTTP(reply, request)
		return reply.Code
	}

	// Each request of the greedy one announces 60 MiB, and then sends nothing.
	stalled, resume := io.Pipe()
	codes := make(chan int, 500)
	var greedy sync.WaitGroup
	for range cap(codes) {
		greedy.Go(func() { codes <- send("greedy", stalled, 60<<20) })
	}
	refused := <-codes
	held := m.Collector.Health().Queue
	body := batch("a", 7)
	if code := send("other", strings.NewReader(body), int64(len(body))); code != http.StatusOK || refused != http.StatusServiceUnavailable || held > 64<<20 {
		t.Errorf("the other gets %d, and the greedy one %d while it holds %d bytes", code, refused, held)
	}
	must(t, resume.Close())
	greedy.Wait()
	if left := m.Collector.Health().Queue; left != 0 {
		t.Errorf("%d bytes are still held", left)
	}
}

func TestGRPCTakesEverySignalAndRefusesWhatMustNotBeRetried(t *testing.T) {
	m := hmztest.New(t)
	conn := dial(t, m)
	traces := ptraceotlp.NewGRPCClient(conn)
	large := export(t, batch("a", 7))
	large.Traces().ResourceSpans().At(0).SetSchemaUrl(strings.Repeat(" ", 5<<20)) // Above gRPC's own default limit.
	_, err := traces.Export(t.Context(), large, grpc.UseCompressor("gzip"))
	must(t, err)
	_, err = plogotlp.NewGRPCClient(conn).Export(t.Context(), plogotlp.NewExportRequest())
	must(t, err)
	_, err = pmetricotlp.NewGRPCClient(conn).Export(t.Context(), pmetricotlp.NewExportRequest())
	must(t, err)
	reply, err := traces.Export(t.Context(), export(t, batch("b", -1)))
	if err != nil || reply.PartialSuccess().RejectedSpans() != 1 {
		t.Errorf("an absurd count: %v", err)
	}
	for want, body := range map[codes.Code][]byte{codes.InvalidArgument: {0xff}, codes.ResourceExhausted: make([]byte, limit)} {
		err := conn.Invoke(t.Context(), "/opentelemetry.proto.collector.trace.v1.TraceService/Export", wrapperspb.Bytes(body), new(emptypb.Empty))
		if s := status.Convert(err); s.Code() != want || len(s.Details()) > 0 {
			t.Errorf("want %v: %v", want, err)
		}
	}
	expectOutput(t, m, 7)
}
