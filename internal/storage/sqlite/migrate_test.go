package sqlite

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
	"github.com/hmz/hmz/schemas"
)

// Each attempt runs one more statement of the migration, and its files are copied as a kill would leave them.
func TestAnUpgradeThatIsKilledGoesOnNextTime(t *testing.T) {
	t.Parallel()
	h := storagetest.Harness{T: t}
	script, err := schemas.Migration("sqlite", format)
	h.Must(err)
	for _, end := range regexp.MustCompile(`(?m)^\S.*;$`).FindAllStringIndex(script, -1) {
		folder, want := copyFixture(t, format-1)
		db, err := sql.Open("sqlite", URI(filepath.Join(folder, File), "_pragma=cache_size(1)"))
		h.Must(err)
		tx, err := db.Begin()
		h.Must(err)
		_, err = tx.Exec(script[:end[1]])
		h.Must(err)
		killed := t.TempDir()
		h.Must(os.CopyFS(killed, os.DirFS(folder)))
		h.Must(errors.Join(tx.Rollback(), db.Close()))
		openIn(t, killed).Holds("top", want.Tree...)
	}
}

func TestAnOlderServerCanStoreTelemetryButNotFiles(t *testing.T) {
	t.Parallel()
	h := storagetest.Harness{T: t}
	folder, _ := copyFixture(t, 1)
	older, err := sql.Open("sqlite", URI(filepath.Join(folder, File), ""))
	h.Must(err)
	defer older.Close()
	saveCursor, err := older.Prepare("INSERT OR REPLACE INTO cursors VALUES ('host:/file', 1, 1, 1, ?)")
	h.Must(err)
	state := []byte(`{"Offset":1,"Format":"Claude Code"}`)
	_, err = saveCursor.Exec(state)
	h.Must(err)

	upgraded := openIn(t, folder)
	_, err = saveCursor.Exec(state)
	h.Refused(err, "start hmz again")
	b := storage.Pack([]fact.Fact{storagetest.Call("a", 1)})[0]
	_, err = older.Exec("INSERT INTO blocks (stream, last, heads, bodies) VALUES (?, ?, ?, ?)",
		int64(b.Stream), int64(b.Last), b.Metadata, b.Content)
	h.Must(err)
	upgraded.Holds("a", storagetest.Call("a", 1))
}

func TestAStoreThatCannotBeUpgradedIsNotRead(t *testing.T) {
	t.Parallel()
	folder, _ := copyFixture(t, 1)
	_, err := OpenToRead(folder)
	storagetest.Harness{T: t}.Refused(err, "takes some room")
}
