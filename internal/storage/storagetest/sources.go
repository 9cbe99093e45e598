package storagetest

import (
	"slices"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// Generation is the source of what a version of a reader says of a file. It takes the place of the
// versions from since on.
func Generation(file string, version, since uint8) storage.Source {
	return storage.Source{
		Machine: "m", File: file, Reader: "reader", Version: version,
		Generation: model.Time(version), Since: model.Time(since),
	}
}

// Request is a model call in the transcript of the session "a", as a version of its reader states it.
func Request(version uint8, key string, day int) fact.Fact {
	return onDay(day, fact.Fact{
		Kind: fact.Request, Source: fact.FromTranscript, Version: version, Flags: fact.HasUsage,
		Key: key, Session: "a", Tokens: model.Tokens{Output: 1}, Content: fact.Content{Output: "said " + key},
	})
}

func unnamed(f fact.Fact) fact.Fact {
	return with(f, func(f *fact.Fact) { f.Flags |= fact.NoStableID })
}

// ReadFrom stores facts as the collector does when it reads a file from its start, and counts those that were new.
func (h Harness) ReadFrom(source storage.Source, facts ...fact.Fact) int {
	h.Helper()
	return h.finish(storage.NewReading(h.Store.Index(), source), facts...)
}

func (h Harness) finish(reading *storage.Reading, facts ...fact.Fact) int {
	h.Helper()
	facts, err := reading.Add(h.Context(), slices.Clone(facts))
	h.Must(err)
	blocks := storage.From(reading.Source, storage.Pack(facts))
	cursors := []storage.Cursor{{Path: reading.Source.File}}
	if reading.Replaces() || len(reading.Former) > 0 {
		h.Must(h.Store.Replace(h.Context(), blocks, cursors, []*storage.Reading{reading}))
	} else {
		h.Must(h.Store.Append(h.Context(), blocks, cursors))
	}
	return len(facts)
}

// Sources gives the source of each fact of a session's own stream, by its key.
func (h Harness) Sources(session string) map[string]storage.Source {
	h.Helper()
	sources := map[string]storage.Source{}
	h.Must(h.Store.Index().Blocks(h.Context(), ids(session), func(b storage.Block) {
		for _, f := range h.unpack(storage.Tree{Blocks: []storage.Block{b}}) {
			sources[f.Key] = b.Source
		}
	}))
	return sources
}

var sourceTests = []Test{
	{"a file that is read again, moved or truncated adds only what is new", func(h Harness, _ func() Harness) {
		first, second, third := Request(1, "r1", 1), Request(1, "r2", 2), Request(1, "r3", 3)
		file := Generation("file", 1, 1)
		h.Equal("at first", h.ReadFrom(file, first, second), 2)
		h.Equal("touched", h.ReadFrom(file, first, second), 0)
		h.Equal("moved", h.ReadFrom(Generation("moved", 1, 1), first, second), 0)
		h.Equal("rewritten", h.ReadFrom(file, first, third), 1)
		h.Holds("a", first, second, third)
	}},

	{"sources outlast compaction and the pruning of text", func(h Harness, _ func() Harness) {
		want := map[string]storage.Source{}
		for i := range 12 {
			source := []storage.Source{{}, Generation("it's é", 1, 1), {Person: "ann", Receiver: "otlp"}}[i%3]
			h.Must(h.Store.Append(h.Context(), storage.From(source, storage.Pack([]fact.Fact{Call("a", i)})), nil))
			want[Call("a", i).Key] = source
		}
		h.Must(h.Store.Compact(h.Context()))
		h.Equal("compacted", h.Sources("a"), want)
		h.prune(storage.Pruning{Before: Day(5), KeepCosts: true})
		h.Equal("pruned", h.Sources("a"), want)
	}},

	{"a mended reader takes back all that it said, and nothing else", func(h Harness, _ func() Harness) {
		other := Generation("other", 1, 1)
		other.Reader = "another reader"
		h.ReadFrom(other, Request(1, "theirs", 2))
		h.Must(h.Store.Append(h.Context(), storage.From(storage.Source{Receiver: "otlp"}, storage.Pack([]fact.Fact{Call("a", 1)})), nil))
		stray := with(Request(1, "stray", 1), func(f *fact.Fact) { f.Session = "wrong" })
		h.Append(Call("wrong", 1))
		h.ReadFrom(Generation("file", 1, 1), Request(1, "r1", 1), Request(1, "mistake", 9), stray)
		h.Refresh(1)
		revision := h.Tree("wrong").Revision
		head, err := h.Store.Head(h.Context())
		h.Must(err)

		reading := storage.NewReading(h.Store.Index(), Generation("file", 2, 1))
		reading.Former = ids("a", "wrong")
		h.finish(reading, Request(2, "new key", 3))
		h.Holds("a", Request(1, "theirs", 2), Call("a", 1), Request(2, "new key", 3))
		h.Holds("wrong", Call("wrong", 1))
		h.HasChanged(1, "a", "wrong")
		h.Equal("the revision grew", h.Tree("wrong").Revision > revision, true)
		after, err := h.Store.Head(h.Context())
		h.Must(err)
		h.Equal("the head changed", after != head, true)
		h.Refresh(1)
		h.HasRows(1, "[a/0001 new key theirs]", "[wrong/0001]")
	}},

	{"a mended reader leaves the work that its file has lost", func(h Harness, _ func() Harness) {
		lost := unnamed(Request(1, "lost", 2))
		h.ReadFrom(Generation("file", 1, 1), Request(1, "r1", 1), lost, Request(1, "old key", 3))
		h.ReadFrom(Generation("file", 2, 2), Request(2, "r1", 1), Request(2, "new key", 3))
		h.Holds("a", Request(2, "r1", 1), lost, Request(2, "new key", 3))
		h.ReadFrom(Generation("file", 3, 2), Request(3, "r1", 1))
		h.Holds("a", Request(3, "r1", 1), lost)
	}},

	{"a reading that broke off replaces only what it read", func(h Harness, _ func() Harness) {
		h.ReadFrom(Generation("file", 1, 1), Request(1, "r1", 1), Request(1, "r2", 2))
		reading := storage.NewReading(h.Store.Index(), Generation("file", 2, 1))
		reading.Incomplete = true
		h.finish(reading, Request(2, "r1", 1))
		h.Holds("a", Request(2, "r1", 1), Request(1, "r2", 2))
	}},

	{"facts with no source are replaced, but for telemetry and files that are gone", func(h Harness, _ func() Harness) {
		hook := with(Request(1, "hook", 4), func(f *fact.Fact) { f.Source = fact.FromHook })
		gone := Request(1, "of an earlier file", 1)
		h.Append(gone, Call("a", 1), Request(1, "r1", 3), hook, unnamed(Request(1, "mistake", 4)), Request(1, "old key", 5))
		h.ReadFrom(Generation("file", 2, 2), Request(2, "r1", 3), Request(2, "new key", 5))
		h.Holds("a", gone, Call("a", 1), hook, Request(2, "r1", 3), Request(2, "new key", 5))
	}},

	{"a thing that two files tell of keeps what the one that is gone said", func(h Harness, _ func() Harness) {
		flow := func(version uint8, key, status string, day int) fact.Fact {
			f := fact.Fact{Kind: fact.Flow, Source: fact.FromTranscript, Version: version, LinkKey: "run"}
			f.Key = key
			f.Status = status
			return onDay(day, f)
		}
		h.Append(flow(1, "check", "done", 1), flow(1, "old key", "", 2))
		h.ReadFrom(Generation("file", 2, 2), flow(2, "check", "", 1), flow(2, "new key", "", 2))
		h.Holds("run", flow(1, "check", "done", 1), flow(2, "check", "", 1), flow(2, "new key", "", 2))
	}},

	{"facts with no source stay if their file has lost lines", func(h Harness, _ func() Harness) {
		lost := []fact.Fact{Request(1, "lost", 2), unnamed(Request(1, "lost too", 2)), Request(1, "lost at once", 3)}
		h.Append(append(lost, Request(1, "r1", 1), Request(1, "r3", 3))...)
		h.ReadFrom(Generation("file", 2, 2), Request(2, "r1", 1), Request(2, "r3", 3))
		h.Holds("a", append(lost, Request(2, "r1", 1), Request(2, "r3", 3))...)
	}},

	{"a session keeps the host and the project of its first reading", func(h Harness, _ func() Harness) {
		session := func(version uint8, host, project string) fact.Fact {
			return fact.Fact{
				Kind: fact.Session, Source: fact.FromTranscript, Version: version, Key: "a", Session: "a",
				Labels: model.Labels{Workspace: "/tree", Host: host, Project: project},
			}
		}
		h.ReadFrom(Generation("file", 1, 1), session(1, "old name", "shop"))
		h.Equal("read again", h.ReadFrom(Generation("file", 1, 1), session(1, "new name", "/tree")), 0)
		h.ReadFrom(Generation("file", 2, 1), session(2, "new name", "/tree"))
		h.Holds("a", session(2, "old name", "shop"))
	}},

	{"what was pruned stays so, whoever reads it again", func(h Harness, _ func() Harness) {
		h.ReadFrom(Generation("file", 1, 1), Request(1, "r1", 1))
		h.prune(storage.Pruning{Before: Day(5), KeepCosts: true})
		h.Equal("touched", h.ReadFrom(Generation("file", 1, 1), Request(1, "r1", 1)), 0)
		h.ReadFrom(Generation("file", 2, 1), Request(2, "new key", 1), Request(2, "r2", 6))
		h.Holds("a", withoutContent(Request(2, "new key", 1)), Request(2, "r2", 6))
		h.prune(storage.Pruning{Before: Day(7)})
		h.ReadFrom(Generation("moved", 3, 3), Request(3, "r1", 1), Request(3, "r2", 6), Request(3, "r3", 8))
		h.Holds("a", Request(3, "r3", 8))
	}},

	{"a session that goes on does not bring back its pruned title", func(h Harness, _ func() Harness) {
		session := fact.Fact{Kind: fact.Session, Key: "a", Session: "a", Title: "Old words", Start: int64(Day(1))}
		h.ReadFrom(Generation("file", 1, 1), session)
		h.prune(storage.Pruning{Before: Day(5)})
		session.Seen = int64(Day(8))
		renamed := fact.Fact{Kind: fact.Session, Key: "a", Session: "a", Title: "New words", Seen: int64(Day(9))}
		h.ReadFrom(Generation("file", 1, 1), session, renamed)
		session.Title = ""
		h.Holds("a", session, renamed)
	}},

	{"reading a file again replaces its damaged blocks", func(h Harness, _ func() Harness) {
		file := Generation("file", 1, 1)
		h.ReadFrom(file, Request(1, "r1", 1))
		damaged := storage.From(file, storage.Pack([]fact.Fact{Request(1, "r2", 2)}))
		damaged[0].Metadata = []byte{9}
		damaged[0].Plain = true
		h.Must(h.Store.Append(h.Context(), damaged, nil))
		h.Equal("stored again", h.ReadFrom(file, Request(1, "r1", 1), Request(1, "r2", 2)), 1)
		h.Holds("a", Request(1, "r1", 1), Request(1, "r2", 2))
	}},

	{"a cursor can be deleted", func(h Harness, _ func() Harness) {
		h.Must(h.Store.Append(h.Context(), nil, []storage.Cursor{{Path: "it's gone"}, {Path: "there"}}))
		h.Must(h.Store.DeleteCursors(h.Context(), []string{"it's gone", "never there"}))
		cursors, err := h.Store.Cursors(h.Context())
		h.Must(err)
		h.Equal("cursors", cursors, map[string]storage.Cursor{"there": {Path: "there"}})
	}},
}
