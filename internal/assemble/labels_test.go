package assemble_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

var (
	actor   = model.Labels{Agent: "actor", Run: "r"}
	judge   = model.Labels{Agent: "judge", Run: "q"}
	planner = model.Labels{Role: "planner", Run: "p"}
)

func TestEveryTurnHasAnOwner(t *testing.T) {
	Check(t, owners, []Case{
		{
			Name: "the model that a session opened with, side requests apart",
			Facts: Facts{
				Turn("t", 1, 6).Labels(model.Labels{CLI: "cli"}),
				Request("side", 1, 2).Model("small").Purpose("title"),
				Request("a", 2, 3).Model("first").Effort("high"),
				Turn("u", 10, 15),
				Request("b", 11, 12).Model("second"),
			},
			Want: "cli · first · high, cli · first · high",
		},
		{
			Name:  "a role in the session's record",
			Facts: Facts{Session("s", 1).Labels(planner), Turn("t", 1, 6)},
			Want:  "planner/p",
		},
		{
			Name:  "a turn's own labels before that",
			Facts: Facts{Session("s", 1).Labels(planner), Turn("t", 1, 6).Labels(actor)},
			Want:  "actor/r",
		},
		{
			Name:  "the labels of its items",
			Facts: Facts{Turn("t", 1, 6), Call("c", 2, 3).Labels(actor)},
			Want:  "actor/r",
		},
		{
			Name:  "the labels of the flow around it",
			Facts: Facts{Thing(fact.Flow, "f", 1, 9).Labels(actor), Turn("t", 2, 6).In("f")},
			Want:  "actor/r",
		},
		{
			Name:  "the framework's name for the agent, within the same run",
			Facts: Facts{Turn("t", 1, 6).Labels(actor), Turn("u", 10, 15).Named("critic")},
			Want:  "actor/r, critic/r",
		},
		{
			Name:  "a person's turn is not the agent's",
			Facts: Facts{Turn("t", 1, 6).Labels(actor), Turn("u", 10, 15).Is(fact.Person)},
			Want:  "actor/r, person/r",
		},
		{
			Name:  "labels hold until others are given",
			Facts: Facts{Turn("t", 1, 6).Labels(actor), Turn("u", 10, 15), Turn("v", 20, 25).Labels(judge)},
			Want:  "actor/r, actor/r, judge/q",
		},
		{
			Name:  "labels reach back, but not across a long silence",
			Facts: Facts{Turn("t", 1, 6), Turn("u", 3*Hour, 3*Hour+5), Turn("v", 3*Hour+10, Open).Labels(actor)},
			Want:  "agent, actor/r, actor/r",
		},
		{
			Name: "a subagent's turn is that of whoever was at work",
			Facts: Facts{
				Turn("t", 1, 6).Labels(actor),
				Turn("u", 10, 15).Labels(judge),
				Session("sub", 2).StartedBy("s"),
				Turn("a", 2, 5).Of("sub"),
				Turn("b", 11, 14).Of("sub"),
			},
			Want: "actor/r, judge/q, actor/r, judge/q",
		},
	})
}
