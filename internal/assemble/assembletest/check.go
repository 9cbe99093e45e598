package assembletest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/scene"
)

// A Range narrows a summary in time. Zero means no bound.
type Range struct{ From, To, AsOf int }

// Case is one row of a table.
type Case struct {
	Name  string
	Facts Facts
	Range Range
	Want  string
}

// Check renders each case with its facts in the order given, and reversed.
func Check(t *testing.T, render func(Result) string, cases []Case) {
	t.Helper()
	for _, e := range cases {
		t.Run(e.Name, func(t *testing.T) {
			got := render(ResultOf(e.Facts, e.Range))
			if got != e.Want {
				t.Fatalf("\n got: %s\nwant: %s", got, e.Want)
			}
			reversed := slices.Clone(e.Facts)
			slices.Reverse(reversed)
			got = render(ResultOf(reversed, e.Range))
			if got != e.Want {
				t.Errorf("with the facts reversed\n got: %s\nwant: %s", got, e.Want)
			}
		})
	}
}

// Result is what some facts were assembled into.
type Result struct {
	Tree    *model.SessionTree
	Summary *model.Summary
}

// ResultOf assembles and summarizes facts.
func ResultOf(builders Facts, c Range) Result {
	var all []fact.Fact
	for _, b := range builders {
		all = append(all, b.Fact)
	}
	bound := func(second int) model.Time { return model.Time(Nanos(cmp.Or(second, Open))) }
	tree := assemble.Assemble(all, Prices)
	within := model.TimeRange{From: bound(c.From), To: bound(c.To), AsOf: bound(c.AsOf)}
	return Result{tree, scene.Summarize(tree, within)}
}

// A List collects the entries of a rendering.
type List []string

// Add makes one entry of the words that are not empty.
func (l *List) Add(words ...string) {
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	if len(words) > 0 {
		*l = append(*l, strings.Join(words, " "))
	}
}

func (l List) String() string { return cmp.Or(strings.Join(l, ", "), "none") }

// UnlessZero formats a value, or gives nothing for its zero.
func UnlessZero[T comparable](format string, value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// When is a word if something holds, and else empty.
func When(holds bool, word string) string {
	if holds {
		return word
	}
	return ""
}

// Clock renders a moment as its second, or "open".
func Clock(at model.Time) string {
	if at == 0 {
		return "open"
	}
	return fmt.Sprint(int64(at.Sub(model.Time(epoch)).Round(time.Second).Seconds()))
}

// During renders a start and an end.
func During(start, end model.Time) string { return Clock(start) + "-" + Clock(end) }

// Dollars renders a cost, or nothing for zero.
func Dollars(m model.Money) string { return UnlessZero("$%g", m.Dollars()) }

// PerSession makes a rendering from what a function lists of each session of the summary.
func PerSession(describe func(l *List, s *model.SessionSummary)) func(Result) string {
	return func(r Result) string {
		var l List
		for _, s := range r.Summary.Sessions {
			describe(&l, s)
		}
		return l.String()
	}
}
