// Package roster is what a team's server knows of its people: their tokens and their laptops.
// It is kept among the store's cursors, so that every collector sees a change at once.
package roster

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hmz/hmz/internal/storage"
)

// A Store keeps the records.
type Store interface {
	storage.CursorStore
	Append(ctx context.Context, blocks []storage.Block, cursors []storage.Cursor) error
}

// A Roster reads and writes the records of one store.
type Roster struct{ Store Store }

func record(path string, value any) storage.Cursor {
	state, _ := json.Marshal(value) // Texts, numbers and times of today always encode.
	return storage.Cursor{Path: path, State: state}
}

// recordsUnder reads the records whose paths have a prefix, by the rest of those.
func recordsUnder[T any](ctx context.Context, store Store, prefix string) (map[string]T, error) {
	cursors, err := store.CursorsUnder(ctx, prefix)
	records := make(map[string]T, len(cursors))
	for path, cursor := range cursors {
		var value T
		if err := json.Unmarshal(cursor.State, &value); err != nil {
			return nil, fmt.Errorf("the record %q is damaged: %w", path, err)
		}
		records[strings.TrimPrefix(path, prefix)] = value
	}
	return records, err
}
