// Package otelexport exports spans and events to hmz over OTLP/HTTP, and announces
// the spans that are still open. It never blocks its caller and never prints.
package otelexport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/schemas"
)

// Scope names hmz's own instrumentation.
const Scope = "github.com/hmz/hmz/sdk"

const (
	interval  = 200 * time.Millisecond // Between exports, and between rounds of announcements.
	heartbeat = 15 * time.Second
	queueSize = 8192
)

// Config says where to send, and as whom.
type Config struct {
	// Endpoint is the server's base URL. If empty, OTEL_EXPORTER_OTLP_* applies.
	Endpoint, Token string
	// Client, if set, makes the requests.
	Client *http.Client
	// Redact, if set, gives what is sent of each attribute's text.
	Redact   func(key, text string) string
	Resource *resource.Resource
	Now      func() time.Time
	// Picks says, as a span starts, whether to send it. If nil, all are sent.
	Picks func(parent context.Context, span sdktrace.ReadWriteSpan) bool
}

// A Sender is a span processor that also sends events.
type Sender struct {
	config Config
	spans  sdktrace.SpanProcessor
	logs   *sdklog.LoggerProvider
	logger log.Logger
	retrier

	mu        sync.Mutex
	open      map[trace.SpanID]*openSpan
	announcer sync.WaitGroup
	shut      atomic.Bool
}

type openSpan struct {
	sdktrace.ReadOnlySpan
	announced time.Time
}

// newExporters makes the OTLP/HTTP exporters of spans and of log records.
func newExporters(c Config) (sdktrace.SpanExporter, sdklog.Exporter, error) {
	// Retrying is left to the retrier, since the exporters give up on a refused connection.
	traceOptions := []otlptracehttp.Option{otlptracehttp.WithRetry(otlptracehttp.RetryConfig{})}
	logOptions := []otlploghttp.Option{otlploghttp.WithRetry(otlploghttp.RetryConfig{})}
	if c.Endpoint != "" {
		u, err := url.Parse(c.Endpoint)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, nil, fmt.Errorf("the endpoint %q is not a URL like http://127.0.0.1:4318", c.Endpoint)
		}
		base := strings.TrimRight(c.Endpoint, "/")
		traceOptions = append(traceOptions, otlptracehttp.WithEndpointURL(base+"/v1/traces"))
		logOptions = append(logOptions, otlploghttp.WithEndpointURL(base+"/v1/logs"))
	}

	if c.Endpoint != "" || c.Token != "" { // Headers from the environment are then meant for another backend.
		headers := map[string]string{}
		if c.Token != "" {
			headers["Authorization"] = "Bearer " + c.Token
		}
		traceOptions = append(traceOptions, otlptracehttp.WithHeaders(headers))
		logOptions = append(logOptions, otlploghttp.WithHeaders(headers))
	}

	if c.Client != nil {
		traceOptions = append(traceOptions, otlptracehttp.WithHTTPClient(c.Client))
		logOptions = append(logOptions, otlploghttp.WithHTTPClient(c.Client))
	}

	spans, spansErr := otlptracehttp.New(context.Background(), traceOptions...)
	logs, logsErr := otlploghttp.New(context.Background(), logOptions...)
	return spans, logs, errors.Join(spansErr, logsErr)
}

// New starts a sender. It fails only for an endpoint that is not a URL.
func New(c Config) (*Sender, error) {
	spans, logs, err := newExporters(c)
	if err != nil {
		return nil, err
	}
	s := &Sender{config: c, open: map[trace.SpanID]*openSpan{}, retrier: retrier{closing: make(chan struct{})}}
	s.spans = sdktrace.NewBatchSpanProcessor(spanExporter{spans, &s.retrier},
		sdktrace.WithBatchTimeout(interval), sdktrace.WithMaxQueueSize(queueSize))
	batcher := sdklog.NewBatchProcessor(logExporter{logs, &s.retrier},
		sdklog.WithExportInterval(interval), sdklog.WithMaxQueueSize(queueSize))
	s.logs = sdklog.NewLoggerProvider(sdklog.WithResource(c.Resource), sdklog.WithProcessor(batcher))
	s.logger = s.logs.Logger(Scope)
	s.announcer.Go(func() {
		tick := time.Tick(interval)
		for {
			select {
			case <-s.closing:
				return
			case <-tick:
				s.announce()
			}
		}
	})
	return s, nil
}

// OnStart implements sdktrace.SpanProcessor.
func (s *Sender) OnStart(parent context.Context, span sdktrace.ReadWriteSpan) {
	if s.config.Picks == nil || s.config.Picks(parent, span) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open[span.SpanContext().SpanID()] = &openSpan{ReadOnlySpan: span}
	}
}

// OnEnd implements sdktrace.SpanProcessor.
func (s *Sender) OnEnd(span sdktrace.ReadOnlySpan) {
	s.mu.Lock()
	_, selected := s.open[span.SpanContext().SpanID()]
	delete(s.open, span.SpanContext().SpanID())
	s.mu.Unlock()
	if selected {
		if s.config.Redact != nil {
			span = redactedSpan{span, s.config.Redact}
		}
		s.undelivered.Add(1)
		s.spans.OnEnd(span)
	}
}

// maxHeartbeatText is the longest text that a heartbeat repeats.
const maxHeartbeatText = 256

// announce reports the open spans that are new, or due for a heartbeat. Doing so
// in rounds spares most short spans an announcement.
func (s *Sender) announce() {
	var due []openSpan
	s.mu.Lock()
	for _, span := range s.open {
		if time.Since(span.announced) >= heartbeat {
			due = append(due, *span)
			span.announced = time.Now()
		}
	}

	s.mu.Unlock()
	for _, span := range due {
		attributes := []attribute.KeyValue{attribute.String(schemas.SpanName, span.Name())}
		if span.Parent().IsValid() {
			attributes = append(attributes, attribute.String(schemas.SpanParentID, span.Parent().SpanID().String()))
		}
		for _, a := range span.Attributes() {
			if span.announced.IsZero() || len(a.Value.AsString()) <= maxHeartbeatText {
				attributes = append(attributes, a)
			}
		}
		s.Event(span.SpanContext(), schemas.EventSpanStart, span.StartTime(), attributes...)
	}
}

// Event sends a log event that happened within a span, which may be the zero one.
func (s *Sender) Event(within trace.SpanContext, name string, at time.Time, attributes ...attribute.KeyValue) {
	var record log.Record
	record.SetEventName(name)
	record.SetTimestamp(at)
	record.SetObservedTimestamp(s.config.Now())
	if s.config.Redact != nil {
		attributes = redactor(s.config.Redact).attributes(attributes)
	}
	record.AddAttributes(attributes...)
	s.undelivered.Add(1)
	s.logger.Emit(trace.ContextWithSpanContext(context.Background(), within), record)
}

// ForceFlush sends all that is known, open spans included.
func (s *Sender) ForceFlush(ctx context.Context) error {
	s.announce()
	return errors.Join(s.logs.ForceFlush(ctx), s.spans.ForceFlush(ctx))
}

// Shutdown makes one last attempt at what is queued, and reports what was lost. A second
// call does nothing, since a provider would print its error.
func (s *Sender) Shutdown(ctx context.Context) error {
	wasShut := s.shut.Swap(true)
	if wasShut {
		return nil
	}
	close(s.closing)
	s.announcer.Wait()
	s.announce()
	err := errors.Join(s.spans.Shutdown(ctx), s.logs.Shutdown(ctx))
	if s.config.Client != nil {
		s.config.Client.CloseIdleConnections()
	}
	if lost := s.lost(); lost != nil {
		return lost
	}
	return err
}
