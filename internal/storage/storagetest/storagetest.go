// Package storagetest is the one suite that every store must pass.
package storagetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// A Factory makes an empty store, and returns a function that opens it as one more process would.
type Factory func(t *testing.T) (open func() (storage.Store, error))

// Run runs the suite, and any more tests.
func Run(t *testing.T, factory Factory, more ...Test) {
	for _, test := range slices.Concat(factTests, summaryTests, sealTests, pruneTests, sourceTests, more) {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			open := factory(t)
			another := func() Harness { return With(t)(open()) }
			test.run(another(), another)
		})
	}
}

// A Test is a part of the suite.
type Test struct {
	name string
	run  func(h Harness, another func() Harness)
}

// A Harness uses a store, and fails the test at any error.
type Harness struct {
	*testing.T
	Store storage.Store
}

// With takes what opening a store returned, and closes the store when the test ends.
func With(t *testing.T) func(storage.Store, error) Harness {
	return func(s storage.Store, err error) Harness {
		t.Helper()
		h := Harness{t, s}
		h.Must(err)
		t.Cleanup(func() { _ = s.Close() })
		return h
	}
}

// Day is a time, counted in days from the first of 2026.
func Day(n int) model.Time { return model.TimeOf(time.Date(2026, 1, n, 12, 0, 0, 0, time.UTC)) }

// Call is a tool call of a session, on the first day.
func Call(session string, n int) fact.Fact {
	key := fmt.Sprintf("%s/%04d", session, n)
	return fact.Fact{
		Kind:    fact.Tool,
		Source:  fact.FromSpan,
		Key:     key,
		Session: session,
		Name:    "Bash",
		Start:   int64(Day(1)),
		End:     int64(Day(1)) + int64(n),
		Content: fact.Content{Input: "ls " + key, Output: "no \x00 such \xff file"},
	}
}

func with(f fact.Fact, change func(*fact.Fact)) fact.Fact {
	change(&f)
	return f
}

func childOf(parent string, f fact.Fact) fact.Fact {
	return with(f, func(f *fact.Fact) { f.ParentSession = parent })
}

func onDay(day int, f fact.Fact) fact.Fact {
	return with(f, func(f *fact.Fact) {
		f.Start = int64(Day(day))
		f.End = int64(Day(day))
	})
}

func withoutContent(f fact.Fact) fact.Fact {
	return with(f, func(f *fact.Fact) { f.Content = fact.Content{} })
}

func ids(names ...string) (streams []storage.ID) {
	for _, name := range names {
		streams = append(streams, storage.IDOf(name))
	}
	slices.Sort(streams)
	return streams
}

// Must fails the test at an error.
func (h Harness) Must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// Equal fails the test if two values differ. Nil is the same as empty.
func (h Harness) Equal(what string, got, want any) {
	h.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		h.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// Refused fails the test unless an error has some text.
func (h Harness) Refused(err error, text string) {
	h.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		h.Fatalf("got the error %v, want one with %q", err, text)
	}
}

// Append stores facts as one batch.
func (h Harness) Append(facts ...fact.Fact) {
	h.Helper()
	h.Must(h.Store.Append(h.Context(), storage.Pack(facts), nil))
}

// Tree reads a session's tree, with content.
func (h Harness) Tree(session string) storage.Tree {
	h.Helper()
	tree, err := h.Store.Tree(h.Context(), storage.IDOf(session), storage.WithContent)
	h.Must(err)
	return tree
}

// Holds checks the set of facts in a session's tree.
func (h Harness) Holds(session string, want ...fact.Fact) {
	h.Helper()
	h.Equal("the tree of "+session, setOf(h.unpack(h.Tree(session))), setOf(want))
}

func (h Harness) unpack(tree storage.Tree) []fact.Fact {
	h.Helper()
	facts, err := storage.Unpack(nil, tree.Blocks)
	h.Must(err)
	return facts
}

func setOf(facts []fact.Fact) (set []string) {
	for _, f := range facts {
		set = append(set, fmt.Sprintf("%+v", f))
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// Changed is Store.Changed, sorted.
func (h Harness) Changed(version storage.IndexVersion) ([]storage.ID, int64) {
	h.Helper()
	streams, checkpoint, err := h.Store.Changed(h.Context(), version)
	h.Must(err)
	slices.Sort(streams)
	return streams, checkpoint
}

// Summary lists a tree's keys as its data, and has its sessions as tags.
func (h Harness) Summary(tree storage.Tree) storage.Summary {
	summary := storage.Summary{Streams: tree.Streams, Revision: tree.Revision}
	var keys []string
	for _, f := range h.unpack(tree) {
		keys = append(keys, f.Key)
		summary.Tags = append(summary.Tags, f.Session)
		summary.Last = max(summary.Last, model.Time(f.End))
	}
	slices.Sort(keys)
	summary.Data = fmt.Append(nil, slices.Compact(keys))
	return summary
}

// Refresh summarises what has changed, as a reader does.
func (h Harness) Refresh(version storage.IndexVersion) {
	h.Helper()
	streams, checkpoint := h.Changed(version)
	var summaries []storage.Summary
	for tree, err := range h.Store.Trees(h.Context(), streams, storage.MetadataOnly) {
		h.Must(err)
		summaries = append(summaries, h.Summary(tree))
	}
	h.Must(h.Store.Save(h.Context(), version, summaries, checkpoint))
}

// Rows lists the data of the summaries.
func (h Harness) Rows(version storage.IndexVersion, filter storage.Filter) (data []string) {
	h.Helper()
	for summary, err := range h.Store.Summaries(h.Context(), version, filter) {
		h.Must(err)
		data = append(data, string(summary.Data))
	}
	return data
}
