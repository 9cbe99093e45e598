package copilot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A parser reads one session, whose file holds the events of its subagents too.
type parser struct {
	path string

	Session  string     `json:"session"`
	Clock    model.Time `json:"clock"`
	Opened   model.Time `json:"opened"` // What is dated earlier is a fork's copy.
	Latest   string     `json:"latest"` // The key of the last event.
	Prompted bool       `json:"prompted"`
	// Agents has the main agent first.
	Agents []*agent `json:"agents"`

	Compacting     model.Time `json:"compacting"`     // When a compaction began, until it ends.
	CompactionPaid bool       `json:"compactionPaid"` // Its request has had a usage record.

	Accounts map[string]*account `json:"accounts"` // By model.
	Began    model.Time          `json:"began"`    // When the current process did.

	rows     []row      // Of the usage table, for requests that have no usage record.
	rowsRead model.Time // The time from which they are, or zero.
}

// An agent is where the main agent or a subagent stands.
type agent struct {
	ID      string `json:"id"` // As events name it. Empty for the main agent.
	Session string `json:"session"`
	Turn    string `json:"turn"` // Empty between turns.
	Calls   []call `json:"calls"`
	step
}

// An event is one record, with the agent that it is about.
type event struct {
	key  string // An ID for what it begins.
	at   model.Time
	data rawjson.Value
	by   *agent
	w    emit.Writer // For the top-level session.
}

func (p *parser) Parse(record rawjson.Value, w emit.Writer) {
	kind := record.Get("type").Text()
	e := &event{data: record.Get("data")}
	if kind == "session.start" {
		*p = parser{path: p.path, Session: e.data.Get("sessionId").Text()}
	}
	if p.Session == "" {
		p.Session, _ = locate(p.path)
	}
	p.Clock = cmp.Or(producer.Time(record.Get("timestamp")), p.Clock)
	e.at = p.Clock
	e.key = p.keyOf(record.Get("id").Text(), kind)
	e.w = w.In(p.Session)
	if e.key == p.Latest && record.Get("id").Exists() { // It was written twice.
		w.KnownUsage()
		return
	}
	p.Latest = e.key

	if kind == "subagent.started" {
		p.startSubagent(e, cmp.Or(record.Get("agentId").Text(), e.data.Get("toolCallId").Text()))
		return
	}
	id := cmp.Or(record.Get("agentId").Text(), e.data.Get("parentToolCallId").Text())
	if kind == "subagent.completed" || kind == "subagent.failed" {
		id = cmp.Or(id, e.data.Get("toolCallId").Text())
	}
	e.by = p.agent(e, id)
	p.read(kind, e)
}

// keyOf is an event's ID. A fork's copy of the event has the same one, if it is a UUID.
func (p *parser) keyOf(id, kind string) string {
	if uuid.Validate(id) == nil {
		return id
	}
	return p.Session + "/" + cmp.Or(id, kind+"/"+emit.TimeID(p.Clock))
}

func (p *parser) read(kind string, e *event) {
	switch kind {
	case "session.start":
		p.Opened = e.at
		p.Began = e.at
		e.w.CLIVersion(e.data.Get("copilotVersion").Text())
		describe(e, e.data.Get("context"), e.at)
	case "session.resume":
		p.forgetProcess()
		describe(e, e.data.Get("context"), 0)
	case "session.title_changed":
		e.w.Session(emit.Session{Title: e.data.Get("title").Text(), Updated: e.at})
	case "session.shutdown":
		p.settle(e)
		for _, a := range p.Agents {
			a.endTurn(e, model.StatusInterrupted)
		}
		p.forgetProcess()

	case "user.message":
		p.prompt(e)
	case "assistant.turn_start":
		e.by.startStep(e)
	case "assistant.turn_end":
		if e.by.IsAnswer {
			e.by.endTurn(e, "")
		}
	case "session.task_complete":
		e.by.IsAnswer = !e.data.Get("success").IsFalse()
	case "abort":
		e.by.endTurn(e, model.StatusInterrupted)
	case "session.error":
		e.by.fail(e)
	case "subagent.failed":
		e.by.endTurn(e, model.StatusFailed)
	case "subagent.completed":
		if e.data.Get("cancelled").Bool() {
			e.by.endTurn(e, model.StatusInterrupted)
		}
		e.by.endTurn(e, "")

	case "session.usage_record":
		p.usageRecord(e)
	case "assistant.message":
		p.message(e)
	case "session.compaction_start":
		p.Compacting = e.at
		p.CompactionPaid = false
	case "session.compaction_complete":
		p.compacted(e)

	case "tool.execution_start":
		e.by.startCall(e)
	case "tool.execution_complete":
		e.by.endCall(e)
	case "permission.requested":
		e.by.askPermission(e)
	case "permission.completed":
		e.w.Wait(emit.Wait{ID: permissionID(e), End: e.at})
	}

	if p.repeatsUsage(kind) {
		e.w.KnownUsage()
	}
}

// repeatsUsage reports whether events of a kind have only counts that are stated elsewhere, or are no spend.
func (p *parser) repeatsUsage(kind string) bool {
	switch kind {
	case "session.shutdown", "session.usage_checkpoint", "session.compaction_start", "session.compaction_complete",
		"session.truncation", "subagent.completed", "subagent.failed":
		return true
	}
	return p.Compacting != 0 && strings.HasPrefix(kind, "model.")
}

func describe(e *event, context rawjson.Value, start model.Time) {
	session := emit.Session{
		Start:  start,
		Labels: model.Labels{CLI: cli, Workspace: context.Get("cwd").Text(), Branch: context.Get("branch").Text()},
	}
	if repository := context.Get("repository").Text(); repository != "" {
		session.Remote = "https://" + cmp.Or(context.Get("repositoryHost").Text(), "github.com") + "/" + repository
	}
	if start == 0 {
		e.w.SessionHint(session)
	} else {
		e.w.Session(session)
	}
}

// forgetProcess drops what ends with a process of the CLI.
func (p *parser) forgetProcess() {
	p.Agents = nil
	p.Compacting = 0
	p.Began = p.Clock
}

// agent returns the agent with an ID. One whose start the file does not tell of is a subagent of the session.
func (p *parser) agent(e *event, id string) *agent {
	if len(p.Agents) == 0 {
		p.Agents = []*agent{{Session: p.Session}}
	}
	// Early versions name a subagent by its call, whose ID may recur.
	for _, a := range slices.Backward(p.Agents) {
		if a.ID == id {
			return a
		}
	}
	a := &agent{ID: id, Session: p.Session + "/" + id}
	p.Agents = append(p.Agents, a)
	e.w.SessionHint(emit.Session{ID: a.Session, Parent: p.Session})
	return a
}

func (p *parser) startSubagent(e *event, id string) {
	session := emit.Session{
		ID:         e.key,
		Parent:     p.agent(e, "").Session,
		Start:      e.at,
		Type:       e.data.Get("agentName").Text(),
		Background: e.data.Get("executionMode").Is("background"),
	}
	for _, a := range p.Agents {
		if c := a.find(e.data.Get("toolCallId").Text(), true); c != nil {
			session.Parent = a.Session
			session.Call = c.Key
			session.Title = c.Title
			session.Background = session.Background || c.Background
		}
	}
	if e.at < p.Opened {
		e.w.SessionHint(session) // It is the original's subagent.
	} else {
		e.w.Session(session)
	}
	p.Agents = append(p.Agents, &agent{ID: id, Session: session.ID})
}

func (p *parser) prompt(e *event) {
	text := e.data.Get("content").Text()
	isInjected := strings.HasPrefix(e.data.Get("source").Text(), "skill-")
	switch {
	case e.by.Turn != "" && isInjected:
		return
	case e.by.Turn != "" && (e.data.Get("delivery").Is("steering") || e.data.Get("isAutopilotContinuation").Bool()):
		e.w.In(e.by.Session).LaterPrompt(e.key, e.at, text)
		return
	}
	e.by.startTurn(e, text)
	if !p.Prompted {
		p.Prompted = true
		e.w.Session(emit.Session{FirstMessage: e.key, Labels: model.Labels{CLI: cli}})
	}
}

func (a *agent) startTurn(e *event, prompt string) {
	a.Turn = e.key
	a.Calls = nil
	a.step = step{}
	e.w.In(a.Session).Turn(emit.Turn{ID: a.Turn, Start: e.at, Prompt: prompt})
}

func (a *agent) endTurn(e *event, status string) {
	if a.Turn != "" {
		e.w.In(a.Session).EndTurn(a.Turn, e.at, status)
	}
	a.Turn = ""
	a.step = step{}
}

// Redact clears the titles of calls.
func (p *parser) Redact() {
	for _, a := range p.Agents {
		for i := range a.Calls {
			a.Calls[i].Title = ""
		}
	}
}
