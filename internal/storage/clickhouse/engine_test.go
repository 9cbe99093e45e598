//go:build integration

package clickhouse

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
	"github.com/hmz/hmz/internal/testutil/chtest"
)

type onEngine struct {
	storagetest.Harness
	s   *Store
	dsn string
}

func (h onEngine) exec(statement string, args ...any) {
	h.Helper()
	h.Must(h.s.exec(h.Context(), fmt.Sprintf(statement, args...)))
}

func TestCurrentEngine(t *testing.T) {
	t.Parallel()
	server := chtest.Engine(t)
	storagetest.Run(t, func(t *testing.T) func() (storage.Store, error) {
		dsn := server.DSN()
		return func() (storage.Store, error) { return Open(t.Context(), dsn) }
	})
	for name, test := range map[string]func(onEngine){
		"a retry counts once before and after merges": retryAndMerge,
		"a batch that shows late is not missed":       lateBatch,
		"a cache is dropped once nobody reads it":     unusedCache,
		"old changes are dropped":                     oldChanges,
		"a repeated insert is kept":                   repeatedInsert,
		"reads in the cloud wait for their replica":   sequentialReads,
		"a check finds damaged blocks":                damagedBlocks,
		"pruning frees the disk":                      pruningFrees,
		"a newer format is refused untouched":         newerFormat,
		"an interrupted migration is finished":        interruptedMigration,
		"a cluster's statements parse":                clusterStatements,
	} {
		t.Run(name, func(t *testing.T) {
			dsn := server.DSN()
			h := storagetest.With(t)(Open(t.Context(), dsn))
			test(onEngine{h, h.Store.(*Store), dsn})
		})
	}
}

func retryAndMerge(h onEngine) {
	h.exec("SYSTEM STOP MERGES hmz.blocks")
	h.exec("SYSTEM STOP MERGES hmz.trees")
	for _, n := range []int{1, 1, 2, 1} {
		h.Append(storagetest.Call("a", n))
		h.Refresh(1)
	}
	h.Equal("blocks", count(h.Harness, h.s, "blocks"), uint64(4))
	h.HasRows(1, "[a/0001 a/0002]")
	revision := h.Tree("a").Revision
	for _, table := range []string{"blocks", "trees"} {
		h.exec("SYSTEM START MERGES hmz.%s", table)
		h.exec("OPTIMIZE TABLE hmz.%s FINAL", table)
	}
	h.Equal("blocks", count(h.Harness, h.s, "blocks"), uint64(2))
	h.HasRows(1, "[a/0001 a/0002]")
	h.Equal("revision", h.Tree("a").Revision, revision)
}

func lateBatch(h onEngine) {
	h.Append(storagetest.Call("a", 1))
	h.Refresh(1)
	h.exec("INSERT INTO hmz.changes SELECT 7, max(at) - %d, %d, 0 FROM hmz.marks",
		int(writeTimeout.Seconds()), storage.IDOf("late"))
	h.HasChanged(1, "late")
	h.Refresh(1)
	h.HasChanged(1)
}

func unusedCache(h onEngine) {
	h.Append(storagetest.Call("a", 1))
	h.exec("ALTER TABLE hmz.marks REMOVE TTL")
	h.exec("INSERT INTO hmz.changes SELECT batch, arrived - %d, stream, last FROM hmz.changes", 30*day)
	h.exec("ALTER TABLE hmz.changes DELETE WHERE arrived > now() - %d", day)
	for _, age := range []int{2, 7, 9} {
		h.exec("INSERT INTO hmz.trees (recipe, family, saved, streams, data) SELECT -%d, 1, now() - %d, [1], 'old'", age, 20*day)
		h.exec("INSERT INTO hmz.marks SELECT -%d, now() - %d, []", age, age*day)
	}
	h.Must(h.s.Compact(h.Context()))
	h.HasChanged(-2)
	h.Equal("renewed checkpoints", count(h.Harness, h.s, "marks WHERE recipe = -2 AND at > now() - 3600"), uint64(1))
	h.HasRows(-2, "old")
	h.HasChanged(-7, "a")
	h.HasRows(-7, "old")
	h.HasChanged(-9, "a")
	h.HasRows(-9)
}

func pruningFrees(h onEngine) {
	random := rand.NewChaCha8([32]byte{})
	for i, size := range []int{largeContent / 2, 2 * largeContent} {
		call := storagetest.Call("a", i)
		noise := make([]byte, size)
		_, _ = random.Read(noise)
		call.Content.Output = string(noise)
		h.Append(call)
	}

	stored := func() (bytes int) {
		var sum uint64
		h.Must(h.s.readRow(h.Context(), "SELECT sum(data_compressed_bytes) FROM system.parts WHERE active AND table = 'blocks' AND database = "+quote(h.s.database), &sum))
		return int(sum)
	}
	h.Equal("both contents take room", stored() > 2*largeContent+largeContent/2, true)
	for _, step := range []struct {
		keepCosts bool
		most      int
	}{{true, largeContent / 2}, {false, 0}} {
		_, err := h.s.Prune(h.Context(), storage.Pruning{Before: storagetest.Day(2), KeepCosts: step.keepCosts})
		h.Must(err)
		if stored() > step.most {
			h.Errorf("%+v: %d bytes are left", step, stored())
		}
	}
}

func damagedBlocks(h onEngine) {
	large := storagetest.Call("large", 1)
	noise := make([]byte, 2*largeContent)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	large.Content.Output = string(noise)
	blocks := storage.Pack([]fact.Fact{large, storagetest.Call("small", 1), storagetest.Call("whole", 1)})
	h.Must(h.s.Append(h.Context(), storage.From(storage.Source{File: "/log"}, blocks), nil))
	h.exec("ALTER TABLE hmz.blocks UPDATE packed_bodies = substring(packed_bodies, 2) WHERE 1")
	h.exec("ALTER TABLE hmz.blocks UPDATE heads = substring(heads, 1, 9) WHERE stream = %d", storage.IDOf("small"))

	checked, err := h.s.Check(h.Context())
	h.Must(err)
	want := []storage.Damage{
		{Stream: storage.IDOf("large"), Session: "large", Blocks: 1, Files: []string{"/log"}},
		{Stream: storage.IDOf("small"), Blocks: 1, Files: []string{"/log"}},
	}
	slices.SortFunc(want, func(a, b storage.Damage) int { return cmp.Compare(a.Stream, b.Stream) })
	h.Equal("checked", checked, storage.Checked{Blocks: 3, Damaged: want})
}

func newerFormat(h onEngine) {
	h.exec("INSERT INTO hmz.formats SELECT %d, ''", format+1)
	h.exec("DROP TABLE hmz.links")
	_, err := Open(h.Context(), h.dsn)
	h.Refused(err, "upgrade hmz")
	h.Refused(h.s.exec(h.Context(), "SELECT * FROM hmz.links"), "links")
}

func interruptedMigration(h onEngine) {
	h.Append(storagetest.Call("a", 1))
	h.exec("TRUNCATE TABLE hmz.formats")
	h.exec("DROP TABLE hmz.marks")
	again := storagetest.With(h.T)(Open(h.Context(), h.dsn))
	again.Refresh(1)
	again.HasRows(1, "[a/0001]")
}

// The engine has no Keeper, so it can only parse them.
func clusterStatements(h onEngine) {
	statements, err := (&Store{database: "hmz", cluster: "team"}).migration(1)
	h.Must(err)
	for _, statement := range statements {
		var parsed string
		h.Must(h.s.readRow(h.Context(), "SELECT formatQuery("+quote(statement)+")", &parsed))
		h.Equal(parsed, regexp.MustCompile(`(?s)ON CLUSTER team.*ENGINE = (Replicated|Distributed)`).MatchString(parsed), true)
	}
}
