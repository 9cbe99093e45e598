package sqlite

import "github.com/hmz/hmz/internal/storage"

// deleteRows deletes all that was derived from the trees of some streams, and makes Head change.
// Whatever removes or rewrites facts calls it, and then gives a new id to a block of each tree that is left.
func (w *writer) deleteRows(streams []storage.ID) {
	ids := jsonList(streams)
	w.exec("UPDATE state SET prunes = prunes + 1")
	var summaries string
	w.scan("SELECT json_group_array(DISTINCT summary) FROM members WHERE stream"+inList, []any{ids}, &summaries)
	w.exec("DELETE FROM summaries WHERE id"+inList, summaries)
	w.exec("DELETE FROM members WHERE stream"+inList, ids)
}
