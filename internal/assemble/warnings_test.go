package assemble_test

import (
	"fmt"
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

func traced(r Builder) Builder { return r.From(fact.FromSpan) }

func TestFailedCommands(t *testing.T) {
	Check(t, failures, []Case{
		{
			Name:  "success is none",
			Facts: Facts{Command(1, 9)},
			Want:  "none",
		},
		{
			Name:  "the exit code is kept",
			Facts: Facts{Command(1, 9).Failed().Detail("3")},
			Want:  "exit code 3 at 9",
		},
		{
			Name:  "a code above 128 names its signal",
			Facts: Facts{Command(1, 9).Failed().Detail("137")},
			Want:  "exit code 137 (signal 9) at 9",
		},
		{
			Name:  "a command that could not start has no code",
			Facts: Facts{Command(1, 9).Failed()},
			Want:  "no exit code at 9",
		},
		{
			Name:  "it is kept when the command had turns",
			Facts: Facts{Command(1, 9).Failed().Detail("3"), Turn("t", 2, 5).Launched()},
			Want:  "exit code 3 at 9",
		},
		{
			Name:  "it is not known before it happens",
			Facts: Facts{Command(1, 9).Failed().Detail("3")},
			Range: Range{AsOf: 5},
			Want:  "none",
		},
	})
}

func TestClockSkew(t *testing.T) {
	Check(t, skews, []Case{
		{
			Name:  "a span begins well before its parent",
			Facts: Facts{traced(Turn("t", 100, 200)), traced(Call("c", 70, 80).In("t"))},
			Want:  "30s",
		},
		{
			Name:  "five seconds are allowed",
			Facts: Facts{traced(Turn("t", 100, 200)), traced(Call("c", 95, 99).In("t"))},
			Want:  "none",
		},
		{
			Name:  "only spans are judged",
			Facts: Facts{Turn("t", 100, 200), Call("c", 70, 80).In("t")},
			Want:  "none",
		},
		{
			Name:  "a subagent begins long after its parent ended",
			Facts: Facts{traced(Turn("t", 1, 10)), traced(Turn("u", 130, 140).In("t"))},
			Want:  "2m0s",
		},
		{
			Name:  "a late call may have been queued",
			Facts: Facts{traced(Turn("t", 1, 10)), traced(Call("c", 130, 140).In("t"))},
			Want:  "none",
		},
		{
			Name: "unless it ran on another machine",
			Facts: Facts{
				traced(Turn("t", 1, 10).Labels(model.Labels{Host: "a"})),
				traced(Call("c", 130, 140).In("t").Labels(model.Labels{Host: "b"})),
			},
			Want: "2m0s",
		},
	})
}

func TestACompactionIsUnrecordedUntilARequestPaysForIt(t *testing.T) {
	unrecorded := PerSession(func(l *List, s *model.SessionSummary) {
		l.Add(fmt.Sprint(s.Unread))
		for _, skipped := range s.Skipped {
			l.Add(fmt.Sprint(skipped.Count), skipped.Name)
		}
	})
	compacted := func(at int) Builder { return Moment(fact.Event, at).Named(model.CompactedEvent) }
	paid := Request("r", 2, 3).Tokens(900, 50).Purpose(model.PurposeCompaction)
	Check(t, unrecorded, []Case{
		{Name: "alone", Facts: Facts{Turn("t", 1, 9), Request("r", 2, 3), compacted(4)}, Want: "1, 1 compaction"},
		{Name: "paid", Facts: Facts{Turn("t", 1, 9), paid, compacted(4)}, Want: "0"},
		{Name: "one of two", Facts: Facts{Turn("t", 1, 9), paid, compacted(4), compacted(6)}, Want: "1, 1 compaction"},
		{
			Name:  "paid in another session of the tree",
			Facts: Facts{Turn("t", 1, 4).Of("a"), paid.Of("a"), Turn("u", 5, 9).Of("b"), compacted(6).Of("b")},
			Want:  "0, 0",
		},
	})
}
