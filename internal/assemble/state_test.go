package assemble_test

import (
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

func todoList(at int, list string) Builder { return Moment(fact.Todos, at).Detail(list) }

func todoPatch(at int, list string) Builder { return todoList(at, list).Is(fact.Patch) }

var twoTodos = todoList(1, `[{"id":"1","text":"plan","status":"pending"},{"id":"2","text":"build","status":"pending"}]`)

func task(id string, at int, status string) Builder {
	return Moment(fact.Task, at).Series(id).Status(status)
}

func shell(id string, at int) Builder { return task(id, at, model.StatusRunning).Named("shell") }

func TestWhereASessionStands(t *testing.T) {
	Check(t, state, []Case{
		{
			Name: "the context is the latest prompt, side requests apart",
			Facts: Facts{
				Turn("t", 1, 9),
				Request("a", 2, 3).Tokens(100, 5),
				Request("b", 4, 5).Uses(model.Tokens{Input: 20, CacheRead: 100, Output: 5}).Effort("high"),
				Request("side", 6, 7).Model("small").Tokens(3, 1).Purpose("title"),
			},
			Want: "m high context=120 window=9000",
		},
		{
			Name:  "it is doing what the latest turn asked",
			Facts: Facts{Turn("t", 1, 5).Titled("plan"), Turn("u", 6, Open).Titled("build")},
			Want:  "doing build",
		},
		{
			Name:  "an open turn shows its open calls and waits",
			Facts: Facts{Turn("t", 1, Open), Call("a", 2, 3).Named("Read"), Call("b", 4, Open), Wait("w", 5, Open)},
			Want:  "running Bash, waiting since 5",
		},
		{
			Name:  "nothing runs in a turn that has ended",
			Facts: Facts{Turn("t", 1, 9), Call("c", 4, Open)},
			Want:  "none",
		},
		{
			Name: "a past moment shows what was open then",
			Facts: Facts{
				Turn("t", 1, 9).Titled("plan"),
				Call("a", 2, 6),
				Call("b", 7, 8).Named("Read"),
				Turn("u", 10, 15).Titled("build"),
			},
			Range: Range{AsOf: 5},
			Want:  "doing plan, running Bash",
		},
	})
}

func TestTodosAreReplayed(t *testing.T) {
	Check(t, todos, []Case{
		{
			Name:  "a list replaces the one before",
			Facts: Facts{twoTodos, todoList(2, `[{"text":"ship","status":"running"}]`)},
			Want:  "ship running",
		},
		{
			Name:  "a patch changes only what it names",
			Facts: Facts{twoTodos, todoPatch(2, `[{"id":"1","status":"done"}]`)},
			Want:  "plan done, build pending",
		},
		{
			Name:  "a patch adds and deletes",
			Facts: Facts{twoTodos, todoPatch(2, `[{"id":"1","status":"deleted"},{"id":"3","text":"ship"}]`)},
			Want:  "build pending, ship pending",
		},
		{
			Name:  "an unreadable list changes nothing",
			Facts: Facts{twoTodos, todoList(2, `[{`)},
			Want:  "plan pending, build pending",
		},
		{
			Name:  "a later change is not known yet",
			Facts: Facts{twoTodos, todoList(9, `[]`)},
			Range: Range{AsOf: 5},
			Want:  "plan pending, build pending",
		},
	})
}

func TestTasksAreReplayed(t *testing.T) {
	Check(t, tasks, []Case{
		{
			Name:  "a task runs until it is ended",
			Facts: Facts{shell("a", 1), shell("b", 2), task("a", 5, model.StatusDone)},
			Want:  "a 1-5 done, b 2-open running",
		},
		{
			Name:  "the end of a task that never began is ignored",
			Facts: Facts{task("a", 5, model.StatusDone)},
			Want:  "none",
		},
		{
			Name:  "a change with no id ends all that still run",
			Facts: Facts{shell("a", 1), shell("b", 2), task("a", 3, model.StatusDone), task("", 5, model.StatusStopped)},
			Want:  "a 1-3 done, b 2-5 stopped",
		},
		{
			Name:  "a later word of failure corrects the status but not the end",
			Facts: Facts{shell("a", 1), task("a", 3, model.StatusDone), task("a", 5, model.StatusFailed)},
			Want:  "a 1-3 failed",
		},
		{
			Name:  "an id that is given out again starts anew",
			Facts: Facts{shell("a", 1), task("a", 3, model.StatusDone), shell("a", 5)},
			Want:  "a 5-open running",
		},
		{
			Name: "a cron job counts its firings",
			Facts: Facts{task("a", 1, model.StatusRunning).Named("cron"), task("a", 3, model.StatusFired),
				task("a", 5, model.StatusFired)},
			Want: "a 1-open running firings=2",
		},
		{
			Name:  "one that fires once is then done",
			Facts: Facts{task("a", 1, model.StatusRunning).Named("cron").Is(fact.Final), task("a", 3, model.StatusFired)},
			Want:  "a 1-3 done firings=1",
		},
	})
}
