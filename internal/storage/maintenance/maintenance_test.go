package maintenance_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/maintenance"
	"github.com/hmz/hmz/internal/storage/sqlite"
	"github.com/hmz/hmz/internal/storage/storagetest"
	"github.com/hmz/hmz/internal/timeparse"
)

// failsOnce fails its first pruning.
type failsOnce struct {
	storage.Store
	failed bool
}

func (s *failsOnce) Prune(ctx context.Context, pruning storage.Pruning) (storage.Pruned, error) {
	if !s.failed {
		s.failed = true
		return storage.Pruned{}, errors.New("down")
	}
	return s.Store.Prune(ctx, pruning)
}

func TestRetentionDropsTextAndLaterTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := storagetest.With(t)(sqlite.Open(t.Context(), t.TempDir()))
		call := storagetest.Call("a", 1)
		call.Start = time.Now().Add(-timeparse.Day - time.Hour).UnixNano()
		call.End = call.Start
		h.Append(call)
		h.Append(call)
		var log strings.Builder
		retention := storage.Retention{Text: timeparse.Day, Work: 2 * timeparse.Day}
		failing := &failsOnce{Store: h.Store}
		job := maintenance.Job{Compact: failing.Compact, Prune: failing.Prune, Due: retention.Prunings}
		go maintenance.Run(t.Context(), job, slog.New(slog.NewTextHandler(&log, nil)))

		time.Sleep(time.Minute)
		h.Holds("a", call)
		h.Equal("merged blocks", len(h.Tree("a").Blocks), 1)
		time.Sleep(23 * time.Hour)
		call.Content.Input = ""
		call.Content.Output = ""
		h.Holds("a", call)
		time.Sleep(2 * time.Hour)
		h.Holds("a")
		synctest.Wait()
		h.Equal("the failure is logged", strings.Contains(log.String(), "error=down"), true)
	})
}
