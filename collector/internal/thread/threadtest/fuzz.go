package threadtest

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/mutate"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/testutil/scene"
)

// Fuzz gives variations of the files in testdata to each format's reader, whose
// state must stay fit to save, and whose facts fit to fold.
func Fuzz(f *testing.F, formats []*transcript.Format) {
	paths, _ := filepath.Glob("testdata/*.txtar") // The pattern is valid.
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		must(f, err)
		for _, file := range archive.Files {
			if strings.HasPrefix(file.Name, "want") {
				continue
			}
			for _, seed := range mutate.Of(30, string(moments.ReplaceAllFunc(file.Data, expand))) {
				f.Add(seed)
			}
		}
	}
	absent := filepath.Join(f.TempDir(), "a", "b", "log.jsonl")
	prices := pricing.NewCatalog(nil, nil)
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range formats {
			var out emit.Out
			reader := format.NewReader(absent)
			gjson.ForEachLine(text, func(record gjson.Result) bool {
				if record.IsObject() && gjson.Valid(record.Raw) {
					reader.Read(record, &out)
				}
				return true
			})
			_, err := json.Marshal(reader)
			must(t, err)
			scene.Summarize(assemble.Assemble(out.Facts, prices), model.TimeRange{})
		}
	})
}

// Forgets checks that, whichever line of a log was read last, a reader that is
// told to forget saves no trace of the word "private".
func Forgets(t *testing.T, format *transcript.Format, log string) {
	var out emit.Out
	reader := format.NewReader(filepath.Join(t.TempDir(), "log.jsonl"))
	held := 0
	holds := func() bool {
		state, err := json.Marshal(reader)
		must(t, err)
		return strings.Contains(string(state), "private")
	}
	for line := range strings.Lines(log) {
		reader.Read(gjson.Parse(line), &out)
		if holds() {
			held++
		}
		reader.(transcript.Forgetter).Forget()
		if holds() {
			t.Errorf("text is saved after %s", line)
		}
	}
	if held == 0 {
		t.Error("the log gave the reader nothing to forget")
	}
}
