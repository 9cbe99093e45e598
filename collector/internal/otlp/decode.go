package otlp

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/lazy"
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
// If it fails, it has added no facts. The facts may point into body.
func (w *Walker) Decode(signal Signal, encoding Encoding, body string) (err error) {
	if encoding == JSON && len(body) > 0 {
		body, err = toProtobuf(signal, strings.TrimPrefix(body, "\ufeff"))
		if err != nil {
			return err
		}
	}
	item := w.span
	switch signal {
	case Logs:
		item = w.log
	case Metrics:
		item = w.metric
	}
	w.factsBefore = len(w.Batch.Facts)
	w.walk(message{rest: body, fault: &err}, item)
	if err != nil {
		w.Batch.Facts = slices.Delete(w.Batch.Facts, w.factsBefore, len(w.Batch.Facts))
	}
	return err
}

// maxContainers bounds the objects and lists in JSON, which is decoded whole.
const maxContainers = 1_000_000

func toProtobuf(signal Signal, text string) (string, error) {
	containers, err := rawjson.Check(text)
	body := []byte(text)
	switch {
	case errors.Is(err, rawjson.ErrMalformed):
		return "", fmt.Errorf("%w: %w", err, json.Unmarshal(body, new(json.RawMessage)))
	case err != nil:
		return "", err
	case containers > maxContainers:
		return "", ErrTooMany
	case signal == Traces:
		return convert(body, new(ptrace.JSONUnmarshaler).UnmarshalTraces, new(ptrace.ProtoMarshaler).MarshalTraces)
	case signal == Logs:
		return convert(body, new(plog.JSONUnmarshaler).UnmarshalLogs, new(plog.ProtoMarshaler).MarshalLogs)
	}
	return convert(body, new(pmetric.JSONUnmarshaler).UnmarshalMetrics, new(pmetric.ProtoMarshaler).MarshalMetrics)
}

func convert[T any](body []byte, fromJSON func([]byte) (T, error), toProtobuf func(T) ([]byte, error)) (string, error) {
	data, err := fromJSON(body)
	if err != nil {
		data, err = fromJSON(respelled(body))
	}
	if err != nil {
		return "", fmt.Errorf("not OTLP JSON: %w", err)
	}
	body, err = toProtobuf(data)
	return string(body), err
}

// Spellings that protobuf's JSON allows and pdata does not. None can match within a
// string, where quotes are escaped.
var (
	// Hex never has padding.
	base64ID = lazy.Regexp(`(?i)("(?:trace|span|parent_?span)_?id"\s*:\s*")([a-z0-9+/]{22}==|[a-z0-9+/]{11}=)"`)
	// As JavaScript writes NaN.
	nullField  = lazy.Regexp(`([{,]\s*")\w+("\s*:\s*null)`)
	pointWhole = lazy.Regexp(`([{,]\s*"\w+"\s*:\s*-?\d+)\.0+\b`)
)

func respelled(body []byte) []byte {
	body = nullField().ReplaceAll(body, []byte("${1}unknown${2}"))
	body = pointWhole().ReplaceAll(body, []byte("${1}"))
	return base64ID().ReplaceAllFunc(body, func(match []byte) []byte {
		parts := base64ID().FindSubmatch(match)
		id, _ := base64.StdEncoding.AppendDecode(nil, parts[2]) // The pattern admits only base64.
		return append(hex.AppendEncode(slices.Clone(parts[1]), id), '"')
	})
}
