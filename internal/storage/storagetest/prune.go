package storagetest

import (
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

func (h Harness) prune(pruning storage.Pruning) int {
	h.Helper()
	pruned, err := h.Store.Prune(h.Context(), pruning)
	h.Must(err)
	return pruned.Trees
}

// read stores facts as the reader of a file does.
func (h Harness) read(facts ...fact.Fact) {
	h.Helper()
	h.Must(h.Store.Append(h.Context(), storage.Pack(facts), []storage.Cursor{{Path: "file", Size: 1}}))
}

var pruneTests = []Test{
	{"pruning removes whole idle trees", func(h Harness, _ func() Harness) {
		alive := []fact.Fact{Call("c", 1), onDay(5, childOf("c", Call("d", 1)))}
		timeless := fact.Fact{Kind: fact.Session, Key: "e", Session: "e"}
		h.Append(append(alive, Call("a", 1), childOf("a", Call("b", 1)), timeless)...)
		h.Refresh(1)
		h.Equal("dry run", h.prune(storage.Pruning{Before: Day(5), DryRun: true}), 1)
		h.Holds("a", Call("a", 1), childOf("a", Call("b", 1)))
		h.Equal("pruned", h.prune(storage.Pruning{Before: Day(5)}), 1)
		h.Holds("a")
		h.Holds("b")
		h.Holds("c", alive...)
		h.Holds("e", timeless)
		h.Refresh(2)
		h.HasRows(1, "[c/0001 d/0001]", "[e]")
		h.HasRows(2, "[c/0001 d/0001]", "[e]")
		h.Equal("pruned again", h.prune(storage.Pruning{Before: Day(5)}), 0)
	}},
	{"pruning the text takes titles too, and the state of their files", func(h Harness, _ func() Harness) {
		untitled := Call("a", 1)
		titled := with(untitled, func(f *fact.Fact) { f.Title = "A title" })
		file := storage.Cursor{
			Path:   "it's a file",
			State:  []byte("A title"),
			Stream: storage.IDOf("a"),
			Last:   model.Time(titled.Start),
		}
		for _, fileIsPruned := range [][]string{{file.Path}, nil} { // The second time it is only read again.
			h.Must(h.Store.Append(h.Context(), storage.Pack([]fact.Fact{titled}), []storage.Cursor{file}))
			h.prune(storage.Pruning{Before: Day(5), KeepCosts: true, Files: fileIsPruned})
			h.Holds("a", withoutContent(untitled))
			cursors, err := h.Store.Cursors(h.Context())
			h.Must(err)
			h.Equal("state", string(cursors[file.Path].State), storage.NoState)
		}
	}},
	{"a file that grew brings back nothing that was pruned", func(h Harness, _ func() Harness) {
		h.read(Call("a", 1))
		h.prune(storage.Pruning{Before: Day(5)})
		h.read(Call("a", 1), onDay(8, Call("a", 2)))
		h.Holds("a", onDay(8, Call("a", 2)))
	}},
	{"what is dated in the future ages from when it was stored", func(h Harness, _ func() Harness) {
		h.Append(with(Call("a", 1), func(f *fact.Fact) { f.End = time.Now().AddDate(5, 0, 0).UnixNano() }))
		h.Refresh(1)
		h.Equal("pruned at once", h.prune(storage.Pruning{Before: model.TimeOf(time.Now().Add(-time.Hour))}), 0)
		h.Equal("pruned later", h.prune(storage.Pruning{Before: model.TimeOf(time.Now().Add(time.Hour))}), 1)
		h.HasRows(1)
	}},
	{"pruning can keep all but the text", func(h Harness, _ func() Harness) {
		h.read(Call("a", 1), childOf("a", Call("b", 1)), onDay(9, Call("c", 1)))
		h.Refresh(1)
		h.Equal("pruned", h.prune(storage.Pruning{Before: Day(5), KeepCosts: true}), 1)
		h.Refresh(1)
		h.HasRows(1, "[c/0001]", "[a/0001 b/0001]")
		h.Holds("c", onDay(9, Call("c", 1)))
		mended := with(Call("a", 1), func(f *fact.Fact) { f.Version++ })
		h.read(mended)
		h.Holds("a", withoutContent(Call("a", 1)), withoutContent(mended), withoutContent(childOf("a", Call("b", 1))))
		h.Must(h.Store.Compact(h.Context()))
		checked, err := h.Store.Check(h.Context())
		h.Must(err)
		h.Equal("blocks without their text are not damaged", checked.Damaged, []storage.Damage(nil))
		h.Equal("pruned again", h.prune(storage.Pruning{Before: Day(5), KeepCosts: true}), 0)
		h.Equal("pruned whole", h.prune(storage.Pruning{Before: Day(5)}), 1)
	}},
	{"pruning outlasts reading a file again, and the session can go on", func(h Harness, _ func() Harness) {
		h.read(Call("a", 1), childOf("a", Call("b", 1)))
		h.Refresh(1)
		h.prune(storage.Pruning{Before: Day(5)})
		cursors, err := h.Store.Cursors(h.Context())
		h.Must(err)
		h.Equal("cursors", len(cursors), 1)
		h.read(Call("a", 1), Call("never seen", 1))
		h.Holds("a")
		h.Holds("never seen", Call("never seen", 1))
		h.read(onDay(8, Call("a", 2)), onDay(9, Call("b", 2)))
		h.Refresh(1)
		h.HasRows(1, "[b/0002]", "[a/0002]", "[never seen/0001]")
	}},
}
