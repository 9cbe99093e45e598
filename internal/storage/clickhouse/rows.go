package clickhouse

import (
	"context"

	"github.com/hmz/hmz/internal/storage"
)

// deleteRows deletes all that was derived from some streams. Whatever removes or rewrites facts
// calls it with every stream of their trees, and then touches those that are left.
func (x index) deleteRows(ctx context.Context, streams []storage.ID) error {
	if err := x.mutate(ctx, mutation{table: "seals", action: "DELETE WHERE family IN (%s)", ids: streams}); err != nil {
		return err
	}
	return x.mutate(ctx, mutation{table: "trees", action: "DELETE WHERE family IN (%s)", ids: streams})
}
