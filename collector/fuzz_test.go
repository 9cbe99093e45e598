package collector

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/mutate"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/testutil/scene"
)

// seeds are small files of every format, the last of them OTLP.
func seeds(f *testing.F) []string {
	text, err := os.ReadFile("testdata/seeds.txt")
	if err != nil {
		f.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n\n")
}

var prices = pricing.NewCatalog(nil, nil)

// checkFold holds the fold of any facts to its law: order and repeats change nothing.
func checkFold(t *testing.T, facts []fact.Fact) {
	again := slices.Concat(facts, facts)
	slices.Reverse(again)
	var digests [2]string
	for i, facts := range [][]fact.Fact{facts, again} {
		text, err := json.MarshalIndent(scene.Summarize(assemble.Assemble(facts, prices), model.TimeRange{}), "", "")
		digests[i] = string(text)
		if err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(digests[0], digests[1]); diff != "" {
		t.Fatal(diff)
	}
}

// FuzzFormats gives each reader the same lines, as a main file and as a subagent's.
func FuzzFormats(f *testing.F) {
	for _, seed := range mutate.Of(30, seeds(f)...) {
		f.Add(seed)
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		var values []gjson.Result
		for line := range strings.Lines(text) {
			if _, err := rawjson.Check(line); err == nil && line[0] == '{' {
				values = append(values, gjson.Parse(line))
			}
		}
		for _, format := range formats {
			for _, name := range []string{"a/state.json", "a/subagents/agent-b.meta.json"} {
				path := filepath.Join(folder, name)
				out := &emit.Out{Source: fact.FromTranscript}
				if format.NewReader == nil || !slices.ContainsFunc(values, func(v gjson.Result) bool { return format.Recognises(path, v) }) {
					continue
				}
				reader := format.NewReader(path)
				for _, value := range values {
					reader.Read(value, out)
					state, err := json.Marshal(reader)
					reader = format.NewReader(path)
					if err != nil || json.Unmarshal(state, reader) != nil {
						t.Fatalf("%s cannot resume from %s: %v", format.Name, state, err)
					}
				}
				checkFold(t, out.Facts)
			}
		}
	})
}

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
		for _, seed := range mutate.Of(100, string(body)) {
			f.Add([]byte(seed))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, signal := range otlp.Signals {
			walker := otlp.Walker{Dialects: dialects, Out: new(emit.Out)}
			if err := walker.Decode(signal, otlp.Protobuf, string(body)); err != nil && len(walker.Out.Facts) > 0 {
				t.Fatalf("facts were kept after: %v", err)
			}
			checkFold(t, walker.Out.Facts)
		}
	})
}
