package sqlite

import (
	"errors"
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/store"
	"github.com/hmz/hmz/internal/store/storetest"
)

func feedAtRest(t *testing.T) (storetest.Harness, store.Feed, store.Position) {
	h := storetest.With(t)(Open(t.Context(), t.TempDir()))
	h.Append(storetest.Call("a", 1))
	h.Refresh(1)
	feed := h.Store.(store.Feed)
	position, err := feed.Position(t.Context(), 1)
	h.Must(err)
	return h, feed, position
}

func TestTheFeedHandsOverWhatIsNewAndMarksIt(t *testing.T) {
	h, feed, position := feedAtRest(t)
	h.Append(storetest.Call("b", 2))
	blocks, position, err := feed.After(t.Context(), 1, position)
	h.Must(err)
	facts, err := store.Unpack(nil, blocks)
	h.Must(err)
	h.Equal("the new facts", []any{len(facts), facts[0].Key}, []any{1, "b/0002"})

	h.Append(storetest.Call("c", 3))
	h.Must(h.Store.Save(t.Context(), 1, nil, position.Checkpoint))
	changed, _ := h.Changed(1)
	h.Equal("what the mark leaves", changed, []store.ID{store.IDOf("c")})
}

func TestTheFeedSaysWhenItCannotBeFollowed(t *testing.T) {
	for name, change := range map[string]func(storetest.Harness){
		"many blocks": func(h storetest.Harness) {
			var facts []fact.Fact
			for i := range feedBlocks + 1 {
				facts = append(facts, storetest.Call(fmt.Sprint(i), 1))
			}
			h.Append(facts...)
		},
		"many bytes": func(h storetest.Harness) {
			h.Must(h.Store.Append(h.Context(), []store.Block{{Metadata: make([]byte, feedBytes+1)}}, nil))
		},
		"pruned": func(h storetest.Harness) {
			_, err := h.Store.Prune(h.Context(), store.Pruning{Before: storetest.Day(9)})
			h.Must(err)
		},
		"cache emptied": func(h storetest.Harness) {
			for recipe := range store.IndexVersion(recipesKept) {
				h.Refresh(2 + recipe)
			}
		},
	} {
		h, feed, position := feedAtRest(t)
		change(h)
		if _, _, err := feed.After(t.Context(), 1, position); !errors.Is(err, store.ErrFarBehind) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
