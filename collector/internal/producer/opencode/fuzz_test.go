package opencode_test

import (
	"strings"
	"testing"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer/opencode"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/fact"
)

// FuzzRows reads a message's data from the first line, and its parts' from the others.
func FuzzRows(f *testing.F) {
	for _, seed := range []string{`{"role":"user"}
{"type":"text","text":"Go."}
{"type":"compaction"}`, `{"role":"assistant","parentID":"u","modelID":"m","finish":"stop","time":{"completed":1772366409000},"error":{"name":"APIError"}}
{"type":"tool","tool":"task","state":{"status":"completed","input":{"subagent_type":"explore"},"metadata":{"sessionId":"c"},"time":{"start":1772366402000,"end":1772366403000}}}
{"type":"tool","tool":"todowrite","state":{"status":"completed","input":{"todos":[{"content":"Build","status":"pending"}]},"time":{"end":1772366404000}}}
{"type":"step-finish","cost":0.5,"tokens":{"input":9,"output":2,"reasoning":1,"cache":{"read":4,"write":0}}}
{"type":"step-finish","cost":0.5,"tokens":{"input":9,"output":2,"total":11}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rows string) {
		var batch emit.Batch
		opencode.ReadRows(batch.Writer(fact.FromTranscript), ms(1), strings.Split(rows, "\n"))
		producertest.Assemble(t, batch.Facts)
	})
}

func FuzzFiles(f *testing.F) { producertest.Fuzz(f, opencode.Producer.Sources) }
