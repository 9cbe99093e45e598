//go:build integration

package clickhouse

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
	"github.com/hmz/hmz/internal/testutil/chtest"
)

var tooNew = regexp.MustCompile(` CODEC\([^()]*(\(\d\))?\)| TTL .* DAY|, fsync_\w+ = 1`)

// An oldStore is on ClickHouse 18.16, which has no codecs, TTL, fsync or mutations_sync.
type oldStore struct{ *Store }

func openOld(t *testing.T, server *chtest.Server, path string) (oldStore, error) {
	options, err := parse("clickhouse://" + server.Address() + "/" + path)
	if err != nil {
		return oldStore{}, err
	}
	s, err := open(t.Context(), options, func(statement string) string {
		statement = strings.Replace(statement, "ADD COLUMN IF NOT EXISTS", "ADD COLUMN", 1)
		return tooNew.ReplaceAllString(statement, "")
	})
	return oldStore{s}, err
}

func (s oldStore) Prune(ctx context.Context, pruning storage.Pruning) (storage.Pruned, error) {
	pruned, err := s.Store.Prune(ctx, pruning)
	return pruned, s.afterMutations(ctx, err)
}

func (s oldStore) Replace(
	ctx context.Context, blocks []storage.Block, cursors []storage.Cursor, readings []*storage.Reading,
) error {
	return s.afterMutations(ctx, s.Store.Replace(ctx, blocks, cursors, readings))
}

func (s oldStore) DeleteCursors(ctx context.Context, paths []string) error {
	return s.afterMutations(ctx, s.Store.DeleteCursors(ctx, paths))
}

// afterMutations waits for them, unless the call that began them has failed.
func (s oldStore) afterMutations(ctx context.Context, err error) error {
	query := "SELECT count() FROM cluster(team, system.mutations) WHERE NOT is_done AND database = " + quote(s.database)
	busy := uint64(1)
	for err == nil && busy > 0 {
		busy = 0
		err = s.readRow(ctx, query, &busy)
		time.Sleep(50 * time.Millisecond)
	}
	return err
}

func count(h storagetest.Harness, s *Store, table string) (rows uint64) {
	h.Helper()
	h.Must(s.readRow(h.Context(), "SELECT count() FROM hmz."+table, &rows))
	return rows
}

func TestTwoShards(t *testing.T) {
	t.Parallel()
	servers := chtest.Cluster(t, 2, 1)
	storagetest.Run(t, func(t *testing.T) func() (storage.Store, error) {
		path := chtest.Database() + "?cluster=team"
		opened := 0
		return func() (storage.Store, error) {
			opened++
			return openOld(t, servers[opened%2], path)
		}
	})

	t.Run("old changes are dropped", func(t *testing.T) {
		h := storagetest.With(t)(openOld(t, servers[0], "expiry?cluster=team"))
		s := h.Store.(oldStore).Store
		h.Append(storagetest.Call("a", 1))
		old := [][]any{{int64(1), time.Now().AddDate(0, -2, 0)}}
		h.Must(s.insert(t.Context(), "changes", "batch Int64, arrived DateTime", old))
		h.Must(s.Compact(t.Context()))
		h.Equal("changes", count(h, s, "changes"), uint64(1))
	})

	t.Run("each shard holds a part", func(t *testing.T) {
		var shards []*Store
		var h storagetest.Harness
		for _, server := range servers {
			h = storagetest.With(t)(openOld(t, server, "parts?cluster=team"))
			shards = append(shards, h.Store.(oldStore).Store)
		}
		for i := range 20 {
			h.Append(storagetest.Call(fmt.Sprint(i), 1))
		}
		first := count(h, shards[0], "blocks_local")
		second := count(h, shards[1], "blocks_local")
		h.Equal("both have some of the 20", first > 0 && second > 0 && first+second == 20, true)

		_, err := openOld(t, servers[0], "parts")
		h.Refused(err, "put cluster=team in the DSN")
		_, err = openOld(t, servers[0], "parts?cluster=other")
		h.Refused(err, `no cluster "other"`)
		storagetest.With(t)(openOld(t, servers[0], "single"))
		_, err = openOld(t, servers[0], "single?cluster=team")
		h.Refused(err, "take cluster out of the DSN")
	})
}

func TestWhatOneReplicaAcknowledgedOutlivesIt(t *testing.T) {
	t.Parallel()
	servers := chtest.Cluster(t, 1, 2)
	writer := storagetest.With(t)(openOld(t, servers[0], "hmz?cluster=team"))
	reader := storagetest.With(t)(openOld(t, servers[1], "hmz?cluster=team"))
	writer.Append(storagetest.Call("a", 1))
	writer.Refresh(1)
	writer.Append(storagetest.Call("a", 2))
	servers[0].Kill()
	reader.Holds("a", storagetest.Call("a", 1), storagetest.Call("a", 2))
	reader.HasRows(1, "[a/0001]")
	reader.HasChanged(1, "a")
}
