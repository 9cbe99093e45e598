package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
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

// A reader reads a log of changes, in which a message is written again each
// time that it grows, or an old version's single document.
type reader struct {
	path     string
	Session  string `json:"Session"`
	Subagent bool   `json:"Subagent"`
	Messages int64  `json:"Messages"`

	Turn     string `json:"Turn"`
	Prompted int64  `json:"Prompted"` // When it began.
	Answered bool   `json:"Answered"`
	Last     int64  `json:"Last"`   // When the conversation last moved.
	Billed   string `json:"Billed"` // The latest response whose usage has been stated.
}

// A message is the fields of a record, read in one pass since records are large.
type message struct {
	*reader
	out *emit.Out

	id, kind, model                          string
	at                                       int64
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
		m.at = transcript.Time(value.Parse())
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

func (r *reader) Read(record gjson.Result, out *emit.Out) {
	m := message{reader: r, out: out}
	for key, value := range rawjson.Value(record.Raw).Fields() {
		m.set(key, value)
	}
	m.at = cmp.Or(m.at, r.Last)
	if r.Session == "" {
		m.greet(record.Get("kind").Str == "subagent")
	}
	r.Messages++
	if m.id == "" {
		m.id = r.Session + " " + strconv.FormatInt(r.Messages, 10)
	}
	switch m.kind {
	case "user":
		m.prompt()
	case "gemini", "model":
		m.response()
	case "info", "error":
		m.notice()
	}
	if summary := m.headerChanges.Get("summary").Str; summary != "" && !r.Subagent {
		out.Add(&fact.Fact{Kind: fact.Session, Session: r.Session, Seen: r.Last, Title: mask.Title(summary)})
	}
	for each := range m.history.Items() {
		r.Read(each.Parse(), out)
	}
}

// greet describes the session. A subagent's file is in a folder named for its parent.
func (m *message) greet(subagent bool) {
	m.Session = cmp.Or(m.session.Text(), transcript.Stem(m.path))
	m.Subagent = subagent
	m.Last = max(cmp.Or(transcript.Time(m.started.Parse()), m.at), 0)
	f := fact.Fact{Kind: fact.Session, Start: m.Last, Labels: model.Labels{CLI: cli}}
	project := transcript.Up(m.path, 2)
	if filepath.Base(project) == "chats" {
		project = filepath.Dir(project)
		if subagent {
			f.ParentSession = filepath.Base(filepath.Dir(m.path))
		}
	} else if subagent && strings.HasPrefix(filepath.Base(m.path), "session-") { // Old versions file it under its parent's id.
		f.ParentSession = m.Session
		m.Session = m.Session + "/" + strconv.FormatInt(m.Last/1e6, 36)
	}
	root, _ := os.ReadFile(filepath.Join(project, ".project_root")) // Old versions keep only a hash of the workspace.
	f.Session = m.Session
	f.Workspace = strings.TrimSpace(string(root))
	m.out.Add(&f)
}

// fact starts a fact within the current turn, unless the message is older.
func (m *message) fact(kind fact.Kind, key string) fact.Fact {
	f := fact.Fact{Kind: kind, Confidence: fact.Stated, Key: key, Session: m.Session}
	if m.at >= m.Prompted {
		f.ParentKey = m.Turn
	}
	return f
}

// notPrompts begin the text that Gemini CLI writes in the user's name.
var notPrompts = []string{
	"<session_context>", "<state_snapshot>", "System: ", "This is the Gemini CLI. We are setting up", "I ran the following shell command:",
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
	text := emit.RawText(m.content)
	for _, prefix := range notPrompts {
		if strings.HasPrefix(text, prefix) {
			return
		}
	}
	if m.Subagent && m.Turn != "" || m.at < m.Prompted {
		return
	}
	f := fact.Fact{Confidence: fact.Stated, Key: m.id, Session: m.Session, Start: m.at}
	emit.Prompt(&f, text)
	if m.Subagent {
		f.Key = taskOf(m.Session)
	}
	f.Title = cmp.Or(mask.Title(emit.RawText(m.shown)), f.Title)
	f.Set(fact.Provisional, strings.HasPrefix(text, "/") || strings.HasPrefix(text, "!"))
	m.out.Add(&f)
	m.Turn = f.Key
	m.Prompted = m.at
	m.Answered = false
}

func (m *message) endTurn(at int64, status string) {
	if m.Turn != "" && !m.Answered {
		m.out.Add(&fact.Fact{Kind: fact.Turn, Confidence: fact.Stated, Flags: fact.Provisional, Key: m.Turn, Session: m.Session, End: at, Status: status})
	}
	m.Answered = true
}

// notice reads what the user was told.
func (m *message) notice() {
	switch text := emit.RawText(m.content); {
	case strings.HasPrefix(text, "Request cancelled"), strings.HasPrefix(text, "User cancelled"):
		m.endTurn(m.at, model.StatusInterrupted)
	case strings.HasPrefix(text, "[API Error"):
		f := m.fact(fact.Request, m.id)
		emit.Failure(&f, text)
		f.Start = m.at
		f.End = m.at
		m.out.Add(&f)
		m.endTurn(m.at, model.StatusFailed)
	}
}

// response reads a message of the model's, which is stamped at its end. Its
// calls are added later, so it ends the turn for as long as it has none.
func (m *message) response() {
	text, reasoning := m.words()
	if counts := m.id + string(m.tokens); counts != m.Billed && (m.tokens.IsObject() || text != "") {
		f := m.fact(fact.Request, m.id)
		f.Model = m.model
		f.Start = min(cmp.Or(m.Last, m.at), m.at)
		f.At = m.at
		f.End = m.at
		f.Set(fact.Final, !m.Subagent)
		if t := m.tokens; t.IsObject() {
			use(&f, t.Get("input").Int(), t.Get("cached").Int(), t.Get("tool").Int(), t.Get("output").Int(), t.Get("thoughts").Int())
		}
		emit.Answer(&f, text, reasoning)
		m.out.Add(&f)
		m.Billed = counts
	}
	calls := slices.Collect(m.calls.Items())
	m.Last = max(m.Last, m.at)
	m.Answered = !m.Subagent && len(calls) == 0
	for i, call := range calls {
		m.call(i, call)
	}
}

func (m *message) words() (text, reasoning string) {
	var said, thought []string
	for _, part := range m.content.Parse().Array() {
		if words := emit.Text(part); part.Get("thought").Bool() {
			thought = append(thought, words)
		} else {
			said = append(said, words)
		}
	}
	for each := range m.thoughts.Items() {
		thought = append(thought, strings.TrimPrefix(each.Get("subject").Str+": "+each.Get("description").Str, ": "))
	}
	return strings.Join(said, ""), strings.Join(thought, "\n")
}

func (m *message) call(index int, call rawjson.Value) {
	var id, name, status, agent string
	var input, result rawjson.Value
	at := m.at
	for key, value := range call.Fields() {
		switch key {
		case "id":
			id = value.Text()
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
			at = cmp.Or(transcript.Time(value.Parse()), at)
		}
	}
	f := m.fact(fact.Tool, m.id+" "+cmp.Or(id, strconv.Itoa(index)))
	f.Start = m.at
	if status == "success" || status == "error" || status == "cancelled" {
		f.End = at
		f.Content.Output = outputOf(result)
		m.Last = max(m.Last, at)
		f.Set(fact.Failed, status != "success" || name == "run_shell_command" && exitedBadly(f.Content.Output))
	}
	describe(&f, name, string(input), m.out)
	m.out.Add(&f)
	launched(&f, agent, m.out)
	if asks := name == "ask_user" || name == "exit_plan_mode"; asks || status == "awaiting_approval" {
		wait := m.fact(fact.Wait, f.Key+" wait")
		wait.Name = name
		wait.Title = cmp.Or(mask.Title(input.Get("questions.0.question").Str), f.Title)
		wait.Start = f.Start
		wait.End = f.End
		m.out.Add(&wait)
	}
	if process, ok := strings.CutPrefix(f.Content.Output, "Command moved to background (PID: "); ok {
		task := m.fact(fact.Task, f.Key+" shell")
		task.Series, _, _ = strings.Cut(process, ")")
		task.Name = "shell"
		task.Title = f.Title
		task.Status = model.StatusRunning
		task.Start = f.End
		m.out.Add(&task)
	}
	if name == "complete_task" && status == "success" {
		m.endTurn(f.End, "")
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
		cut := strings.LastIndexByte(output, '\n')
		switch label, value, _ := strings.Cut(output[cut+1:], ": "); label {
		case "Exit Code":
			return value != "0" && value != "(none)"
		case "Signal", "Background PIDs", "Process Group PGID", "</untrusted_context>", "":
		default:
			return false
		}
		if cut < 0 {
			return false
		}
		output = output[:cut]
	}
}
