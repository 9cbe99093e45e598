package collector

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// otlpFiles are export requests saved as JSON or JSON lines.
var otlpFiles = &producer.Source{
	Name:       otlpReader,
	Version:    dialectsVersion,
	Recognises: func(_ string, record rawjson.Value) bool { return signalOf(record) != "" },
	NewParser:  func(string) producer.Parser { return new(otlpParser) },
}

func signalOf(record rawjson.Value) otlp.Signal {
	for key := range record.Fields() {
		switch key {
		case "resourceSpans", "resource_spans", "batches":
			return otlp.Traces
		case "resourceLogs", "resource_logs":
			return otlp.Logs
		case "resourceMetrics", "resource_metrics":
			return otlp.Metrics
		}
	}
	return ""
}

// formerNames are from before OTLP 1.0, and still in Grafana Tempo's exports.
var formerNames = strings.NewReplacer(
	`"batches"`, `"resourceSpans"`,
	`"instrumentationLibrarySpans"`, `"scopeSpans"`,
	`"instrumentationLibrary"`, `"scope"`,
)

type otlpParser struct{}

func (*otlpParser) Parse(record rawjson.Value, w emit.Writer) {
	signal := signalOf(record)
	text := record.Raw()
	if signal == "" {
		w.Reject(errors.New("not an OTLP export request"))
		return
	}
	if strings.Contains(text, `"batches"`) || strings.Contains(text, `"instrumentationLibrary`) {
		text = formerNames.Replace(text)
	}
	decodeSaved(signal, otlp.JSON, text, w.Batch())
}

// decodeSaved reads a saved request, and returns how many records it took.
func decodeSaved(signal otlp.Signal, encoding otlp.Encoding, body string, batch *emit.Batch) int64 {
	walker := otlp.Walker{Dialects: dialects, Batch: batch, Unbilled: checkLog}
	batch.Rejection = walker.Decode(signal, encoding, body)
	if batch.Rejection != nil {
		return 0
	}
	if walker.Rejected > 0 {
		batch.Rejection = fmt.Errorf("%d of its %d records: %w", walker.Rejected, walker.Records, walker.Reason)
	}
	return walker.Records - walker.Rejected
}

// readProtobuf reads one export request, or several that each follow their
// length, as the OpenTelemetry Collector's file exporter writes them.
func (r *fileRead) readProtobuf(ctx context.Context, raw io.Reader) error {
	r.batch.Reader = otlpReader
	r.batch.Version = dialectsVersion
	var body bytes.Buffer
	for framed := true; framed; {
		body.Reset()
		if _, err := io.CopyN(&body, raw, 4); err != nil {
			return nil // The end, or too short to be OTLP.
		}
		// A request starts with the tag 0x0a, and no frame is that long.
		size := int64(binary.BigEndian.Uint32(body.Bytes()))
		framed = size <= maxRequest
		if framed {
			body.Reset()
		} else if size>>24 == 0x0a {
			size = maxRequest - 4
		} else {
			return r.ifRecognised(errors.New("the length of a request is damaged"))
		}
		switch _, err := io.CopyN(&body, raw, size); {
		case framed && errors.Is(err, io.EOF):
			r.result.Torn = r.source != nil
			return nil
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case !framed && err == nil:
			return errors.New("not JSON, and too large to be one OTLP request")
		}

		request := body.String()
		taken := decodeSaved(otlp.SignalOf(request), otlp.Protobuf, request, r.batch)
		if taken == 0 && r.source == nil {
			return nil
		}
		r.source = otlpFiles
		r.Line++
		r.count()
		if err := r.flushIfFull(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *fileRead) ifRecognised(err error) error {
	if r.source == nil {
		return nil
	}
	return err
}
