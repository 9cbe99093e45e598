package assemble_test

import (
	"testing"

	"github.com/hmz/hmz/internal/fact"
)

func TestADigestHasAShareForEachSessionAndOwner(t *testing.T) {
	check(t, shares, []example{
		{
			name:  "one owner's turns share one",
			facts: facts{turn("t", 1, 5).agent("actor"), turn("u", 10, 15)},
			want:  "s actor 1-15 turns=2",
		},
		{
			name: "each owner in a session has one",
			facts: facts{
				turn("t", 1, 5).agent("actor"),
				turn("u", 10, 15).agent("judge"),
				turn("v", 20, 25).agent("actor"),
			},
			want: "s actor 1-25 turns=2, s judge 10-15 turns=1",
		},
		{
			name:  "a subagent lists the sessions above it, nearest first",
			facts: facts{session("b", 1).startedBy("s"), session("c", 2).startedBy("b"), turn("t", 2, 5).of("c")},
			want:  "c agent 2-5 turns=1 under=b<s",
		},
		{
			name:  "a person is not counted as a session",
			facts: facts{turn("t", 1, 5).is(fact.Person)},
			want:  "s person 1-5 turns=1 uncounted",
		},
		{
			name:  "nor is a background reviewer",
			facts: facts{session("s", 1).is(fact.Advisor), turn("t", 1, 5)},
			want:  "s agent 1-5 turns=1 uncounted",
		},
		{
			name: "a turn in parts counts once",
			facts: facts{
				turn("t", 1, 9),
				turn("first", 1, 4).in("t").is(fact.Part).agent("actor"),
				turn("second", 5, 9).in("t").is(fact.Part).agent("judge"),
			},
			want: "s actor 1-4 turns=1, s judge 5-9",
		},
	})
}

func TestUsageIsRolledUp(t *testing.T) {
	check(t, buckets, []example{
		{
			name: "by the quarter of an hour in which a request began",
			facts: facts{
				request("a", 1, 2).tokens(1, 0),
				request("b", 899, 905).tokens(2, 0),
				request("c", 900, 906).tokens(4, 0),
			},
			want: "0 m tokens=3, 900 m tokens=4",
		},
		{
			name: "by model and purpose",
			facts: facts{
				request("a", 1, 2).tokens(1, 0),
				request("b", 3, 4).tokens(2, 0).model("unlisted"),
				request("c", 5, 6).tokens(4, 0).purpose("title"),
				request("d", 7, 8).tokens(8, 0),
			},
			want: "0 m tokens=9, 0 unlisted tokens=2, 0 m title tokens=4",
		},
	})
}

func TestRecentRequestsAreListedSingly(t *testing.T) {
	check(t, recentSince(25), []example{
		{
			name:  "those that ended since the moment are kept",
			facts: facts{request("a", 10, 24).tokens(1, 0), request("b", 20, 25).tokens(2, 0)},
			want:  "25 $2",
		},
		{
			name:  "failed attempts are left out",
			facts: facts{request("r", 30, 31).failed()},
			want:  "none",
		},
	})
}

func TestADigestTallies(t *testing.T) {
	check(t, tallies, []example{
		{
			name:  "calls and errors by tool",
			facts: facts{call("a", 1, 2), call("b", 3, 4).failed(), call("c", 5, 6).named("Read")},
			want:  "Bash calls=2 errors=1, Read calls=1",
		},
		{
			name:  "no error before the call has ended",
			facts: facts{call("a", 1, 9).failed()},
			cut:   cut{asOf: 5},
			want:  "Bash calls=1",
		},
		{
			name: "how side requests ended",
			facts: facts{
				request("a", 1, 2).purpose("title"),
				request("b", 3, 4).purpose("title"),
				request("c", 5, 6).purpose("title").failed(),
				moment(fact.Outcome, 7).purpose("review").status("rejected"),
			},
			want: "title accepted x2, title failed x1, review rejected x1",
		},
		{
			name:  "lines that could not be read",
			facts: facts{moment(fact.UnreadLine, 1), moment(fact.UnreadLine, 2)},
			want:  "unread=2",
		},
		{
			name:  "requests whose input left out the cache",
			facts: facts{request("r", 1, 2).tokens(1, 0).is(fact.Exclusive)},
			want:  "exclusive=1",
		},
		{
			name:  "the flows that had begun",
			facts: facts{thing(fact.Flow, "a", 1, 9).named("build"), thing(fact.Flow, "b", 10, 19).named("ship")},
			cut:   cut{asOf: 5},
			want:  "flow build 1-open",
		},
	})
}

func TestADigestNotesWhoToldWhom(t *testing.T) {
	check(t, notes, []example{
		{
			name:  "a handoff is from the turn's agent",
			facts: facts{turn("t", 1, 9).agent("actor"), moment(fact.Handoff, 2).to("judge")},
			want:  "actor hands to judge",
		},
		{
			name: "an undelivered message gives the reason",
			facts: facts{
				turn("t", 1, 9).agent("actor"),
				moment(fact.Message, 2).to("judge").titled("hello").failed().detail("gone"),
			},
			want: "actor tells judge hello (gone)",
		},
		{
			name: "a subagent has one name as sender and as receiver",
			facts: facts{
				turn("t", 1, 9).agent("actor"),
				session("sub", 2).startedBy("s").named("scout"),
				moment(fact.Message, 3).to("sub"),
				moment(fact.Message, 4).of("sub").to("actor"),
			},
			want: "actor tells scout, scout tells actor",
		},
	})
}
