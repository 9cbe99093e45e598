package otlp

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hmz/hmz/collector/internal/records"
)

// A Signal is traces, logs or metrics.
type Signal string

// The signals, as they are named in a URL.
const (
	Traces  Signal = "traces"
	Logs    Signal = "logs"
	Metrics Signal = "metrics"
)

// Signals lists them.
var Signals = []Signal{Traces, Logs, Metrics}

// An Encoding is protobuf or JSON, named by its media type.
type Encoding string

// The encodings.
const (
	Protobuf Encoding = "application/x-protobuf"
	JSON     Encoding = "application/json"
)

// Decode reads an export request and hands each of its records to the dialects.
func (w *Walker) Decode(signal Signal, encoding Encoding, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	switch signal {
	case Traces:
		return decode(encoding, body, new(ptrace.ProtoUnmarshaler).UnmarshalTraces, new(ptrace.JSONUnmarshaler).UnmarshalTraces, w.traces)
	case Logs:
		return decode(encoding, body, new(plog.ProtoUnmarshaler).UnmarshalLogs, new(plog.JSONUnmarshaler).UnmarshalLogs, w.logs)
	}
	return decode(encoding, body, new(pmetric.ProtoUnmarshaler).UnmarshalMetrics, new(pmetric.JSONUnmarshaler).UnmarshalMetrics, w.metrics)
}

func decode[T any](encoding Encoding, body []byte, fromProtobuf, fromJSON func([]byte) (T, error), walk func(T)) error {
	if encoding == Protobuf {
		data, err := fromProtobuf(body)
		if err != nil {
			return fmt.Errorf("not OTLP protobuf: %w", err)
		}
		walk(data)
		return nil
	}
	if !records.Valid(string(body)) {
		return fmt.Errorf("not JSON: %w", json.Unmarshal(body, new(json.RawMessage)))
	}
	data, err := fromJSON(body)
	if err != nil {
		data, err = fromJSON(withHexIDs(body))
	}
	if err != nil {
		return fmt.Errorf("not OTLP JSON: %w", err)
	}
	walk(data)
	return nil
}

// base64ID matches an id as plain protobuf JSON writes it. Hex never has padding.
var base64ID = regexp.MustCompile(`(?i)("(?:trace|span|parent_?span)_?id"\s*:\s*")([a-z0-9+/]{22}==|[a-z0-9+/]{11}=)"`)

func withHexIDs(body []byte) []byte {
	return base64ID.ReplaceAllFunc(body, func(match []byte) []byte {
		parts := base64ID.FindSubmatch(match)
		id, _ := base64.StdEncoding.AppendDecode(nil, parts[2]) // The pattern admits only base64.
		return append(hex.AppendEncode(slices.Clone(parts[1]), id), '"')
	})
}
