//go:build integration

package clickhouse

import (
	"context"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/store"
	"github.com/hmz/hmz/internal/store/clickhouse/chtest"
	"github.com/hmz/hmz/internal/store/storetest"
)

var tooNew = regexp.MustCompile(` CODEC\([^()]*(\(\d\))?\)| TTL .* DAY|, fsync_\w+ = 1`)

// An oldStore is on ClickHouse 18.16, which has no codecs, TTL, fsync or mutations_sync.
type oldStore struct{ *Store }

func openOld(t *testing.T, server *chtest.Server, path string) (oldStore, error) {
	options, err := parse("clickhouse://" + server.Address() + "/" + path)
	if err != nil {
		return oldStore{}, err
	}
	s, err := open(t.Context(), options, func(statement string) string { return tooNew.ReplaceAllString(statement, "") })
	return oldStore{s}, err
}

func (s oldStore) Prune(ctx context.Context, pruning store.Pruning) (store.Pruned, error) {
	pruned, err := s.Store.Prune(ctx, pruning)
	for busy := uint64(1); err == nil && busy > 0; time.Sleep(50 * time.Millisecond) {
		busy = 0
		err = s.one(ctx, "SELECT count() FROM cluster(team, system.mutations) WHERE NOT is_done AND database = "+quote(s.database), &busy)
	}
	return pruned, err
}

func count(h storetest.Harness, s *Store, table string) (rows uint64) {
	h.Helper()
	h.Must(s.one(h.Context(), "SELECT count() FROM hmz."+table, &rows))
	return rows
}

func TestTwoShards(t *testing.T) {
	t.Parallel()
	servers := chtest.Cluster(t, 2, 1)
	storetest.Run(t, func(t *testing.T) func() (store.Store, error) {
		path, opened := chtest.Database()+"?cluster=team", 0
		return func() (store.Store, error) {
			opened++
			return openOld(t, servers[opened%2], path)
		}
	}, storetest.Sums)
	t.Run("each shard holds a part", func(t *testing.T) {
		var shards []*Store
		var h storetest.Harness
		for _, server := range servers {
			h = storetest.With(t)(openOld(t, server, "parts?cluster=team"))
			shards = append(shards, h.Store.(oldStore).Store)
		}
		for i := range 20 {
			h.Append(storetest.Call(fmt.Sprint(i), 1))
		}
		first, second := count(h, shards[0], "blocks_local"), count(h, shards[1], "blocks_local")
		h.Equal("both have some of the 20", first > 0 && second > 0 && first+second == 20, true)

		_, err := openOld(t, servers[0], "parts")
		h.Refused(err, "put cluster=team in the DSN")
		_, err = openOld(t, servers[0], "parts?cluster=other")
		h.Refused(err, `no cluster "other"`)
		storetest.With(t)(openOld(t, servers[0], "single"))
		_, err = openOld(t, servers[0], "single?cluster=team")
		h.Refused(err, "take cluster out of the DSN")
	})
}

func TestWhatOneReplicaAcknowledgedOutlivesIt(t *testing.T) {
	t.Parallel()
	servers := chtest.Cluster(t, 1, 2)
	writer := storetest.With(t)(openOld(t, servers[0], "hmz?cluster=team"))
	reader := storetest.With(t)(openOld(t, servers[1], "hmz?cluster=team"))
	writer.Append(storetest.Call("a", 1))
	writer.Refresh(1)
	writer.Append(storetest.Call("a", 2))
	servers[0].Kill()
	reader.Holds("a", storetest.Call("a", 1), storetest.Call("a", 2))
	reader.Caches(1, "[a/0001]")
	reader.HasChanged(1, "a")
}
