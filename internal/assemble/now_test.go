package assemble_test

import (
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

func todoList(at int, list string) report { return moment(fact.Todos, at).detail(list) }

func todoPatch(at int, list string) report { return todoList(at, list).is(fact.Patch) }

var twoTodos = todoList(1, `[{"id":"1","text":"plan","status":"pending"},{"id":"2","text":"build","status":"pending"}]`)

func task(id string, at int, status string) report {
	return moment(fact.Task, at).series(id).status(status)
}

func shell(id string, at int) report { return task(id, at, model.StatusRunning).named("shell") }

func TestWhereASessionStands(t *testing.T) {
	check(t, state, []example{
		{
			name: "the context is the latest prompt, side requests apart",
			facts: facts{
				turn("t", 1, 9),
				request("a", 2, 3).tokens(100, 5),
				request("b", 4, 5).uses(model.Tokens{Input: 20, CacheRead: 100, Output: 5}).effort("high"),
				request("side", 6, 7).model("small").tokens(3, 1).purpose("title"),
			},
			want: "m high context=120 window=9000",
		},
		{
			name:  "it is doing what the latest turn asked",
			facts: facts{turn("t", 1, 5).titled("plan"), turn("u", 6, open).titled("build")},
			want:  "doing build",
		},
		{
			name:  "an open turn shows its open calls and waits",
			facts: facts{turn("t", 1, open), call("a", 2, 3).named("Read"), call("b", 4, open), wait("w", 5, open)},
			want:  "running Bash, waiting since 5",
		},
		{
			name:  "nothing runs in a turn that has ended",
			facts: facts{turn("t", 1, 9), call("c", 4, open)},
			want:  "none",
		},
		{
			name: "a past moment shows what was open then",
			facts: facts{
				turn("t", 1, 9).titled("plan"),
				call("a", 2, 6),
				call("b", 7, 8).named("Read"),
				turn("u", 10, 15).titled("build"),
			},
			cut:  cut{asOf: 5},
			want: "doing plan, running Bash",
		},
	})
}

func TestTodosAreReplayed(t *testing.T) {
	check(t, todos, []example{
		{
			name:  "a list replaces the one before",
			facts: facts{twoTodos, todoList(2, `[{"text":"ship","status":"running"}]`)},
			want:  "ship running",
		},
		{
			name:  "a patch changes only what it names",
			facts: facts{twoTodos, todoPatch(2, `[{"id":"1","status":"done"}]`)},
			want:  "plan done, build pending",
		},
		{
			name:  "a patch adds and deletes",
			facts: facts{twoTodos, todoPatch(2, `[{"id":"1","status":"deleted"},{"id":"3","text":"ship"}]`)},
			want:  "build pending, ship pending",
		},
		{
			name:  "an unreadable list changes nothing",
			facts: facts{twoTodos, todoList(2, `[{`)},
			want:  "plan pending, build pending",
		},
		{
			name:  "a later change is not known yet",
			facts: facts{twoTodos, todoList(9, `[]`)},
			cut:   cut{asOf: 5},
			want:  "plan pending, build pending",
		},
	})
}

func TestTasksAreReplayed(t *testing.T) {
	check(t, tasks, []example{
		{
			name:  "a task runs until it is ended",
			facts: facts{shell("a", 1), shell("b", 2), task("a", 5, model.StatusDone)},
			want:  "a 1-5 done, b 2-open running",
		},
		{
			name:  "the end of a task that never began is ignored",
			facts: facts{task("a", 5, model.StatusDone)},
			want:  "none",
		},
		{
			name:  "a change with no id ends all that still run",
			facts: facts{shell("a", 1), shell("b", 2), task("a", 3, model.StatusDone), task("", 5, model.StatusStopped)},
			want:  "a 1-3 done, b 2-5 stopped",
		},
		{
			name:  "a later word of failure corrects the status but not the end",
			facts: facts{shell("a", 1), task("a", 3, model.StatusDone), task("a", 5, model.StatusFailed)},
			want:  "a 1-3 failed",
		},
		{
			name:  "an id that is given out again starts anew",
			facts: facts{shell("a", 1), task("a", 3, model.StatusDone), shell("a", 5)},
			want:  "a 5-open running",
		},
		{
			name:  "a cron job counts its firings",
			facts: facts{task("a", 1, model.StatusRunning).named("cron"), task("a", 3, model.StatusFired), task("a", 5, model.StatusFired)},
			want:  "a 1-open running firings=2",
		},
		{
			name:  "one that fires once is then done",
			facts: facts{task("a", 1, model.StatusRunning).named("cron").is(fact.Final), task("a", 3, model.StatusFired)},
			want:  "a 1-3 done firings=1",
		},
	})
}
