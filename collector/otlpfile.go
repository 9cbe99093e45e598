package collector

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/transcript"
)

// otlpFiles are export requests saved as JSON or JSON lines.
var otlpFiles = transcript.Format{
	Name: "OTLP", Version: dialectsVersion,
	Recognises: func(_ string, record gjson.Result) bool { return signalOf(record) != "" },
	NewReader:  func(string) transcript.Reader { return new(otlpReader) },
}

func signalOf(record gjson.Result) (signal otlp.Signal) {
	record.ForEach(func(key, _ gjson.Result) bool {
		switch key.Str {
		case "resourceSpans", "resource_spans", "batches":
			signal = otlp.Traces
		case "resourceLogs", "resource_logs":
			signal = otlp.Logs
		case "resourceMetrics", "resource_metrics":
			signal = otlp.Metrics
		}
		return signal == ""
	})
	return signal
}

// formerNames are from before OTLP 1.0, and still in Grafana Tempo's exports.
var formerNames = strings.NewReplacer(
	`"batches"`, `"resourceSpans"`, `"instrumentationLibrarySpans"`, `"scopeSpans"`, `"instrumentationLibrary"`, `"scope"`)

type otlpReader struct{}

func (*otlpReader) Read(record gjson.Result, out *emit.Out) {
	signal := signalOf(record)
	text := record.Raw
	if signal == "" {
		out.Refusal = errors.New("not an OTLP export request")
		return
	}
	if strings.Contains(text, `"batches"`) || strings.Contains(text, `"instrumentationLibrary`) {
		text = formerNames.Replace(text)
	}
	decodeSaved(signal, otlp.JSON, text, out)
}

// decodeSaved reads a saved request, and returns how many records it took.
func decodeSaved(signal otlp.Signal, encoding otlp.Encoding, body string, out *emit.Out) int64 {
	walker := otlp.Walker{Dialects: dialects, Out: out}
	out.Refusal = walker.Decode(signal, encoding, body)
	if out.Refusal != nil {
		return 0
	}
	if walker.Rejected > 0 {
		out.Refusal = fmt.Errorf("%d of its %d records: %w", walker.Rejected, walker.Records, walker.Reason)
	}
	return walker.Records - walker.Rejected
}

// readProtobuf reads one export request, or several that each follow their
// length, as the OpenTelemetry Collector's file exporter writes them.
func (r *fileRead) readProtobuf(raw io.Reader) error {
	r.out.Version = dialectsVersion
	var body bytes.Buffer
	for framed := true; framed; body.Reset() {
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
			r.report.Torn = r.format != nil
			return nil
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case !framed && err == nil:
			return errors.New("not JSON, and too large to be one OTLP request")
		}
		if request := body.String(); decodeSaved(otlp.SignalOf(request), otlp.Protobuf, request, r.out) == 0 && r.format == nil {
			return nil
		}
		r.format = &otlpFiles
		r.Line++
		r.count()
		if err := r.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

func (r *fileRead) ifRecognised(err error) error {
	if r.format == nil {
		return nil
	}
	return err
}
