package codex

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

type reader struct {
	Session string `json:"Session"`
	Greeted bool   `json:"Greeted"`
	Opened  int64  `json:"Opened"`
	Clock   int64  `json:"Clock"`
	Lines   int64  `json:"Lines"`
	Fork    fork   `json:"Fork"`
	Model   string `json:"Model"`
	Effort  string `json:"Effort"`
	Tier    string `json:"Tier"`
	Window  int64  `json:"Window"`

	Turn     string   `json:"Turn"`
	Tasked   bool     `json:"Tasked"` // Turns have a start and an end of their own. Old versions write only prompts.
	Prompted bool     `json:"Prompted"`
	Asked    int64    `json:"Asked"` // When the model was last given something to answer.
	Response response `json:"Response"`
	Ledger   ledger   `json:"Ledger"`

	Calls  map[string]call `json:"Calls,omitempty"`  // Those without a result.
	Script string          `json:"Script"`           // The latest call of code mode.
	Shells map[string]bool `json:"Shells,omitempty"` // The processes left running.
}

// A line is a record, whose payload is decoded only as far as it is asked for.
type line struct {
	*reader
	payload rawjson.Value
	out     *emit.Out
	at      int64
}

// Get finds a value in the payload by a gjson path.
func (l *line) Get(path string) gjson.Result {
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		return field(l.payload, key).Get(rest)
	}
	return field(l.payload, key).Parse()
}

func field(object rawjson.Value, name string) rawjson.Value {
	for key, value := range object.Fields() {
		if key == name {
			return value
		}
	}
	return ""
}

func (l *line) readerOf(kind string) func(*line) {
	switch kind {
	case "session_meta":
		return (*line).greet
	case "turn_context":
		return (*line).context
	case "token_usage_record":
		return (*line).usageRecord
	case "compacted":
		return (*line).compacted
	case "response_item":
		return l.itemReader()
	case "event_msg":
		return eventReader(l.Get("type").Str)
	}
	return nil
}

func (l *line) itemReader() func(*line) {
	switch l.Get("type").Str {
	case "message":
		if l.Get("role").Str == "assistant" {
			return (*line).said
		}
	case "reasoning":
		return (*line).thought
	case "agent_message":
		return (*line).mail
	case "function_call", "custom_tool_call", "local_shell_call", "tool_search_call", "web_search_call", "image_generation_call":
		return (*line).call
	case "function_call_output", "custom_tool_call_output", "tool_search_output":
		return (*line).result
	}
	return nil
}

func eventReader(kind string) func(*line) {
	switch kind {
	case "task_started", "turn_started":
		return (*line).startTurn
	case "task_complete", "turn_complete", "turn_aborted":
		return (*line).endTurn
	case "user_message":
		return func(l *line) { l.prompt(l.Get("message").Str) }
	case "token_count":
		return (*line).tokenCount
	case "turn.completed":
		return (*line).usageRecord
	case "item_completed":
		return (*line).item
	case "exec_command_end":
		return func(l *line) { l.ran(l.payload, l.Get("call_id").Str, "exec_command") }
	case "patch_apply_end":
		return func(l *line) { l.ran(l.payload, l.Get("call_id").Str, "apply_patch") }
	case "mcp_tool_call_end":
		return func(l *line) { l.ran(l.payload, l.Get("call_id").Str, l.Get("invocation.tool").Str) }
	case "collab_agent_spawn_end":
		return func(l *line) { l.spawned(l.Get("new_thread_id").Str, l.Get("call_id").Str) }
	case "thread_settings_applied":
		return (*line).settings
	case "thread_name_updated":
		return (*line).retitle
	case "error":
		return (*line).failure
	}
	return nil
}

func (r *reader) Read(record gjson.Result, out *emit.Out) {
	l := line{reader: r, out: out}
	var kind string
	var stamp, ordinal rawjson.Value
	for key, value := range rawjson.Value(record.Raw).Fields() {
		switch key {
		case "type":
			kind = value.Text()
		case "timestamp":
			stamp = value
		case "ordinal":
			ordinal = value
		case "payload":
			l.payload = value
		}
	}
	r.Lines++
	read := l.readerOf(kind)
	if read == nil {
		return
	}
	l.at = cmp.Or(transcript.Time(stamp.Parse()), r.Clock)
	l.noteCopying(kind)
	if r.Fork.OwnFrom > 0 && cmp.Or(ordinal.Parse().Int(), r.Lines-1) < r.Fork.OwnFrom {
		return
	}
	if !r.Greeted && kind != "session_meta" {
		r.Greeted = true
		r.Opened = l.at
		out.Add(&fact.Fact{Kind: fact.Session, Session: r.Session, Start: l.at, Labels: model.Labels{CLI: cli}})
	}
	read(&l)
	if l.at > 0 {
		r.Clock = l.at
	}
}

// fact starts a fact within the current turn.
func (l *line) fact(kind fact.Kind, key string) fact.Fact {
	return fact.Fact{Kind: kind, Confidence: fact.Stated, Key: key, ParentKey: l.Turn, Session: l.Session}
}

// position is a key for what has no id.
func (l *line) position() string {
	return l.Session + " " + strconv.FormatInt(l.Lines, 10) + " " + strconv.FormatInt(l.at/1e6, 36)
}

// greet describes the session. A later description is part of a copy of its parent.
func (l *line) greet() {
	if l.Greeted {
		return
	}
	l.Greeted, l.Session = true, cmp.Or(l.Get("id").Str, l.Session)
	l.Opened = cmp.Or(transcript.Time(l.Get("timestamp")), l.at)
	role := l.Get("source.subagent")
	spawn := role.Get("thread_spawn")
	f := fact.Fact{
		Kind: fact.Session, Confidence: fact.Stated, Session: l.Session, Start: l.Opened, ForkedFrom: l.Get("forked_from_id").Str,
		ParentSession: cmp.Or(l.Get("parent_thread_id").Str, spawn.Get("parent_thread_id").Str),
		Name:          cmp.Or(spawn.Get("agent_role").Str, spawn.Get("agent_type").Str, role.Get("other").Str, role.Str),
		Title:         mask.Title(cmp.Or(agentName(spawn.Get("agent_path").Str), spawn.Get("agent_nickname").Str)),
		Labels:        model.Labels{CLI: cli, Workspace: l.Get("cwd").Str, Branch: l.Get("git.branch").Str},
	}
	f.Set(fact.Background, spawn.Exists())
	f.Set(fact.Advisor, f.Name == "guardian" && f.ParentSession != "")
	l.out.Add(&f)
	l.Fork = fork{Parent: cmp.Or(f.ForkedFrom, f.ParentSession), Declared: f.ForkedFrom != "", OwnFrom: l.Get("subagent_history_start_ordinal").Int()}
	l.Ledger.Inherits = l.Fork.OwnFrom > 0 || l.Get("history_base").IsObject()
	l.Fork.Replaying = l.Fork.Declared && !l.Ledger.Inherits
}

func (l *line) retitle() {
	if !l.Fork.Replaying {
		l.out.Add(&fact.Fact{Kind: fact.Session, Confidence: fact.Stated, Session: l.Session, Seen: l.at, Title: mask.Title(l.Get("thread_name").Str)})
	}
}

func (l *line) context() {
	l.Model = cmp.Or(l.Get("model").Str, l.Model)
	l.Effort = cmp.Or(l.Get("effort").Str, l.Get("collaboration_mode.settings.reasoning_effort").Str)
	if tier := l.Get("service_tier"); tier.Exists() {
		l.Tier = tier.Str
	}
	l.rebookCompaction()
}

func (l *line) settings() {
	settings := l.Get("thread_settings")
	l.Model = cmp.Or(settings.Get("model").Str, l.Model)
	l.Tier = settings.Get("service_tier").Str
	l.Effort = cmp.Or(settings.Get("reasoning_effort").Str, l.Effort)
}

// Forget implements transcript.Forgetter.
func (r *reader) Forget() {
	r.Response.Text = ""
	r.Response.Reasoning = ""
	for id, c := range r.Calls {
		c.Title = ""
		r.Calls[id] = c
	}
}
