package collector

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"unsafe"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/internal/storage"
)

// A requestError is why a request was not stored. Clients retry only a 503.
type requestError struct {
	code   int
	reason string
}

func (r *requestError) isTemporary() bool { return r.code == http.StatusServiceUnavailable }

func (r *requestError) status() *status.Status {
	reason := strings.ToValidUTF8(r.reason, "?")
	switch r.code {
	case http.StatusServiceUnavailable:
		// Details are refused only for the code OK.
		retry := &errdetails.RetryInfo{RetryDelay: durationpb.New(retryAfter)}
		s, _ := status.New(codes.Unavailable, reason).WithDetails(retry)
		return s
	case http.StatusInternalServerError:
		return status.New(codes.Internal, reason)
	case http.StatusRequestEntityTooLarge:
		return status.New(codes.ResourceExhausted, reason)
	}
	return status.New(codes.InvalidArgument, reason)
}

// An exportResult says how much of a stored request was left out.
type exportResult struct {
	records, rejected int64
	reason            error
}

// protobuf is the Export…ServiceResponse, which has one layout for all signals.
func (r exportResult) protobuf() []byte {
	if r.rejected == 0 {
		return []byte{}
	}
	partial := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), uint64(r.rejected))
	partial = protowire.AppendString(protowire.AppendTag(partial, 2, protowire.BytesType), r.reason.Error())
	return protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), partial)
}

// rejectedFields name the count in a partial success.
var rejectedFields = map[otlp.Signal]string{
	otlp.Traces:  "rejectedSpans",
	otlp.Logs:    "rejectedLogRecords",
	otlp.Metrics: "rejectedDataPoints",
}

func (r exportResult) json(signal otlp.Signal) []byte {
	if r.rejected == 0 {
		return []byte("{}")
	}
	return fmt.Appendf(nil, `{"partialSuccess":{%q:"%d","errorMessage":%q}}`, rejectedFields[signal], r.rejected, r.reason)
}

var batches = sync.Pool{New: func() any { return new(emit.Batch) }}

func (c *Collector) newBatch() *emit.Batch {
	batch := batches.Get().(*emit.Batch)
	batch.NoContent = c.noContent != nil && c.noContent()
	return batch
}

// release returns a batch to the pool, holding on to no text.
func release(batch *emit.Batch) {
	batch.Clear()
	*batch = emit.Batch{Facts: batch.Facts}
	batches.Put(batch)
}

// An export is one request of OTLP.
type export struct {
	signal    otlp.Signal
	encoding  otlp.Encoding
	body      []byte
	from      origin
	noContent bool // Its sender wants none of its text stored.
}

// errPanic marks a fault of hmz's own, which costs only the request or the file that met it.
var errPanic = errors.New("a decoder of hmz failed")

// decode turns an export request into blocks, in one of the few slots for that.
func (c *Collector) decode(
	ctx context.Context, walker *otlp.Walker, request export,
) (blocks []storage.Block, err error) {
	c.limiter.decoders <- struct{}{}
	defer func() {
		<-c.limiter.decoders
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("%w: %v", errPanic, panicked)
		}
	}()
	walker.Batch = c.newBatch()
	defer release(walker.Batch)
	walker.Batch.Reader = otlpReader
	walker.Batch.Version = dialectsVersion
	walker.Batch.NoContent = walker.Batch.NoContent || request.noContent
	// The body is not copied: the facts that point into it are packed and gone before it is reused.
	body := unsafe.String(unsafe.SliceData(request.body), len(request.body))
	err = walker.Decode(request.signal, request.encoding, body)
	if err == nil {
		err = c.complete(ctx, walker.Batch, new(emit.Places), request.from.sender)
	}
	return c.received(request.from, "otlp", otlpFiles.Name, walker.Batch), err
}

// receive stores an export request, and returns once it is durable.
func (c *Collector) receive(ctx context.Context, request export) (exportResult, *requestError) {
	walker := otlp.Walker{Dialects: dialects, Unbilled: checkLog}
	blocks, err := c.decode(ctx, &walker, request)
	if errors.Is(err, errPanic) {
		return exportResult{}, &requestError{http.StatusInternalServerError, err.Error()}
	}
	if errors.Is(err, ErrStore) {
		return exportResult{}, &requestError{http.StatusServiceUnavailable, err.Error()}
	}
	if errors.Is(err, otlp.ErrTooMany) {
		return exportResult{}, &requestError{http.StatusRequestEntityTooLarge, err.Error()}
	} else if err != nil {
		reason := fmt.Sprintf("cannot decode the %s: %v", request.signal, err)
		return exportResult{}, &requestError{http.StatusBadRequest, reason}
	}
	if err := c.commits.commit(ctx, blocks); err != nil {
		return exportResult{}, &requestError{http.StatusServiceUnavailable, "cannot write to the store: " + err.Error()}
	}
	return exportResult{records: walker.Records, rejected: walker.Rejected, reason: walker.Reason}, nil
}
