package app

import (
	"context"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/store"
	"github.com/hmz/hmz/internal/store/clickhouse"
	"github.com/hmz/hmz/internal/store/sqlite"
)

// OpenStore opens ClickHouse if the settings have a DSN, else the embedded store.
func OpenStore(ctx context.Context, s *config.Settings) (store.Store, error) {
	if s.Store == "" {
		return sqlite.Open(ctx, s.Home)
	}
	return clickhouse.Open(ctx, s.Store)
}

// RetentionOf is the retention that some settings ask for.
func RetentionOf(s *config.Settings) store.Retention {
	return store.Retention{Text: s.Retention.Text.Duration, Work: s.Retention.Work.Duration}
}
