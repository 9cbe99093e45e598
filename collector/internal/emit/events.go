package emit

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A Message is something that one agent sent another.
type Message struct {
	ID       string
	Cause    string // In place of ID: the call that sent it.
	Parent   string
	At       model.Time
	From, To string
	Text     string // It is stored whole.
	Title    string // In place of Text, where that is stored with the call.

	Failed bool
	Error  string // Why it was not delivered.
	Reply  string // In place of Error: the call's output, whose start says why.
}

// Message states a message.
func (w Writer) Message(m Message) {
	f := fact.Fact{
		Kind:       fact.Message,
		Confidence: fact.Stated,
		Key:        dependentKey(m.ID, m.Cause, "message"),
		ParentKey:  m.Parent,
		From:       m.From,
		To:         m.To,
		Title:      mask.Title(cmp.Or(m.Title, m.Text)),
		Detail:     cmp.Or(m.Error, mask.Title(m.Reply)),
		Start:      int64(m.At),
		Content:    fact.Content{Input: m.Text},
	}
	f.Set(fact.Failed, m.Failed)
	w.add(&f)
}

// Handoff states that control passed from one agent to another. w must be from AsSpan or AsEvent.
func (w Writer) Handoff(from, to string) {
	w.add(&fact.Fact{Kind: fact.Handoff, Confidence: fact.Stated, From: from, To: to})
}

// The types of background work.
const (
	TaskShell    = "shell"
	TaskCron     = "cron"
	TaskWorkflow = "workflow"
)

// A TaskChange is the start, the firing or the end of background work.
type TaskChange struct {
	ID, Alias, Parent string // Of the change. Without an ID it is known by its task, status and time.
	At                model.Time
	Task              string // The work's own ID. Empty for all of the session's.
	Status            string

	Type, Title string
	Runs        string // The subagent or workflow that does the work.
	Schedule    string
	Once        bool // A cron job that fires only once.
}

// TaskChange states a change of background work.
func (w Writer) TaskChange(c TaskChange) {
	if c.ID == "" {
		c.ID = ID(cmp.Or(c.Task, w.session), c.Status, TimeID(c.At))
	}
	f := fact.Fact{
		Kind:       fact.Task,
		Confidence: fact.Stated,
		Key:        c.ID,
		Alias:      c.Alias,
		ParentKey:  c.Parent,
		Series:     c.Task,
		Status:     c.Status,
		Name:       c.Type,
		Title:      mask.Title(c.Title),
		To:         c.Runs,
		Detail:     c.Schedule,
		Start:      int64(c.At),
	}
	f.Set(fact.Final, c.Once)
	w.add(&f)
}

// Status converts the words that producers use for the state of a todo or a task.
func Status(word string) string {
	switch word {
	case "in_progress", "active":
		return model.StatusRunning
	case "completed", "complete", "success":
		return model.StatusDone
	case "killed", "cancelled", "canceled", "abandoned", "aborted":
		return model.StatusStopped
	case "error":
		return model.StatusFailed
	}
	return word
}

// A TodoList is todos as they are stored: masked, cut and encoded. A parser may save one.
type TodoList string

// maxTodos bounds a list.
const maxTodos = 500

// NewTodoList encodes todos, whose statuses may be in the producer's words.
func NewTodoList(todos ...model.Todo) TodoList {
	todos = todos[:min(len(todos), maxTodos)]
	for i := range todos {
		todos[i].Text = mask.Title(todos[i].Text)
		todos[i].Status = Status(todos[i].Status)
	}
	encoded, _ := json.Marshal(todos) // Strings always encode.
	return TodoList(encoded)
}

// ReadTodoList makes a list of objects that each have a "status", and a text under textKey.
func ReadTodoList(items []rawjson.Value, textKey string) TodoList {
	todos := make([]model.Todo, len(items))
	for i, item := range items {
		todos[i].Text = item.Get(textKey).Text()
		todos[i].Status = cmp.Or(item.Get("status").Text(), model.StatusPending)
	}
	return NewTodoList(todos...)
}

// Redacted is the list with its statuses and no text.
func (l TodoList) Redacted() TodoList {
	if l == "" {
		return ""
	}
	return ReadTodoList(rawjson.Parse(string(l)).List(), "")
}

// Todos are a session's todo list at some moment.
type Todos struct {
	ID     string
	Cause  string // In place of ID: the call that wrote them.
	Parent string
	At     model.Time
	List   TodoList
	Patch  bool // They change the todos with the same IDs, and leave the others.
}

// Todos states a todo list.
func (w Writer) Todos(t Todos) {
	f := fact.Fact{
		Kind:       fact.Todos,
		Confidence: fact.Stated,
		Key:        dependentKey(t.ID, t.Cause, "todos"),
		ParentKey:  t.Parent,
		Detail:     cmp.Or(string(t.List), "[]"),
		Start:      int64(t.At),
	}
	f.Set(fact.Patch, t.Patch)
	w.add(&f)
}

// An Action is something that the owner did to a session through hmz.
type Action struct {
	ID                        string
	At                        model.Time
	Name, Result, Text, Error string
	By                        string // The agent that asked for it, if not the owner.
}

// Action states an action.
func (w Writer) Action(a Action) {
	f := fact.Fact{
		Kind:       fact.Event,
		Confidence: fact.Stated,
		Key:        a.ID,
		Session:    w.session,
		Name:       "hmz " + a.Name,
		Title:      a.Result,
		Status:     a.Result,
		From:       a.By,
		Start:      int64(a.At),
		End:        int64(a.At),
		Content:    fact.Content{Input: a.Text, Output: a.Error},
	}
	switch {
	case a.Error != "":
		f.Title = mask.Title(a.Error)
		f.Flags = fact.Failed
	case a.Text != "":
		f.Title = mask.Title(a.Text) + " (" + a.Result + ")"
	}
	if a.By != "" {
		f.Title += ", asked by " + a.By
	}
	w.addAlone(&f)
}

// UnreadLine states that a line of the session's transcript could not be read.
func (w Writer) UnreadLine(number int64, at model.Time) {
	w.add(&fact.Fact{Kind: fact.UnreadLine, Key: ID(w.session, "line", strconv.FormatInt(number, 10)), Start: int64(at)})
}
