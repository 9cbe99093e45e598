package storagetest

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
)

var factTests = []Test{
	{"an empty store answers", func(h Harness, _ func() Harness) {
		h.Must(h.Store.Ping(h.Context()))
		h.Must(h.Store.Append(h.Context(), nil, nil))
		h.Must(h.Store.Compact(h.Context()))
		h.Equal("tree", h.Tree("a"), storage.Tree{})
		h.Refresh(1)
		h.Equal("summaries", h.Rows(1, storage.Filter{}), []string{})
		h.Equal("pruned", h.prune(storage.Pruning{Before: Day(9)}), 0)
	}},
	{"facts come back whole in another process", func(h Harness, another func() Harness) {
		h.Append(Call("a", 1), Call("b", 1), Call("a", 2))
		h.Must(h.Store.Close())
		h = another()
		h.Holds("a", Call("a", 1), Call("a", 2))
		metadata, err := h.Store.Tree(h.Context(), storage.IDOf("b"), storage.MetadataOnly)
		h.Must(err)
		h.Equal("metadata", h.unpack(metadata), []fact.Fact{withoutContent(Call("b", 1))})
	}},
	{"blocks that differ only in their content is both kept", func(h Harness, _ func() Harness) {
		h.Append(Call("a", 1))
		h.Append(withoutContent(Call("a", 1)))
		h.Holds("a", Call("a", 1), withoutContent(Call("a", 1)))
	}},
	{"links join a tree from either end and at any distance", func(h Harness, _ func() Harness) {
		traced := func(f fact.Fact) fact.Fact { return with(f, func(f *fact.Fact) { f.Trace = "trace" }) }
		facts := []fact.Fact{
			childOf("b", Call("c", 1)), traced(Call("d", 1)), childOf("a", Call("b", 1)),
			childOf("c", traced(Call("a", 1))),
		}
		for _, f := range facts {
			h.Append(f, Call("stranger", 1))
		}
		for _, name := range []string{"a", "c", "d", "trace"} {
			h.Holds(name, facts...)
			h.Equal("streams", h.Tree(name).Streams, ids("a", "b", "c", "d"))
		}
	}},
	{"a revision grows with its tree and with nothing else", func(h Harness, _ func() Harness) {
		h.Append(Call("a", 1))
		first := h.Tree("a").Revision
		h.Append(Call("b", 1))
		h.Equal("revision", h.Tree("a").Revision, first)
		h.Append(Call("a", 2))
		second := h.Tree("a").Revision
		other := h.Tree("b").Revision
		h.Append(childOf("a", Call("b", 2)))
		if joined := h.Tree("a").Revision; first <= 0 || second <= first || joined <= max(second, other) {
			h.Fatalf("revisions %d, %d and %d were joined as %d", first, second, other, joined)
		}
	}},
	{"the head moves with the facts", func(h Harness, another func() Harness) {
		other := another()
		head := func() int64 {
			head, err := other.Store.Head(h.Context())
			h.Must(err)
			return head
		}
		seen := []int64{head()}
		for i, change := range []func(){
			func() { h.Append(Call("a", 1)) },
			func() { h.Append(onDay(9, Call("b", 1))) },
			func() { h.prune(storage.Pruning{Before: Day(5), KeepCosts: true}) },
			func() { h.prune(storage.Pruning{Before: Day(5)}) },
			func() { h.Append(onDay(9, Call("b", 2))) },
		} {
			change()
			if slices.Contains(seen, head()) {
				h.Fatalf("change %d left the head at one of %v", i, seen)
			}
			seen = append(seen, head())
			h.Refresh(1)
			h.Equal("the head after a refresh", head(), seen[i+1])
		}
	}},
	{"many trees are read in order, each once", func(h Harness, _ func() Harness) {
		var facts []fact.Fact
		var streams []storage.ID
		var want, got [][]storage.ID
		for i := range 3000 {
			top := fmt.Sprint("top", i)
			child := fmt.Sprint("child", i)
			facts = append(facts, Call(top, 1), childOf(top, Call(child, 1)))
			streams = append(streams, storage.IDOf(child), storage.IDOf(fmt.Sprint("absent", i)))
			want = append(want, ids(top, child))
		}
		h.Append(facts...)
		for tree, err := range h.Store.Trees(h.Context(), append(streams, ids("top0", "child0", "top7")...),
			storage.WithContent) {
			h.Must(err)
			got = append(got, tree.Streams)
			if len(h.unpack(tree)) != 2 {
				h.Fatalf("tree %d holds %v", len(got), h.unpack(tree))
			}
		}
		h.Equal("trees", got, want)
		for range h.Store.Trees(h.Context(), streams, storage.MetadataOnly) {
			break
		}
	}},
	{"a large block is kept, until its content is pruned", func(h Harness, _ func() Harness) {
		random := rand.NewChaCha8([32]byte{})
		facts := make([]fact.Fact, 200)
		for i := range facts {
			noise := make([]byte, 16<<10)
			_, _ = random.Read(noise)
			facts[i] = with(Call("a", i), func(f *fact.Fact) { f.Content.Output = string(noise) })
		}
		h.Append(facts...)
		if !slices.Equal(h.unpack(h.Tree("a")), facts) {
			h.Fatal("the facts differ")
		}
		h.Equal("pruned", h.prune(storage.Pruning{Before: Day(2), KeepCosts: true}), 1)
		for i := range facts {
			facts[i] = withoutContent(facts[i])
		}
		h.Holds("a", facts...)
	}},
	{"the latest cursor of a file is kept, whatever its name", func(h Harness, another func() Harness) {
		want := map[string]storage.Cursor{}
		for size := range int64(3) {
			for _, path := range []string{"host:/plain", `host:C:\it's "?" $1 @a {b:String}\`, "host:/日本\n語"} {
				want[path] = storage.Cursor{
					Path:     path,
					Size:     9 - size,
					Modified: -1,
					Version:  2,
					State:    []byte{0, 0xff, byte(size)},
				}
			}
			want["unrecognised"] = storage.Cursor{Path: "unrecognised"}
			h.Must(h.Store.Append(h.Context(), nil, slices.Collect(maps.Values(want))))
		}
		all, err := another().Store.Cursors(h.Context())
		h.Must(err)
		h.Equal("all cursors", all, want)
		h.Equal("no state is nil", all["unrecognised"].State == nil, true)
		for path := range want {
			one, err := h.Store.Cursors(h.Context(), path, "absent")
			h.Must(err)
			h.Equal("one cursor", one, map[string]storage.Cursor{path: want[path]})
		}
	}},
	{"compaction changes no fact, revision or summary", func(h Harness, _ func() Harness) {
		var facts []fact.Fact
		for i := range 12 {
			facts = append(facts, Call("a", i), childOf("a", Call("b", i)))
			h.Append(facts[2*i:]...)
		}
		h.Refresh(1)
		revision := h.Tree("a").Revision
		h.Must(h.Store.Compact(h.Context()))
		h.Holds("b", facts...)
		h.Equal("revision", h.Tree("a").Revision, revision)
		h.HasChanged(1)
		h.Append(Call("a", 12))
		h.Must(h.Store.Compact(h.Context()))
		h.HasChanged(1, "a")
	}},
	{"a cancelled read fails rather than answer in part", func(h Harness, _ func() Harness) {
		h.Append(Call("a", 1))
		ctx, cancel := context.WithCancel(h.Context())
		cancel()
		if _, err := h.Store.Tree(ctx, storage.IDOf("a"), storage.MetadataOnly); err == nil {
			h.Fatal("no error")
		}
		h.Holds("a", Call("a", 1))
	}},
}
