package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/model"
)

// A call is what a tool's result needs to know of its input.
type call struct {
	Key        string `json:"Key"`  // Its ID in hmz.
	Line       string `json:"Line"` // The uuid of the one that it is in.
	Name       string `json:"Name"`
	Title      string `json:"Title"`
	Subject    string `json:"Subject,omitempty"` // The todo or task that it changes, or a schedule.
	Status     string `json:"Status,omitempty"`
	Recipient  string `json:"For,omitempty"`
	MayDeliver bool   `json:"MayDeliver,omitempty"` // It may make a commit or a pull request.
}

// asksPerson reports whether a tool does nothing but wait for the user.
func asksPerson(tool string) bool { return tool == "AskUserQuestion" || tool == "ExitPlanMode" }

// toolUse reads a call, and returns its ID.
func (l *line) toolUse(b *block) string {
	c := call{Key: l.callKey(b), Line: l.uuid, Name: b.name}
	w := l.w.Issued(c.Key, b.id)
	c.Title = w.ToolCall(emit.ToolCall{ID: c.Key, Parent: l.Turn, Start: l.at, Name: b.name, Input: b.input.Raw()})
	switch b.name {
	case "Bash", "PowerShell":
		input := b.input.Raw()
		c.MayDeliver = strings.Contains(input, "git") || strings.Contains(input, "gh ") || strings.Contains(input, "glab ")
	case "TodoWrite":
		list := emit.ReadTodoList(b.input.Get("todos").List(), "content")
		w.Todos(emit.Todos{Cause: c.Key, Parent: l.Turn, At: l.at, List: list})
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
		c.Title = emit.Excerpt(cmp.Or(b.input.Get("message").String(), b.input.Get("content").Text()))
	}
	if asksPerson(b.name) {
		question := b.input.Get("questions.0.question").Text()
		w.Wait(emit.Wait{Cause: c.Key, Parent: l.Turn, Start: l.at, Tool: b.name, Question: question})
	}

	l.Calls.Add(producer.AwaitedCall[call]{Issued: b.id, Key: c.Key, Response: l.Response.Key, Call: c})
	return c.Key
}

// callKey makes the ID of a call. Other vendors' models repeat their ids, as in Bash:0.
func (l *line) callKey(b *block) string {
	recurs := b.id == l.LastCall && l.Response.Key != l.LastCaller
	if !recurs && l.Response.isFromVendor() && emit.LooksRandom(b.id) {
		l.LastCall = b.id
		l.LastCaller = l.Response.Key
		return b.id
	}
	l.LastCall = b.id
	return emit.UseID(b.id, l.Response.Key, b.name, b.input.Raw(), l.blockIndex.Raw())
}

// answeredCall is the index of the awaited call that a result is of, or -1. A fork's copy puts all the
// responses with one id before any of their results, so then only the line that a result names tells.
func (l *line) answeredCall(id string) int {
	latest := l.Calls.Index(id)
	if latest <= 0 || l.Calls[latest].Key == id {
		return latest
	}
	source := l.Field("sourceToolAssistantUUID")
	named := slices.IndexFunc(l.Calls, func(c producer.AwaitedCall[call]) bool {
		return c.Issued == id && source.Is(c.Call.Line)
	})
	if named < 0 {
		return latest
	}
	return named
}

func (l *line) toolResult(b *block) {
	l.Response.Results = true
	c, isAwaited := l.Calls.Take(l.answeredCall(b.id))
	if !isAwaited && b.id == l.LastCall && !emit.LooksRandom(b.id) {
		return // It repeats the result of a call that cannot be told from others.
	}
	c.Key = cmp.Or(c.Key, b.id)
	result := emit.ToolResult{Call: c.Key, At: l.at, Output: producer.Text(b.content), Failed: b.failed}
	if l.denial == "interrupted" && l.prompt != l.Prompt {
		result.At = cmp.Or(l.Last, l.at) // The process was killed, and this was written on resuming.
	}
	result.Plain = !c.MayDeliver && !strings.HasPrefix(c.Name, "mcp__")
	if c.MayDeliver {
		result.Made = deliveriesOf(l.result.Field("gitOperation"))
	}
	if c.Name == "Workflow" {
		result.Alias = l.result.Get("runId").Text()
	}
	if c.Key != "" {
		l.w.ToolResult(result)
	}

	if asksPerson(c.Name) {
		l.w.Wait(emit.Wait{Cause: c.Key, End: result.At})
	}
	if c.Name == "SendMessage" {
		l.sent(b, c)
	} else if !b.failed {
		l.succeeded(b, c)
	}
}

var agentID = lazy.Regexp(`^a[0-9a-f]{6,}$`)

// sent reads the result of SendMessage.
func (l *line) sent(b *block, c call) {
	message := emit.Message{Cause: c.Key, Parent: l.Turn, At: l.at, To: c.Recipient, Title: c.Title}
	if agentID().MatchString(c.Recipient) {
		message.To = subagent(l.root, c.Recipient)
	}
	if b.failed || l.result.Get("success").IsFalse() {
		message.Failed = true
		message.Reply = cmp.Or(l.result.Get("message").Text(), producer.Text(b.content))
	}
	l.w.Issued(c.Key, b.id).Message(message)
}

// succeeded reads what a call began, changed or ended.
func (l *line) succeeded(b *block, c call) {
	switch c.Name {
	case "WebSearch":
		l.searched(c.Key)
	case "Agent", "Task":
		if agent := l.result.Get("agentId").Text(); agent != "" {
			l.w.Session(emit.Session{
				ID:         subagent(l.root, agent),
				Parent:     l.session,
				Call:       c.Key,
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
		id := cmp.Or(l.result.Get("taskId").Text(), c.Key)
		l.startTask(emit.TaskChange{Task: id, Type: emit.TaskShell, Title: c.Title})
	case "Workflow":
		l.startTask(emit.TaskChange{
			Task:  cmp.Or(l.result.Get("taskId").Text(), c.Key),
			Type:  emit.TaskWorkflow,
			Title: l.result.Get("workflowName").Text(),
			Runs:  l.result.Get("runId").Text(),
		})
	case "CronCreate":
		l.startTask(emit.TaskChange{
			Task:     cmp.Or(l.result.Get("id").Text(), c.Key),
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
		l.w.Todos(emit.Todos{Cause: c.Key, Parent: l.Turn, At: l.at, List: list, Patch: true})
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
