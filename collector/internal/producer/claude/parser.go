package claude

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A parser reads the transcript of a session or of a subagent.
type parser struct {
	path, name string
	folder     string // The session whose folder holds the file, if it is a subagent's.

	Threads  map[string]*thread `json:"Threads"`          // By session. Old files hold their subagents too.
	Chains   map[string]string  `json:"Chains,omitempty"` // In old files: each line's subagent.
	Latest   string             `json:"Latest"`           // The session of the latest line that named one.
	Opened   model.Time         `json:"Opened"`
	Clock    model.Time         `json:"Clock"`
	Lines    int64              `json:"Lines"`
	Worktree emit.Worktree      `json:"Worktree,omitzero"` // The latest that was entered.
	Version  string             `json:"Version,omitempty"` // Claude Code's, as last stated.
}

// A thread is where one session's conversation stands.
type thread struct {
	Turn     string     `json:"Turn"`
	Prompt   string     `json:"Prompt"`
	Answered bool       `json:"Answered"`
	Last     model.Time `json:"Last"`    // When the conversation last moved.
	Attempt  string     `json:"Attempt"` // The api-request line that awaits its response.
	Sent     model.Time `json:"Sent"`
	Response response   `json:"Response"`          // The latest.
	Opening  string     `json:"Opening,omitempty"` // The message id of the first.

	Described bool   `json:"Greeted"`
	Workspace string `json:"Workspace,omitempty"`
	Linked    bool   `json:"Linked"` // A response has been used to link forks since the last compaction.
	Title     string `json:"Title"`
	Teammate  string `json:"Teammate,omitempty"`

	MovedTo      string   `json:"MovedTo,omitempty"`      // Its folder, while that is not Workspace.
	PullRequests []string `json:"PullRequests,omitempty"` // Hashes of the addresses that it has been tied to.

	Calls producer.Awaited[call] `json:"Calls,omitempty"`
	// The id of the latest call, and the response that made it.
	LastCall   string `json:"LastCall,omitempty"`
	LastCaller string `json:"LastCaller,omitempty"`
}

// Redact implements producer.Redacter.
func (r *parser) Redact() {
	for _, t := range r.Threads {
		t.Title = ""
		for i := range t.Calls {
			t.Calls[i].Call.Title = ""
		}
	}
}

// A line is the fields of a record, read in one pass since records are large.
type line struct {
	rawjson.Value
	*thread
	w        emit.Writer    // For the session.
	worktree *emit.Worktree // The parser's.

	kind, uuid, parentUUID, root, agent, prompt, origin, cwd, branch string
	request, reference, copiedFrom, effort, denial, team             string
	sidechain, meta, summary, companion, apiError                    bool
	message, result, blockIndex, version                             rawjson.Value

	session string
	at      model.Time
	number  int64
}

func (l *line) set(key string, value rawjson.Value) {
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
	case "teamName":
		l.team = value.Text()
	case "version":
		l.version = value
	case "isSidechain":
		l.sidechain = value.IsTrue()
	case "isMeta":
		l.meta = value.IsTrue()
	case "isCompactSummary":
		l.summary = value.IsTrue()
	case "turnCompanion":
		l.companion = value.IsTrue()
	case "isApiErrorMessage":
		l.apiError = value.IsTrue()
	case "message":
		l.message = value
	case "apiBlockIndex":
		l.blockIndex = value
	case "toolUseResult":
		l.result = value
	case "timestamp":
		l.at = producer.Time(value)
	}
}

func (r *parser) Parse(record rawjson.Value, w emit.Writer) {
	l := line{Value: record, worktree: &r.Worktree}
	for key, value := range record.Fields() {
		l.set(key, value)
	}
	r.Lines++
	l.number = r.Lines
	if l.at > 0 {
		r.Opened = cmp.Or(r.Opened, l.at)
		r.Clock = l.at
	}
	l.at = cmp.Or(l.at, r.Clock)
	r.locate(&l)
	l.w = w.In(l.session)
	if l.version.Exists() && !l.version.Is(r.Version) {
		r.Version = l.version.Text()
		w.CLIVersion(r.Version)
	}
	if l.uuid == "" {
		l.uuid = emit.ID(l.session, strconv.FormatInt(r.Lines, 10))
	}
	switch l.kind {
	case "user":
		r.describe(&l)
		l.user()
	case "assistant":
		r.describe(&l)
		l.assistant()
		if l.apiError {
			l.limitReached(r.path)
		}
	case "system":
		l.system()
	case "api-request":
		l.attempt()
	case "worktree-state":
		r.enterWorktree(&l)
	case "pr-link":
		l.linkPullRequest()
	case "attachment":
		l.attachment()
	case "queue-operation":
		if l.Get("operation").Is("enqueue") {
			l.notified(l.Get("content").Text())
		}
	case "ai-title", "custom-title":
		l.retitle()
	case "cost-state": // The process is ending, and its background work with it.
		l.endTurn(l.Last, model.StatusInterrupted)
		l.changeTask(emit.TaskChange{Status: model.StatusStopped})
		w.KnownUsage()
	case "progress", "api-request-blob": // They repeat a subagent's messages, and the session's own.
		w.KnownUsage()
	}
}

// locate finds the session that a line belongs to.
func (r *parser) locate(l *line) {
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

// describe describes a session at its first message. A fork begins with the same one.
func (r *parser) describe(l *line) {
	if l.team != "" && l.agent == "" {
		l.nameTeammate()
	}
	if l.Described {
		return
	}
	l.Described = true

	session := emit.Session{Start: r.Opened, FirstMessage: l.uuid, Labels: model.Labels{CLI: cli, Workspace: l.cwd}}
	session.Worktree = r.Worktree
	l.Workspace = l.cwd
	if l.agent != "" {
		session.Parent = l.root
		session.Start = l.at
		if filepath.Base(producer.Ancestor(r.path, 2)) == "workflows" {
			session.Workflow = filepath.Base(filepath.Dir(r.path))
			session.Call = session.Workflow // The call's result gives it this alias.
			session.Background = true
		}
	}
	l.w.SessionHint(session)
}

// nameTeammate names the agent of a session that is a member of a team. The leader has no name.
func (l *line) nameTeammate() {
	if name := l.Field("agentName"); name.Text() != "" && !name.Is(l.Teammate) {
		l.Teammate = name.Text()
		l.w.SessionHint(emit.Session{Updated: l.at, Labels: model.Labels{Agent: l.Teammate}})
	}
}

// enterWorktree reads which worktree the session is in. That may come before or after its first message.
func (r *parser) enterWorktree(l *line) {
	state := l.Get("worktreeSession")
	worktree := emit.Worktree{Root: state.Get("worktreePath").Text(), Main: state.Get("originalCwd").Text()}
	if worktree != r.Worktree && worktree.Holds(l.Workspace) {
		l.w.SessionHint(emit.Session{Updated: l.at, Labels: model.Labels{Workspace: l.Workspace}, Worktree: worktree})
	}
	r.Worktree = worktree
}

// retitle reads a title. One that the user chose outranks one that a model made up.
func (l *line) retitle() {
	custom := l.kind == "custom-title"
	title := emit.Excerpt(l.Get("aiTitle").Text())
	if custom {
		title = emit.Excerpt(l.Get("customTitle").Text())
	}
	if title == l.Title {
		return
	}

	l.Title = title
	if custom {
		l.w.Session(emit.Session{Updated: l.at, Title: title})
	} else {
		l.w.SessionHint(emit.Session{Updated: l.at, Title: title})
	}
}

func (l *line) endTurn(at model.Time, status string) {
	if l.Turn != "" && !l.Answered {
		l.w.EndTurn(l.Turn, at, status)
	}
	l.Answered = true
}

// notPrompts begin the text that Claude Code writes in the user's name.
var notPrompts = []string{
	"<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>",
	"<user-memory-input>", "<user-prompt-submit-hook>",
}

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
	l.notified(text)

	isPrompt := !answersCalls && !l.summary && !l.companion && !producer.HasAnyPrefix(text, notPrompts...)
	repeats := l.origin == "" && l.prompt != "" && l.prompt == l.Prompt && !l.Answered
	revivesSubagent := l.agent != "" && l.Answered
	injected := l.meta && l.origin == "" && !revivesSubagent
	if !isPrompt || injected {
		return
	}
	if repeats {
		if l.uuid != l.Turn {
			l.w.LaterPrompt(l.uuid, l.at, text)
		}
		return
	}

	if strings.HasPrefix(text, "<command-") && tag(text, "command-name") == "/compact" {
		l.endTurn(l.Last, model.StatusInterrupted)
	}
	turn := turnOf(text)
	turn.ID = l.uuid
	turn.Start = l.at
	turn.Branch = l.branch
	l.placeTurn(&turn)
	turn.Provisional = strings.HasPrefix(text, "<command-")
	l.w.Turn(turn)

	l.Turn = l.uuid
	l.Prompt = l.prompt
	l.Answered = false
	l.Attempt = ""
	l.Response.Prompted = true
}

// attachment reads what was typed while a turn ran. Notices of background work arrive in the same way.
func (l *line) attachment() {
	attachment := l.Get("attachment")
	switch {
	case !attachment.Get("type").Is("queued_command"):
	case attachment.Get("commandMode").Is("task-notification"):
		l.w.KnownUsage() // It sums up what the subagent's own file has.
	default:
		l.w.LaterPrompt(l.uuid, l.at, producer.Text(attachment.Get("prompt")))
	}
}

func (l *line) system() {
	switch l.Get("subtype").Text() {
	case "api_error":
		failure := l.Get("error")
		reason := cmp.Or(failure.Get("formatted").Text(), failure.Get("message").Text(), failure.Get("status").Raw())
		l.failAttempt(cmp.Or(reason, "API error"), "")
		l.Last = l.at.Add(producer.Milliseconds(l.Get("retryInMs")))
	case "turn_duration":
		l.endTurn(l.at, "")
	case "compact_boundary":
		details := l.Get("compactMetadata")
		if details.Get("trigger").Is("manual") { // It runs only between turns.
			l.endTurn(l.Last, model.StatusInterrupted)
		}
		l.w.Compaction(emit.Compaction{
			ID:         l.uuid,
			Parent:     l.Turn,
			Start:      l.at,
			End:        l.at,
			Trigger:    details.Get("trigger").Text(),
			Details:    details.Raw(),
			LinksForks: true,
		})
		l.Linked = false
	case "scheduled_task_fire":
		l.changeTask(emit.TaskChange{Task: l.Get("taskId").Text(), Status: model.StatusFired})
	}
}

// tag is the text of an XML-like element.
func tag(text, name string) string {
	_, text, _ = strings.Cut(text, "<"+name+">")
	text, _, _ = strings.Cut(text, "</"+name+">")
	return text
}
