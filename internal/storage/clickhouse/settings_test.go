//go:build integration

package clickhouse

import (
	"fmt"

	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
)

func (h onEngine) head() int64 {
	h.Helper()
	head, err := h.s.Head(h.Context())
	h.Must(err)
	return head
}

func oldChanges(h onEngine) {
	h.Append(storagetest.Call("old", 1), storagetest.Call("recent", 1))
	h.exec("TRUNCATE TABLE hmz.changes")
	h.exec("INSERT INTO hmz.changes (batch, arrived, stream) SELECT 1, now() - %d, %d", 45*day, storage.IDOf("old"))
	h.exec("INSERT INTO hmz.changes (batch, arrived, stream) SELECT 2, now() - %d, %d", 6*day, storage.IDOf("recent"))
	h.exec("INSERT INTO hmz.marks SELECT 1, now() - %d, []", checkpointTTL-3600)
	before := h.head()

	h.Must(h.s.Compact(h.Context()))
	h.Equal("changes", count(h.Harness, h.s, "changes"), uint64(1))
	h.HasChanged(1, "recent")
	h.HasChanged(2, "old", "recent")
	h.Append(storagetest.Call("new", 1))
	h.Equal("the head has changed, though as many changes are stored", h.head() != before, true)
	h.Refresh(2)
	h.HasChanged(2)
}

// The window makes a plain table drop repeated inserts, as a replicated one does.
func repeatedInsert(h onEngine) {
	h.exec("ALTER TABLE hmz.pruned MODIFY SETTING non_replicated_deduplication_window = 100")
	insertTwice := func(dsn string, stream storage.ID) uint64 {
		s := storagetest.With(h.T)(Open(h.Context(), dsn)).Store.(*Store)
		for range 2 {
			h.Must(index{s}.AddTombstones(h.Context(), map[storage.ID]storage.Tombstone{stream: {}}))
		}
		return count(h.Harness, s, fmt.Sprint("pruned WHERE stream = ", stream))
	}
	h.Equal("by default", insertTwice(h.dsn, 1), uint64(2))
	h.Equal("with the DSN's setting", insertTwice(h.dsn+"?deduplicate_insert=enable", 2), uint64(1))
	h.Equal("with the DSN's older setting", insertTwice(h.dsn+"?insert_deduplicate=1", 3), uint64(1))
}

func sequentialReads(h onEngine) {
	for parameters, want := range map[string]string{
		"":              "0",
		"?cloud_mode=1": "1",
		"?cloud_mode=1&select_sequential_consistency=0": "0",
	} {
		s := storagetest.With(h.T)(Open(h.Context(), h.dsn+parameters)).Store.(*Store)
		var got string
		h.Must(s.readRow(h.Context(), "SELECT value FROM system.settings WHERE name = 'select_sequential_consistency'", &got))
		h.Equal("with "+parameters, got, want)
	}
}
