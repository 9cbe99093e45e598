package producertest

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/fact"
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
				batch := parse(t, source, filepath.Join(absent, name), recordsOf([]byte(text)), true)
				if len(batch.Facts) > 0 {
					Assemble(t, batch.Facts)
				}
			}
		}
	})
}

// ReadFiles writes a home, and gives each file to the source that recognises it. So a parser
// has a true path, and finds the files beside it. Names that lead out of the home are passed over.
func ReadFiles(t *testing.T, sources []*producer.Source, files []txtar.File) (facts []fact.Fact) {
	home := t.TempDir()
	written := map[string][]string{}
	for _, file := range files {
		path := filepath.Join(home, file.Name)
		if filepath.IsLocal(file.Name) && os.MkdirAll(filepath.Dir(path), 0o700) == nil && os.WriteFile(path, file.Data, 0o600) == nil {
			written[path] = recordsOf(file.Data)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(written)) {
		lines := written[path]
		for _, source := range sources {
			recognises := func(line string) bool {
				_, err := rawjson.Check(line)
				return err == nil && source.Recognises(path, rawjson.Parse(line))
			}
			if source.NewParser != nil && slices.ContainsFunc(lines[:min(len(lines), 3)], recognises) {
				facts = append(facts, parse(t, source, path, lines, true).Facts...)
			}
		}
	}
	return facts
}

// recordsOf is a file's lines, unless it is one document.
func recordsOf(data []byte) []string {
	if json.Valid(data) {
		return []string{string(bytes.TrimSpace(data))}
	}
	return strings.Split(string(data), "\n")
}

// Homes returns the text of each home that matches a pattern, without what is wanted of it.
func Homes(t testing.TB, pattern string) (homes []string) {
	paths, err := filepath.Glob(pattern)
	must(t, err)
	for _, path := range paths {
		files := Fixtures(t, path)
		for i := range files {
			files[i].Name = strings.TrimPrefix(files[i].Name, path+"/")
		}
		homes = append(homes, string(txtar.Format(&txtar.Archive{Files: files})))
	}
	return homes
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
