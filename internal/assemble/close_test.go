package assemble_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// delegation is an open turn of a subagent, with a call that ended at 5.
var delegation = Facts{Turn("t", 1, 20), Turn("u", 3, Open).Of("sub"), Call("work", 4, 5).Of("sub")}

// subagent is the session of that turn, started by the call "c".
var subagent = Session("sub", 3).StartedBy("s").In("c")

func TestTurnsThatNoSourceClosed(t *testing.T) {
	Check(t, endings, []Case{
		{
			Name:  "stay open with no sign of an end",
			Facts: Facts{Turn("t", 1, Open), Request("r", 2, 3)},
			Want:  "t 1-open",
		},
		{
			Name:  "end with the final answer",
			Facts: Facts{Turn("t", 1, Open), Request("r", 2, 3).Is(fact.Final)},
			Want:  "t 1-3",
		},
		{
			Name:  "fail if the final answer failed",
			Facts: Facts{Turn("t", 1, Open), Request("r", 2, 3).Is(fact.Final).Failed()},
			Want:  "t 1-3 failed",
		},
		{
			Name:  "go on if a call follows the answer",
			Facts: Facts{Turn("t", 1, Open), Request("r", 2, 3).Is(fact.Final), Call("c", 4, 5)},
			Want:  "t 1-open",
		},
		{
			Name:  "are interrupted at their last work by the next turn",
			Facts: Facts{Turn("t", 1, Open), Call("c", 2, 3), Turn("u", 10, 20)},
			Want:  "t 1-3 interrupted, u 10-20",
		},
		{
			Name:  "merely end there if only a log told of them",
			Facts: Facts{Turn("t", 1, Open).From(fact.FromLog), Call("c", 2, 3), Turn("u", 10, 20)},
			Want:  "t 1-3, u 10-20",
		},
		{
			Name:  "run beside the next turn while heartbeats come",
			Facts: Facts{Turn("t", 1, Open).Is(fact.Announced).Seen(30), Turn("u", 80, 85)},
			Want:  "t 1-open, u 80-85",
		},
		{
			Name:  "have died after a minute with no heartbeat",
			Facts: Facts{Turn("t", 1, Open).Is(fact.Announced).Seen(30), Turn("u", 90, 95)},
			Want:  "t 1-30 interrupted, u 90-95",
		},
		{
			Name:  "end with their command, whose own turn is the startup",
			Facts: Facts{Command(1, 20), Turn("t", 5, Open).Launched()},
			Want:  "command 1-5 startup, t 5-20",
		},
		{
			Name:  "are interrupted if their command failed",
			Facts: Facts{Command(1, 20).Failed(), Turn("t", 5, Open).Launched()},
			Want:  "command 1-5 startup, t 5-20 interrupted",
		},
	})
}

func TestSubagentTurnsThatNoSourceClosed(t *testing.T) {
	Check(t, endings, []Case{
		{
			Name:  "end at their last work once the call returns",
			Facts: delegation.And(subagent, Call("c", 2, 9)),
			Want:  "t 1-20, u 3-5",
		},
		{
			Name:  "are interrupted if the call failed",
			Facts: delegation.And(subagent, Call("c", 2, 9).Failed()),
			Want:  "t 1-20, u 3-5 interrupted",
		},
		{
			Name:  "outlive the call in the background",
			Facts: delegation.And(subagent.Is(fact.Background), Call("c", 2, 9)),
			Want:  "t 1-20, u 3-open",
		},
		{
			Name:  "end when their task is done",
			Facts: delegation.And(subagent, Moment(fact.Task, 15).To("sub").Status(model.StatusDone)),
			Want:  "t 1-20, u 3-15",
		},
		{
			Name:  "are interrupted when their task is stopped",
			Facts: delegation.And(subagent, Moment(fact.Task, 15).To("sub").Status(model.StatusStopped)),
			Want:  "t 1-20, u 3-15 interrupted",
		},
	})
}

func TestAWaitEndsAtTheFirstSignOfAnAnswer(t *testing.T) {
	Check(t, waits, []Case{
		{
			Name:  "there is none yet",
			Facts: Facts{Turn("t", 1, Open), Wait("w", 3, Open)},
			Want:  "3-open",
		},
		{
			Name:  "the turn ends",
			Facts: Facts{Turn("t", 1, 9), Wait("w", 3, Open)},
			Want:  "3-9",
		},
		{
			Name:  "the model is asked again",
			Facts: Facts{Turn("t", 1, 9), Wait("w", 3, Open), Request("r", 6, 7)},
			Want:  "3-6",
		},
		{
			Name:  "the call that it is about ends",
			Facts: Facts{Turn("t", 1, 9), Call("c", 2, 7), Wait("w", 3, Open).Named("Bash")},
			Want:  "3-7 Bash",
		},
		{
			Name:  "another tool's end is no sign",
			Facts: Facts{Turn("t", 1, Open), Call("c", 2, 7), Wait("w", 3, Open).Named("Edit")},
			Want:  "3-open Edit",
		},
		{
			Name:  "an announced wait lasts until its own end",
			Facts: Facts{Turn("t", 1, Open), Wait("w", 3, Open).Is(fact.Announced), Request("r", 6, 7)},
			Want:  "3-open",
		},
	})
}
