package sqlite

import (
	"errors"
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/storagetest"
)

func feedAtRest(t *testing.T) (storagetest.Harness, storage.Feed, storage.Position) {
	h := storagetest.With(t)(Open(t.Context(), t.TempDir()))
	h.Append(storagetest.Call("a", 1))
	h.Refresh(1)
	feed := h.Store.(storage.Feed)
	position, err := feed.Position(t.Context(), 1)
	h.Must(err)
	return h, feed, position
}

func TestTheFeedReturnsWhatIsNewWithACheckpoint(t *testing.T) {
	t.Parallel()
	h, feed, position := feedAtRest(t)
	h.Append(storagetest.Call("b", 2))
	blocks, position, err := feed.After(t.Context(), 1, position)
	h.Must(err)
	facts, err := storage.Unpack(nil, blocks)
	h.Must(err)
	h.Equal("the new facts", []any{len(facts), facts[0].Key}, []any{1, "b/0002"})

	h.Append(storagetest.Call("c", 3))
	h.Must(h.Store.Save(t.Context(), 1, nil, position.Checkpoint))
	changed, _ := h.Changed(1)
	h.Equal("what the checkpoint leaves", changed, []storage.ID{storage.IDOf("c")})
}

func TestTheFeedSaysWhenItCannotBeFollowed(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(storagetest.Harness){
		"many blocks": func(h storagetest.Harness) {
			var facts []fact.Fact
			for i := range maxFeedBlocks + 1 {
				facts = append(facts, storagetest.Call(fmt.Sprint(i), 1))
			}
			h.Append(facts...)
		},
		"many bytes": func(h storagetest.Harness) {
			h.Must(h.Store.Append(h.Context(), []storage.Block{{Metadata: make([]byte, maxFeedBytes+1)}}, nil))
		},
		"pruned": func(h storagetest.Harness) {
			_, err := h.Store.Prune(h.Context(), storage.Pruning{Before: storagetest.Day(9)})
			h.Must(err)
		},
		"cache emptied": func(h storagetest.Harness) {
			for version := range storage.IndexVersion(versionsKept) {
				h.Refresh(2 + version)
			}
		},
	} {
		h, feed, position := feedAtRest(t)
		change(h)
		if _, _, err := feed.After(t.Context(), 1, position); !errors.Is(err, storage.ErrFarBehind) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
