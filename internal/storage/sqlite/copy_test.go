package sqlite

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
)

// failingStore fails after its first write.
type failingStore struct {
	storage.Store
	written bool
}

func (b *failingStore) Append(ctx context.Context, blocks []storage.Block, cursors []storage.Cursor) error {
	if b.written {
		return errors.New("cut off")
	}
	b.written = true
	return b.Store.Append(ctx, blocks, cursors)
}

func (h testStore) copyTo(to testStore, copying Copying, want int) {
	h.Helper()
	copied, err := h.s.CopyTo(h.Context(), to.s, copying)
	h.Must(err)
	h.Equal("facts copied", int(copied), want)
}

func TestACopyGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	from := openIn(t, t.TempDir())
	to := openIn(t, t.TempDir())
	child := storagetest.Call("child", 1)
	file := storage.Cursor{Path: "file", Size: 5, Modified: 1}
	child.ParentSession = "a"
	from.Append(work("large", 0, copyBatchFacts)...)
	from.Must(from.s.Append(t.Context(), storage.Pack([]fact.Fact{storagetest.Call("a", 1), child}),
		[]storage.Cursor{file}))

	copied, err := from.s.CopyTo(t.Context(), &failingStore{Store: to.s}, Copying{})
	from.Refused(err, "cut off")
	from.Equal("facts copied", int(copied), copyBatchFacts)
	for _, want := range []struct {
		cursor storage.Cursor
		facts  int
	}{{storage.Cursor{}, 2}, {file, 0}} {
		cursors, err := to.s.Cursors(t.Context())
		to.Must(err)
		to.Equal("the file's cursor", cursors["file"], want.cursor)
		from.copyTo(to, Copying{}, want.facts)
	}

	to.Holds("a", storagetest.Call("a", 1), child)

	from.Append(storagetest.Call("a", 2))
	from.Must(from.s.Compact(t.Context()))
	from.copyTo(to, Copying{}, 2) // The merged block has both of the session's calls.
	to.Holds("a", storagetest.Call("a", 1), storagetest.Call("a", 2), child)
	from.copyTo(to, Copying{Again: true}, copyBatchFacts+3)
}

func TestStoresThatTakeTurnsInOnePlaceAreEachCopied(t *testing.T) {
	t.Parallel()
	to := openIn(t, t.TempDir())
	for i := range 2 {
		from := openIn(t, t.TempDir())
		from.Append(storagetest.Call("a", i))
		from.copyTo(to, Copying{Place: "laptop", Change: func(f *fact.Fact) { f.Name = "changed" }}, 1)
	}
	first := storagetest.Call("a", 0)
	second := storagetest.Call("a", 1)
	first.Name = "changed"
	second.Name = "changed"
	to.Holds("a", first, second)
}

func TestACopyKeepsSourcesAndReplacesWhatTheyReplaced(t *testing.T) {
	t.Parallel()
	from := openIn(t, t.TempDir())
	to := openIn(t, t.TempDir())
	from.Append(storagetest.Request(1, "of format 1", 1))
	from.copyTo(to, Copying{Place: "host"}, 1)
	for version := uint8(2); version <= 3; version++ {
		source := storagetest.Generation("file", version, 2)
		key := fmt.Sprint("key ", version)
		from.ReadFrom(source, storagetest.Request(version, key, int(version)-1))
		from.copyTo(to, Copying{Place: "machine", Former: "host"}, 1)
		to.Equal("sources", to.Sources("a"), map[string]storage.Source{key: source})
	}
}

func TestWhatWasPrunedStaysSoInACopy(t *testing.T) {
	t.Parallel()
	from := openIn(t, t.TempDir())
	to := openIn(t, t.TempDir())
	from.Append(storagetest.Request(1, "old", 1))
	_, err := from.s.Prune(t.Context(), storage.Pruning{Before: storagetest.Day(2)})
	from.Must(err)
	from.copyTo(to, Copying{}, 0)
	to.ReadFrom(storagetest.Generation("file", 1, 1), storagetest.Request(1, "old", 1))
	to.Holds("a")
}
