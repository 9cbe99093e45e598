package assemble_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
)

func TestThereIsASummaryForEachSessionAndOwner(t *testing.T) {
	Check(t, summaries, []Case{
		{
			Name:  "one owner's turns have one",
			Facts: Facts{Turn("t", 1, 5).Agent("actor"), Turn("u", 10, 15)},
			Want:  "s actor 1-15 turns=2",
		},
		{
			Name: "each owner in a session has one",
			Facts: Facts{
				Turn("t", 1, 5).Agent("actor"),
				Turn("u", 10, 15).Agent("judge"),
				Turn("v", 20, 25).Agent("actor"),
			},
			Want: "s actor 1-25 turns=2, s judge 10-15 turns=1",
		},
		{
			Name:  "a subagent lists the sessions above it, nearest first",
			Facts: Facts{Session("b", 1).StartedBy("s"), Session("c", 2).StartedBy("b"), Turn("t", 2, 5).Of("c")},
			Want:  "c agent 2-5 turns=1 under=b<s",
		},
		{
			Name:  "a person is not counted as a session",
			Facts: Facts{Turn("t", 1, 5).Is(fact.Person)},
			Want:  "s person 1-5 turns=1 uncounted",
		},
		{
			Name:  "nor is a background reviewer",
			Facts: Facts{Session("s", 1).Is(fact.Advisor), Turn("t", 1, 5)},
			Want:  "s agent 1-5 turns=1 uncounted",
		},
		{
			Name: "a turn in parts counts once",
			Facts: Facts{
				Turn("t", 1, 9),
				Turn("first", 1, 4).In("t").Is(fact.Part).Agent("actor"),
				Turn("second", 5, 9).In("t").Is(fact.Part).Agent("judge"),
			},
			Want: "s actor 1-4 turns=1, s judge 5-9",
		},
	})
}

func TestUsageIsRolledUp(t *testing.T) {
	Check(t, buckets, []Case{
		{
			Name: "by the quarter of an hour in which a request began",
			Facts: Facts{
				Request("a", 1, 2).Tokens(1, 0),
				Request("b", 899, 905).Tokens(2, 0),
				Request("c", 900, 906).Tokens(4, 0),
			},
			Want: "0 m tokens=3, 900 m tokens=4",
		},
		{
			Name: "by model and purpose",
			Facts: Facts{
				Request("a", 1, 2).Tokens(1, 0),
				Request("b", 3, 4).Tokens(2, 0).Model("unlisted"),
				Request("c", 5, 6).Tokens(4, 0).Purpose("title"),
				Request("d", 7, 8).Tokens(8, 0),
			},
			Want: "0 m tokens=9, 0 unlisted tokens=2, 0 m title tokens=4",
		},
	})
}

func TestRecentRequestsAreListedSingly(t *testing.T) {
	Check(t, recentSince(25), []Case{
		{
			Name:  "those that ended since the moment are kept",
			Facts: Facts{Request("a", 10, 24).Tokens(1, 0), Request("b", 20, 25).Tokens(2, 0)},
			Want:  "25 $2",
		},
		{
			Name:  "failed attempts are left out",
			Facts: Facts{Request("r", 30, 31).Failed()},
			Want:  "none",
		},
	})
}

func TestASummaryTallies(t *testing.T) {
	Check(t, tallies, []Case{
		{
			Name:  "calls and errors by tool",
			Facts: Facts{Call("a", 1, 2), Call("b", 3, 4).Failed(), Call("c", 5, 6).Named("Read")},
			Want:  "Bash calls=2 errors=1, Read calls=1",
		},
		{
			Name:  "no error before the call has ended",
			Facts: Facts{Call("a", 1, 9).Failed()},
			Range: Range{AsOf: 5},
			Want:  "Bash calls=1",
		},
		{
			Name: "how side requests ended",
			Facts: Facts{
				Request("a", 1, 2).Purpose("title"),
				Request("b", 3, 4).Purpose("title"),
				Request("c", 5, 6).Purpose("title").Failed(),
				Moment(fact.Outcome, 7).Purpose("review").Status("rejected"),
			},
			Want: "title accepted x2, title failed x1, review rejected x1",
		},
		{
			Name:  "lines that could not be read",
			Facts: Facts{Moment(fact.UnreadLine, 1), Moment(fact.UnreadLine, 2)},
			Want:  "unread=2",
		},
		{
			Name:  "requests whose input left out the cache",
			Facts: Facts{Request("r", 1, 2).Tokens(1, 0).Is(fact.Exclusive)},
			Want:  "exclusive=1",
		},
		{
			Name:  "the flows that had begun",
			Facts: Facts{Thing(fact.Flow, "a", 1, 9).Named("build"), Thing(fact.Flow, "b", 10, 19).Named("ship")},
			Range: Range{AsOf: 5},
			Want:  "flow build 1-open",
		},
	})
}

func TestASummaryNotesWhoToldWhom(t *testing.T) {
	Check(t, notes, []Case{
		{
			Name:  "a handoff is from the turn's agent",
			Facts: Facts{Turn("t", 1, 9).Agent("actor"), Moment(fact.Handoff, 2).To("judge")},
			Want:  "actor hands to judge",
		},
		{
			Name: "an undelivered message gives the reason",
			Facts: Facts{
				Turn("t", 1, 9).Agent("actor"),
				Moment(fact.Message, 2).To("judge").Titled("hello").Failed().Detail("gone"),
			},
			Want: "actor tells judge hello (gone)",
		},
		{
			Name: "a subagent has one name as sender and as receiver",
			Facts: Facts{
				Turn("t", 1, 9).Agent("actor"),
				Session("sub", 2).StartedBy("s").Named("scout"),
				Moment(fact.Message, 3).To("sub"),
				Moment(fact.Message, 4).Of("sub").To("actor"),
			},
			Want: "actor tells scout, scout tells actor",
		},
	})
}
