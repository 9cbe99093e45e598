package storagetest

import (
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
)

// update reads the tree of a session as the indexer does.
func (h Harness) update(version storage.IndexVersion, session string) storage.Tree {
	h.Helper()
	for tree, err := range h.Store.Updates(h.Context(), version, ids(session)) {
		h.Must(err)
		return tree
	}
	return storage.Tree{}
}

// seal saves a tree's summary with a seal.
func (h Harness) seal(tree storage.Tree, data string) {
	h.Helper()
	summary := h.Summary(tree)
	summary.Seal = &storage.Seal{Mark: tree.Mark, Data: []byte(data)}
	h.save(1, summary)
}

// updates checks the seal and the facts that the indexer is given for a session.
func (h Harness) updates(version storage.IndexVersion, session, seal string, facts ...fact.Fact) {
	h.Helper()
	tree := h.update(version, session)
	for i := range facts {
		facts[i] = withoutContent(facts[i])
	}
	h.Equal("the seal", string(tree.Seal), seal)
	h.Equal("the facts after it", setOf(h.unpack(tree)), setOf(facts))
	h.Equal("the streams", tree.Streams, h.Tree(session).Streams)
	h.Equal("the revision", tree.Revision, h.Tree(session).Revision)
}

var sealTests = []Test{
	{"a seal stands in for its blocks, in its own version, through any stream", func(h Harness, another func() Harness) {
		h.Append(Call("a", 1))
		h.updates(1, "a", "", Call("a", 1))
		h.seal(h.update(1, "a"), "first")

		other := another()
		other.Append(Call("a", 2), childOf("a", Call("b", 1)))
		other.updates(1, "b", "first", Call("a", 2), childOf("a", Call("b", 1)))
		other.updates(2, "a", "", Call("a", 1), Call("a", 2), childOf("a", Call("b", 1)))

		other.Refresh(1)
		h.Append(Call("a", 3))
		h.Must(h.Store.Compact(h.Context()))
		h.updates(1, "a", "first", Call("a", 2), childOf("a", Call("b", 1)), Call("a", 3))
	}},
	{"a later seal replaces an earlier, and an empty one deletes it", func(h Harness, _ func() Harness) {
		h.Append(Call("a", 1))
		h.seal(h.update(1, "a"), "first")
		h.Append(Call("a", 2))
		h.seal(h.update(1, "a"), "second")
		h.Append(Call("a", 3))
		h.updates(1, "a", "second", Call("a", 3))

		h.seal(h.update(1, "a"), "")
		h.updates(1, "a", "", Call("a", 1), Call("a", 2), Call("a", 3))
	}},
	{"a seal hides no block of an older stream that joins its tree", func(h Harness, _ func() Harness) {
		h.Append(Call("b", 1))
		h.Append(Call("a", 1))
		h.seal(h.update(1, "a"), "first")
		h.Append(childOf("a", Call("b", 2)))

		want := []fact.Fact{Call("b", 1), childOf("a", Call("b", 2))}
		seal := string(h.update(1, "a").Seal)
		if seal == "" {
			want = append(want, Call("a", 1))
		}
		h.updates(1, "a", seal, want...)
	}},
	{"no seal outlasts the removal of text, even one that is saved after it", func(h Harness, _ func() Harness) {
		h.Append(Call("a", 1))
		h.seal(h.update(1, "a"), "text")
		h.Append(Call("a", 2))
		stale := h.update(1, "a")

		_, err := h.Store.Prune(h.Context(), storage.Pruning{Before: Day(9), KeepCosts: true})
		h.Must(err)
		h.Equal("the seal after pruning", string(h.update(1, "a").Seal), "")
		h.seal(stale, "text")
		h.Equal("a stale seal", string(h.update(1, "a").Seal), "")
	}},
}
