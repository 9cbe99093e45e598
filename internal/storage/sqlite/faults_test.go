package sqlite

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
)

// A testStore is a store in a folder of its own.
type testStore struct {
	storagetest.Harness
	s      *Store
	folder string
}

func openIn(t *testing.T, folder string) testStore {
	t.Helper()
	h := storagetest.With(t)(Open(t.Context(), folder))
	return testStore{h, h.Store.(*Store), folder}
}

func (h testStore) file() []byte {
	h.Helper()
	content, err := os.ReadFile(filepath.Join(h.folder, File))
	h.Must(err)
	return content
}

func (h testStore) exec(statement string) {
	h.Helper()
	_, err := h.s.db.ExecContext(h.Context(), statement)
	h.Must(err)
}

// truncateWAL moves the log into the file. It reads first, since on a connection that has not
// loaded the schema, the checkpoint waits out the busy timeout.
func (h testStore) truncateWAL() {
	h.Helper()
	_, err := h.s.Head(h.Context())
	h.Must(err)
	h.exec("PRAGMA wal_checkpoint(truncate)")
}

func TestAStoreThatCannotBeReadIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(h testStore){
		"upgrade hmz": func(h testStore) {
			h.exec(fmt.Sprintf("DROP TABLE tags; PRAGMA user_version = %d", format+1))
			h.Must(h.s.Close())
		},
		"not a database": func(h testStore) {
			h.Must(h.s.Close())
			h.Must(os.WriteFile(filepath.Join(h.folder, File), bytes.Repeat([]byte("notes\n"), 999), 0o600))
		},
	} {
		h := openIn(t, t.TempDir())
		h.Append(storagetest.Call("a", 1))
		spoil(h)
		before := h.file()
		_, err := Open(t.Context(), h.folder)
		h.Refused(err, want)
		left, err := os.ReadDir(h.folder)
		h.Must(err)
		if !bytes.Equal(h.file(), before) || len(left) != 1 {
			t.Fatalf("%s: the store was changed, and its folder holds %v", want, left)
		}
	}
}

func TestProcessesCreateAStoreAtOnce(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "a b?#%")
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() { openIn(t, folder).Append(storagetest.Call("a", i)) })
	}
	group.Wait()
	h := openIn(t, folder)
	h.Equal("blocks", len(h.Tree("a").Blocks), 8)
}

func TestALockedStoreRefusesWritesAndRecovers(t *testing.T) {
	t.Parallel()
	h := openIn(t, t.TempDir())
	h.Append(storagetest.Call("a", 1))
	other, err := sql.Open("sqlite", URI(filepath.Join(h.folder, File), "_txlock=immediate"))
	h.Must(err)
	defer other.Close()
	lock, err := other.Begin()
	h.Must(err)
	h.refusesWrite("locked")
	openIn(t, h.folder).Holds("a", storagetest.Call("a", 1))
	h.Must(lock.Rollback())
	h.recovers()
}

// refusesWrite checks that a large write to a store that holds one call leaves no trace.
func (h testStore) refusesWrite(reason string) {
	h.Helper()
	h.Refused(h.s.Append(h.Context(), storage.Pack(work("a", 0, 2000)), []storage.Cursor{{Path: "file"}}), reason)
	h.Holds("a", storagetest.Call("a", 1))
	cursors, err := h.s.Cursors(h.Context())
	h.Must(err)
	h.Equal("cursors", len(cursors), 0)
}

func (h testStore) recovers() {
	h.Helper()
	h.Append(work("a", 0, 2000)...)
	h.Must(h.s.Close())
	openIn(h.T, h.folder).Holds("a", append(work("a", 0, 2000), storagetest.Call("a", 1))...)
}

func TestDamageStopsNeitherCompactionNorPruning(t *testing.T) {
	t.Parallel()
	h := openIn(t, t.TempDir())
	for i := range 2 {
		h.Append(storagetest.Call("a", i), storagetest.Call("b", i))
	}
	h.exec("UPDATE blocks SET heads = x'00ff' WHERE id = 1")
	h.Must(h.s.Compact(t.Context()))
	h.Equal("blocks", []int{len(h.Tree("a").Blocks), len(h.Tree("b").Blocks)}, []int{2, 1})
	_, err := storage.Unpack(nil, h.Tree("a").Blocks)
	h.Refused(err, "damaged")
	_, err = h.s.Prune(t.Context(), storage.Pruning{Before: storagetest.Day(2)})
	h.Must(err)
	h.Holds("a")
}
