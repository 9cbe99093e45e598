package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A parser reads a log of changes, in which a message is written again each
// time that it grows, or an old version's single document.
type parser struct {
	path     string
	Session  string `json:"Session"`
	Subagent bool   `json:"Subagent"`
	Messages int64  `json:"Messages"`

	Turn     string     `json:"Turn"`
	Prompted model.Time `json:"Prompted"` // When it began.
	Answered bool       `json:"Answered"`
	Last     model.Time `json:"Last"`   // When the conversation last moved.
	Billed   string     `json:"Billed"` // Tells the response that was stated last from one that has grown since.

	Announces bool `json:"Announces,omitempty"` // It has had a call that had not ended.
}

// A message is the fields of a record, read in one pass since records are large.
type message struct {
	*parser
	w emit.Writer

	id, kind, model                          string
	at                                       model.Time
	content, shown, thoughts, tokens, calls  rawjson.Value
	session, started, history, headerChanges rawjson.Value
}

func (m *message) set(key string, value rawjson.Value) {
	switch key {
	case "id":
		m.id = value.Text()
	case "type":
		m.kind = value.Text()
	case "model":
		m.model = value.Text()
	case "timestamp":
		m.at = producer.Time(value)
	case "content", "parts":
		m.content = value
	case "displayContent":
		m.shown = value
	case "thoughts":
		m.thoughts = value
	case "tokens":
		m.tokens = value
	case "toolCalls":
		m.calls = value
	case "sessionId":
		m.session = value
	case "startTime":
		m.started = value
	case "messages":
		m.history = value
	case "$set":
		m.headerChanges = value
	}
}

func (r *parser) Parse(record rawjson.Value, w emit.Writer) {
	m := message{parser: r, w: w}
	for key, value := range record.Fields() {
		m.set(key, value)
	}
	m.at = cmp.Or(m.at, r.Last)
	if r.Session == "" {
		m.describe(record.Get("kind").Is("subagent"))
	}
	r.Messages++
	if m.id == "" {
		m.id = emit.ID(r.Session, strconv.FormatInt(r.Messages, 10))
	}
	switch m.kind {
	case "user":
		m.prompt()
	case "gemini", "model":
		m.response()
	case "info", "error":
		m.notice()
	}
	if summary := m.headerChanges.Get("summary").Text(); summary != "" && !r.Subagent {
		m.out().SessionHint(emit.Session{Updated: r.Last, Title: summary})
	}
	if m.headerChanges.Get("messages").IsList() { // The messages so far, over again.
		w.KnownUsage()
	}
	for each := range m.history.Items() {
		r.Parse(each, w)
	}
}

// describe describes the session. A subagent's file is in a folder named for its parent.
func (m *message) describe(subagent bool) {
	m.Session = cmp.Or(m.session.Text(), producer.Stem(m.path))
	m.Subagent = subagent
	m.Last = max(cmp.Or(producer.Time(m.started), m.at), 0)

	session := emit.Session{Start: m.Last, Labels: model.Labels{CLI: cli}}
	project := producer.Ancestor(m.path, 2)
	if filepath.Base(project) == "chats" {
		project = filepath.Dir(project)
		if subagent {
			session.Parent = filepath.Base(filepath.Dir(m.path))
		}
	} else if subagent && strings.HasPrefix(filepath.Base(m.path), "session-") {
		// Old versions file it under its parent's id.
		session.Parent = m.Session
		m.Session = m.Session + "/" + strconv.FormatInt(producer.UnixMilli(m.Last), 36)
	}
	root, _ := os.ReadFile(filepath.Join(project, ".project_root")) // Old versions keep only a hash of the workspace.
	session.Labels.Workspace = strings.TrimSpace(string(root))
	m.out().SessionHint(session)
}

// out is the writer for the session.
func (m *message) out() emit.Writer { return m.w.In(m.Session) }

// turn is the current turn, unless the message is older than that.
func (m *message) turn() string {
	if m.at < m.Prompted {
		return ""
	}
	return m.Turn
}

// notPrompts begin the text that Gemini CLI writes in the user's name.
var notPrompts = []string{
	"<session_context>", "<state_snapshot>", "System: ", "This is the Gemini CLI. We are setting up",
	"I ran the following shell command:",
}

func (m *message) prompt() {
	m.Last = max(m.Last, m.at)
	for part := range m.content.Items() {
		for key := range part.Fields() {
			if key == "functionResponse" {
				return
			}
		}
	}
	text := producer.Text(m.content)
	hasItsTask := m.Subagent && m.Turn != ""
	if producer.HasAnyPrefix(text, notPrompts...) || hasItsTask || m.at < m.Prompted {
		return
	}

	turn := emit.Turn{ID: m.id, Start: m.at, Prompt: text, Provisional: producer.HasAnyPrefix(text, "/", "!")}
	if m.Subagent {
		turn.ID = taskOf(m.Session)
	}
	if shown := emit.Excerpt(producer.Text(m.shown)); shown != "" {
		turn.Title = &shown
	}
	m.out().Turn(turn)

	m.Turn = turn.ID
	m.Prompted = m.at
	m.Answered = false
}

func (m *message) endTurn(at model.Time, status string) {
	if m.Turn != "" && !m.Answered {
		m.out().EndTurn(m.Turn, at, status)
	}
	m.Answered = true
}

// notice reads what the user was told.
func (m *message) notice() {
	switch text := producer.Text(m.content); {
	case producer.HasAnyPrefix(text, "Request cancelled", "User cancelled"):
		m.endTurn(m.at, model.StatusInterrupted)
	case strings.HasPrefix(text, "[API Error"):
		m.out().Request(emit.Request{ID: m.id, Parent: m.turn(), Start: m.at, End: m.at, Failed: true, Error: text})
		m.endTurn(m.at, model.StatusFailed)
	}
}

// response reads a message of the model's, whose timestamp is that of its end. Its
// calls are added later, so it ends the turn for as long as it has none. Older versions add a
// call only once that has ended, so there a response that says nothing is taken to have some.
func (m *message) response() {
	response := m.blocks()
	isAnswer := !m.Subagent && (m.Announces || response.HasText())
	if usageOf(m.tokens).Total() > 0 {
		m.w.KnownUsage() // It is stated now, or was when the message was first written.
	}
	version := emit.ID(m.id, m.tokens.Raw(), strconv.Itoa(m.content.Size()+m.thoughts.Size()))
	if version != m.Billed && (m.tokens.IsObject() || response.HasText()) {
		m.out().Request(emit.Request{
			ID:       m.id,
			Parent:   m.turn(),
			Start:    min(cmp.Or(m.Last, m.at), m.at),
			End:      m.at,
			Billed:   m.at,
			Model:    m.model,
			Usage:    usageOf(m.tokens),
			Response: response,
			Final:    isAnswer,
		})
		m.Billed = version
	}

	calls := slices.Collect(m.calls.Items())
	m.Last = max(m.Last, m.at)
	m.Answered = isAnswer && len(calls) == 0
	ids := make([]string, len(calls))
	for i, call := range calls {
		id := call.Get("id").Text()
		if id == "" {
			id = strconv.Itoa(i)
		} else if slices.Contains(ids, id) { // A model behind a gateway may repeat one.
			id = emit.ID(id, strconv.Itoa(i))
		}
		ids[i] = id
		m.call(id, call)
	}
}

func usageOf(tokens rawjson.Value) emit.Usage {
	if !tokens.IsObject() {
		return emit.Usage{}
	}
	return counts{
		input:    tokens.Get("input").Int(),
		cached:   tokens.Get("cached").Int(),
		tool:     tokens.Get("tool").Int(),
		output:   tokens.Get("output").Int(),
		thoughts: tokens.Get("thoughts").Int(),
	}.usage()
}

// blocks reads a response. Its thoughts are kept apart from its content, and came first.
func (m *message) blocks() (response emit.Response) {
	for each := range m.thoughts.Items() {
		thought := each.Get("subject").Text() + ": " + each.Get("description").Text()
		response.AddReasoning(strings.TrimPrefix(thought, ": "))
	}
	addParts(&response, m.content.List())
	return response
}

func (m *message) call(id string, call rawjson.Value) {
	var name, status, agent string
	var input, result rawjson.Value
	at := m.at
	for key, value := range call.Fields() {
		switch key {
		case "name":
			name = value.Text()
		case "status":
			status = value.Text()
		case "agentId":
			agent = value.Text()
		case "args":
			input = value
		case "result":
			result = value
		case "timestamp":
			at = cmp.Or(producer.Time(value), at)
		}
	}

	tool := emit.ToolCall{
		ID:     emit.ID(m.id, id),
		Parent: m.turn(),
		Start:  m.at,
		Name:   name,
		Input:  input.Raw(),
	}
	if status == "success" || status == "error" || status == "cancelled" {
		tool.End = at
		tool.Output = outputOf(result)
		tool.Failed = status != "success" || name == "run_shell_command" && exitedBadly(tool.Output)
		m.Last = max(m.Last, at)
	} else {
		m.Announces = true
	}
	title := writeCall(m.out(), tool, agent)

	if name == "ask_user" || name == "exit_plan_mode" || status == "awaiting_approval" {
		m.out().Wait(emit.Wait{
			Cause:    tool.ID,
			Parent:   tool.Parent,
			Start:    tool.Start,
			End:      tool.End,
			Tool:     name,
			Question: cmp.Or(emit.Excerpt(input.Get("questions.0.question").Text()), title),
		})
	}
	if rest, ok := strings.CutPrefix(tool.Output, "Command moved to background (PID: "); ok {
		process, _, _ := strings.Cut(rest, ")")
		m.out().TaskChange(emit.TaskChange{
			ID:     emit.ID(tool.ID, "shell"),
			Parent: tool.Parent,
			At:     tool.End,
			Task:   process,
			Status: model.StatusRunning,
			Type:   emit.TaskShell,
			Title:  title,
		})
	}
	if name == "complete_task" && status == "success" {
		m.endTurn(tool.End, "")
	}
}

// outputOf finds the text in a call's result, however deeply it is wrapped.
func outputOf(result rawjson.Value) string {
	for part := range result.Items() {
		if text := outputOf(part); text != "" {
			return text
		}
	}
	for key, value := range result.Fields() {
		if key == "functionResponse" || key == "response" || key == "output" || key == "error" {
			return outputOf(value)
		}
	}
	return result.Text()
}

// exitedBadly reads the lines that follow a command's own output.
func exitedBadly(output string) bool {
	for {
		lineBreak := strings.LastIndexByte(output, '\n')
		switch label, value, _ := strings.Cut(output[lineBreak+1:], ": "); label {
		case "Exit Code":
			return value != "0" && value != "(none)"
		case "Signal", "Background PIDs", "Process Group PGID", "</untrusted_context>", "":
		default:
			return false
		}
		if lineBreak < 0 {
			return false
		}
		output = output[:lineBreak]
	}
}
