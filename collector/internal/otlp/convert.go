package otlp

import "strings"

// ToProtobuf converts an export request from JSON.
func ToProtobuf(signal Signal, body []byte) ([]byte, error) {
	if len(body) == 0 {
		return nil, nil
	}
	converted, err := toProtobuf(signal, strings.TrimPrefix(string(body), "\ufeff"))
	return []byte(converted), err
}
