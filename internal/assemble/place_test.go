package assemble_test

import (
	"fmt"
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
)

// chain makes sessions of which each starts the next.
func chain(length int) Facts {
	var all Facts
	for i := 1; i < length; i++ {
		all = append(all, Session(fmt.Sprint(i), i).StartedBy(fmt.Sprint(i-1)))
	}
	return all
}

func TestItemsArePlacedInTurns(t *testing.T) {
	Check(t, layout, []Case{
		{
			Name:  "a parent counts for more than the time",
			Facts: Facts{Turn("t", 1, 5), Turn("u", 10, 20), Call("c", 12, 13).In("t")},
			Want:  "s:t[c], s:u[]",
		},
		{
			Name:  "parents are followed through steps and aliases",
			Facts: Facts{Turn("t", 1, 9), Step("p", 2, 8).In("t").Alias("x"), Call("c", 3, 4).In("x").Of("")},
			Want:  "s:t[p c]",
		},
		{
			Name:  "with no parent the turn that was running takes it",
			Facts: Facts{Turn("t", 1, 5), Turn("u", 10, 20), Call("c", 2, 3), Call("d", 12, 13)},
			Want:  "s:t[c], s:u[d]",
		},
		{
			Name:  "work after a turn is outside of it",
			Facts: Facts{Turn("t", 1, 5), Call("c", 7, 8)},
			Want:  "s:t[], s:outside[c]",
		},
		{
			Name:  "a side request after a turn is still the turn's",
			Facts: Facts{Turn("t", 1, 5), Request("r", 7, 8).Purpose("title")},
			Want:  "s:t[r]",
		},
		{
			Name:  "another agent's work is not the turn's",
			Facts: Facts{Turn("t", 1, 9).Agent("actor"), Call("c", 2, 3).Agent("judge")},
			Want:  "s:t[], s:outside[c]",
		},
		{
			Name:  "a long pause divides work outside of turns",
			Facts: Facts{Call("a", 1, 2), Call("b", 3, 4), Call("c", 11*Minute, Open)},
			Want:  "s:outside[a b], s:outside[c]",
		},
		{
			Name:  "a final answer divides work outside of turns",
			Facts: Facts{Request("a", 1, 2).Is(fact.Final), Request("b", 3, 4)},
			Want:  "s:outside[a], s:outside[b]",
		},
		{
			Name: "items whose parent is yet to come share a turn for each trace",
			Facts: Facts{
				Call("a", 1, 2).In("x").Trace("1"),
				Call("b", 3, 4).In("y").Trace("2"),
				Call("c", 5, 6).In("x").Trace("1"),
			},
			Want: "s:implied[a c], s:implied[b]",
		},
		{
			Name:  "a step that is in no turn is dropped",
			Facts: Facts{Step("p", 1, 2)},
			Want:  "none",
		},
		{
			Name: "a tentative turn counts only if the model answers",
			Facts: Facts{
				Turn("t", 1, 2).Is(fact.Provisional),
				Turn("u", 5, 9).Is(fact.Provisional),
				Request("r", 6, 7).In("u"),
			},
			Want: "s:u[r]",
		},
		{
			Name:  "a cycle of parents loses no item",
			Facts: Facts{Turn("t", 1, 9), Call("a", 2, 3).In("b"), Call("b", 4, 5).In("a"), Call("c", 6, 7).In("c")},
			Want:  "s:t[a b c]",
		},
		{
			Name: "a turn that passed between agents is replaced by its parts",
			Facts: Facts{
				Turn("t", 1, 9),
				Turn("first", 1, 4).In("t").Is(fact.Part),
				Turn("second", 5, 9).In("t").Is(fact.Part),
				Call("c", 6, 7).In("t"),
			},
			Want: "s:first[], s:second[c]",
		},
		{
			Name:  "a subagent keeps its own items",
			Facts: Facts{Turn("t", 1, 9), Session("sub", 2).StartedBy("s"), Call("c", 3, 4).Of("sub").In("t")},
			Want:  "s:t[], sub:implied[c]",
		},
	})
}

func TestSubagentsAreLinkedToWhatStartedThem(t *testing.T) {
	Check(t, subagents, []Case{
		{
			Name:  "a session names its parent and the call",
			Facts: Facts{Turn("t", 1, 9), Call("c", 2, 8), Session("sub", 3).StartedBy("s").In("c")},
			Want:  "sub under s by c",
		},
		{
			Name:  "a turn within a call is a subagent's",
			Facts: Facts{Turn("t", 1, 9), Call("c", 2, 8).In("t"), Turn("u", 3, 7).In("c")},
			Want:  "s/u under s by c",
		},
		{
			Name:  "a turn within a person's turn is not",
			Facts: Facts{Turn("t", 1, 9).Is(fact.Person), Turn("u", 3, 7).In("t")},
			Want:  "none",
		},
		{
			Name: "with no call named, the latest running one is taken",
			Facts: Facts{
				Turn("t", 1, 9),
				Call("a", 2, 8),
				Call("b", 3, 8),
				Call("later", 6, 8),
				Session("sub", 5).StartedBy("s"),
				Turn("u", 5, 7).Of("sub"),
			},
			Want: "sub under s by b",
		},
		{
			Name: "a running call with its title is preferred",
			Facts: Facts{
				Turn("t", 1, 9),
				Call("a", 2, 8).Titled("search"),
				Call("b", 3, 8),
				Session("sub", 5).StartedBy("s").Titled("search"),
				Turn("u", 5, 7).Of("sub"),
			},
			Want: "sub under s by a",
		},
		{
			Name:  "one within the turn itself is not blamed on a call that happens to run",
			Facts: Facts{Turn("t", 1, 9), Call("c", 2, 8).In("t"), Turn("u", 3, 7).In("t").Named("scout")},
			Want:  "s/u under s",
		},
		{
			Name:  "unless that call names it",
			Facts: Facts{Turn("t", 1, 9), Call("c", 2, 8).In("t").Named("scout"), Turn("u", 3, 7).In("t").Named("scout")},
			Want:  "s/u under s by c",
		},
	})
}

func TestChainsOfSubagentsEnd(t *testing.T) {
	Check(t, depth, []Case{
		{
			Name:  "subagents nest",
			Facts: chain(4),
			Want:  "4 sessions, 3 deep",
		},
		{
			Name:  "a session does not start itself",
			Facts: Facts{Session("s", 1).StartedBy("s")},
			Want:  "1 sessions, 0 deep",
		},
		{
			Name:  "a cycle is broken in one place",
			Facts: Facts{Session("a", 1).StartedBy("b"), Session("b", 2).StartedBy("a")},
			Want:  "2 sessions, 1 deep",
		},
		{
			Name:  "a chain of 64 is kept whole",
			Facts: chain(64),
			Want:  "64 sessions, 63 deep",
		},
		{
			Name:  "a longer one keeps its sessions but grows no deeper",
			Facts: chain(200),
			Want:  "200 sessions, 63 deep",
		},
	})
}
