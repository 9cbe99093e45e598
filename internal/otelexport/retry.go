package otelexport

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// A retrier retries exports while hmz restarts, and keeps their errors from
// OpenTelemetry's global handler, which would print them in the agent's terminal.
type retrier struct {
	closing chan struct{}

	// undelivered also counts what a full queue drops, of which no exporter hears.
	undelivered atomic.Int64
	failure     atomic.Pointer[error]
}

// deliver tries an export until it works, fails for good, or ctx ends. Once the sender
// is closing it tries only once more.
func (r *retrier) deliver(ctx context.Context, records int, export func() error) {
	err := export()
	pause := interval
	lastTry := false
	for isTransient(err) && !lastTry && ctx.Err() == nil {
		select {
		case <-r.closing:
			lastTry = true
		case <-ctx.Done():
			continue
		case <-time.After(pause):
		}
		err = export()
		pause = min(2*pause, 2*time.Second)
	}

	if err != nil {
		r.failure.Store(&err)
	} else {
		r.undelivered.Add(-int64(records))
	}
}

// isTransient reports whether the server was out of reach or asked for a retry. The
// exporters' error for the latter has no exported type.
func isTransient(err error) bool {
	return err != nil && (errors.As(err, new(*url.Error)) || strings.Contains(err.Error(), "retry-able"))
}

// lost says, once nothing more will be sent, what did not arrive.
func (r *retrier) lost() error {
	n := r.undelivered.Load()
	reason := errors.New("it did not take them fast enough")
	if n <= 0 {
		return nil
	}
	if failure := r.failure.Load(); failure != nil {
		reason = *failure
	}
	return fmt.Errorf("up to %d spans and events did not reach hmz: %w", n, reason)
}

type spanExporter struct {
	sdktrace.SpanExporter
	*retrier
}

func (e spanExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	for _, some := range split(spans, spanSize) {
		e.deliver(ctx, len(some), func() error { return e.SpanExporter.ExportSpans(ctx, some) })
	}
	return nil
}

type logExporter struct {
	sdklog.Exporter
	*retrier
}

func (e logExporter) Export(ctx context.Context, records []sdklog.Record) error {
	for _, some := range split(records, recordSize) {
		e.deliver(ctx, len(some), func() error { return e.Exporter.Export(ctx, some) })
	}
	return nil
}
