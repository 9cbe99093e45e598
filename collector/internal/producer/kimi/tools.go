package kimi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A call is what a tool's result needs to know of its input.
type call struct {
	ID      string `json:"ID"` // The model's, which may repeat, even within a step.
	Step    string `json:"Step"`
	Key     string `json:"Key"`
	Name    string `json:"Name"`
	Title   string `json:"Title"`
	Subject string `json:"Subject,omitempty"` // The task that it stops, or the agent that it resumes.
}

const asksPerson = "AskUserQuestion"

func (r *parser) toolCall(event rawjson.Value) {
	id := event.Get("toolCallId").Text()
	args := event.Get("args")
	c := call{ID: id, Step: r.Step.Attempt, Key: r.newID("tool"), Name: event.Get("name").Text()}
	c.Title = r.Out().ToolCall(emit.ToolCall{ID: c.Key, Parent: r.Turn, Start: r.Clock, Name: c.Name, Input: args.Raw()})

	r.Step.Unplaced = append(r.Step.Unplaced, c.Key)
	switch c.Name {
	case "Agent", "TaskStop", "CronDelete":
		c.Subject = cmp.Or(args.Get("resume").Text(), args.Get("task_id").Text(), args.Get("id").Text())
	case asksPerson:
		question := args.Get("questions.0.question").Text()
		r.Out().Wait(emit.Wait{Cause: c.Key, Parent: r.Turn, Start: r.Clock, Tool: c.Name, Question: question})
	}

	isAbandoned := func(old call) bool { return old.ID == id && old.Step != c.Step }
	r.Calls = append(slices.DeleteFunc(r.Calls, isAbandoned), c)
}

// openCall is the index of the earliest call with an id that has no result, or -1.
func (r *parser) openCall(id string) int {
	return slices.IndexFunc(r.Calls, func(c call) bool { return c.ID == id })
}

// spawned gives a subagent to its call while that is still running.
func (r *parser) spawned(record rawjson.Value) {
	i := r.openCall(record.Get("parentToolCallId").Text())
	agent := record.Get("subagentId").Text()
	if i < 0 || agent == "" || r.Calls[i].Subject != "" {
		return
	}
	r.Out().SessionHint(emit.Session{
		ID:         sessionOf(r.Root, agent),
		Parent:     r.Session,
		Call:       r.Calls[i].Key,
		Title:      record.Get("description").Text(),
		Background: record.Get("runInBackground").Bool(),
	})
}

func (r *parser) toolResult(event rawjson.Value) {
	id := event.Get("toolCallId").Text()
	result := event.Get("result")
	i := r.openCall(id)
	if i < 0 {
		return
	}
	c := r.Calls[i]
	r.Calls = slices.Delete(r.Calls, i, i+1)
	output := producer.Text(result.Get("output"))
	failed := result.Get("isError").Bool()
	r.Out().ToolResult(emit.ToolResult{Call: c.Key, At: r.Clock, Output: output, Failed: failed})

	switch {
	case c.Name == asksPerson:
		r.Out().Wait(emit.Wait{Cause: c.Key, End: r.Clock})
	case c.Name == "Agent" && c.Subject == "" && field(output, "agent_id") != "":
		r.Out().Session(emit.Session{
			ID:         sessionOf(r.Root, field(output, "agent_id")),
			Parent:     r.Session,
			Call:       c.Key,
			Title:      c.Title,
			Background: field(output, "task_id") != "",
		})
	case !failed:
		if change := taskChangeOf(c, output); change.Task != "" {
			change.ID = emit.ID(c.Key, "task")
			r.ChangeTask(change)
		}
	}
}

// taskChangeOf reads the background work that a call began or stopped. Its Task is empty if there is none.
func taskChangeOf(c call, output string) emit.TaskChange {
	switch {
	case c.Name == "Bash" && field(output, "status") == "running":
		return emit.TaskChange{
			Task: field(output, "task_id"), Status: model.StatusRunning, Type: emit.TaskShell, Title: c.Title,
		}
	case c.Name == "CronCreate":
		return emit.TaskChange{
			Task:     field(output, "id"),
			Status:   model.StatusRunning,
			Type:     emit.TaskCron,
			Title:    c.Title,
			Schedule: field(output, "cron"),
			Once:     field(output, "recurring") == "false",
		}
	case c.Name == "TaskStop" || c.Name == "CronDelete":
		return emit.TaskChange{Task: c.Subject, Status: model.StatusStopped}
	}
	return emit.TaskChange{}
}

// field is a value among the "name: value" lines with which a result begins.
func field(output, name string) string {
	for line := range strings.Lines(output) {
		key, value, found := strings.Cut(line, ": ")
		if !found {
			break
		}
		if key == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// promptOrigin reads what the origin of a prompt says of background work.
func (r *parser) promptOrigin(origin rawjson.Value) {
	if job := origin.Get("jobId").Text(); origin.Get("kind").Is("cron_job") && job != "" {
		r.ChangeTask(emit.TaskChange{ID: r.newID("task"), Task: job, Status: model.StatusFired})
	} else {
		r.endTask(origin)
	}
}

func (r *parser) endTask(task rawjson.Value) {
	id := task.Get("taskId").Text()
	status := emit.Status(task.Get("status").Text())
	if id == "" {
		return
	}
	if status == "timed_out" || status == "lost" {
		status = model.StatusFailed
	}
	change := emit.TaskChange{ID: r.newID("task"), Task: id, Status: cmp.Or(status, model.StatusDone)}
	if agent := task.Get("agentId").Text(); agent != "" {
		change.Runs = sessionOf(r.Root, agent)
	}
	r.ChangeTask(change)
}
