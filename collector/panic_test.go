package collector

import (
	"errors"
	"testing"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
)

func TestAPanicInADecoderCostsOnlyItsRequest(t *testing.T) {
	c := New(nil, Machine{})
	faulty := []otlp.Dialect{{Log: func(*otlp.Record, emit.Writer) bool { panic("oops") }}}
	request := export{signal: otlp.Logs, encoding: otlp.JSON, body: []byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{}]}]}]}`)}
	if _, err := c.decode(t.Context(), &otlp.Walker{Dialects: faulty}, request); !errors.Is(err, errPanic) || len(c.limiter.decoders) != 0 {
		t.Errorf("got %v, with %d slots taken", err, len(c.limiter.decoders))
	}
}
