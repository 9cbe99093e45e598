package qwen

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A parser reads the log of a session or of a subagent. It identifies things by the UUIDs of their
// lines, which a fork's copies keep.
type parser struct {
	producer.Thread
	path string

	IsSubagent bool   `json:"isSubagent"`
	HasDetails bool   `json:"hasDetails"` // The subagent's details have been read.
	Model      string `json:"model"`      // The one that the details name.
	IsCopying  bool   `json:"isCopying"`  // The lines so far are a fork's copies.
	Answered   bool   `json:"answered"`   // The turn's latest response asked for no tool.

	Request request `json:"request"`
	Calls   []call  `json:"calls"`
}

// A request is the latest one. The log has it twice: as an event, and as a message.
type request struct {
	ID         string `json:"id"`
	Counts     int64  `json:"counts"` // The sum of its tokens.
	HasEvent   bool   `json:"hasEvent"`
	HasMessage bool   `json:"hasMessage"`
	Lines      int64  `json:"lines"` // How many its message has had.
}

// A line is one record.
type line struct {
	rawjson.Value
	id       string
	previous model.Time // That of the line before.
}

func (p *parser) Parse(record rawjson.Value, w emit.Writer) {
	l := line{Value: record, id: record.Get("uuid").Text(), previous: p.Clock}
	p.Advance(producer.Time(record.Get("timestamp")), w)
	if l.id == "" {
		return
	}
	w.CLIVersion(record.Get("version").Text())
	p.describe(l)

	switch record.Get("type").Text() {
	case "user":
		p.prompt(l)
	case "assistant":
		p.message(l)
	case "tool_result":
		p.results(l)
	case "system":
		p.system(l)
	}
}

// describe states the session at its first line, and when a fork's own lines begin.
func (p *parser) describe(l line) {
	root := l.Get("sessionId").Text()
	origin := l.Get("forkedFrom.sessionId").Text()
	if p.Session == "" || p.IsCopying && origin == "" {
		session := emit.Session{ForkedFrom: origin, Labels: model.Labels{CLI: cli, Workspace: l.Get("cwd").Text()}}
		if origin == "" {
			session.Start = p.Clock
		}
		if agent := l.Get("agentId").Text(); p.Session == "" && agent != "" && l.Get("isSidechain").Bool() {
			p.Session = subagent(root, agent)
			p.IsSubagent = true
			session.Parent = root
			session.Type = l.Get("agentName").Text()
		} else if p.Session == "" {
			p.Session = root
			session.FirstMessage = firstMessage(l.id)
		}
		p.IsCopying = origin != ""
		p.Out().Session(session)
	}
	if p.IsSubagent && !p.HasDetails {
		p.readDetails(root)
	}
}

// firstMessage links the forks of a session whose own log is gone.
func firstMessage(id string) string {
	if uuid.Validate(id) != nil {
		return ""
	}
	return id
}

// readDetails reads the file beside a subagent's log, which is written just after its first line.
func (p *parser) readDetails(root string) {
	for details := range producer.Scan(strings.TrimSuffix(p.path, ".jsonl") + ".meta.json") {
		session := emit.Session{
			Parent:     root,
			Type:       details.Get("agentType").Text(),
			Title:      details.Get("description").Text(),
			Background: details.Get("isBackgrounded").Bool(),
		}
		if parent := details.Get("parentAgentId").Text(); parent != "" {
			session.Parent = subagent(root, parent)
		}
		p.Out().SessionDetails(session)
		p.Model = details.Get("persistedCliFlags.model").Text()
		p.HasDetails = true
	}
}

func (p *parser) prompt(l line) {
	text := cmp.Or(l.Get("systemPayload.displayText").Text(), producer.Text(l.Get("message.parts")))
	subtype := l.Get("subtype").Text()
	if subtype != "" && p.Turn != "" && !p.Answered {
		p.Out().LaterPrompt(l.id, p.Clock, text)
		return
	}
	p.startTurn(l, l.id, text)
}

func (p *parser) startTurn(l line, id, prompt string) {
	p.StartTurn(emit.Turn{ID: id, Prompt: prompt, Branch: l.Get("gitBranch").Text()})
	p.Answered = false
	p.Request = request{}
	p.Calls = nil
}

func (p *parser) message(l line) {
	if p.Turn == "" {
		p.startTurn(l, emit.ID(l.id, "turn"), "")
	}
	r := emit.Request{Parent: p.Turn, Model: l.Get("model").Text(), Window: l.Get("contextWindowSize").Int()}
	counts := l.Get("usageMetadata")
	if counts.IsObject() {
		r.End = p.Clock
		r.Usage = usageOf(model.Tokens{
			Input:     counts.Get("promptTokenCount").Int(),
			Output:    counts.Get("candidatesTokenCount").Int(),
			CacheRead: counts.Get("cachedContentTokenCount").Int(),
			Reasoning: counts.Get("thoughtsTokenCount").Int(),
		}, counts.Get("totalTokenCount").Int())
	}

	// A subagent's calls follow in lines of their own, which have no counts.
	continues := p.Request.ID != "" && !counts.IsObject() && (p.IsSubagent || !p.Request.HasMessage)
	hasEvent := p.Request.HasEvent && !p.Request.HasMessage && p.Request.Counts == r.Usage.Total()
	if !continues && !hasEvent {
		p.Request = request{ID: l.id, Counts: r.Usage.Total()}
		p.Out().RequestHint(emit.Request{ID: l.id, Start: cmp.Or(l.previous, p.Clock), End: p.Clock, Model: p.Model})
	}
	p.Request.HasMessage = true
	p.Request.Lines++
	r.ID = p.Request.ID
	r.Response = emit.ResponseInLine(p.Request.Lines)

	p.Answered = true
	for i, part := range l.Get("message.parts").List() {
		switch asked := part.Get("functionCall"); {
		case asked.IsObject():
			id := emit.ID(l.id, strconv.Itoa(i))
			r.Response.AddCall(id)
			p.startCall(id, asked)
			p.Answered = false
		case part.Get("thought").Bool():
			r.Response.AddReasoning(part.Get("text").Text())
		default:
			r.Response.AddText(part.Get("text").Text())
		}
	}
	r.Final = p.Answered
	p.Out().Request(r)
}

func (p *parser) system(l line) {
	payload := l.Get("systemPayload")
	switch l.Get("subtype").Text() {
	case "ui_telemetry":
		p.event(l, savedEvent{payload.Get("uiEvent")})
	case "chat_compression":
		p.Compacted(l.id, producer.Text(payload.Get("compressedHistory.0.parts")))
		p.Out().KnownUsage()
	case "custom_title":
		p.Out().Session(emit.Session{Title: payload.Get("customTitle").Text(), Updated: p.Clock})
	case "turn_result":
		p.EndTurn(statusOf(payload.Get("state").Text()))
	case "slash_command", "goal_state", "background_task_completed": // They may show sums.
		p.Out().KnownUsage()
	}
}

func (p *parser) event(l line, e savedEvent) {
	by := callerOf(e.Text("prompt_id"))
	switch name := strings.TrimPrefix(e.Text("event.name"), eventPrefix); {
	case by.agent != "" && p.IsCopying: // The subagent is the original's.
		p.Out().KnownUsage()
	case by.agent != "":
		writeReport(p.Out().FromLedger(), e, idOf(e), p.Clock)
	case name == "tool_call" && by.purpose == "":
		if i := p.callIndex(e.Text("call_id")); i >= 0 { // Its result is written only with the slowest call's.
			p.Out().TimedToolCall(emit.ToolCall{ID: p.Calls[i].Key, End: p.Clock})
		}
	case name == "api_response" || name == "api_error":
		p.requestEvent(l, requestOf(e, p.Clock))
	}
}

func (p *parser) requestEvent(l line, r emit.Request) {
	r.ID = l.id
	switch {
	case r.Purpose != "":
	case r.Failed:
		r.Parent = p.Turn
		r.Final = true // Unless it is tried again.
	case p.Request.HasMessage && !p.Request.HasEvent && p.Request.Counts == r.Usage.Total():
		r.ID = p.Request.ID
		p.Request.HasEvent = true
	default:
		r.Parent = p.Turn
		p.Request = request{ID: l.id, Counts: r.Usage.Total(), HasEvent: true}
	}
	p.Out().Request(r)
}
