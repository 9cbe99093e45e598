package collector

import (
	"encoding/binary"
	"errors"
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
	if signal == "" {
		out.Refusal = errors.New("not an OTLP export request")
		return
	}
	walker := otlp.Walker{Dialects: dialects, Out: out}
	err := walker.Decode(signal, otlp.JSON, []byte(formerNames.Replace(record.Raw)))
	out.Refusal = errors.Join(err, walker.Reason)
}

// readProtobuf reads one export request, or several that each follow their
// length, as the OpenTelemetry Collector's file exporter writes them.
func (r *fileRead) readProtobuf(raw io.Reader) error {
	r.out.Version = dialectsVersion
	for framed := true; framed; {
		var head [4]byte
		if _, err := io.ReadFull(raw, head[:]); err != nil {
			return nil // The end, or too short to be OTLP.
		}
		// A request starts with the tag 0x0a, and no frame is that long.
		size, body := int64(binary.BigEndian.Uint32(head[:])), []byte(nil)
		if framed = size <= maxRequest; !framed {
			if head[0] != 0x0a {
				return nil
			}
			size, body = maxRequest, head[:]
		}
		rest, err := io.ReadAll(io.LimitReader(raw, size))
		if err != nil {
			return err
		}
		if !r.decodeAnySignal(append(body, rest...)) {
			if r.format == nil {
				return nil
			}
			r.skip(errors.New("not OTLP protobuf"))
		}
		if err := r.flushIfFull(); err != nil {
			return err
		}
	}
	return nil
}

// decodeAnySignal tries each signal, since protobuf does not say which it holds.
func (r *fileRead) decodeAnySignal(body []byte) bool {
	for _, signal := range []otlp.Signal{otlp.Traces, otlp.Metrics, otlp.Logs} {
		walker := otlp.Walker{Dialects: dialects, Out: r.out}
		if walker.Decode(signal, otlp.Protobuf, body) == nil && walker.Records > walker.Rejected {
			if r.format = &otlpFiles; walker.Reason != nil {
				r.skip(walker.Reason)
			}
			r.report.Records++
			return true
		}
	}
	return false
}
