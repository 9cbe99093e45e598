package collector_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producertest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/testutil/spoil"
)

const databases = "testdata/databases.txtar"

// FuzzDatabases gives each reader of a database any rows. It may refuse them.
func FuzzDatabases(f *testing.F) {
	fixtures := producertest.Fixtures(f, databases)
	for i, file := range fixtures {
		_, rows, _ := strings.Cut(string(file.Data), "\n")
		f.Add(uint8(i), rows, spoil.Some)
	}
	f.Fuzz(func(t *testing.T, which uint8, rows string, choices []byte) {
		file := fixtures[int(which)%len(fixtures)]
		schema, _, _ := strings.Cut(string(file.Data), "\n")
		producertest.Assemble(t, readRows(t, file.Name, schema, spoil.JSON(rows, choices)))
	})
}

func TestEachDatabaseThatSeedsTheFuzzerHasRequests(t *testing.T) {
	for _, file := range producertest.Fixtures(t, databases) {
		schema, rows, _ := strings.Cut(string(file.Data), "\n")
		var output int64
		for _, f := range readRows(t, file.Name, schema, rows) {
			output += f.Tokens.Output
		}
		if output == 0 {
			t.Errorf("no usage is read from %s", file.Name)
		}
	}
}

// readRows makes a database of those rows that fit its schema, and reads it from the start and then from a checkpoint.
func readRows(t *testing.T, name, schema, rows string) []fact.Fact {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	db, err := sql.Open("sqlite", path)
	must(t, err)
	_, err = db.Exec("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + schema)
	must(t, err)
	for line := range strings.Lines(rows) {
		row := gjson.Parse(line).Array()
		if len(row) < 2 || !strings.Contains(schema, "TABLE "+row[0].Str+" (") {
			continue
		}
		var cells []any
		for _, value := range row[1:] {
			cells = append(cells, cellOf(value))
		}
		_, _ = db.Exec("INSERT INTO "+row[0].Str+" VALUES (?"+strings.Repeat(", ?", len(cells)-1)+")", cells...)
	}
	must(t, db.Close())

	var batch emit.Batch
	for _, source := range collector.Sources {
		var checkpoint int64
		for pass := 0; pass < 2 && source.ReadDatabase != nil; pass++ {
			checkpoint, _ = source.ReadDatabase(t.Context(), path, checkpoint, batch.Writer(fact.FromTranscript), func() error { return nil })
			batch.TakeNotes(0)
		}
	}
	return batch.Facts
}

func cellOf(value gjson.Result) any {
	switch {
	case value.Type == gjson.JSON:
		return value.Raw
	case value.Type == gjson.Number && !strings.ContainsAny(value.Raw, ".e"):
		return value.Int()
	}
	return value.Value()
}
