package opencode

import (
	"strconv"
	"strings"
	"testing"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mutate"
)

// FuzzRows reads a message's data from the first line, and its parts' from the others.
func FuzzRows(f *testing.F) {
	for _, seed := range mutate.Of(100, `{"role":"user"}
{"type":"text","text":"Go."}
{"type":"compaction"}`, `{"role":"assistant","parentID":"u","modelID":"m","finish":"stop","time":{"completed":1772366409000},"error":{"name":"APIError"}}
{"type":"tool","tool":"task","state":{"status":"completed","input":{"subagent_type":"explore"},"metadata":{"sessionId":"c"},"time":{"start":1772366402000,"end":1772366403000}}}
{"type":"tool","tool":"todowrite","state":{"status":"completed","input":{"todos":[{"content":"Build","status":"pending"}]},"time":{"end":1772366404000}}}
{"type":"step-finish","cost":0.5,"tokens":{"input":9,"output":2,"reasoning":1,"cache":{"read":4,"write":0}}}
{"type":"step-finish","cost":0.5,"tokens":{"input":9,"output":2,"total":11}}`) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rows string) {
		s := scan{out: &emit.Out{Source: fact.FromTranscript}}
		data := strings.Split(rows, "\n")
		m := message{Result: s.parse(data[0]), out: s.out, id: "m", session: "s", created: ms(1)}
		for i, row := range data[1:] {
			m.parts = append(m.parts, part{s.parse(row), "p" + strconv.Itoa(i), ms(2), true})
		}
		m.read()
		producertest.Fold(t, s.out.Facts)
	})
}
