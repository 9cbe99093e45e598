package kimi

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A call is what a tool's result needs to know of its input.
type call struct {
	Key     string `json:"Key"`
	Name    string `json:"Name"`
	Title   string `json:"Title"`
	Subject string `json:"Subject,omitempty"` // The task that it stops, or the agent that it resumes.
}

const asksPerson = "AskUserQuestion"

func (r *reader) toolCall(event gjson.Result) {
	id := event.Get("toolCallId").Str
	args := event.Get("args")
	f := r.Fact(fact.Tool, r.newKey("tool")) // Ids such as Read_0 repeat.
	emit.Call(&f, event.Get("name").Str, args.Raw)
	r.Add(&f)
	c := call{Key: f.Key, Name: f.Name, Title: f.Title}
	switch f.Name {
	case "Agent", "TaskStop", "CronDelete":
		c.Subject = cmp.Or(args.Get("resume").Str, args.Get("task_id").Str, args.Get("id").Str)
	case asksPerson:
		wait := r.Fact(fact.Wait, f.Key+" wait")
		wait.Name = f.Name
		wait.Title = mask.Title(args.Get("questions.0.question").Str)
		r.Add(&wait)
	}
	if r.Calls == nil {
		r.Calls = map[string]call{}
	}
	r.Calls[id] = c
}

func (r *reader) toolResult(event gjson.Result) {
	id := event.Get("toolCallId").Str
	result := event.Get("result")
	c, known := r.Calls[id]
	if !known {
		return
	}
	delete(r.Calls, id)
	output := emit.Text(result.Get("output"))
	f := r.Ending(fact.Tool, c.Key)
	f.Content.Output = output
	f.Set(fact.Failed, result.Get("isError").Bool())
	r.Add(&f)
	switch key := c.Key + " task"; {
	case c.Name == asksPerson:
		r.Add(new(r.Ending(fact.Wait, c.Key+" wait")))
	case c.Name == "Agent" && c.Subject == "" && field(output, "agent_id") != "":
		child := fact.Fact{Confidence: fact.Stated, Session: sessionOf(r.Root, field(output, "agent_id")), ParentSession: r.Session, ParentKey: c.Key, Title: c.Title}
		child.Set(fact.Background, field(output, "task_id") != "")
		r.Describe(child)
	case f.Is(fact.Failed):
	case c.Name == "Bash" && field(output, "status") == "running" && field(output, "task_id") != "":
		r.ChangeTask(key, field(output, "task_id"), model.StatusRunning, fact.Fact{Name: "shell", Title: c.Title})
	case c.Name == "CronCreate" && field(output, "id") != "":
		job := fact.Fact{Name: "cron", Title: c.Title, Detail: field(output, "cron")}
		job.Set(fact.Final, field(output, "recurring") == "false")
		r.ChangeTask(key, field(output, "id"), model.StatusRunning, job)
	case (c.Name == "TaskStop" || c.Name == "CronDelete") && c.Subject != "":
		r.ChangeTask(key, c.Subject, model.StatusStopped, fact.Fact{})
	}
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

// woken reads what the origin of a prompt says of background work.
func (r *reader) woken(origin gjson.Result) {
	if job := origin.Get("jobId").Str; origin.Get("kind").Str == "cron_job" && job != "" {
		r.ChangeTask(r.newKey("task"), job, model.StatusFired, fact.Fact{})
	} else {
		r.endTask(origin)
	}
}

func (r *reader) endTask(task gjson.Result) {
	id := task.Get("taskId").Str
	status := emit.Status(task.Get("status").Str)
	if id == "" {
		return
	}
	if status == "timed_out" || status == "lost" {
		status = model.StatusFailed
	}
	var f fact.Fact
	if agent := task.Get("agentId").Str; agent != "" {
		f.To = sessionOf(r.Root, agent)
	}
	r.ChangeTask(r.newKey("task"), id, cmp.Or(status, model.StatusDone), f)
}
