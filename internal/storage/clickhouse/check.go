package clickhouse

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/storage"
)

// Check implements storage.Store. ClickHouse verifies its own checksums as it reads, and fails the query.
func (s *Store) Check(ctx context.Context) (storage.Checked, error) {
	// Small blocks of rows keep both sides' memory low.
	const query = "SELECT stream, heads, bodies, packed_bodies, source FROM hmz.blocks SETTINGS max_block_size = 256"
	var checker storage.Checker
	err := s.read(ctx, query, func(rows driver.Rows) (err error) {
		var packed []byte
		var source string
		b := storage.Block{Plain: true}
		if err := rows.Scan((*int64)(&b.Stream), &b.Metadata, &b.Content, &packed, &source); err != nil {
			return err
		}
		b.Source = storage.DecodeSource(source)
		b.Content, err = storage.Inflate(b.Content, packed)
		if err != nil {
			checker.AddDamaged(b)
		} else {
			checker.Add(b)
		}
		return nil
	})
	return checker.Checked(), err
}
