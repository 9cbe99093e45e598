package sqlite

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/hmz/hmz/internal/storage"
)

// deleteReplaced deletes the facts that some readings replace, and returns the streams that had any.
func (w *writer) deleteReplaced(replacement storage.Replacement) (changed []storage.ID) {
	for _, stream := range replacement.Streams() {
		isChanged := false
		for _, id := range w.numbers("SELECT id FROM blocks WHERE stream = ?", int64(stream)) {
			_, b, err := scanBlock(func(into ...any) error {
				w.scan("SELECT "+blockColumns+" FROM blocks WHERE id = ?", []any{id}, into...)
				return w.err
			})
			if err != nil {
				return nil
			}
			rest, deleted := replacement.Apply(b)
			if deleted {
				w.exec("DELETE FROM blocks WHERE id = ?", id)
				isChanged = true
			}
			for i := range rest {
				w.insertBlock(&rest[i])
			}
		}
		if isChanged {
			changed = append(changed, stream)
			w.exec("INSERT OR REPLACE INTO rewrites (stream) VALUES (?)", int64(stream))
		}
	}
	return changed
}

// renewTrees deletes the rows of the streams' trees, and sees that each tree that is left has a
// block with a new id: one of those just added, or else its smallest.
func (w *writer) renewTrees(streams []storage.ID, added []storage.Block) {
	if len(streams) == 0 {
		return
	}
	const tree = `
		WITH RECURSIVE family (node) AS (SELECT ?1 UNION SELECT b FROM family JOIN links ON a = node)
		SELECT node FROM family`
	const smallest = "SELECT id FROM blocks WHERE stream" + inList +
		" ORDER BY length(heads) + coalesce(length(bodies), 0) LIMIT 1"
	hasGrown := map[storage.ID]bool{}
	for i := range added {
		hasGrown[added[i].Stream] = true
	}
	seen := map[storage.ID]bool{}
	for _, stream := range streams {
		if seen[stream] {
			continue
		}
		nodes := w.numbers(tree, int64(stream))
		for _, node := range nodes {
			seen[storage.ID(node)] = true
		}
		if slices.ContainsFunc(nodes, func(node int64) bool { return hasGrown[storage.ID(node)] }) {
			continue
		}
		for _, id := range w.numbers(smallest, jsonList(nodes)) {
			w.exec(`INSERT INTO blocks (stream, last, heads, bodies, source)
				SELECT stream, last, heads, bodies, source FROM blocks WHERE id = ?`, id)
			w.exec("DELETE FROM blocks WHERE id = ?", id)
		}
	}
	w.deleteRows(slices.Collect(maps.Keys(seen)))
}

// numbers returns the one column of a query.
func (w *writer) numbers(query string, args ...any) (numbers []int64) {
	var list []byte
	w.scan("WITH found (n) AS ("+query+") SELECT json_group_array(n) FROM found", args, &list)
	if w.err == nil {
		w.err = json.Unmarshal(list, &numbers)
	}
	return numbers
}
