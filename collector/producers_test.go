package collector_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// recognisers names the sources that recognise a file's first record that any does.
func recognisers(file txtar.File) (names []string) {
	records := strings.Split(string(file.Data), "\n")
	if _, err := rawjson.Check(string(file.Data)); err == nil {
		records = []string{string(file.Data)} // One document, which may be indented.
	}
	for _, record := range records {
		for _, source := range collector.Sources {
			if source.Recognises != nil && source.Recognises(file.Name, rawjson.Parse(record)) {
				names = append(names, source.Name)
			}
		}
		if len(names) > 0 {
			break
		}
	}
	return names
}

func TestEachFixtureIsRecognisedByExactlyOneSource(t *testing.T) {
	files := producertest.Fixtures(t, "internal/producer/*/testdata/*.txtar")
	for i, seed := range seeds(t) {
		// Some sources go by a file's name too.
		name := fmt.Sprintf("seed-%d/subagents/state.json", i)
		if strings.HasPrefix(seed, `{"agentType"`) {
			name = fmt.Sprintf("seed-%d/subagents/agent-a.meta.json", i)
		}
		files = append(files, txtar.File{Name: name, Data: []byte(seed)})
	}

	// These lie beside transcripts, and are read by their parsers or not at all.
	notTranscripts := []string{"session_index.jsonl", "settings.json"}
	recognised := map[string]bool{}
	for _, file := range files {
		want := 1
		if path.Ext(file.Name) == ".log" || slices.Contains(notTranscripts, path.Base(file.Name)) {
			want = 0
		}
		names := recognisers(file)
		if len(names) != want {
			t.Errorf("%s is recognised by %q, want %d source", file.Name, names, want)
		}
		for _, name := range names {
			recognised[name] = true
		}
	}

	for _, source := range collector.Sources {
		if source.Recognises != nil && !recognised[source.Name] {
			t.Errorf("no fixture is of the source %q", source.Name)
		}
	}
}

// A cursor finds its source by name.
func TestSourcesHaveDistinctNames(t *testing.T) {
	seen := map[string]bool{}
	for _, source := range collector.Sources {
		if seen[source.Name] {
			t.Errorf("two sources are named %q", source.Name)
		}
		seen[source.Name] = true
	}
}
