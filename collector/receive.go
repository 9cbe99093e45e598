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

// A refusal is why a request was not stored. Clients retry only a 503.
type refusal struct {
	code   int
	reason string
}

func (r *refusal) isTemporary() bool { return r.code == http.StatusServiceUnavailable }

func (r *refusal) status() *status.Status {
	reason := strings.ToValidUTF8(r.reason, "?")
	switch r.code {
	case http.StatusServiceUnavailable:
		// Details are refused only for the code OK.
		s, _ := status.New(codes.Unavailable, reason).WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(retryAfter)})
		return s
	case http.StatusInternalServerError:
		return status.New(codes.Internal, reason)
	case http.StatusRequestEntityTooLarge:
		return status.New(codes.ResourceExhausted, reason)
	}
	return status.New(codes.InvalidArgument, reason)
}

// A receipt says how much of a stored request was left out.
type receipt struct {
	records, rejected int64
	reason            error
}

// protobuf is the Export…ServiceResponse, which has one layout for all signals.
func (r receipt) protobuf() []byte {
	if r.rejected == 0 {
		return []byte{}
	}
	partial := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), uint64(r.rejected))
	partial = protowire.AppendString(protowire.AppendTag(partial, 2, protowire.BytesType), r.reason.Error())
	return protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), partial)
}

func (r receipt) json(signal otlp.Signal) []byte {
	if r.rejected == 0 {
		return []byte("{}")
	}
	field := map[otlp.Signal]string{otlp.Traces: "rejectedSpans", otlp.Logs: "rejectedLogRecords", otlp.Metrics: "rejectedDataPoints"}
	return fmt.Appendf(nil, `{"partialSuccess":{%q:"%d","errorMessage":%q}}`, field[signal], r.rejected, r.reason)
}

var outs = sync.Pool{New: func() any { return new(emit.Out) }}

func (c *Collector) newOut() *emit.Out {
	out := outs.Get().(*emit.Out)
	out.NoContent = c.noContent != nil && c.noContent()
	return out
}

// release returns an Out to the pool, holding on to no text.
func release(out *emit.Out) {
	clear(out.Facts)
	*out = emit.Out{Facts: out.Facts[:0]}
	outs.Put(out)
}

// An export is one request of OTLP.
type export struct {
	signal    otlp.Signal
	encoding  otlp.Encoding
	body      []byte
	noContent bool // Its sender wants none of its text stored.
}

// errPanic marks a fault of hmz's own, which costs only the request or the file that met it.
var errPanic = errors.New("a decoder of hmz failed")

// decode turns an export request into blocks, in one of the few slots for that.
func (c *Collector) decode(walker *otlp.Walker, request export) (blocks []storage.Block, err error) {
	c.intake.decoders <- struct{}{}
	defer func() {
		<-c.intake.decoders
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("%w: %v", errPanic, panicked)
		}
	}()
	walker.Out = c.newOut()
	defer release(walker.Out)
	walker.Out.Version = dialectsVersion
	walker.Out.NoContent = walker.Out.NoContent || request.noContent
	// The body is not copied: the facts that point into it are packed and gone before it is reused.
	err = walker.Decode(request.signal, request.encoding, unsafe.String(unsafe.SliceData(request.body), len(request.body)))
	return storage.Pack(walker.Out.Facts), err
}

// receive stores an export request, and returns once it is durable.
func (c *Collector) receive(ctx context.Context, request export) (receipt, *refusal) {
	walker := otlp.Walker{Dialects: dialects}
	blocks, err := c.decode(&walker, request)
	if errors.Is(err, errPanic) {
		return receipt{}, &refusal{http.StatusInternalServerError, err.Error()}
	}
	if errors.Is(err, otlp.ErrTooMany) {
		return receipt{}, &refusal{http.StatusRequestEntityTooLarge, err.Error()}
	} else if err != nil {
		return receipt{}, &refusal{http.StatusBadRequest, fmt.Sprintf("cannot decode the %s: %v", request.signal, err)}
	}
	if err := c.commits.commit(ctx, blocks); err != nil {
		return receipt{}, &refusal{http.StatusServiceUnavailable, "cannot write to the store: " + err.Error()}
	}
	return receipt{walker.Records, walker.Rejected, walker.Reason}, nil
}
