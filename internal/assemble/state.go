package assemble

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
)

// maxTasks is how many tasks a SessionState keeps, unless more are running.
const maxTasks = 50

// stateOf replays what changes over time in a session, up to the end of a range.
func stateOf(s *model.Session, within model.TimeRange) model.SessionState {
	state := model.SessionState{Model: pricing.PlainName(s.Model), Effort: s.Effort}
	if s.Earlier != nil {
		state = *s.Earlier
		state.Todos = slices.Clone(state.Todos)
		state.Tasks = slices.Clone(state.Tasks)
	}
	var changes []*model.Item
	for _, t := range s.Turns {
		if t.Start > within.Until() {
			break
		}
		if t.Kind != model.Synthetic {
			state.Doing = t.Title
		}

		turnIsOpen := within.End(t.End) == 0
		for _, it := range t.Items {
			if it.Start > within.Until() {
				break
			}
			ended := within.End(it.End) != 0
			isRunning := turnIsOpen && !ended
			if isRunning && it.IsWork() && it.Status != model.StatusInterrupted {
				state.BusyUntil = max(state.BusyUntil, it.End)
			}
			switch {
			case it.Kind == model.KindTodos || it.Kind == model.KindTask:
				changes = append(changes, it)
			case it.Kind == model.KindWait && isRunning:
				state.Wait = &model.Interval{Start: it.Start, Name: it.Name, Title: it.Title, Detail: it.Detail}
			case it.Kind == model.KindToolCall && isRunning:
				call := model.Interval{Start: it.Start, Name: it.Name, Title: it.Title, Detail: it.ToolCall.Command}
				state.Calls = append(state.Calls, call)
			case it.Kind == model.KindRequest && it.IsWork() && it.Model != "":
				applyRequest(&state, it, ended)
			}
		}
	}

	if state.Wait != nil {
		state.Wait = withCommand(*state.Wait, state.Calls)
	}

	slices.SortFunc(changes, func(a, b *model.Item) int {
		return cmp.Or(
			cmp.Compare(a.Start, b.Start), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.End, b.End),
			strings.Compare(a.Key, b.Key),
		)
	})
	for _, it := range changes {
		if it.Kind == model.KindTodos {
			state.Todos = applyTodoChange(state.Todos, it.TodoChange)
		} else {
			state.Tasks = withoutOldTasks(applyTaskChange(state.Tasks, it))
		}
	}
	return state
}

// withCommand gives a wait the command of the one running call that it can be about.
func withCommand(wait model.Interval, calls []model.Interval) *model.Interval {
	isOther := func(call model.Interval) bool { return call.Name != wait.Name || !agree(call.Title, wait.Title) }
	if own := slices.DeleteFunc(slices.Clone(calls), isOther); len(own) == 1 {
		wait.Title = cmp.Or(wait.Title, own[0].Title)
		wait.Detail = cmp.Or(wait.Detail, own[0].Detail)
	}
	return &wait
}

func applyRequest(state *model.SessionState, it *model.Item, ended bool) {
	request := it.Request
	state.Model = request.Price.Model
	state.Effort = cmp.Or(request.Effort, state.Effort)
	state.Tier = request.Tier
	if ended && request.Billed {
		state.Context = request.Tokens.Prompt()
		state.Window = cmp.Or(request.Price.Window, it.Turn.Session.Window)
		state.Doing = cmp.Or(it.Title, state.Doing)
	}
}

func applyTodoChange(todos []model.Todo, change *model.TodoChange) []model.Todo {
	if change.Unreadable {
		return todos
	}
	if !change.Patch {
		return slices.Clone(change.Todos)
	}

	for _, patch := range change.Todos {
		i := slices.IndexFunc(todos, func(known model.Todo) bool { return known.ID == patch.ID })
		if i < 0 {
			i = len(todos)
			todos = append(todos, model.Todo{ID: patch.ID, Text: "#" + patch.ID, Status: model.StatusPending})
		}
		todos[i].Text = cmp.Or(patch.Text, todos[i].Text)
		todos[i].Status = cmp.Or(patch.Status, todos[i].Status)
	}
	return slices.DeleteFunc(todos, func(todo model.Todo) bool { return todo.Status == model.StatusDeleted })
}

// applyTaskChange changes the tasks that an item is about. One without an id is about every
// running task of the session, and one without a type cannot begin a task.
func applyTaskChange(tasks []model.Task, it *model.Item) []model.Task {
	change := it.TaskChange
	isKnown := slices.ContainsFunc(tasks, func(t model.Task) bool { return t.ID == change.ID })
	if it.Name != "" && !isKnown {
		tasks = append(tasks, model.Task{
			Interval: model.Interval{Start: it.Start, Name: it.Name},
			ID:       change.ID, Status: model.StatusRunning, Runs: change.Runs, Once: change.Once,
		})
	}

	for i := range tasks {
		if t := &tasks[i]; t.ID == change.ID || change.ID == "" && t.End == 0 {
			updateTask(t, it)
		}
	}
	return tasks
}

func updateTask(t *model.Task, it *model.Item) {
	t.Title = cmp.Or(it.Title, t.Title)
	t.Detail = cmp.Or(it.Detail, t.Detail)

	switch it.Status {
	case "":
	case model.StatusFired:
		t.Firings++
		t.Fired = it.Start
		if t.Once {
			t.Status = model.StatusDone
			t.End = it.Start
		}
	case model.StatusRunning:
		if t.End != 0 && it.Name != "" { // The id has been given out again.
			t.Start = it.Start
			t.Name = it.Name
			t.Firings = 0
			t.Fired = 0
		}
		t.Status = model.StatusRunning
		t.End = 0
	default:
		if t.End == 0 || t.Status == model.StatusDone && it.Status == model.StatusFailed {
			t.Status = it.Status
			t.End = cmp.Or(t.End, it.Start)
		}
	}
}

// withoutOldTasks drops the earliest finished tasks until at most maxTasks are left, or none is finished.
func withoutOldTasks(tasks []model.Task) []model.Task {
	excess := len(tasks) - maxTasks
	return slices.DeleteFunc(tasks, func(t model.Task) bool {
		if t.End == 0 || excess <= 0 {
			return false
		}
		excess--
		return true
	})
}
