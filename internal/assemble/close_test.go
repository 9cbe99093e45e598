package assemble_test

import (
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// delegation is an open turn of a subagent, with a call that ended at 5.
var delegation = facts{turn("t", 1, 20), turn("u", 3, open).of("sub"), call("work", 4, 5).of("sub")}

// subagent is the session of that turn, started by the call "c".
var subagent = session("sub", 3).startedBy("s").in("c")

func TestTurnsThatNoSourceClosed(t *testing.T) {
	check(t, endings, []example{
		{
			name:  "stay open with no sign of an end",
			facts: facts{turn("t", 1, open), request("r", 2, 3)},
			want:  "t 1-open",
		},
		{
			name:  "end with the final answer",
			facts: facts{turn("t", 1, open), request("r", 2, 3).is(fact.Final)},
			want:  "t 1-3",
		},
		{
			name:  "fail if the final answer failed",
			facts: facts{turn("t", 1, open), request("r", 2, 3).is(fact.Final).failed()},
			want:  "t 1-3 failed",
		},
		{
			name:  "go on if a call follows the answer",
			facts: facts{turn("t", 1, open), request("r", 2, 3).is(fact.Final), call("c", 4, 5)},
			want:  "t 1-open",
		},
		{
			name:  "are interrupted at their last work by the next turn",
			facts: facts{turn("t", 1, open), call("c", 2, 3), turn("u", 10, 20)},
			want:  "t 1-3 interrupted, u 10-20",
		},
		{
			name:  "merely end there if only a log told of them",
			facts: facts{turn("t", 1, open).from(fact.FromLog), call("c", 2, 3), turn("u", 10, 20)},
			want:  "t 1-3, u 10-20",
		},
		{
			name:  "run beside the next turn while heartbeats come",
			facts: facts{turn("t", 1, open).is(fact.Announced).seen(30), turn("u", 80, 85)},
			want:  "t 1-open, u 80-85",
		},
		{
			name:  "have died after a minute with no heartbeat",
			facts: facts{turn("t", 1, open).is(fact.Announced).seen(30), turn("u", 90, 95)},
			want:  "t 1-30 interrupted, u 90-95",
		},
		{
			name:  "end with their command, whose own turn is the startup",
			facts: facts{command(1, 20), turn("t", 5, open).launched()},
			want:  "command 1-5 startup, t 5-20",
		},
		{
			name:  "are interrupted if their command failed",
			facts: facts{command(1, 20).failed(), turn("t", 5, open).launched()},
			want:  "command 1-5 startup, t 5-20 interrupted",
		},
	})
}

func TestSubagentTurnsThatNoSourceClosed(t *testing.T) {
	check(t, endings, []example{
		{
			name:  "end at their last work once the call returns",
			facts: delegation.and(subagent, call("c", 2, 9)),
			want:  "t 1-20, u 3-5",
		},
		{
			name:  "are interrupted if the call failed",
			facts: delegation.and(subagent, call("c", 2, 9).failed()),
			want:  "t 1-20, u 3-5 interrupted",
		},
		{
			name:  "outlive the call in the background",
			facts: delegation.and(subagent.is(fact.Background), call("c", 2, 9)),
			want:  "t 1-20, u 3-open",
		},
		{
			name:  "end when their task is done",
			facts: delegation.and(subagent, moment(fact.Task, 15).to("sub").status(model.StatusDone)),
			want:  "t 1-20, u 3-15",
		},
		{
			name:  "are interrupted when their task is stopped",
			facts: delegation.and(subagent, moment(fact.Task, 15).to("sub").status(model.StatusStopped)),
			want:  "t 1-20, u 3-15 interrupted",
		},
	})
}

func TestAWaitEndsAtTheFirstSignOfAnAnswer(t *testing.T) {
	check(t, waits, []example{
		{
			name:  "there is none yet",
			facts: facts{turn("t", 1, open), wait("w", 3, open)},
			want:  "3-open",
		},
		{
			name:  "the turn ends",
			facts: facts{turn("t", 1, 9), wait("w", 3, open)},
			want:  "3-9",
		},
		{
			name:  "the model is asked again",
			facts: facts{turn("t", 1, 9), wait("w", 3, open), request("r", 6, 7)},
			want:  "3-6",
		},
		{
			name:  "the call that it is about ends",
			facts: facts{turn("t", 1, 9), call("c", 2, 7), wait("w", 3, open).named("Bash")},
			want:  "3-7 Bash",
		},
		{
			name:  "another tool's end is no sign",
			facts: facts{turn("t", 1, open), call("c", 2, 7), wait("w", 3, open).named("Edit")},
			want:  "3-open Edit",
		},
		{
			name:  "an announced wait lasts until its own end",
			facts: facts{turn("t", 1, open), wait("w", 3, open).is(fact.Announced), request("r", 6, 7)},
			want:  "3-open",
		},
	})
}
