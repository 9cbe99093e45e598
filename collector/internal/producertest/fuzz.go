package producertest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/hmz/hmz/collector/internal/producer"
)

// Fuzz gives any lines to each source's parser, as a main file and as a subagent's. Its state must
// stay fit to resume from, and its facts fit to assemble. The seeds are the files of the homes in
// testdata, and any that are given.
func Fuzz(f *testing.F, sources []*producer.Source, seeds ...string) {
	for _, file := range Fixtures(f, "testdata/*.txtar") {
		f.Add(string(file.Data))
	}
	for _, seed := range seeds {
		f.Add(seed)
	}

	absent := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		for _, source := range sources {
			if source.NewParser == nil {
				continue
			}
			for _, name := range []string{"a/state.json", "a/subagents/agent-b.meta.json"} {
				batch := parse(t, source, filepath.Join(absent, name), strings.Split(text, "\n"), true)
				if len(batch.Facts) > 0 {
					Assemble(t, batch.Facts)
				}
			}
		}
	})
}

// Fixtures lists the files of the homes that match a pattern, each named by its home and its path there.
func Fixtures(t testing.TB, pattern string) (files []txtar.File) {
	paths, err := filepath.Glob(pattern)
	must(t, err)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		must(t, err)
		for _, file := range archive.Files {
			if !strings.HasPrefix(file.Name, "want") {
				data := moments.ReplaceAllFunc(file.Data, expand)
				files = append(files, txtar.File{Name: path + "/" + file.Name, Data: data})
			}
		}
	}
	return files
}
