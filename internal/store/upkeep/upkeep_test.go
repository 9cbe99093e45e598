package upkeep_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hmz/hmz/internal/store"
	"github.com/hmz/hmz/internal/store/sqlite"
	"github.com/hmz/hmz/internal/store/storetest"
	"github.com/hmz/hmz/internal/store/upkeep"
	"github.com/hmz/hmz/internal/when"
)

// failsOnce fails its first pruning.
type failsOnce struct {
	store.Store
	failed bool
}

func (s *failsOnce) Prune(ctx context.Context, pruning store.Pruning) (store.Pruned, error) {
	if !s.failed {
		s.failed = true
		return store.Pruned{}, errors.New("down")
	}
	return s.Store.Prune(ctx, pruning)
}

func TestRetentionDropsTextAndLaterTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := storetest.With(t)(sqlite.Open(t.Context(), t.TempDir()))
		call := storetest.Call("a", 1)
		call.Start = time.Now().Add(-when.Day - time.Hour).UnixNano()
		call.End = call.Start
		h.Append(call)
		h.Append(call)
		var log strings.Builder
		retention := store.Retention{Text: when.Day, Work: 2 * when.Day}
		failing := &failsOnce{Store: h.Store}
		go upkeep.Run(t.Context(), upkeep.Job{Compact: failing.Compact, Prune: failing.Prune, Due: retention.Prunings}, slog.New(slog.NewTextHandler(&log, nil)))

		time.Sleep(time.Minute)
		h.Holds("a", call)
		h.Equal("merged blocks", len(h.Family("a").Blocks), 1)
		time.Sleep(23 * time.Hour)
		call.Content.Input, call.Content.Output = "", ""
		h.Holds("a", call)
		time.Sleep(2 * time.Hour)
		h.Holds("a")
		synctest.Wait()
		h.Equal("the failure is logged", strings.Contains(log.String(), "error=down"), true)
	})
}
