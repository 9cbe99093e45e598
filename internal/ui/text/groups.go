package text

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
)

// Todos is the Group of a todo list.
const Todos = "Todos"

// groups are what a session holds. One that is empty is left out.
func (b branch) groups(s *report.Session) (nodes []Node) {
	b.session = s.ID
	add := func(title, note string, rows func(branch) []Node) {
		n := b.node(title, Join(" ", Faint.Of(title), Plain.Of(note)))
		n.Group = title
		n.Children = rows(b.into(title))
		if len(n.Children) > 0 {
			nodes = append(nodes, n)
		}
	}

	done := 0
	for _, todo := range s.Todos {
		if todo.Status == model.StatusDone {
			done++
		}
	}

	add(Todos, fmt.Sprintf("%d/%d", done, len(s.Todos)), func(b branch) []Node { return b.todos(s.Todos) })
	add("Subagents", "", func(b branch) []Node { return b.subagents(s.Subagents, "subagent") })
	add("Advisors", "", func(b branch) []Node {
		return b.sessions(s.Advisors, func(s *report.Session) string { return cmp.Or(s.Type, "advisor") })
	})
	add("Workflows", "", func(b branch) []Node { return b.workflows(s.Workflows) })
	add("Cron", "", func(b branch) []Node { return b.cron(s.Cron) })
	add("Running", "", func(b branch) []Node { return b.running(s.Running) })
	add("Background", "", func(b branch) []Node { return b.background(s.Background) })
	return nodes
}

func (b branch) todos(todos []model.Todo) (nodes []Node) {
	for i, todo := range todos {
		line := Join(" ", Faint.Of("○"), Plain.Of(todo.Text))
		switch todo.Status {
		case model.StatusDone:
			line = Join(" ", Green.Of("✓"), Faint.Of(todo.Text))
		case model.StatusRunning:
			line = Join(" ", Cyan.Of("▸"), Plain.Of(todo.Text))
		}
		nodes = append(nodes, b.node(strconv.Itoa(i), line))
	}
	return nodes
}

// tasks lines up the cells of each task of a list.
func tasks[T any](b branch, list []T, row func(*T) (*report.Task, []Line)) []Node {
	g := Grid{Texts: 4}
	each := make([]*report.Task, len(list))
	for i := range list {
		var cells []Line
		each[i], cells = row(&list[i])
		g.Add(cells...)
	}
	nodes := make([]Node, len(list))
	for i, line := range g.Lines(b.less(b.indent)) {
		nodes[i] = b.node(each[i].ID, line)
		if each[i].Type == "shell" {
			nodes[i].Shell = each[i].ID
		}
		if !each[i].Ended.IsZero() {
			nodes[i].Finished = each[i].Ended.Format(time.RFC3339Nano)
		}
	}
	return nodes
}

var taskStyles = map[string]Style{
	model.StatusRunning: Green,
	model.StatusDone:    Faint,
	model.StatusStopped: Yellow,
	model.StatusFailed:  Red,
}

// progress is a task's status, with a clock that stops when it ends.
func (b branch) progress(t *report.Task) Line {
	clock := taskStyles[t.Status].Of(t.Status + " " + format.Length(cmp.Or(t.Ended, b.Now).Sub(t.Started)))
	return Join("  ", clock, b.stopsIn(t.StopsAt))
}

func (b branch) workflows(list []report.Workflow) []Node {
	nodes := tasks(b, list, func(w *report.Workflow) (*report.Task, []Line) {
		var members Line
		if w.Total > 0 {
			members = Plain.Of(fmt.Sprintf("%d/%d active", w.Active, w.Total))
		}
		return &w.Task, []Line{
			Join(" ", Cyan.Of("»"), Plain.Of(w.Title)), Plain.Of(w.Detail), members, b.progress(&w.Task),
		}
	})
	for i := range list {
		nodes[i].Children = b.into(list[i].ID).subagents(list[i].Members, "subagent")
		if list[i].Active > 0 {
			nodes[i].Finished = ""
		}
	}
	return nodes
}

func (b branch) cron(jobs []report.Task) []Node {
	return tasks(b, jobs, func(t *report.Task) (*report.Task, []Line) {
		fired := Faint.Of("not fired yet")
		if t.Firings > 0 {
			fired = Plain.Of(fmt.Sprintf("fired %d×, last %s ago", t.Firings, format.Age(b.Now.Sub(t.Fired))))
		} else if !t.Ended.IsZero() {
			fired = Faint.Of("never fired")
		}
		cells := []Line{Join(" ", Cyan.Of("↻"), Plain.Of(t.Title)), Plain.Of(t.Schedule), fired}
		if !t.Ended.IsZero() {
			cells = append(cells, taskStyles[t.Status].Of(t.Status))
		}
		return t, cells
	})
}

func (b branch) running(calls []report.Call) []Node {
	return tasks(b, calls, func(c *report.Call) (*report.Task, []Line) {
		clock := format.Length(b.Now.Sub(c.Started))
		if left := c.Wakes.Sub(b.Now); !c.Wakes.IsZero() && left > 0 {
			clock += ", ~" + format.Length(left+time.Second-1) + " left"
		}
		what := Plain.Of(named(c.Tool, cmp.Or(c.Command, c.Title)))
		return &report.Task{ID: c.Started.String() + c.Title}, []Line{Join(" ", Cyan.Of("…"), what), Green.Of(clock)}
	})
}

func (b branch) background(list []report.Task) []Node {
	return tasks(b, list, func(t *report.Task) (*report.Task, []Line) {
		return t, []Line{Join(" ", Cyan.Of("$"), Plain.Of(t.Title)), b.progress(t), Faint.Of(t.ID)}
	})
}
