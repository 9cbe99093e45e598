package app

import (
	"context"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/clickhouse"
	"github.com/hmz/hmz/internal/storage/sqlite"
)

// OpenStore opens ClickHouse if the settings have a DSN, else the embedded store.
func OpenStore(ctx context.Context, s *config.Settings) (storage.Store, error) {
	if s.Store == "" {
		return sqlite.Open(ctx, s.Home)
	}
	return clickhouse.Open(ctx, s.Store)
}

// RetentionOf is the retention that some settings ask for.
func RetentionOf(s *config.Settings) storage.Retention {
	return storage.Retention{Text: s.Retention.Text.Duration, Work: s.Retention.Work.Duration}
}
