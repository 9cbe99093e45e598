package dsh

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// team reads what a team's lead writes of its members, their messages and their board of tasks.
func (r *parser) team(kind string, data rawjson.Value) {
	switch kind {
	case "team/member":
		r.teammate(data.Get("member"))
	case "team/message/queued":
		message := data.Get("message")
		r.Out().Message(emit.Message{
			ID:     emit.ID(r.momentID("message"), message.Get("id").Text()),
			Parent: r.Turn,
			At:     r.Clock,
			From:   cmp.Or(message.Get("senderName").Text(), r.nameOf(message.Get("senderId").Text())),
			To:     r.nameOf(message.Get("targetId").Text()),
			Text:   producer.Text(message.Get("content")),
		})
	case "team/task":
		task := data.Get("task")
		todo := model.Todo{ID: task.Get("id").Text(), Text: task.Get("subject").Text(), Status: task.Get("status").Text()}
		r.Out().Todos(emit.Todos{
			ID:     emit.ID(r.momentID("task"), todo.ID, task.Get("revision").Raw()),
			Parent: r.Turn,
			At:     r.Clock,
			List:   emit.NewTodoList(todo),
			Patch:  true,
		})
	}
}

func (r *parser) teammate(member rawjson.Value) {
	id := member.Get("id").Text()
	if id == "" {
		return
	}
	name := emit.Excerpt(member.Get("name").Text())
	if r.Teammates == nil {
		r.Teammates = map[string]string{}
	}
	r.Teammates[id] = name

	r.Out().SessionDetails(emit.Session{
		ID:         id,
		Parent:     r.Session,
		Type:       name,
		Title:      member.Get("description").Text(),
		Background: true,
	})
}

// nameOf is what the team calls a session.
func (r *parser) nameOf(session string) string {
	if session == r.Session {
		return "lead"
	}
	return cmp.Or(r.Teammates[session], session)
}

// workflow reads the run of a script that starts subagents.
func (r *parser) workflow(kind string, data rawjson.Value) {
	run := data.Get("runId").Text()
	if run == "" {
		return
	}
	change := emit.TaskChange{ID: emit.ID(r.momentID(kind), run), Parent: r.Turn, Task: run}

	switch kind {
	case "tool-workflow/run-start":
		change.Status = model.StatusRunning
		change.Type = emit.TaskWorkflow
		change.Title = data.Get("name").Text()
		change.Runs = run
		r.ChangeTask(change)
	case "tool-workflow/run-end":
		change.Status = cmp.Or(emit.Status(data.Get("stopReason").Text()), model.StatusDone)
		r.ChangeTask(change)
	case "tool-workflow/agent-start":
		member := emit.Session{ID: data.Get("childId").Text(), Parent: r.Session, Workflow: run, Title: data.Get("label").Text()}
		for _, c := range r.Calls {
			if !c.Ended && strings.Contains(c.Name, "workflow") {
				member.Call = c.Key
			}
		}
		if member.ID != "" {
			r.Out().Session(member)
		}
	}
}
