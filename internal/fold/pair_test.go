package fold

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/price"
)

func TestSourcesWithNoSharedIDArePaired(t *testing.T) {
	const written, logged, traced = fact.FromTranscript, fact.FromLog, fact.FromSpan
	count := 0
	said := func(source fact.Source, kind fact.Kind, start, end int64, more ...func(*fact.Fact)) fact.Fact {
		count++
		f := fact.Fact{Kind: kind, Source: source, Rank: fact.Stated, Key: fmt.Sprint(count), Session: "s", Start: start * 1e9, End: end * 1e9}
		f.Set(fact.Loose, source != written)
		for _, change := range more {
			change(&f)
		}
		return f
	}
	used := func(input int64) func(*fact.Fact) {
		return func(f *fact.Fact) { f.Use(fact.Tokens{Input: input, Output: 7}) }
	}
	flagged := func(flags fact.Flags) func(*fact.Fact) { return func(f *fact.Fact) { f.Flags |= flags } }
	named := func(f *fact.Fact) { f.Key = "turn" }
	within := func(f *fact.Fact) { f.Parent = "turn" }
	const turn, request, tool = fact.Turn, fact.Request, fact.Tool
	for name, c := range map[string]struct {
		facts []fact.Fact
		want  string // Each thing's start, and the sources that saw it.
	}{
		"equal counts in one source stay apart": {
			[]fact.Fact{said(logged, request, 1, 2, used(5)), said(logged, request, 3, 4, used(5))}, "1 log, 3 log",
		},
		"a lost report is skipped": {
			[]fact.Fact{said(written, request, 1, 2, used(5)), said(written, request, 3, 4, used(5)), said(logged, request, 3, 4, used(5))},
			"1 transcript, 3 transcript+log",
		},
		"equal counts pair across skewed clocks": {
			[]fact.Fact{said(written, request, 1, 2, used(5)), said(logged, request, 101, 102, used(5))}, "1 transcript+log",
		},
		"equal output pairs only at one time": {
			[]fact.Fact{
				said(written, request, 1, 2, used(5)), said(traced, request, 1, 2, used(6)),
				said(written, request, 20, 21, used(7)), said(traced, request, 90, 91, used(8)),
			}, "1 transcript+span, 20 transcript, 90 span",
		},
		"a side request does not take the place of work": {
			[]fact.Fact{said(written, request, 1, 2, used(5)), said(traced, request, 2, 3, used(5), func(f *fact.Fact) { f.Purpose = "title" })},
			"1 transcript, 2 span",
		},
		"another session's request is not the same": {
			[]fact.Fact{said(written, request, 1, 2, used(5)), said(logged, request, 2, 3, used(5), func(f *fact.Fact) { f.Session = "z" })},
			"1 transcript, 2 log",
		},
		"three sources make one call": {
			[]fact.Fact{said(written, tool, 1, 2), said(traced, tool, 1, 2), said(logged, tool, 1, 2), said(logged, tool, 60, 61)},
			"1 transcript+span+log, 60 log",
		},
		"a slash command yields to the prompt after it": {
			[]fact.Fact{said(written, turn, 1, 0, flagged(fact.Tentative)), said(written, turn, 3, 4), said(traced, turn, 3, 4), said(traced, turn, 60, 61)},
			"3 transcript+span, 60 span",
		},
		"a prompt within a running turn is no turn": {
			[]fact.Fact{said(written, turn, 1, 0, named), said(logged, turn, 1, 0), said(logged, turn, 30, 0), said(written, tool, 40, 41, within)},
			"1 transcript+log, 40 transcript",
		},
		"a hook's wait joins the one that covers it": {
			[]fact.Fact{said(written, turn, 1, 90), said(traced, fact.Wait, 2, 9), said(fact.FromHook, fact.Wait, 3, 0), said(fact.FromHook, fact.Wait, 20, 0)},
			"1 transcript, 2 span+hook, 20 hook",
		},
		"a prompt after a turn that died is one": {
			[]fact.Fact{said(written, turn, 1, 0, named), said(written, tool, 2, 0, within), said(logged, turn, 30, 0)},
			"1 transcript, 2 transcript, 30 log",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				var got []string
				note := func(f *fact.Fact) {
					got = append(got, fmt.Sprint(f.Start/int64(time.Second), " ", strings.Join(f.Source.Names(), "+")))
				}
				for each := range Fold(slices.Clone(c.facts), price.NewBook(nil, nil)).Turns {
					if each.Standing != Aside {
						note(each.Fact)
					}
					for _, it := range each.Items {
						note(it.Fact)
					}
				}
				if got := strings.Join(got, ", "); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
				slices.Reverse(c.facts)
			}
		})
	}
}
