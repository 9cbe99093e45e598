package assemble_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
)

// placeholder says only when a request was made.
func placeholder(key string, start, end int) Builder {
	return Request(key, start, end).From(fact.FromHook).Is(fact.NoStableID).Rank(fact.Guessed)
}

func TestRequestsWithNoSharedIDArePaired(t *testing.T) {
	Check(t, sightings, []Case{
		{
			Name:  "equal counts in one source stay apart",
			Facts: Facts{Request("a", 1, 2).Tokens(5, 7).Logged(), Request("b", 3, 4).Tokens(5, 7).Logged()},
			Want:  "request 1-2 log, request 3-4 log",
		},
		{
			Name: "a lost report is skipped",
			Facts: Facts{
				Request("a", 1, 2).Tokens(5, 7),
				Request("b", 3, 4).Tokens(5, 7),
				Request("c", 3, 4).Tokens(5, 7).Logged(),
			},
			Want: "request 1-2 transcript, request 3-4 transcript+log",
		},
		{
			Name: "a report pairs only once, with the nearer one",
			Facts: Facts{
				Request("a", 3, 4).Tokens(5, 7),
				Request("b", 1, 2).Tokens(5, 7).Logged(),
				Request("c", 3, 4).Tokens(5, 7).Logged(),
			},
			Want: "request 1-2 log, request 3-4 transcript+log",
		},
		{
			Name: "equal counts pair across skewed clocks",
			Facts: Facts{
				Request("a", 1, 2).Tokens(5, 7),
				Request("b", 101, 102).Tokens(5, 7).Logged().Rank(fact.Guessed),
			},
			Want: "request 1-2 transcript+log",
		},
		{
			Name: "equal output alone pairs only at one time",
			Facts: Facts{
				Request("a", 1, 2).Tokens(5, 7),
				Request("b", 1, 2).Tokens(6, 7).Span(),
				Request("c", 20, 21).Tokens(7, 7),
				Request("d", 90, 91).Tokens(8, 7).Span(),
			},
			Want: "request 1-2 transcript+span, request 20-21 transcript, request 90-91 span",
		},
		{
			Name:  "a side request does not take the place of work",
			Facts: Facts{Request("a", 1, 2).Tokens(5, 7), Request("b", 2, 3).Tokens(5, 7).Span().Purpose("title")},
			Want:  "request 1-2 transcript, request 2-3 span",
		},
		{
			Name:  "another session's request is not the same",
			Facts: Facts{Request("a", 1, 2).Tokens(5, 7), Request("b", 2, 3).Tokens(5, 7).Logged().Of("z")},
			Want:  "request 1-2 transcript, request 2-3 log",
		},
		{
			Name:  "a report of only the end takes the other's start",
			Facts: Facts{Request("a", 1, 4).Tokens(5, 7), Request("b", 4, 4).Tokens(5, 7).Logged().Rank(fact.Measured)},
			Want:  "request 1-4 transcript+log",
		},
		{
			Name:  "a placeholder gives its start to the request that ended next",
			Facts: Facts{placeholder("a", 1, Open), Request("b", 4, 4).Tokens(5, 7)},
			Want:  "request 1-4 transcript+hook",
		},
		{
			Name:  "an unanswered placeholder is replaced by the next",
			Facts: Facts{placeholder("a", 1, Open), placeholder("b", 5, Open)},
			Want:  "request 5-open hook",
		},
	})
}

func TestCallsAndTurnsWithNoSharedIDArePaired(t *testing.T) {
	Check(t, sightings, []Case{
		{
			Name:  "three sources make one call",
			Facts: Facts{Call("a", 1, 2), Call("b", 1, 2).Span(), Call("c", 1, 2).Logged(), Call("d", 60, 61).Logged()},
			Want:  "call 1-2 transcript+span+log, call 60-61 log",
		},
		{
			Name:  "calls of different tools stay apart",
			Facts: Facts{Call("a", 1, 2), Call("b", 2, 3).Named("Read").Span()},
			Want:  "call 1-2 transcript, call 2-3 span",
		},
		{
			Name: "parallel calls pair by title before order",
			Facts: Facts{
				Call("a", 1, 9).Titled("slow"),
				Call("b", 2, 3).Titled("fast"),
				Call("c", 1, 3).Titled("fast").Span(),
				Call("d", 2, 9).Titled("slow").Span(),
			},
			Want: "call 1-3 transcript+span, call 1-9 transcript+span",
		},
		{
			Name: "a slash command yields to the prompt after it",
			Facts: Facts{
				Turn("slash", 1, Open).Is(fact.Provisional),
				Turn("a", 3, 4),
				Turn("b", 3, 4).Span(),
				Turn("c", 60, 61).Span(),
			},
			Want: "turn 3-4 transcript+span, turn 60-61 span",
		},
		{
			Name: "a prompt within a running turn is no turn",
			Facts: Facts{
				Turn("t", 1, Open),
				Turn("a", 1, Open).Logged(),
				Turn("b", 30, Open).Logged(),
				Call("c", 40, 41).In("t"),
			},
			Want: "turn 1-open transcript+log, call 40-41 transcript",
		},
		{
			Name:  "a prompt after a turn that died is one",
			Facts: Facts{Turn("t", 1, Open), Call("c", 2, Open).In("t"), Turn("a", 30, Open).Logged()},
			Want:  "turn 1-2 transcript, call 2-open transcript, turn 30-open log",
		},
		{
			Name: "a hook's wait joins the one that covers it",
			Facts: Facts{
				Turn("t", 1, 90),
				Wait("a", 2, 9).Span(),
				Wait("b", 3, Open).From(fact.FromHook),
				Wait("c", 20, Open).From(fact.FromHook),
			},
			Want: "turn 1-90 transcript, wait 2-9 span+hook, wait 20-90 hook",
		},
		{
			Name: "a note of an outcome yields to the side request itself",
			Facts: Facts{
				Request("a", 1, 2).Purpose("title").Span(),
				Moment(fact.Outcome, 3).Purpose("title"),
				Moment(fact.Outcome, 60).Purpose("title"),
			},
			Want: "request 1-2 span, outcome 60-60 transcript",
		},
	})
}
