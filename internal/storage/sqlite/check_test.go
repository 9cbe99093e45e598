package sqlite

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
)

func (h testStore) check() storage.Checked {
	h.Helper()
	checked, err := h.s.Check(h.Context())
	h.Must(err)
	return checked
}

func TestACheckNamesDamagedSessions(t *testing.T) {
	t.Parallel()
	h := openIn(t, t.TempDir())
	for n, session := range []string{"lost", "textless", "partly", "partly", "whole"} {
		h.Append(storagetest.Call(session, n))
	}
	h.Equal("before", h.check(), storage.Checked{Blocks: 5})
	h.exec("UPDATE blocks SET heads = substr(heads, 2) WHERE id IN (1, 3)")
	h.exec("UPDATE blocks SET bodies = zeroblob(20) WHERE id = 2")

	checked := h.check()
	got := map[storage.ID]string{}
	for _, damage := range checked.Damaged {
		got[damage.Stream] = damage.Session
		h.Equal("blocks", damage.Blocks, 1)
	}
	h.Equal("sessions", got, map[storage.ID]string{
		storage.IDOf("lost"): "", storage.IDOf("textless"): "textless", storage.IDOf("partly"): "partly",
	})
	_, copied := h.backUp()
	h.Equal("in a backup", copied, checked)
}

func TestACheckFindsADamagedPage(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"blocks", "blocks_by_stream"} {
		h := openIn(t, t.TempDir())
		h.Append(storagetest.Call("a", 1))
		var page, size int
		const query = "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?"
		h.Must(h.s.db.QueryRowContext(t.Context(), query, name).Scan(&page, &size))
		h.Must(h.s.Close())
		file := h.file()
		copy(file[(page-1)*size:], bytes.Repeat([]byte{0xff}, size))
		h.Must(os.WriteFile(filepath.Join(h.folder, File), file, 0o600))

		if checked := openIn(t, h.folder).check(); len(checked.Faults) == 0 {
			t.Errorf("%s: got %+v", name, checked)
		}
	}
}
