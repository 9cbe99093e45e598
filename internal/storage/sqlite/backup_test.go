package sqlite

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
)

// backUp writes a backup into a new folder, under the name that makes it that folder's store.
func (h testStore) backUp() (folder string, _ storage.Checked) {
	h.Helper()
	folder = h.TempDir()
	checked, err := Backup{Folder: h.folder, To: filepath.Join(folder, File)}.Write(h.Context())
	h.Must(err)
	h.Equal("files", h.names(folder), []string{File})
	return folder, checked
}

func (h testStore) names(folder string) (names []string) {
	entries, err := os.ReadDir(folder)
	h.Must(err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestABackupBesideAWriterRestoresOneMoment(t *testing.T) {
	t.Parallel()
	h := openIn(t, t.TempDir())
	var acknowledged atomic.Int64
	writeBatch := func() error {
		n := int(acknowledged.Load())
		blocks := storage.Pack([]fact.Fact{storagetest.Call("a", n), storagetest.Call("b", n)})
		err := h.s.Append(t.Context(), blocks, []storage.Cursor{{Path: "file", Size: int64(n + 1)}})
		acknowledged.Add(1)
		if n%16 == 15 {
			err = errors.Join(err, h.s.Compact(t.Context()))
		}
		return err
	}
	h.Must(writeBatch())

	writing, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for writing.Err() == nil {
			if err := writeBatch(); err != nil {
				t.Error(err)
				return
			}
		}
	})

	for range 5 {
		before := acknowledged.Load()
		folder, checked := h.backUp()
		h.Equal("damage", checked.Damaged, []storage.Damage(nil))
		info, err := os.Stat(filepath.Join(folder, File))
		h.Must(err)
		h.Equal("private", info.Mode().Perm() == 0o600 || runtime.GOOS == "windows", true)

		restored := openIn(t, folder)
		cursors, err := restored.s.Cursors(t.Context())
		h.Must(err)
		batches := cursors["file"].Size
		h.Equal("it has all that was acknowledged", batches >= before, true)
		for _, session := range []string{"a", "b"} {
			var want []fact.Fact
			for n := range int(batches) {
				want = append(want, storagetest.Call(session, n))
			}
			restored.Holds(session, want...)
		}

		var journal string
		var vacuum int
		const modes = "SELECT journal_mode, auto_vacuum FROM pragma_journal_mode, pragma_auto_vacuum"
		h.Must(restored.s.db.QueryRowContext(t.Context(), modes).Scan(&journal, &vacuum))
		h.Equal("modes", []any{journal, vacuum}, []any{"wal", 2})
		restored.Append(storagetest.Call("c", 1))
	}
}

func TestABackupReplacesOnlyWhatItIsToldTo(t *testing.T) {
	t.Parallel()
	h := openIn(t, t.TempDir())
	h.Append(storagetest.Call("a", 1))
	elsewhere := t.TempDir()
	existing := filepath.Join(elsewhere, "a b?#%")
	h.Must(os.WriteFile(existing, []byte("mine"), 0o600))
	write := func(ctx context.Context, b Backup) error {
		_, err := b.Write(ctx)
		return err
	}

	h.Equal("exists", errors.Is(write(t.Context(), Backup{Folder: h.folder, To: existing}), fs.ErrExist), true)
	for to, want := range map[string]string{
		filepath.Join(h.folder, File):        "own files",
		filepath.Join(h.folder, File+"-wal"): "own files",
		elsewhere:                            "not a regular file",
		filepath.Join(elsewhere, "no", "x"):  "cannot write in",
	} {
		h.Refused(write(t.Context(), Backup{Folder: h.folder, To: to, Replace: true}), want)
	}
	h.Refused(write(t.Context(), Backup{Folder: elsewhere, To: existing, Replace: true}), "no store")
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	h.Refused(write(interrupted, Backup{Folder: h.folder, To: existing, Replace: true}), "canceled")

	content, err := os.ReadFile(existing)
	h.Must(err)
	h.Equal("the file", string(content), "mine")
	h.Must(write(t.Context(), Backup{Folder: h.folder, To: existing, Replace: true}))
	h.Equal("files", h.names(elsewhere), []string{filepath.Base(existing)})
	h.Must(os.Rename(existing, filepath.Join(elsewhere, File)))
	openIn(t, elsewhere).Holds("a", storagetest.Call("a", 1))
}

func TestABackupMigratesNothing(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	h := testStore{Harness: storagetest.Harness{T: t}, folder: folder}
	packed, err := os.ReadFile(fixtureFile(1, ".db.gz"))
	h.Must(err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	h.Must(err)
	old, err := io.ReadAll(unpacked)
	h.Must(err)
	h.Must(os.WriteFile(filepath.Join(folder, File), old, 0o600))
	_, checked := h.backUp()
	h.Equal("blocks were read", checked.Blocks > 0, true)
	h.Equal("the store is as it was", string(h.file()) == string(old), true)
}
