package assemble

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
)

// maxTasks is how many of a session's finished tasks a digest keeps.
const maxTasks = 50

// now replays what changes over time, up to the end of the cut.
func (s *Session) now(cut TimeRange) Now {
	now := Now{Model: pricing.PlainName(s.Model), Effort: s.Effort}
	var changes []*Item
	for _, t := range s.Turns {
		if t.Start > cut.Until() {
			break
		}
		open := cut.End(t.End) == 0
		if t.TurnKind != Synthetic {
			now.Doing = t.Title
		}
		for _, it := range t.Items {
			if it.Start > cut.Until() {
				break
			}
			ended := cut.End(it.End) != 0
			stretch := Stretch{Start: it.Start, Name: it.Name, Title: it.Title, Detail: it.Detail}
			switch {
			case it.Kind == fact.Todos || it.Kind == fact.Task:
				changes = append(changes, it)
			case it.Kind == fact.Wait && open && !ended:
				now.Wait = new(stretch)
			case it.Kind == fact.Tool && open && !ended:
				now.Calls = append(now.Calls, stretch)
			case it.Kind == fact.Request && it.isWork() && it.Model != "":
				now.Model = it.Price.Model
				now.Effort = cmp.Or(it.Effort, now.Effort)
				now.Tier = it.Tier
				if ended && it.Counts() {
					now.Context = it.Tokens.Prompt()
					now.Window = cmp.Or(it.Price.Window, s.Window)
					now.Doing = cmp.Or(it.Title, now.Doing)
				}
			}
		}
	}
	slices.SortFunc(changes, compareItems)
	for _, it := range changes {
		if it.Kind == fact.Todos {
			now.changeTodos(it)
		} else {
			now.changeTask(it)
		}
	}
	excess := len(now.Tasks) - maxTasks
	now.Tasks = slices.DeleteFunc(now.Tasks, func(t Task) bool {
		if t.End != 0 {
			excess--
		}
		return t.End != 0 && excess >= 0
	})
	return now
}

func (n *Now) changeTodos(it *Item) {
	var todos []model.Todo
	if json.Unmarshal([]byte(it.Detail), &todos) != nil {
		return
	}
	if !it.Is(fact.Patch) {
		n.Todos = todos
		return
	}
	for _, todo := range todos {
		i := slices.IndexFunc(n.Todos, func(known model.Todo) bool { return known.ID == todo.ID })
		if i < 0 {
			i = len(n.Todos)
			n.Todos = append(n.Todos, model.Todo{ID: todo.ID, Text: "#" + todo.ID, Status: model.StatusPending})
		}
		n.Todos[i].Text = cmp.Or(todo.Text, n.Todos[i].Text)
		n.Todos[i].Status = cmp.Or(todo.Status, n.Todos[i].Status)
	}
	n.Todos = slices.DeleteFunc(n.Todos, func(todo model.Todo) bool { return todo.Status == model.StatusDeleted })
}

// changeTask applies a change. One without an id is about every task of the
// session, and one without a type is only about a task that has begun.
func (n *Now) changeTask(it *Item) {
	if it.Name != "" && !slices.ContainsFunc(n.Tasks, func(t Task) bool { return t.ID == it.Series }) {
		n.Tasks = append(n.Tasks, Task{ID: it.Series, Status: model.StatusRunning, Runs: it.To, Once: it.Is(fact.Final), Stretch: Stretch{Start: it.Start, Name: it.Name}})
	}
	for i := range n.Tasks {
		t := &n.Tasks[i]
		if t.ID != it.Series && (it.Series != "" || t.End != 0) {
			continue
		}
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
}
