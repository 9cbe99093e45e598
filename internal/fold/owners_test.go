package fold

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/price"
)

func TestEveryTurnHasAnOwner(t *testing.T) {
	turn := func(session string, second int64, labels fact.Labels) fact.Fact {
		return fact.Fact{Kind: fact.Turn, Key: fmt.Sprint(session, second), Session: session, Start: second * 1e9, End: (second + 5) * 1e9, Labels: labels}
	}
	asked := func(second int64, model, purpose string) fact.Fact {
		return fact.Fact{Kind: fact.Request, Key: model, Session: "s", Start: second * 1e9, Model: model, Effort: "high", Purpose: purpose}
	}
	none, actor, judge := fact.Labels{}, fact.Labels{Agent: "actor", Run: "r"}, fact.Labels{Agent: "judge", Run: "q"}
	recorded := fact.Fact{Kind: fact.Session, Session: "s", Labels: fact.Labels{Role: "planner", Run: "p"}}
	for name, c := range map[string]struct {
		facts []fact.Fact
		want  string
	}{
		"the model that a session opened with, side requests apart": {
			[]fact.Fact{turn("s", 1, fact.Labels{CLI: "cli"}), asked(1, "small", "title"), asked(2, "first", ""), turn("s", 10, none), asked(11, "second", "")},
			"cli · first · high/, cli · first · high/",
		},
		"a role in the run's record":      {[]fact.Fact{recorded, turn("s", 1, none)}, "planner/p"},
		"a turn's own labels before that": {[]fact.Fact{recorded, turn("s", 1, actor)}, "actor/r"},
		"labels hold until others are given": {
			[]fact.Fact{turn("s", 1, actor), turn("s", 10, none), turn("s", 20, judge)}, "actor/r, actor/r, judge/q",
		},
		"labels reach back, but not across a silence": {
			[]fact.Fact{turn("s", 1, none), turn("s", 10_000, none), turn("s", 10_010, actor)}, "agent/, actor/r, actor/r",
		},
		"a subagent's turn is that of whoever was at work": {
			[]fact.Fact{turn("s", 1, actor), turn("s", 10, judge), {Kind: fact.Session, Session: "sub", Above: "s"}, turn("sub", 2, none), turn("sub", 11, none)},
			"actor/r, judge/q, actor/r, judge/q",
		},
	} {
		var owners []string
		for turn := range Fold(c.facts, price.NewBook(nil, nil)).Turns {
			owners = append(owners, turn.Agent+"/"+turn.Run)
		}
		if got := strings.Join(owners, ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestASubagentInATurnIsNotBlamedOnACallThatHappensToRun(t *testing.T) {
	for tool, started := range map[string]bool{"Bash": false, "scout": true} {
		family := Fold([]fact.Fact{
			{Kind: fact.Turn, Key: "turn", Session: "s", Start: 10, End: 200},
			{Kind: fact.Tool, Key: "call", Parent: "turn", Name: tool, Title: "make test", Start: 50, End: 140},
			{Kind: fact.Turn, Key: "sub", Parent: "turn", Name: "scout", Start: 60, End: 120},
		}, price.NewBook(nil, nil))
		if got := family.Sessions[1].Launch != nil; got != started {
			t.Errorf("beside a call of %s, the subagent has a launch: %v", tool, got)
		}
	}
}
