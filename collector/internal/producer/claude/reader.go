package claude

import (
	"cmp"
	"path/filepath"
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
	path, name string
	folder     string // The session whose folder holds the file, if it is a subagent's.

	Threads map[string]*thread `json:"Threads"`          // By session. Old files hold their subagents too.
	Chains  map[string]string  `json:"Chains,omitempty"` // In old files: each line's subagent.
	Latest  string             `json:"Latest"`           // The session of the latest line that named one.
	Opened  int64              `json:"Opened"`
	Clock   int64              `json:"Clock"`
	Lines   int64              `json:"Lines"`
}

// A thread is where one session's conversation stands.
type thread struct {
	Turn     string `json:"Turn"`
	Prompt   string `json:"Prompt"`
	Answered bool   `json:"Answered"`
	Last     int64  `json:"Last"`    // When the conversation last moved.
	Attempt  string `json:"Attempt"` // The api-request line that awaits its response.
	Sent     int64  `json:"Sent"`
	Message  string `json:"Message"` // The latest response.
	// When it was asked for, and when its first line came.
	Began   int64           `json:"Began"`
	Heard   int64           `json:"Heard"`
	Greeted bool            `json:"Greeted"` // The session has been described.
	Linked  bool            `json:"Linked"`  // A response has been named as kin since the last compaction.
	Title   string          `json:"Title"`
	Calls   map[string]call `json:"Calls,omitempty"` // Those without a result.
}

// Forget implements transcript.Forgetter.
func (r *reader) Forget() {
	for _, t := range r.Threads {
		t.Title = ""
		for id, c := range t.Calls {
			c.Title = ""
			t.Calls[id] = c
		}
	}
}

// A line is the fields of a record, read in one pass since records are large.
type line struct {
	rawjson.Node
	*thread
	out *emit.Out

	kind, uuid, parentUUID, root, agent, prompt, origin, cwd, branch string
	request, reference, copiedFrom, effort, denial                   string
	sidechain, meta, summary, companion, apiError                    bool
	message, result                                                  rawjson.Node

	session string
	at      int64
}

func (l *line) set(key string, value rawjson.Node) {
	switch key {
	case "type":
		l.kind = value.Text()
	case "uuid":
		l.uuid = value.Text()
	case "parentUuid":
		l.parentUUID = value.Text()
	case "sessionId":
		l.root = value.Text()
	case "agentId":
		l.agent = value.Text()
	case "promptId":
		l.prompt = value.Text()
	case "turnOrigin":
		l.origin = value.Text()
	case "cwd":
		l.cwd = value.Text()
	case "gitBranch":
		l.branch = value.Text()
	case "requestId":
		l.request = value.Text()
	case "requestRef":
		l.reference = value.Text()
	case "requestSessionId":
		l.copiedFrom = value.Text()
	case "effort":
		l.effort = value.Text()
	case "toolDenialKind":
		l.denial = value.Text()
	case "isSidechain":
		l.sidechain = value.Is("true")
	case "isMeta":
		l.meta = value.Is("true")
	case "isCompactSummary":
		l.summary = value.Is("true")
	case "turnCompanion":
		l.companion = value.Is("true")
	case "isApiErrorMessage":
		l.apiError = value.Is("true")
	case "message":
		l.message = value
	case "toolUseResult":
		l.result = value
	case "timestamp":
		l.at = transcript.Time(value.Copy().Parse())
	}
}

func (r *reader) Read(record gjson.Result, out *emit.Out) {
	r.ReadNode(rawjson.NodeOf(record.Raw), out)
}

// ReadNode implements transcript.NodeReader.
func (r *reader) ReadNode(record rawjson.Node, out *emit.Out) {
	l := line{Node: record, out: out}
	for key, value := range record.Fields() {
		l.set(key, value)
	}
	r.Lines++
	if l.at > 0 {
		r.Opened = cmp.Or(r.Opened, l.at)
		r.Clock = l.at
	}
	l.at = cmp.Or(l.at, r.Clock)
	r.locate(&l)
	if l.uuid == "" {
		l.uuid = l.session + " " + strconv.FormatInt(r.Lines, 10)
	}
	switch l.kind {
	case "user":
		r.greet(&l)
		l.user()
	case "assistant":
		r.greet(&l)
		l.assistant()
	case "system":
		l.system()
	case "api-request":
		l.attempt()
	case "queue-operation":
		if l.Get("operation").Str == "enqueue" {
			l.notified(l.Get("content").Str)
		}
	case "ai-title", "custom-title":
		l.retitle()
	case "cost-state": // The process is ending, and its background work with it.
		l.endTurn(l.Last, model.StatusInterrupted)
		l.changeTask("", model.StatusStopped, fact.Fact{})
	}
}

// locate finds the session that a line belongs to.
func (r *reader) locate(l *line) {
	l.root = cmp.Or(l.root, r.Latest, r.folder, r.name)
	r.Latest = l.root
	l.session = l.root
	if agent, ok := strings.CutPrefix(r.name, "agent-"); ok {
		l.agent = cmp.Or(l.agent, agent)
	} else if !l.sidechain {
		l.agent = ""
	} else if l.agent == "" {
		if r.Chains == nil {
			r.Chains = map[string]string{}
		}
		l.agent = cmp.Or(r.Chains[l.parentUUID], l.uuid, "sidechain")
		r.Chains[l.uuid] = l.agent
	}
	if l.agent != "" {
		l.session = subagent(l.root, l.agent)
	}
	if r.Threads[l.session] == nil {
		r.Threads[l.session] = &thread{}
	}
	l.thread = r.Threads[l.session]
}

// greet describes a session at its first message. A fork begins with the same one.
func (r *reader) greet(l *line) {
	if l.Greeted {
		return
	}
	l.Greeted = true
	f := fact.Fact{Kind: fact.Session, Session: l.session, Start: r.Opened, LinkKey: l.uuid, Labels: model.Labels{CLI: cli, Workspace: l.cwd}}
	if l.agent != "" {
		f.ParentSession = l.root
		f.Start = l.at
		if filepath.Base(transcript.Up(r.path, 2)) == "workflows" {
			f.Series = filepath.Base(filepath.Dir(r.path))
			f.ParentKey = f.Series
			f.Flags = fact.Background
		}
	}
	l.out.Add(&f)
}

func (l *line) retitle() {
	f := fact.Fact{Kind: fact.Session, Session: l.session, Seen: l.at, Title: mask.Title(l.Get("aiTitle").Str)}
	if l.kind == "custom-title" {
		f.Confidence = fact.Stated
		f.Title = mask.Title(l.Get("customTitle").Str)
	}
	if f.Title != l.Title {
		l.Title = f.Title
		l.out.Add(&f)
	}
}

// fact starts a fact within the current turn.
func (l *line) fact(kind fact.Kind, key string) fact.Fact {
	return fact.Fact{Kind: kind, Confidence: fact.Stated, Key: key, ParentKey: l.Turn, Session: l.session}
}

func (l *line) endTurn(at int64, status string) {
	if l.Turn != "" && !l.Answered {
		f := l.fact(fact.Turn, l.Turn)
		f.ParentKey = ""
		f.End = at
		f.Status = status
		f.Flags = fact.Provisional
		l.out.Add(&f)
	}
	l.Answered = true
}

// notPrompts begin the text that Claude Code writes in the user's name.
var notPrompts = []string{"<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>", "<user-memory-input>", "<user-prompt-submit-hook>"}

func (l *line) user() {
	var text string
	var answersCalls bool
	for key, content := range l.message.Fields() {
		if key != "content" {
			continue
		}
		var parts []string
		for block := range content.Items() {
			if b := readBlock(block); b.kind == "tool_result" {
				l.toolResult(&b)
				answersCalls = true
			} else if b.text != "" {
				parts = append(parts, b.text)
			}
		}
		text = cmp.Or(content.Text(), strings.Join(parts, "\n"))
	}
	defer func() { l.Last = l.at }()
	if strings.HasPrefix(text, "[Request interrupted by user") {
		l.endTurn(l.at, model.StatusInterrupted)
		return
	}
	for _, prefix := range notPrompts {
		answersCalls = answersCalls || strings.HasPrefix(text, prefix)
	}
	l.notified(text)
	revives := l.agent != "" && l.Answered
	repeats := l.origin == "" && l.prompt != "" && l.prompt == l.Prompt && !l.Answered
	if answersCalls || l.summary || l.companion || repeats || l.meta && l.origin == "" && !revives {
		return
	}
	f := l.fact(fact.Turn, l.uuid)
	prompt(&f, text)
	f.Set(fact.Provisional, strings.HasPrefix(text, "<command-"))
	f.ParentKey = ""
	f.Start = l.at
	f.Branch = l.branch
	l.out.Add(&f)
	l.Turn = l.uuid
	l.Prompt = l.prompt
	l.Answered = false
	l.Attempt = ""
}

func (l *line) system() {
	switch l.Get("subtype").Str {
	case "api_error":
		f := l.fact(fact.Request, cmp.Or(l.Attempt, l.uuid))
		failure := l.Get("error")
		emit.Failure(&f, cmp.Or(failure.Get("formatted").Str, failure.Get("message").Str, failure.Get("status").Raw, "API error"))
		f.Start = l.at
		f.End = l.at
		if l.Attempt != "" {
			f.Start = l.Sent
		}
		l.out.Add(&f)
		l.Attempt, l.Last = "", l.at+transcript.Milliseconds(l.Get("retryInMs"))
	case "turn_duration":
		l.endTurn(l.at, "")
	case "compact_boundary":
		f := l.fact(fact.Event, l.uuid)
		f.Name = "compacted"
		f.Title = l.Get("compactMetadata.trigger").Str
		f.Start = l.at
		f.End = l.at
		f.Content.Output = l.Get("compactMetadata").Raw
		f.LinkKey = l.uuid
		l.Linked = false
		l.out.Add(&f)
	case "scheduled_task_fire":
		l.changeTask(l.Get("taskId").Str, model.StatusFired, fact.Fact{})
	}
}

// tag is the text of an XML-like element.
func tag(text, name string) string {
	_, text, _ = strings.Cut(text, "<"+name+">")
	text, _, _ = strings.Cut(text, "</"+name+">")
	return text
}
