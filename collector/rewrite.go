package collector

import "github.com/hmz/hmz/collector/internal/otlp"

// Rewrite returns an OTLP export request, as protobuf, with each of its texts replaced by what
// a function makes of it and of its attribute's key. The signal is traces, logs or metrics.
func Rewrite(signal, contentType string, body []byte, rewrite func(key, text string) string) ([]byte, error) {
	return otlp.Rewrite(otlp.Signal(signal), encodingOf(contentType), body, rewrite)
}

// ToProtobuf converts an OTLP export request from JSON.
func ToProtobuf(signal string, body []byte) ([]byte, error) {
	return otlp.ToProtobuf(otlp.Signal(signal), body)
}
