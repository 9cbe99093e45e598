package claude

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/model"
)

// A call is what a tool's result needs to know of its input.
type call struct {
	Name      string `json:"Name"`
	Title     string `json:"Title"`
	Subject   string `json:"Subject,omitempty"` // The todo or task that it changes, or a schedule.
	Status    string `json:"Status,omitempty"`
	Recipient string `json:"For,omitempty"`
}

// asksPerson reports whether a tool does nothing but wait for the user.
func asksPerson(tool string) bool { return tool == "AskUserQuestion" || tool == "ExitPlanMode" }

// toolUse reads a call, and returns its ID.
func (l *line) toolUse(b *block) string {
	id := b.id
	if id == "" {
		id = emit.ID(l.uuid, b.name)
	}
	c := call{Name: b.name}
	c.Title = l.w.ToolCall(emit.ToolCall{ID: id, Parent: l.Turn, Start: l.at, Name: b.name, Input: b.input.Raw()})

	switch b.name {
	case "TodoWrite":
		list := emit.ReadTodoList(b.input.Get("todos").List(), "content")
		l.w.Todos(emit.Todos{Cause: b.id, Parent: l.Turn, At: l.at, List: list})
	case "TaskCreate", "TaskUpdate":
		c.Title = b.input.Get("subject").Text()
		c.Subject = b.input.Get("taskId").String()
		c.Status = b.input.Get("status").Text()
	case "TaskStop", "KillShell", "KillBash", "CronDelete":
		c.Subject = cmp.Or(b.input.Get("task_id").Text(), b.input.Get("shell_id").Text(), b.input.Get("id").Text())
	case "CronCreate":
		c.Subject = b.input.Get("cron").Text()
	case "SendMessage":
		c.Recipient = cmp.Or(b.input.Get("to").Text(), b.input.Get("recipient").Text())
		c.Title = emit.Excerpt(b.input.Get("message").String())
	}
	if asksPerson(b.name) {
		question := b.input.Get("questions.0.question").Text()
		l.w.Wait(emit.Wait{Cause: b.id, Parent: l.Turn, Start: l.at, Tool: b.name, Question: question})
	}

	if l.Calls == nil {
		l.Calls = map[string]call{}
	}
	l.Calls[b.id] = c
	return id
}

func (l *line) toolResult(b *block) {
	c := l.Calls[b.id]
	delete(l.Calls, b.id)

	result := emit.ToolResult{Call: b.id, At: l.at, Output: producer.Text(b.content), Failed: b.failed}
	if l.denial == "interrupted" && l.prompt != l.Prompt {
		result.At = cmp.Or(l.Last, l.at) // The process was killed, and this was written on resuming.
	}
	if c.Name == "Workflow" {
		result.Alias = l.result.Get("runId").Text()
	}
	if b.id != "" {
		l.w.ToolResult(result)
	}

	if asksPerson(c.Name) {
		l.w.Wait(emit.Wait{Cause: b.id, End: result.At})
	}
	if c.Name == "SendMessage" {
		l.sent(b, c)
	} else if !b.failed {
		l.succeeded(b, c)
	}
}

var agentID = regexp.MustCompile(`^a[0-9a-f]{6,}$`)

// sent reads the result of SendMessage.
func (l *line) sent(b *block, c call) {
	message := emit.Message{Cause: b.id, Parent: l.Turn, At: l.at, To: c.Recipient, Title: c.Title}
	if agentID.MatchString(c.Recipient) {
		message.To = subagent(l.root, c.Recipient)
	}
	if b.failed || l.result.Get("success").IsFalse() {
		message.Failed = true
		message.Reply = cmp.Or(l.result.Get("message").Text(), producer.Text(b.content))
	}
	l.w.Message(message)
}

// succeeded reads what a call began, changed or ended.
func (l *line) succeeded(b *block, c call) {
	switch c.Name {
	case "WebSearch":
		l.searched(b.id)
	case "Agent", "Task":
		if agent := l.result.Get("agentId").Text(); agent != "" {
			l.w.Session(emit.Session{
				ID:         subagent(l.root, agent),
				Parent:     l.session,
				Call:       b.id,
				Type:       l.result.Get("agentType").Text(),
				Title:      c.Title,
				Background: l.result.Get("status").Is("async_launched"),
			})
		}
	case "Bash":
		if id := l.backgroundShell(b); id != "" {
			l.startTask(emit.TaskChange{Task: id, Type: emit.TaskShell, Title: c.Title})
		}
	case "Monitor":
		id := cmp.Or(l.result.Get("taskId").Text(), b.id)
		l.startTask(emit.TaskChange{Task: id, Type: emit.TaskShell, Title: c.Title})
	case "Workflow":
		l.startTask(emit.TaskChange{
			Task:  cmp.Or(l.result.Get("taskId").Text(), b.id),
			Type:  emit.TaskWorkflow,
			Title: l.result.Get("workflowName").Text(),
			Runs:  l.result.Get("runId").Text(),
		})
	case "CronCreate":
		l.startTask(emit.TaskChange{
			Task:     cmp.Or(l.result.Get("id").Text(), b.id),
			Type:     emit.TaskCron,
			Title:    c.Title,
			Schedule: c.Subject,
			Once:     l.result.Get("recurring").IsFalse(),
		})
	case "TaskStop", "KillShell", "KillBash", "CronDelete":
		if c.Subject != "" {
			l.changeTask(emit.TaskChange{Task: c.Subject, Status: model.StatusStopped, Runs: subagent(l.root, c.Subject)})
		}
	case "TaskCreate", "TaskUpdate":
		_, number, _ := strings.Cut(b.content.Text(), "#")
		number, _, _ = strings.Cut(number, " ")
		id := cmp.Or(c.Subject, l.result.Get("task.id").String(), number)
		list := emit.NewTodoList(model.Todo{ID: id, Text: c.Title, Status: c.Status})
		l.w.Todos(emit.Todos{Cause: b.id, Parent: l.Turn, At: l.at, List: list, Patch: true})
	}
}

// backgroundShell is the id of the shell that a Bash call left running, if any.
func (l *line) backgroundShell(b *block) string {
	if l.result.Exists() {
		return l.result.Field("backgroundTaskId").Text()
	}
	_, rest, _ := strings.Cut(b.content.Raw(), "running in background with ID: ")
	return rest[:max(strings.IndexAny(rest, `. \"`), 0)]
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
		l.changeTask(emit.TaskChange{
			Alias:  emit.ID(id, "ended", tag(text, "tool-use-id")),
			Task:   id,
			Status: emit.Status(status),
			Runs:   subagent(l.root, id),
		})
	}
}

func (l *line) startTask(task emit.TaskChange) {
	task.Status = model.StatusRunning
	l.changeTask(task)
}

func (l *line) changeTask(change emit.TaskChange) {
	change.At = l.at
	l.w.TaskChange(change)
}
