package assemble_test

import (
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

var (
	actor   = model.Labels{Agent: "actor", Run: "r"}
	judge   = model.Labels{Agent: "judge", Run: "q"}
	planner = model.Labels{Role: "planner", Run: "p"}
)

func TestEveryTurnHasAnOwner(t *testing.T) {
	check(t, owners, []example{
		{
			name: "the model that a session opened with, side requests apart",
			facts: facts{
				turn("t", 1, 6).labels(model.Labels{CLI: "cli"}),
				request("side", 1, 2).model("small").purpose("title"),
				request("a", 2, 3).model("first").effort("high"),
				turn("u", 10, 15),
				request("b", 11, 12).model("second"),
			},
			want: "cli · first · high, cli · first · high",
		},
		{
			name:  "a role in the session's record",
			facts: facts{session("s", 1).labels(planner), turn("t", 1, 6)},
			want:  "planner/p",
		},
		{
			name:  "a turn's own labels before that",
			facts: facts{session("s", 1).labels(planner), turn("t", 1, 6).labels(actor)},
			want:  "actor/r",
		},
		{
			name:  "the labels of its items",
			facts: facts{turn("t", 1, 6), call("c", 2, 3).labels(actor)},
			want:  "actor/r",
		},
		{
			name:  "the labels of the flow around it",
			facts: facts{thing(fact.Flow, "f", 1, 9).labels(actor), turn("t", 2, 6).in("f")},
			want:  "actor/r",
		},
		{
			name:  "the framework's name for the agent, within the same run",
			facts: facts{turn("t", 1, 6).labels(actor), turn("u", 10, 15).named("critic")},
			want:  "actor/r, critic/r",
		},
		{
			name:  "a person's turn is not the agent's",
			facts: facts{turn("t", 1, 6).labels(actor), turn("u", 10, 15).is(fact.Person)},
			want:  "actor/r, person/r",
		},
		{
			name:  "labels hold until others are given",
			facts: facts{turn("t", 1, 6).labels(actor), turn("u", 10, 15), turn("v", 20, 25).labels(judge)},
			want:  "actor/r, actor/r, judge/q",
		},
		{
			name:  "labels reach back, but not across a long silence",
			facts: facts{turn("t", 1, 6), turn("u", 3*hour, 3*hour+5), turn("v", 3*hour+10, open).labels(actor)},
			want:  "agent, actor/r, actor/r",
		},
		{
			name: "a subagent's turn is that of whoever was at work",
			facts: facts{
				turn("t", 1, 6).labels(actor),
				turn("u", 10, 15).labels(judge),
				session("sub", 2).startedBy("s"),
				turn("a", 2, 5).of("sub"),
				turn("b", 11, 14).of("sub"),
			},
			want: "actor/r, judge/q, actor/r, judge/q",
		},
	})
}
