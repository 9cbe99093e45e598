package collector_test

import (
	"os"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producertest"
)

// seeds are small files of every format, the last of them OTLP.
func seeds(t testing.TB) []string {
	text, err := os.ReadFile("testdata/seeds.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n\n")
}

func FuzzSources(f *testing.F) { producertest.Fuzz(f, collector.Sources, seeds(f)...) }

// FuzzDialects reads the same protobuf as each signal.
func FuzzDialects(f *testing.F) {
	type request interface {
		UnmarshalJSON([]byte) error
		MarshalProto() ([]byte, error)
	}
	all := seeds(f)
	lines := strings.Split(all[len(all)-1], "\n")
	for i, r := range []request{ptraceotlp.NewExportRequest(), plogotlp.NewExportRequest(), pmetricotlp.NewExportRequest()} {
		if err := r.UnmarshalJSON([]byte(lines[i])); err != nil {
			f.Fatal(err)
		}
		body, _ := r.MarshalProto()
		f.Add(body)
		f.Add(body[:len(body)-1])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, signal := range otlp.Signals {
			walker := otlp.Walker{Dialects: collector.Dialects, Batch: new(emit.Batch)}
			err := walker.Decode(signal, otlp.Protobuf, string(body))
			if err != nil && len(walker.Batch.Facts) > 0 {
				t.Fatalf("facts were kept after: %v", err)
			}
			producertest.Assemble(t, walker.Batch.Facts)
		}
	})
}
