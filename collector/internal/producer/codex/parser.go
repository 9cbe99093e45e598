package codex

import (
	"cmp"
	"strconv"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A parser reads a rollout.
type parser struct {
	Session   string     `json:"Session"`
	Described bool       `json:"Greeted"`
	Opened    model.Time `json:"Opened"`
	Clock     model.Time `json:"Clock"`
	Lines     int64      `json:"Lines"`
	Fork      fork       `json:"Fork"`
	Model     string     `json:"Model"`
	Provider  string     `json:"Provider,omitempty"`
	Effort    string     `json:"Effort"`
	Tier      string     `json:"Tier"`
	Window    int64      `json:"Window"`

	Turn     string     `json:"Turn"`
	Tasked   bool       `json:"Tasked"` // Turns have a start and an end of their own. Old versions write only prompts.
	Prompted bool       `json:"Prompted"`
	Prompt   string     `json:"Prompt,omitempty"` // A hash of the latest, until the model answers.
	Asked    model.Time `json:"Asked"`            // When the model was last given something to answer.
	Response response   `json:"Response"`
	Ledger   ledger     `json:"Ledger"`
	Plan     plan       `json:"Plan,omitzero"`
	Imported bool       `json:"Imported,omitempty"` // The latest turn is a copy of another CLI's.

	Calls     producer.Awaited[call] `json:"Calls,omitempty"`
	CallIDs   recentIDs              `json:"CallIDs,omitempty"`
	TurnCalls int64                  `json:"TurnCalls,omitempty"` // How many the turn has made.
	Script    string                 `json:"Script"`              // The latest call of code mode.
	Shells    map[string]bool        `json:"Shells,omitempty"`    // The processes left running.

	Limits  map[string]reading `json:"Limits,omitempty"`
	account string
}

// A line is a record, whose payload is decoded only as far as it is asked for.
type line struct {
	*parser
	payload rawjson.Value
	w       emit.Writer
	at      model.Time
}

// Get finds a value in the payload.
func (l *line) Get(path string) rawjson.Value { return l.payload.Get(path) }

// out is the writer for the session.
func (l *line) out() emit.Writer { return l.w.In(l.Session) }

// readerOf is the method that reads a kind of line, or nil if that says nothing of use.
func (l *line) readerOf(kind string) func(*line) {
	switch kind {
	case "session_meta":
		return (*line).describe
	case "turn_context":
		return (*line).context
	case "token_usage_record":
		return (*line).usageRecord
	case "compacted":
		return (*line).compacted
	case "response_item":
		return l.itemReader()
	case "event_msg":
		return eventReader(l.Get("type").Text())
	}
	return nil
}

func (l *line) itemReader() func(*line) {
	switch l.Get("type").Text() {
	case "message":
		if l.Get("role").Is("assistant") {
			return (*line).answer
		}
	case "reasoning":
		return (*line).reasoning
	case "agent_message":
		return (*line).agentMessage
	case "function_call", "custom_tool_call", "local_shell_call",
		"tool_search_call", "web_search_call", "image_generation_call":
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
		return func(l *line) { l.prompt(l.Get("message").Text()) }
	case "token_count":
		return (*line).tokenCount
	case "turn.completed":
		return (*line).usageRecord
	case "item_completed":
		return (*line).item
	case "exec_command_end":
		return func(l *line) { l.commandEnded(l.payload, l.Get("call_id").Text(), "exec_command") }
	case "patch_apply_end":
		return func(l *line) { l.commandEnded(l.payload, l.Get("call_id").Text(), "apply_patch") }
	case "mcp_tool_call_end":
		return func(l *line) { l.commandEnded(l.payload, l.Get("call_id").Text(), l.Get("invocation.tool").Text()) }
	case "collab_agent_spawn_end":
		return func(l *line) { l.spawned(l.Get("new_thread_id").Text(), l.Get("call_id").Text()) }
	case "thread_settings_applied":
		return (*line).settings
	case "thread_name_updated":
		return (*line).retitle
	case "error":
		return (*line).failure
	}
	return nil
}

func (r *parser) Parse(record rawjson.Value, w emit.Writer) {
	l := line{parser: r, w: w}
	var kind string
	var timestamp, ordinal rawjson.Value
	for key, value := range record.Fields() {
		switch key {
		case "type":
			kind = value.Text()
		case "timestamp":
			timestamp = value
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
	l.at = cmp.Or(producer.Time(timestamp), r.Clock)
	l.noteCopying(kind)
	if r.Fork.OwnFrom > 0 && cmp.Or(ordinal.Int(), r.Lines-1) < r.Fork.OwnFrom {
		w.KnownUsage()
		return
	}
	if !r.Described && kind != "session_meta" {
		r.Described = true
		r.Opened = l.at
		l.out().SessionHint(emit.Session{Start: l.at, Labels: model.Labels{CLI: cli}})
	}
	if l.isImported(kind) {
		w.KnownUsage()
	} else {
		read(&l)
	}
	if l.at > 0 {
		r.Clock = l.at
	}
}

// position is an ID for what has none.
func (l *line) position() string {
	return emit.ID(l.Session, strconv.FormatInt(l.Lines, 10), strconv.FormatInt(producer.UnixMilli(l.at), 36))
}

// describe describes the session. A later description is part of a copy of its parent.
func (l *line) describe() {
	if l.Described {
		return
	}
	l.Described = true
	l.Session = cmp.Or(l.Get("id").Text(), l.Session)
	l.w.CLIVersion(l.Get("cli_version").Text())
	l.Opened = cmp.Or(producer.Time(l.Get("timestamp")), l.at)
	l.Provider = l.Get("model_provider").Text()
	role := l.Get("source.subagent")
	spawn := role.Get("thread_spawn")
	agentType := cmp.Or(spawn.Get("agent_role").Text(), spawn.Get("agent_type").Text())
	session := emit.Session{
		Start:      l.Opened,
		ForkedFrom: l.Get("forked_from_id").Text(),
		Parent:     cmp.Or(l.Get("parent_thread_id").Text(), spawn.Get("parent_thread_id").Text()),
		Type:       cmp.Or(agentType, role.Get("other").Text(), role.Text()),
		Title:      cmp.Or(agentName(spawn.Get("agent_path").Text()), spawn.Get("agent_nickname").Text()),
		Labels:     model.Labels{CLI: cli, Workspace: l.Get("cwd").Text(), Branch: l.Get("git.branch").Text()},
		Remote:     l.Get("git.repository_url").Text(),
		Background: spawn.Exists(),
	}
	session.Advisor = session.Type == "guardian" && session.Parent != ""
	l.out().Session(session)
	l.Plan.Unattended = session.Parent != "" || l.Get("source").Is("exec")

	l.Fork = fork{
		Parent:   cmp.Or(session.ForkedFrom, session.Parent),
		Declared: session.ForkedFrom != "",
		OwnFrom:  l.Get("subagent_history_start_ordinal").Int(),
	}
	l.Ledger.Inherits = l.Fork.OwnFrom > 0 || l.Get("history_base").IsObject()
	l.Fork.Replaying = l.Fork.Declared && !l.Ledger.Inherits
}

func (l *line) retitle() {
	if !l.Fork.Replaying {
		l.out().Session(emit.Session{Updated: l.at, Title: l.Get("thread_name").Text()})
	}
}

func (l *line) context() {
	l.Model = cmp.Or(l.Get("model").Text(), l.Model)
	l.Effort = cmp.Or(l.Get("effort").Text(), l.Get("collaboration_mode.settings.reasoning_effort").Text())
	if tier := l.Get("service_tier"); tier.Exists() {
		l.Tier = tier.Text()
	}
	l.correctCompaction()
}

func (l *line) settings() {
	settings := l.Get("thread_settings")
	if settings.Get("collaboration_mode.mode").Is("default") {
		l.endPlanWait()
	}
	l.Model = cmp.Or(settings.Get("model").Text(), l.Model)
	l.Provider = cmp.Or(settings.Get("model_provider_id").Text(), l.Provider)
	l.Tier = settings.Get("service_tier").Text()
	l.Effort = cmp.Or(settings.Get("reasoning_effort").Text(), l.Effort)
}

// Redact implements producer.Redacter.
func (r *parser) Redact() {
	r.Response.Text = ""
	r.Response.Reasoning = ""
	r.Plan.Title = ""
	for i := range r.Calls {
		r.Calls[i].Call.Title = ""
	}
}
