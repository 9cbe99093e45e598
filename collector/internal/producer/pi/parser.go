package pi

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/model"
)

// A parser identifies things by their entry's id and time, which a fork's copies share.
type parser struct {
	producer.Thread
	path, cli string
	sessionOf func(key string, at model.Time) string // For OpenClaw, whose sessions refer to each other by keys.

	Slot    string     `json:"Slot"` // The title that precedes the header.
	Nested  bool       `json:"Nested"`
	Forked  model.Time `json:"Forked"` // When it was, until the copies are past.
	Entries int        `json:"Entries"`
	Tree    tree       `json:"Tree"`

	// Those of the latest response, unless the model was changed since. Side requests use them too.
	Model    string `json:"Model,omitempty"`
	Provider string `json:"Provider,omitempty"`

	Busy  bool            `json:"Busy"`
	Last  model.Time      `json:"Last"`            // When the conversation last moved.
	Calls map[string]call `json:"Calls,omitempty"` // Those without a result.
}

// An entry is the fields of a record, read in one pass since records are large.
type entry struct {
	rawjson.Value
	key, kind, id, parent, custom string
	at                            model.Time
	message, data                 rawjson.Value
	provisional                   bool // It is a prompt that may prove to be no turn of this session's.
}

func entryOf(record rawjson.Value) entry {
	e := entry{Value: record}
	for key, value := range record.Fields() {
		e.set(key, value)
	}
	return e
}

func (e *entry) set(key string, value rawjson.Value) {
	switch key {
	case "type":
		e.kind = value.Text()
	case "id":
		e.id = value.Text()
	case "parentId":
		e.parent = value.Text()
	case "customType":
		e.custom = value.Text()
	case "timestamp":
		e.at = producer.Time(value)
	case "message":
		e.message = value
	case "data", "details":
		e.data = value
	}
}

func (r *parser) Parse(record rawjson.Value, w emit.Writer) {
	e := entryOf(record)
	r.Advance(e.at, w)
	r.parse(&e)
}

func (r *parser) parse(e *entry) {
	switch {
	case e.kind == "title":
		r.Slot = emit.Excerpt(e.Get("title").Text())
	case e.kind == "session":
		r.header(e)
	case r.Session != "":
		r.Entries++
		if e.key == "" {
			e.key = emit.ID(cmp.Or(e.id, strconv.Itoa(r.Entries)), emit.TimeID(r.Clock)) // Format 1 has no ids.
		}
		r.follow(e)
		r.read(e)
	}
}

// Redact implements producer.Redacter.
func (r *parser) Redact() {
	r.Slot = ""
	for id, c := range r.Calls {
		c.Title = ""
		r.Calls[id] = c
	}
	r.Tree.Todos = r.Tree.Todos.Redacted()
	for i := range r.Tree.Past {
		r.Tree.Past[i].Todos = r.Tree.Past[i].Todos.Redacted()
	}
}

func (r *parser) header(e *entry) {
	r.Session = e.id
	session := emit.Session{
		Start:  r.Clock,
		Title:  cmp.Or(r.Slot, e.Get("title").Text()),
		Parent: owner(r.path),
		Labels: model.Labels{CLI: r.cli, Workspace: e.Get("cwd").Text()},
	}
	session.Labels.Run, session.Labels.Role = memberOfSwarm(r.path)

	if session.Parent != "" {
		r.Nested = true
		session.Title = producer.Stem(r.path)
		if slug, advises := strings.CutPrefix(session.Title, "__advisor"); advises {
			session.Advisor = true
			session.Title = cmp.Or(strings.TrimPrefix(slug, "."), "advisor")
		}
	} else if origin := sessionAt(e.Get("parentSession").Text()); origin != "" {
		session.ForkedFrom = origin
		r.Forked = r.Clock
	}
	r.Out().SessionHint(session)
}

// sessionAt is the id in a main session's path, or else the id that it was given.
func sessionAt(path string) string {
	name := strings.TrimSuffix(path[strings.LastIndexAny(path, `/\`)+1:], ".jsonl")
	if _, id, named := strings.Cut(name, "Z_"); named {
		return id
	}
	return name
}

func sessionIn(path string) string { return producer.First(path, "type", "session").Get("id").Text() }

var mainSession = lazy.Regexp(`^\d{4}-[-\dT]+Z_.`)

// owner is the session in whose folder a file lies, if any.
func owner(path string) string {
	folder := filepath.Dir(path)
	if id := sessionIn(folder + ".jsonl"); id != "" {
		return id
	}
	if name := filepath.Base(folder); mainSession().MatchString(name) { // Not written yet, or deleted.
		return sessionAt(name)
	}
	return ""
}

// follow takes up the settings and todos of the entry's branch.
func (r *parser) follow(e *entry) {
	before := r.Tree.Todos
	if r.Tree.enter(e.id, e.parent) {
		r.Busy = false
	}
	if r.Forked != 0 && r.Clock >= r.Forked {
		// The copies, and so the turn and the todos stated so far, are the source's.
		r.Forked = 0
		r.Turn = ""
		r.Busy = false
		before = ""
	}
	if r.Tree.Todos != before {
		r.SetTodos(emit.ID(e.key, "branch"), r.Tree.Todos)
	}
}

func (r *parser) read(e *entry) {
	switch e.kind {
	case "message":
		r.message(e)
	case "model_change":
		if role := e.Get("role").Text(); role == "" || role == "default" {
			r.Tree.Model = cmp.Or(e.Get("model").Text(), e.Get("modelId").Text())
			r.Model = ""
			r.Provider = e.Get("provider").Text()
		}
	case "thinking_level_change":
		r.Tree.Effort = e.Get("thinkingLevel").Text()
		if r.Tree.Effort == "off" {
			r.Tree.Effort = ""
		}
	case "service_tier_change":
		r.Tree.Tiers = e.Get("serviceTier").Raw()
	case "compaction":
		r.summarised(e, emit.PurposeCompaction)
		r.Compacted(emit.ID(e.key, "applied"), e.Get("summary").Text())
	case "branch_summary":
		r.summarised(e, "summary")
	case "usage": // Such as that of keeping the cache warm.
		r.sideRequest(e.Get("usage"), emit.Request{
			ID:       e.key,
			Model:    e.Get("model").Text(),
			Provider: e.Get("provider").Text(),
			Purpose:  cmp.Or(emit.Excerpt(e.Get("kind").Text()), "other"),
		})
	case "title_change", "session_info":
		if !r.Nested && r.Forked == 0 {
			title := cmp.Or(e.Get("title").Text(), e.Get("name").Text())
			r.Out().SessionHint(emit.Session{Updated: r.Clock, Title: title})
		}
	case "subagent_spawn":
		r.Out().KnownUsage()
		r.spawned(e)
	case "custom_message":
		r.prompt(e, producer.Text(e.Get("content")), joins)
		if e.custom == "async-result" {
			r.jobs(e.key, e.data)
		}
	case "custom":
		r.custom(e)
	}
}

func (r *parser) custom(e *entry) {
	switch e.custom {
	case "tool_execution_start":
		// It says better when a call began than the end of its request does.
		start := cmp.Or(producer.Time(e.data.Get("startedAt")), r.Clock)
		if c, known := r.Calls[e.data.Get("toolCallId").Text()]; known && start != 0 {
			r.Out().ToolCall(emit.ToolCall{ID: c.Key, Start: start})
		}
	case "user_todo_edit":
		r.todos(e.key, e.data)
	case "session_exit":
		if r.Busy {
			r.EndTurn(model.StatusInterrupted)
		}
		r.Busy = false
		r.Calls = nil
		r.ChangeTask(emit.TaskChange{ID: e.key, Status: model.StatusStopped})
	}
}

// summarised reads a side request whose usage only newer versions of pi record.
func (r *parser) summarised(e *entry, purpose string) {
	if usage := e.Get("usage"); usage.IsObject() {
		r.sideRequest(usage, emit.Request{
			ID: e.key, Model: cmp.Or(r.Model, r.Tree.Model), Provider: r.Provider, Purpose: purpose,
		})
	} else if e.Get("summary").Text() != "" {
		r.EndSideRequest(e.key, purpose, "accepted")
	}
}

// sideRequest states a request that has ended now, and is no part of the conversation.
func (r *parser) sideRequest(usage rawjson.Value, request emit.Request) {
	request.Parent = r.Turn
	request.Start = r.Clock
	request.End = r.Clock
	setUsage(&request, usage)
	r.Out().Request(request)
}
