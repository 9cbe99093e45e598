package otlp

import (
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hmz/hmz/collector/internal/emit"
)

// BenchmarkDecode reads the model and the input tokens of each of 512 spans, with this package and
// with the generated types of the OpenTelemetry Collector.
func BenchmarkDecode(b *testing.B) {
	const spans = 512
	const modelKey, tokensKey = "gen_ai.request.model", "gen_ai.usage.input_tokens"
	attributes := fmt.Sprintf(`{"key":%q,"value":{"stringValue":"gpt-5.4"}},{"key":%q,"value":{"intValue":1}}`,
		modelKey, tokensKey)
	for i := range 10 {
		attributes += fmt.Sprintf(`,{"key":"app.detail.%d","value":{"stringValue":%q}}`, i, strings.Repeat("word ", 4*i))
	}
	span := `{` + ids + `,` + times + `,"name":"chat gpt-5.4","attributes":[` + attributes + `]}`
	body, err := toProtobuf(Traces, string(request(Traces, strings.Repeat(span+",", spans-1)+span)))
	if err != nil {
		b.Fatal(err)
	}

	measure := func(name string, decode func() (tokens int64, err error)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				if tokens, err := decode(); err != nil || tokens != spans {
					b.Fatalf("%d tokens, %v", tokens, err)
				}
			}
		})
	}

	measure("otlp", func() (tokens int64, err error) {
		read := func(r *Record, _ emit.Writer) bool {
			if r.Text(modelKey) != "" {
				tokens += r.Count(tokensKey)
			}
			return true
		}
		walker := Walker{Dialects: []Dialect{{Span: read}}, Batch: new(emit.Batch)}
		err = walker.Decode(Traces, Protobuf, body)
		return tokens, err
	})

	encoded := []byte(body)
	measure("pdata", func() (tokens int64, err error) {
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(encoded)
		if err != nil {
			return 0, err
		}
		for _, span := range traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			if name, _ := span.Attributes().Get(modelKey); name.Str() != "" {
				count, _ := span.Attributes().Get(tokensKey)
				tokens += count.Int()
			}
		}
		return tokens, nil
	})
}
