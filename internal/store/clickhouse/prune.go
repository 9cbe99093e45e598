package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/store"
)

// Prune implements store.Store.
func (s *Store) Prune(ctx context.Context, pruning store.Pruning) (store.Pruned, error) {
	return store.Prune(ctx, index{s}, pruning, maxIDs)
}

// index implements store.Index.
type index struct{ *Store }

func (x index) Links(ctx context.Context, nodes []store.ID) (map[store.ID][]store.ID, error) {
	links := map[store.ID][]store.ID{}
	return links, x.among(ctx, "SELECT a, groupUniqArray(b) FROM hmz.links WHERE a IN (%s) GROUP BY a", nodes, func(rows driver.Rows) error {
		var node int64
		var others []int64
		err := rows.Scan(&node, &others)
		links[store.ID(node)] = convert[store.ID](others)
		return err
	})
}

func (x index) Extents(ctx context.Context, nodes []store.ID) (map[store.ID]store.Extent, error) {
	const query = "SELECT stream, max(last), toInt64(sum(head_size)), toInt64(sum(body_size)) FROM hmz.blocks WHERE stream IN (%s) GROUP BY stream"
	extents := map[store.ID]store.Extent{}
	return extents, x.among(ctx, query, nodes, func(rows driver.Rows) error {
		var stream int64
		var e store.Extent
		err := rows.Scan(&stream, &e.Last, &e.Heads, &e.Bodies)
		extents[store.ID(stream)] = e
		return err
	})
}

func (x index) Horizons(ctx context.Context, streams []store.ID) (map[store.ID]store.Horizon, error) {
	const query = "SELECT stream, max(heads_upto), max(bodies_upto) FROM hmz.pruned WHERE stream IN (%s) GROUP BY stream"
	horizons := map[store.ID]store.Horizon{}
	return horizons, x.among(ctx, query, streams, func(rows driver.Rows) error {
		var stream int64
		var h store.Horizon
		err := rows.Scan(&stream, &h.Heads, &h.Bodies)
		horizons[store.ID(stream)] = h
		return err
	})
}

func (x index) Silent(ctx context.Context, pruning store.Pruning) ([]store.ID, error) {
	condition := fmt.Sprint("max(last) < ", pruning.Before)
	if pruning.KeepCosts {
		condition += " AND sum(body_size) > 0"
	}
	var streams []int64
	err := x.one(ctx, "SELECT groupArray(stream) FROM (SELECT stream FROM hmz.blocks GROUP BY stream HAVING "+condition+")", &streams)
	return convert[store.ID](streams), err
}

// Remove changes the blocks last, so that the next pruning finishes one that was interrupted.
func (x index) Remove(ctx context.Context, nodes []store.ID, horizons map[store.ID]store.Horizon, pruning store.Pruning) error {
	const columns = "stream Int64, heads_upto Int64, bodies_upto Int64"
	var rows [][]any
	for stream, h := range horizons {
		rows = append(rows, []any{int64(stream), h.Heads, h.Bodies})
	}
	if err := x.insert(ctx, "pruned", columns, rows); err != nil {
		return err
	}
	streams := slices.Sorted(maps.Keys(horizons))
	type mutation struct {
		table, action string
		ids           []store.ID
	}
	mutations := []mutation{
		{"summaries", "DELETE WHERE family", streams}, {"changes", "DELETE WHERE stream", streams},
		{"links", "DELETE WHERE a", nodes}, {"blocks", "DELETE WHERE stream", streams},
	}
	if pruning.KeepCosts {
		mutations = []mutation{{"blocks", "UPDATE bodies = '', packed_bodies = '', body_size = 0 WHERE stream", streams}}
	}
	for _, m := range mutations {
		for ids := range slices.Chunk(m.ids, maxIDs) {
			if err := x.exec(ctx, fmt.Sprintf("ALTER TABLE %s %s IN (%s) AND last < %d", x.local(m.table), m.action, list(ids), pruning.Before)); err != nil {
				return err
			}
		}
	}
	return x.insert(ctx, "pruned", columns, [][]any{{int64(0), int64(0), int64(0)}}) // Moves the head.
}
