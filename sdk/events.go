package sdk

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/otelexport"
	"github.com/hmz/hmz/schemas"
)

func (s scope) event(within trace.SpanContext, name string, attributes ...attribute.KeyValue) {
	if s.run != nil {
		s.run.sender.Event(within, name, s.run.config.Now(), s.labels(attributes)...)
	}
}

func event(ctx context.Context, name string, attributes ...attribute.KeyValue) {
	scopeOf(ctx).event(trace.SpanContextFromContext(ctx), name, attributes...)
}

// Handoff states that the turn's agent passes control to another. A run that
// states none has its handovers inferred from the order of its turns.
func Handoff(ctx context.Context, to string) {
	event(ctx, schemas.EventHandoff, otelexport.Texts(schemas.HandoffTo, to)...)
}

// Message records, and does not deliver, a message from the turn's agent to
// another. An error is why it did not arrive.
func Message(ctx context.Context, to, text string, err error) {
	reason := ""
	if err != nil {
		reason = cmp.Or(err.Error(), "not delivered")
	}
	event(ctx, schemas.EventMessage, otelexport.Texts(
		schemas.MessageTo, to,
		schemas.MessageText, scopeOf(ctx).content(text),
		schemas.MessageError, reason,
	)...)
}

// A TodoStatus is how far a todo has come.
type TodoStatus string

// The statuses of a todo.
const (
	TodoPending TodoStatus = "pending"
	TodoRunning TodoStatus = "running"
	TodoDone    TodoStatus = "done"
)

// A Todo is one item of an agent's plan. With no Status it is pending.
type Todo struct {
	Text   string
	Status TodoStatus
}

// Todos replaces the list of the turn's conversation. With none, it clears it.
func Todos(ctx context.Context, todos ...Todo) {
	items := make([]model.Todo, len(todos))
	for i, todo := range todos {
		items[i] = model.Todo{Text: mask.Title(todo.Text), Status: string(cmp.Or(todo.Status, TodoPending))}
	}
	encoded, _ := json.Marshal(items) // Strings always encode.
	event(ctx, schemas.EventTodos, attribute.String(schemas.TodoItems, string(encoded)))
}

// A Task is background work. It stays under its agent after the turn has ended.
type Task struct {
	scope  scope
	within trace.SpanContext
	id     string
}

func startTask(ctx context.Context, kind, title, schedule string) *Task {
	t := &Task{scope: scopeOf(ctx), within: trace.SpanContextFromContext(ctx), id: uuid.NewString()}
	t.change(model.StatusRunning, schemas.TaskType, kind, schemas.TaskTitle, title, schemas.TaskSchedule, schedule)
	return t
}

func (t *Task) change(status string, more ...string) {
	pairs := append(more, schemas.TaskID, t.id, schemas.TaskStatus, status)
	t.scope.event(t.within, schemas.EventTask, otelexport.Texts(pairs...)...)
}

// Shell records that a command has been started in the background.
func Shell(ctx context.Context, title string) *Task { return startTask(ctx, "shell", title, "") }

// Cron records that a job has been scheduled.
func Cron(ctx context.Context, title, schedule string) *Task {
	return startTask(ctx, "cron", title, schedule)
}

// Workflow records a group of subagents: those started with the context returned.
func Workflow(ctx context.Context, title string) (context.Context, *Task) {
	t := startTask(ctx, "workflow", title, "")
	s := t.scope
	s.workflow = t.id
	return context.WithValue(ctx, scopeKey{}, s), t
}

// Fire records that a cron job has fired.
func (t *Task) Fire() { t.change(model.StatusFired) }

// End records that the task is done; with context.Canceled or ErrStopped that it
// was stopped; and with any other error that it failed.
func (t *Task) End(err error) {
	switch {
	case err == nil:
		t.change(model.StatusDone)
	case cancelled(err):
		t.change(model.StatusStopped)
	default:
		t.change(model.StatusFailed)
	}
}
