package codex

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
)

// burstGap is the longest pause within the copy of its parent that a fork begins with.
const burstGap = int64(1500 * time.Millisecond)

type reader struct {
	Session             string
	Greeted             bool
	Opened, Clock       int64
	Lines               int64
	OwnFrom             int64 // The ordinal at which a subagent's copy of its parent ends.
	Replaying           bool  // The lines may be such a copy, in a fork that does not say where it ends.
	Model, Effort, Tier string
	Window              int64

	Turn     string
	Tasked   bool // Turns have a start and an end of their own. Old versions write only prompts.
	Prompted bool
	Asked    int64 // When the model was last given something to answer.
	Response response
	Ledger   ledger

	Calls  map[string]call `json:",omitempty"` // Those without a result.
	Script string          // The latest call of code mode.
	Shells map[string]bool `json:",omitempty"` // The processes left running.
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
	if read == nil || r.OwnFrom > 0 && cmp.Or(ordinal.Parse().Int(), r.Lines-1) < r.OwnFrom {
		return
	}
	l.at = cmp.Or(transcript.Time(stamp.Parse()), r.Clock)
	if l.at-r.Clock > burstGap && r.Ledger.Series != "" {
		r.Replaying = false
	}
	if !r.Greeted && kind != "session_meta" {
		r.Greeted, r.Opened = true, l.at
		out.Add(&fact.Fact{Kind: fact.Session, Session: r.Session, Start: l.at, Labels: fact.Labels{CLI: cli}})
	}
	read(&l)
	if l.at > 0 {
		r.Clock = l.at
	}
}

// fact starts a fact within the current turn.
func (l *line) fact(kind fact.Kind, key string) fact.Fact {
	return fact.Fact{Kind: kind, Rank: fact.Stated, Key: key, Parent: l.Turn, Session: l.Session}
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
		Kind: fact.Session, Rank: fact.Stated, Session: l.Session, Start: l.Opened, Origin: l.Get("forked_from_id").Str,
		Above:  cmp.Or(l.Get("parent_thread_id").Str, spawn.Get("parent_thread_id").Str),
		Name:   cmp.Or(spawn.Get("agent_role").Str, spawn.Get("agent_type").Str, role.Get("other").Str, role.Str),
		Title:  fact.Headline(cmp.Or(agentName(spawn.Get("agent_path").Str), spawn.Get("agent_nickname").Str)),
		Labels: fact.Labels{CLI: cli, Workspace: l.Get("cwd").Str, Branch: l.Get("git.branch").Str},
	}
	f.Set(fact.Background, spawn.Exists())
	f.Set(fact.Advisor, f.Name == "guardian" && f.Above != "")
	l.out.Add(&f)
	l.OwnFrom = l.Get("subagent_history_start_ordinal").Int()
	l.Ledger.Inherits = l.OwnFrom > 0 || l.Get("history_base").IsObject()
	l.Replaying = f.Origin != "" && !l.Ledger.Inherits
}

func (l *line) retitle() {
	if !l.Replaying {
		l.out.Add(&fact.Fact{Kind: fact.Session, Rank: fact.Stated, Session: l.Session, Seen: l.at, Title: fact.Headline(l.Get("thread_name").Str)})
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
	l.Model, l.Tier = cmp.Or(settings.Get("model").Str, l.Model), settings.Get("service_tier").Str
	l.Effort = cmp.Or(settings.Get("reasoning_effort").Str, l.Effort)
}

// startTurn reads the start of a task, which may be no more than a slash command.
func (l *line) startTurn() {
	key := l.Get("turn_id").Str
	// Ids hold the time at which they were made, which a copy keeps.
	if id, err := uuid.Parse(key); err == nil && id.Version() == 7 && time.Unix(id.Time().UnixTime()).UnixNano() >= l.Opened {
		l.Replaying = false
	}
	f := l.turn(key)
	clear(l.Calls)
	if !l.Tasked && l.Prompted && l.Clock == l.Asked { // Its prompt was written first.
		f.Alias, f.Series = l.Turn, ""
	} else {
		l.Prompted = false
	}
	f.Flags |= fact.Tentative
	l.out.Add(&f)
	l.Turn, l.Tasked, l.Window = f.Key, true, cmp.Or(l.Get("model_context_window").Int(), l.Window)
}

func (l *line) turn(key string) fact.Fact {
	f := fact.Fact{Kind: fact.Turn, Rank: fact.Stated, Key: key, Session: l.Session, Start: l.at}
	if key == "" {
		f.Key, f.Series = l.position(), "turn after "+l.Ledger.Series
		f.Set(fact.Replayed, l.Replaying)
	}
	l.Asked, l.Response, l.Ledger.Compaction = l.at, response{}, compaction{}
	return f
}

func (l *line) prompt(text string) {
	f := fact.Fact{Rank: fact.Stated, Key: l.Turn, Session: l.Session}
	switch {
	case !l.Tasked || l.Turn == "":
		f = l.turn("")
		f.Series += " " + strconv.FormatUint(xxhash.Sum64String(text), 36)
		l.Turn, l.Tasked = f.Key, false
	case l.Prompted: // It steers the turn that is running.
		return
	}
	emit.Prompt(&f, text)
	l.out.Add(&f)
	l.Prompted, l.Asked = true, l.at
}

func (l *line) endTurn() {
	f := fact.Fact{Kind: fact.Turn, Rank: fact.Stated, Flags: fact.Tentative, Session: l.Session, End: l.at}
	if f.Key = l.Turn; l.Tasked {
		f.Key = cmp.Or(l.Get("turn_id").Str, l.Turn)
	}
	if l.Get("type").Str == "turn_aborted" {
		f.Status = fact.Interrupted
	} else if l.Get("error").IsObject() || l.Response.Failed {
		f.Status = fact.Broken
	}
	if f.Key != "" {
		l.out.Add(&f)
	}
	if f.Key == l.Turn {
		l.Turn, l.Prompted = "", false
	}
}

func (l *line) item() {
	item := field(l.payload, "item")
	switch id := item.Get("id").Str; item.Get("type").Str {
	case "UserMessage":
		l.prompt(emit.Text(item.Get("content")))
	case "CommandExecution":
		l.ran(item, id, "exec_command")
	case "FileChange":
		l.ran(item, id, "apply_patch")
	case "McpToolCall":
		l.ran(item, id, item.Get("tool").Str)
	case "SubAgentActivity":
		if item.Get("kind").Str == "started" {
			l.spawned(item.Get("agent_thread_id").Str, id)
		}
	}
}

func (l *line) spawned(thread, call string) {
	if thread != "" && !l.Replaying {
		l.out.Add(&fact.Fact{Kind: fact.Session, Flags: fact.Background, Session: thread, Above: l.Session, Parent: call})
	}
}

// mail reads a message from another agent. All but answers are also in their sender's calls.
func (l *line) mail() {
	head, text, _ := strings.Cut(emit.RawText(field(l.payload, "content")), "Payload:\n")
	if l.Asked = l.at; strings.Contains(head, "FINAL_ANSWER") {
		f := l.fact(fact.Message, cmp.Or(l.Get("id").Str, l.position()))
		f.From, f.To, f.Title, f.Start = agentName(l.Get("author").Str), agentName(l.Get("recipient").Str), fact.Headline(text), l.at
		l.out.Add(&f)
	}
	if l.Turn != "" && !l.Prompted {
		l.prompt(text)
	}
}

// Forget implements transcript.Forgetter.
func (r *reader) Forget() {
	r.Response.Text, r.Response.Reasoning = "", ""
	for id, c := range r.Calls {
		c.Title = ""
		r.Calls[id] = c
	}
}
