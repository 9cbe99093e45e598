package storagetest

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
)

// HasChanged checks which sessions Changed lists.
func (h Harness) HasChanged(version storage.IndexVersion, sessions ...string) {
	h.Helper()
	streams, _ := h.Changed(version)
	h.Equal("changed streams", streams, ids(sessions...))
}

// HasRows checks the data of all summaries.
func (h Harness) HasRows(version storage.IndexVersion, want ...string) {
	h.Helper()
	h.Equal("summaries", h.Rows(version, storage.Filter{}), want)
}

func (h Harness) save(version storage.IndexVersion, summaries ...storage.Summary) {
	h.Helper()
	h.Must(h.Store.Save(h.Context(), version, summaries, 0))
}

var summaryTests = []Test{
	{"changes show until a checkpoint covers them, whoever wrote them", func(h Harness, another func() Harness) {
		other := another()
		other.Append(Call("a", 1), Call("b", 1))
		h.save(1, h.Summary(h.Tree("a")))
		h.HasChanged(1, "a", "b")
		_, checkpoint := h.Changed(1)
		other.Append(Call("b", 2))
		h.Must(h.Store.Save(h.Context(), 1, nil, checkpoint))
		other.HasChanged(1, "b")
		other.Refresh(1)
		h.Must(h.Store.Save(h.Context(), 1, nil, checkpoint))
		h.HasChanged(1)
	}},
	{"each index version has its own rows", func(h Harness, _ func() Harness) {
		h.Append(Call("a", 1))
		h.Refresh(1)
		h.HasChanged(-2, "a")
		h.HasRows(-2)
		h.Append(Call("a", 2))
		h.Refresh(-2)
		h.HasRows(1, "[a/0001]")
		h.HasRows(-2, "[a/0001 a/0002]")
	}},
	{"a checkpoint never covers summaries that were evicted", func(h Harness, _ func() Harness) {
		h.Append(Call("a", 1))
		_, checkpoint := h.Changed(1)
		h.save(1, h.Summary(h.Tree("a")))
		for version := range storage.IndexVersion(5) {
			h.Refresh(10 + version)
		}
		if h.Store.Save(h.Context(), 1, nil, checkpoint) != nil {
			h.Refresh(1)
		}
		h.HasRows(1, "[a/0001]")
	}},
	{"an index version in use outlasts those that come and go", func(h Harness, _ func() Harness) {
		for i := range 5 {
			h.Append(Call("a", i))
			h.Refresh(1)
			h.Refresh(storage.IndexVersion(10 + i))
			h.HasChanged(1)
		}
	}},
	{"a repeated batch is summarised once", func(h Harness, another func() Harness) {
		for _, writer := range []Harness{h, another(), h} {
			writer.Append(Call("a", 1))
			writer.Refresh(1)
			h.HasRows(1, "[a/0001]")
		}
	}},
	{"a joined tree replaces its parts, in any order of saving", func(h Harness, _ func() Harness) {
		h.Append(Call("a", 1), Call("b", 1))
		a := h.Summary(h.Tree("a"))
		b := h.Summary(h.Tree("b"))
		h.Append(childOf("a", Call("b", 2)))
		joined := h.Summary(h.Tree("a"))
		for i, order := range [][]storage.Summary{{a, b, joined}, {joined, a, b}, {b, joined, joined, a}} {
			for _, summary := range order {
				h.save(storage.IndexVersion(i), summary)
			}
			h.HasRows(storage.IndexVersion(i), "[a/0001 b/0001 b/0002]")
		}
	}},
	{"a summary comes back as it was saved, unless it is empty", func(h Harness, _ func() Harness) {
		h.Append(Call("a", 1), childOf("a", Call("b", 1)))
		want := h.Summary(h.Tree("a"))
		want.Data = []byte{0, 0xff, '\''}
		h.save(1, want, storage.Summary{})
		want.Streams = want.Streams[:1]
		want.Tags = nil
		var got []storage.Summary
		for summary, err := range h.Store.Summaries(h.Context(), 1, storage.Filter{}) {
			h.Must(err)
			got = append(got, summary)
		}
		h.Equal("summaries", got, []storage.Summary{want})
		h.Append(Call("a", 2))
		empty := h.Summary(h.Tree("a"))
		empty.Data = nil
		h.save(1, empty)
		h.HasRows(1)
	}},
	{"summaries are filtered, latest first", func(h Harness, _ func() Harness) {
		sessions := []string{"ab", "abc", "a%", `it's\?`, "日本", "a\U0010FFFF", "AB", "caf\xe9", "nul\x00x"}
		for i, session := range sessions {
			h.Append(onDay(i+1, Call(session, 1)))
		}
		h.Refresh(1)
		for _, c := range []struct {
			filter storage.Filter
			want   []int
		}{
			{storage.Filter{}, []int{8, 7, 6, 5, 4, 3, 2, 1, 0}},
			{storage.Filter{Since: Day(8)}, []int{8, 7}},
			{storage.Filter{Prefixes: []string{"a"}}, []int{5, 2, 1, 0}},
			{storage.Filter{Prefixes: []string{"ab", "abc"}, Since: Day(2)}, []int{1}},
			{storage.Filter{Prefixes: []string{"a%", `it's\?`, "日"}}, []int{4, 3, 2}},
			{storage.Filter{Prefixes: []string{"caf\xe9", "nul\x00"}}, []int{8, 7}},
			{storage.Filter{Prefixes: []string{"a_", "b", "abcd", "nul\x00y"}}, nil},
		} {
			var want []string
			for _, i := range c.want {
				want = append(want, "["+sessions[i]+"/0001]")
			}
			h.Equal(fmt.Sprintf("%+v", c.filter), h.Rows(1, c.filter), want)
		}
		for range h.Store.Summaries(h.Context(), 1, storage.Filter{}) {
			break
		}
	}},
	{"many summaries come each once, even if trees join meanwhile", func(h Harness, another func() Harness) {
		var facts []fact.Fact
		for i := range 700 {
			facts = append(facts, onDay(1+i/3, Call(fmt.Sprint("s", i), 1)))
		}
		h.Append(facts...)
		h.Refresh(1)
		h.Equal("summaries", len(h.Rows(1, storage.Filter{})), len(facts))
		last := Day(999)
		keys := map[string]int{}
		for summary, err := range h.Store.Summaries(h.Context(), 1, storage.Filter{}) {
			h.Must(err)
			if len(keys) == 0 {
				other := another()
				other.Append(childOf("s699", Call("s0", 2)))
				other.Refresh(1)
			}
			for key := range strings.FieldsSeq(strings.Trim(string(summary.Data), "[]")) {
				keys[key]++
				if keys[key] > 1 || summary.Last > last {
					h.Fatalf("%s came twice or out of order", key)
				}
			}
			last = summary.Last
		}
		h.Equal("all but a joined tree came", len(keys) >= len(facts)-1, true)
	}},
	{"a filter does not find what a replaced summary held", func(h Harness, _ func() Harness) {
		h.Append(onDay(5, Call("a", 1)))
		h.Refresh(1)
		h.Append(Call("a", 2))
		newer := h.Summary(h.Tree("a"))
		newer.Tags = []string{"renamed"}
		newer.Last = Day(2)
		h.save(1, newer)
		h.Equal("by tag", h.Rows(1, storage.Filter{Prefixes: []string{"a"}}), []string{})
		h.Equal("by time", h.Rows(1, storage.Filter{Since: Day(3)}), []string{})
	}},
	{"processes that write and read at once miss nothing", func(h Harness, another func() Harness) {
		const writers, rounds = 3, 8
		var group sync.WaitGroup
		var keys []string
		for w := range writers {
			process := another()
			own := fmt.Sprint("s", w)
			var facts []fact.Fact
			for i := range rounds {
				f := Call(own, i)
				if i == rounds/2 {
					f.ParentSession = "root"
				}
				facts = append(facts, f)
				keys = append(keys, f.Key)
			}
			group.Go(func() {
				for _, f := range facts {
					process.Append(f)
					process.Refresh(1)
					process.Must(process.Store.Compact(h.Context()))
				}
			})
		}
		group.Wait()
		slices.Sort(keys)
		h.HasRows(1, fmt.Sprint(keys))
	}},
}
