package assemble_test

import (
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/fact"
)

// chain makes sessions of which each starts the next.
func chain(length int) facts {
	var all facts
	for i := 1; i < length; i++ {
		all = append(all, session(fmt.Sprint(i), i).startedBy(fmt.Sprint(i-1)))
	}
	return all
}

func TestItemsArePlacedInTurns(t *testing.T) {
	check(t, layout, []example{
		{
			name:  "a parent counts for more than the time",
			facts: facts{turn("t", 1, 5), turn("u", 10, 20), call("c", 12, 13).in("t")},
			want:  "s:t[c], s:u[]",
		},
		{
			name:  "parents are followed through steps and aliases",
			facts: facts{turn("t", 1, 9), step("p", 2, 8).in("t").alias("x"), call("c", 3, 4).in("x").of("")},
			want:  "s:t[p c]",
		},
		{
			name:  "with no parent the turn that was running takes it",
			facts: facts{turn("t", 1, 5), turn("u", 10, 20), call("c", 2, 3), call("d", 12, 13)},
			want:  "s:t[c], s:u[d]",
		},
		{
			name:  "work after a turn is outside of it",
			facts: facts{turn("t", 1, 5), call("c", 7, 8)},
			want:  "s:t[], s:outside[c]",
		},
		{
			name:  "a side request after a turn is still the turn's",
			facts: facts{turn("t", 1, 5), request("r", 7, 8).purpose("title")},
			want:  "s:t[r]",
		},
		{
			name:  "another agent's work is not the turn's",
			facts: facts{turn("t", 1, 9).agent("actor"), call("c", 2, 3).agent("judge")},
			want:  "s:t[], s:outside[c]",
		},
		{
			name:  "a long pause divides work outside of turns",
			facts: facts{call("a", 1, 2), call("b", 3, 4), call("c", 11*minute, open)},
			want:  "s:outside[a b], s:outside[c]",
		},
		{
			name:  "a final answer divides work outside of turns",
			facts: facts{request("a", 1, 2).is(fact.Final), request("b", 3, 4)},
			want:  "s:outside[a], s:outside[b]",
		},
		{
			name: "items whose parent is yet to come share a turn for each trace",
			facts: facts{
				call("a", 1, 2).in("x").trace("1"),
				call("b", 3, 4).in("y").trace("2"),
				call("c", 5, 6).in("x").trace("1"),
			},
			want: "s:implied[a c], s:implied[b]",
		},
		{
			name:  "a step that is in no turn is dropped",
			facts: facts{step("p", 1, 2)},
			want:  "none",
		},
		{
			name: "a tentative turn counts only if the model answers",
			facts: facts{
				turn("t", 1, 2).is(fact.Provisional),
				turn("u", 5, 9).is(fact.Provisional),
				request("r", 6, 7).in("u"),
			},
			want: "s:u[r]",
		},
		{
			name:  "a cycle of parents loses no item",
			facts: facts{turn("t", 1, 9), call("a", 2, 3).in("b"), call("b", 4, 5).in("a"), call("c", 6, 7).in("c")},
			want:  "s:t[a b c]",
		},
		{
			name: "a turn that passed between agents is replaced by its parts",
			facts: facts{
				turn("t", 1, 9),
				turn("first", 1, 4).in("t").is(fact.Part),
				turn("second", 5, 9).in("t").is(fact.Part),
				call("c", 6, 7).in("t"),
			},
			want: "s:first[], s:second[c]",
		},
		{
			name:  "a subagent keeps its own items",
			facts: facts{turn("t", 1, 9), session("sub", 2).startedBy("s"), call("c", 3, 4).of("sub").in("t")},
			want:  "s:t[], sub:implied[c]",
		},
	})
}

func TestSubagentsAreLinkedToWhatStartedThem(t *testing.T) {
	check(t, subagents, []example{
		{
			name:  "a session names its starter and the call",
			facts: facts{turn("t", 1, 9), call("c", 2, 8), session("sub", 3).startedBy("s").in("c")},
			want:  "sub under s by c",
		},
		{
			name:  "a turn within a call is a subagent's",
			facts: facts{turn("t", 1, 9), call("c", 2, 8).in("t"), turn("u", 3, 7).in("c")},
			want:  "s/u under s by c",
		},
		{
			name:  "a turn within a person's turn is not",
			facts: facts{turn("t", 1, 9).is(fact.Person), turn("u", 3, 7).in("t")},
			want:  "none",
		},
		{
			name: "with no call named, the latest running one is taken",
			facts: facts{
				turn("t", 1, 9),
				call("a", 2, 8),
				call("b", 3, 8),
				call("later", 6, 8),
				session("sub", 5).startedBy("s"),
				turn("u", 5, 7).of("sub"),
			},
			want: "sub under s by b",
		},
		{
			name: "a running call with its title is preferred",
			facts: facts{
				turn("t", 1, 9),
				call("a", 2, 8).titled("search"),
				call("b", 3, 8),
				session("sub", 5).startedBy("s").titled("search"),
				turn("u", 5, 7).of("sub"),
			},
			want: "sub under s by a",
		},
		{
			name:  "one within the turn itself is not blamed on a call that happens to run",
			facts: facts{turn("t", 1, 9), call("c", 2, 8).in("t"), turn("u", 3, 7).in("t").named("scout")},
			want:  "s/u under s",
		},
		{
			name:  "unless that call names it",
			facts: facts{turn("t", 1, 9), call("c", 2, 8).in("t").named("scout"), turn("u", 3, 7).in("t").named("scout")},
			want:  "s/u under s by c",
		},
	})
}

func TestChainsOfSubagentsEnd(t *testing.T) {
	check(t, depth, []example{
		{
			name:  "subagents nest",
			facts: chain(4),
			want:  "4 sessions, 3 deep",
		},
		{
			name:  "a session does not start itself",
			facts: facts{session("s", 1).startedBy("s")},
			want:  "1 sessions, 0 deep",
		},
		{
			name:  "a cycle is cut in one place",
			facts: facts{session("a", 1).startedBy("b"), session("b", 2).startedBy("a")},
			want:  "2 sessions, 1 deep",
		},
		{
			name:  "a chain of 64 is kept whole",
			facts: chain(64),
			want:  "64 sessions, 63 deep",
		},
		{
			name:  "a longer one keeps its sessions but grows no deeper",
			facts: chain(200),
			want:  "200 sessions, 63 deep",
		},
	})
}
