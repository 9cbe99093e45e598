package producer

import (
	"iter"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/records"
)

// Stem is a file's name without its extensions.
func Stem(path string) string {
	name := filepath.Base(path)
	for _, extension := range []string{".gz", ".zst", ".zstd", ".jsonl", ".json"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}

// Ancestor is the folder some levels above a path.
func Ancestor(path string, levels int) string {
	for range levels {
		path = filepath.Dir(path)
	}
	return path
}

// Resolve follows the links in a path. A path that no longer exists stays as it is.
func Resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Scan yields the readable records of a file, each valid until the next, for a parser that must
// look ahead or at a neighbour. A file that cannot be opened has none.
func Scan(path string) iter.Seq[rawjson.Value] {
	return func(yield func(rawjson.Value) bool) {
		f, err := records.Open(path, records.Position{})
		if err != nil {
			return
		}
		defer f.Close()

		for {
			record, err := f.Next()
			if err != nil || record.Fault == nil && !yield(record.Value) {
				return
			}
		}
	}
}

// First is the first record of a file that has a field with a given value.
func First(path, field, value string) rawjson.Value {
	for record := range Scan(path) {
		if record.Get(field).Is(value) {
			return rawjson.Parse(record.Raw())
		}
	}
	return rawjson.Value{}
}
