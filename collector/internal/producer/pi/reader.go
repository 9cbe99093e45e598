package pi

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/thread"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A reader keys things by their entry's id and time, which a fork's copies share.
type reader struct {
	thread.Thread
	path, cli string

	Slot    string `json:"Slot"` // The title that precedes the header.
	Nested  bool   `json:"Nested"`
	Forked  int64  `json:"Forked"` // When it was, until the copies are past.
	Entries int    `json:"Entries"`
	Tree    tree   `json:"Tree"`

	Busy  bool            `json:"Busy"`
	Last  int64           `json:"Last"`            // When the conversation last moved.
	Calls map[string]call `json:"Calls,omitempty"` // Those without a result.
}

// An entry is the fields of a record, read in one pass since records are large.
type entry struct {
	gjson.Result
	key, kind, id, parent, custom string
	at                            int64
	message, data                 gjson.Result
}

func (e *entry) set(key, value gjson.Result) bool {
	switch key.Str {
	case "type":
		e.kind = value.Str
	case "id":
		e.id = value.Str
	case "parentId":
		e.parent = value.Str
	case "customType":
		e.custom = value.Str
	case "timestamp":
		e.at = transcript.Time(value)
	case "message":
		e.message = value
	case "data", "details":
		e.data = value
	}
	return true
}

func (r *reader) Read(record gjson.Result, out *emit.Out) {
	e := entry{Result: record}
	record.ForEach(e.set)
	r.Advance(e.at, out)
	switch {
	case e.kind == "title":
		r.Slot = mask.Title(e.Get("title").Str)
	case e.kind == "session":
		r.header(&e)
	case r.Session != "":
		r.Entries++
		e.key = cmp.Or(e.id, strconv.Itoa(r.Entries)) + " " + strconv.FormatInt(r.Clock, 36) // Format 1 has no ids.
		r.follow(&e)
		r.read(&e)
	}
}

// Forget implements transcript.Forgetter.
func (r *reader) Forget() {
	r.Slot = ""
	for id, c := range r.Calls {
		c.Title = ""
		r.Calls[id] = c
	}
	r.Tree.forget()
	for i := range r.Tree.Past {
		r.Tree.Past[i].forget()
	}
}

func (r *reader) header(e *entry) {
	r.Session = e.id
	f := fact.Fact{Start: r.Clock, Title: cmp.Or(r.Slot, mask.Title(e.Get("title").Str)), Labels: model.Labels{CLI: r.cli, Workspace: e.Get("cwd").Str}}
	f.ParentSession = owner(r.path)
	if f.ParentSession != "" {
		name := transcript.Stem(r.path)
		r.Nested = true
		f.Title = name
		if slug, advises := strings.CutPrefix(name, "__advisor"); advises {
			f.Flags = fact.Advisor
			f.Title = cmp.Or(strings.TrimPrefix(slug, "."), "advisor")
		}
	} else if f.ForkedFrom = sessionAt(e.Get("parentSession").Str); f.ForkedFrom != "" {
		r.Forked = r.Clock
	}
	f.Run, f.Role = memberOfSwarm(r.path)
	r.Describe(f)
}

// sessionAt is the id in a main session's path, or else the id that it was given.
func sessionAt(path string) string {
	name := strings.TrimSuffix(path[strings.LastIndexAny(path, `/\`)+1:], ".jsonl")
	if _, id, named := strings.Cut(name, "Z_"); named {
		return id
	}
	return name
}

func sessionIn(path string) string { return thread.First(path, "type", "session").Get("id").Str }

var mainSession = regexp.MustCompile(`^\d{4}-[-\dT]+Z_.`)

// owner is the session in whose folder a file lies, if any.
func owner(path string) string {
	folder := filepath.Dir(path)
	if id := sessionIn(folder + ".jsonl"); id != "" {
		return id
	}
	if name := filepath.Base(folder); mainSession.MatchString(name) { // Not written yet, or deleted.
		return sessionAt(name)
	}
	return ""
}

// follow takes up the settings and todos of the entry's branch.
func (r *reader) follow(e *entry) {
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
		f := r.Fact(fact.Todos, e.key+" branch")
		f.Detail = cmp.Or(r.Tree.Todos, "[]")
		r.Add(&f)
	}
}

func (r *reader) read(e *entry) {
	switch e.kind {
	case "message":
		r.message(e)
	case "model_change":
		if role := e.Get("role").Str; role == "" || role == "default" {
			r.Tree.Model = cmp.Or(e.Get("model").Str, e.Get("modelId").Str)
		}
	case "thinking_level_change":
		r.Tree.Effort = e.Get("thinkingLevel").Str
		if r.Tree.Effort == "off" {
			r.Tree.Effort = ""
		}
	case "service_tier_change":
		r.Tree.Tiers = strings.Clone(e.Get("serviceTier").Raw)
	case "compaction":
		r.summarised(e, thread.Compaction)
		r.Compacted(e.key+" applied", e.Get("summary").Str)
	case "branch_summary":
		r.summarised(e, "summary")
	case "title_change", "session_info":
		if !r.Nested && r.Forked == 0 {
			r.Describe(fact.Fact{Seen: r.Clock, Title: mask.Title(cmp.Or(e.Get("title").Str, e.Get("name").Str))})
		}
	case "subagent_spawn":
		r.spawned(e)
	case "custom_message":
		r.prompt(e, emit.Text(e.Get("content")), joins)
		if e.custom == "async-result" {
			r.jobs(e.key, e.data)
		}
	case "custom":
		r.custom(e)
	}
}

func (r *reader) custom(e *entry) {
	switch e.custom {
	case "tool_execution_start":
		r.started(r.Calls[e.data.Get("toolCallId").Str], cmp.Or(transcript.Time(e.data.Get("startedAt")), r.Clock), fact.Stated)
	case "user_todo_edit":
		r.todos(e.key, e.data)
	case "session_exit":
		if r.Busy {
			r.End(r.Clock, model.StatusInterrupted)
		}
		r.Busy = false
		r.Calls = nil
		r.ChangeTask(e.key, "", model.StatusStopped, fact.Fact{})
	}
}

// summarised reads a side request whose usage is, as a rule, not recorded.
func (r *reader) summarised(e *entry, purpose string) {
	if usage := e.Get("usage"); usage.IsObject() {
		f := r.Fact(fact.Request, e.key)
		f.Purpose = purpose
		f.Model = r.Tree.Model
		f.End = r.Clock
		use(&f, usage)
		r.Add(&f)
	} else if e.Get("summary").Str != "" {
		r.Conclude(e.key, purpose, "accepted")
	}
}
