package claude

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A call is what a tool's result needs to know of its input.
type call struct {
	Name    string `json:"Name"`
	Title   string `json:"Title"`
	Subject string `json:"Subject,omitempty"`
	Status  string `json:"Status,omitempty"`
	For     string `json:"For,omitempty"`
}

// asksPerson reports whether a tool does nothing but wait for the user.
func asksPerson(tool string) bool { return tool == "AskUserQuestion" || tool == "ExitPlanMode" }

func (l *line) toolUse(b *block) {
	f := l.fact(fact.Tool, cmp.Or(b.id, l.uuid+" "+b.name))
	emit.Call(&f, b.name, string(b.input.Copy()))
	f.Start = l.at
	l.out.Add(&f)
	c := call{Name: b.name, Title: f.Title}
	switch b.name {
	case "TodoWrite":
		list := l.fact(fact.Todos, b.id+" todos")
		emit.TodoList(&list, b.input.Get("todos").Array(), "content")
		list.Start = l.at
		l.out.Add(&list)
	case "TaskCreate", "TaskUpdate":
		c.Title = b.input.Get("subject").Str
		c.Subject = b.input.Get("taskId").String()
		c.Status = b.input.Get("status").Str
	case "TaskStop", "KillShell", "KillBash", "CronDelete":
		c.Subject = cmp.Or(b.input.Get("task_id").Str, b.input.Get("shell_id").Str, b.input.Get("id").Str)
	case "CronCreate":
		c.Subject = b.input.Get("cron").Str
	case "SendMessage":
		c.For = cmp.Or(b.input.Get("to").Str, b.input.Get("recipient").Str)
		c.Title = mask.Title(b.input.Get("message").String())
	}
	if asksPerson(b.name) {
		wait := l.fact(fact.Wait, b.id+" wait")
		wait.Name = b.name
		wait.Title = mask.Title(b.input.Get("questions.0.question").Str)
		wait.Start = l.at
		l.out.Add(&wait)
	}
	if l.Calls == nil {
		l.Calls = map[string]call{}
	}
	l.Calls[b.id] = c
}

func (l *line) toolResult(b *block) {
	c := l.Calls[b.id]
	delete(l.Calls, b.id)
	f := l.fact(fact.Tool, b.id)
	f.ParentKey = ""
	f.End = l.at
	f.Content.Output = emit.NodeText(b.content)
	f.Set(fact.Failed, b.failed)
	if l.denial == "interrupted" && l.prompt != l.Prompt {
		f.End = cmp.Or(l.Last, l.at) // The process was killed, and this was written on resuming.
	}
	if c.Name == "Workflow" {
		f.Alias = l.result.Get("runId").Str
	}
	if b.id != "" {
		l.out.Add(&f)
	}
	if asksPerson(c.Name) {
		wait := l.fact(fact.Wait, b.id+" wait")
		wait.ParentKey = ""
		wait.End = f.End
		l.out.Add(&wait)
	}
	if c.Name == "SendMessage" {
		l.sent(b, c)
	} else if !b.failed {
		l.succeeded(b, c)
	}
}

var agentID = regexp.MustCompile(`^a[0-9a-f]{6,}$`)

func (l *line) sent(b *block, c call) {
	f := l.fact(fact.Message, b.id+" message")
	f.To = c.For
	f.Title = c.Title
	f.Start = l.at
	if agentID.MatchString(c.For) {
		f.To = subagent(l.root, c.For)
	}
	if b.failed || l.result.Get("success").Raw == "false" {
		f.Flags = fact.Failed
		f.Detail = mask.Title(cmp.Or(l.result.Get("message").Str, emit.NodeText(b.content)))
	}
	l.out.Add(&f)
}

// succeeded reads what a call began, changed or ended.
func (l *line) succeeded(b *block, c call) {
	switch c.Name {
	case "Agent", "Task":
		if agent := l.result.Get("agentId").Str; agent != "" {
			f := fact.Fact{
				Kind: fact.Session, Confidence: fact.Stated, Session: subagent(l.root, agent), ParentSession: l.session,
				ParentKey: b.id, Title: c.Title, Name: l.result.Get("agentType").Str,
			}
			f.Set(fact.Background, l.result.Get("status").Str == "async_launched")
			l.out.Add(&f)
		}
	case "Bash":
		id := l.result.Field("backgroundTaskId").Text()
		if l.result.Size() == 0 {
			_, rest, _ := strings.Cut(string(b.content.Copy()), "running in background with ID: ")
			id = rest[:max(strings.IndexAny(rest, `. \"`), 0)]
		}
		if id != "" {
			l.changeTask(id, model.StatusRunning, fact.Fact{Name: "shell", Title: c.Title})
		}
	case "Monitor":
		l.changeTask(cmp.Or(l.result.Get("taskId").Str, b.id), model.StatusRunning, fact.Fact{Name: "shell", Title: c.Title})
	case "Workflow":
		l.changeTask(cmp.Or(l.result.Get("taskId").Str, b.id), model.StatusRunning,
			fact.Fact{Name: "workflow", Title: l.result.Get("workflowName").Str, To: l.result.Get("runId").Str})
	case "CronCreate":
		job := fact.Fact{Name: "cron", Title: c.Title, Detail: c.Subject}
		job.Set(fact.Final, l.result.Get("recurring").Raw == "false")
		l.changeTask(cmp.Or(l.result.Get("id").Str, b.id), model.StatusRunning, job)
	case "TaskStop", "KillShell", "KillBash", "CronDelete":
		if c.Subject != "" {
			l.changeTask(c.Subject, model.StatusStopped, fact.Fact{To: subagent(l.root, c.Subject)})
		}
	case "TaskCreate", "TaskUpdate":
		change := l.fact(fact.Todos, b.id+" todos")
		_, numbered, _ := strings.Cut(b.content.Text(), "#")
		numbered, _, _ = strings.Cut(numbered, " ")
		emit.Todos(&change, model.Todo{ID: cmp.Or(c.Subject, l.result.Get("task.id").String(), numbered), Text: c.Title, Status: c.Status})
		change.Start = l.at
		change.Flags = fact.Patch
		l.out.Add(&change)
	}
}

// notified reads the notice that background work has ended.
func (l *line) notified(text string) {
	if !strings.HasPrefix(text, "<task-notification>") {
		return
	}
	// A prompt repeats the notice that was queued when the work truly ended.
	id := tag(text, "task-id")
	status := tag(text, "status")
	if id != "" && status != "" {
		l.changeTask(id, emit.Status(status), fact.Fact{To: subagent(l.root, id), Alias: id + " ended " + tag(text, "tool-use-id")})
	}
}

func (l *line) changeTask(id, status string, f fact.Fact) {
	f.Kind = fact.Task
	f.Confidence = fact.Stated
	f.Session = l.session
	f.Series = id
	f.Status = status
	f.Start = l.at
	f.Key = cmp.Or(id, l.session) + " " + status + " " + strconv.FormatInt(l.at, 36)
	l.out.Add(&f)
}
