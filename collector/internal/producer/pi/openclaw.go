package pi

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

const openClaw = "openclaw"

// A clawParser reads OpenClaw's entries. They are pi's, but some are no work of the session's own:
// copies of earlier ones, notes of what was delivered, and accounts of what another CLI did.
type clawParser struct {
	parser

	// Continues is when the session began, if it begins with a copy of another's history.
	Continues model.Time `json:"Continues,omitempty"`
	// Began is the latest time that a message of each role has named.
	Began map[string]model.Time `json:"Began,omitempty"`
	// Rewriting says that the entries since the conversation last went back may be copies.
	Rewriting bool `json:"Rewriting,omitempty"`
	// Delegated says that another CLI ran the latest turn, and Mirrored that its prompt says so.
	Delegated bool `json:"Delegated,omitempty"`
	Mirrored  bool `json:"Mirrored,omitempty"`
	// Answered says that the latest turn has had its answer.
	Answered bool `json:"Answered,omitempty"`

	hasOrigin bool // The database says that the session continues another.
}

// newClawParser returns a parser. sessionOf finds the session that a key stands for at a moment.
func newClawParser(sessionOf func(key string, at model.Time) string) *clawParser {
	return &clawParser{parser: parser{cli: openClaw, sessionOf: sessionOf}}
}

func (r *clawParser) Parse(record rawjson.Value, w emit.Writer) {
	e := entryOf(record)
	m := messageOf(&e)
	previous := r.Clock
	r.Advance(e.at, w)

	switch {
	case e.kind == "session":
		r.header(&e)
	case r.isCopy(&e, &m, previous) || !r.isOwnWork(&e, &m):
		w.KnownUsage()
		r.Tree.enter(e.id, e.parent)
	default:
		r.parse(&e)
	}
}

func (r *clawParser) header(e *entry) {
	r.Session = cmp.Or(r.Session, e.id)
	if r.hasOrigin || e.Get("parentSession").Text() != "" {
		r.Continues = r.Clock
	}
	r.Out().SessionHint(emit.Session{Start: r.Clock, Labels: model.Labels{CLI: openClaw, Workspace: e.Get("cwd").Text()}})
}

// isCopy reports whether an entry repeats an earlier one. previous is the time of the entry before it.
//
// A fork copies entries with their times. And to shorten an old message, OpenClaw goes back and
// writes it and all that follows again, under new ids and times. Only the time within each message is kept.
func (r *clawParser) isCopy(e *entry, m *message, previous model.Time) bool {
	goesBack := e.parent != r.Tree.Latest
	if m.began == 0 {
		followsCopy := r.Rewriting && !goesBack && r.Clock < previous.Add(time.Second)
		r.Rewriting = followsCopy
		isSetting := strings.HasSuffix(e.kind, "_change")
		return !isSetting && (followsCopy || r.Clock < r.Continues)
	}

	r.Rewriting = (r.Rewriting || goesBack) && m.began <= r.Began[m.role]
	if r.Began == nil {
		r.Began = map[string]model.Time{}
	}
	r.Began[m.role] = max(r.Began[m.role], m.began)
	return r.Rewriting || r.Clock < r.Continues
}

// isOwnWork reports whether an entry is to be read as pi's would be, and prepares for that.
func (r *clawParser) isOwnWork(e *entry, m *message) bool {
	switch m.role {
	case "user":
		r.ownPrompt(e, m)
	case "assistant":
		return r.isOwnResponse(e, m)
	}
	return true
}

func (r *clawParser) ownPrompt(e *entry, m *message) {
	r.Mirrored = isMirrored(e.message)
	r.Answered = false
	// A turn that another CLI runs is in that one's files. OpenClaw notes its model before it runs one itself.
	e.provisional = r.Mirrored || r.Delegated || r.Model == "" && r.Tree.Model == ""
	if m.began != 0 { // Its copies have this key too.
		e.key = emit.ID(emit.TimeID(m.began), strconv.FormatUint(xxhash.Sum64String(m.content.Raw()), 36))
	}
}

func (r *clawParser) isOwnResponse(e *entry, m *message) bool {
	if isDeliveryNote(e.message, m) {
		return false
	}
	var spent emit.Request
	setUsage(&spent, m.usage)
	isUnbilled := spent.Usage.Total() == 0

	r.Delegated = isMirrored(e.message) || isFromOtherCLI(e.message, m) || r.Mirrored && isUnbilled
	if r.Delegated {
		r.EndTurn("")
		r.Busy = false
		if thread := codexThread(e.message); thread != "" {
			r.Out().In(thread).ExpectWork("codex", "", r.Clock)
		}
		return false
	}

	if r.Answered { // A subagent's report wakes its parent with a prompt that is not written down.
		r.StartTurn(emit.Turn{ID: emit.ID(e.id, emit.TimeID(r.Clock), "turn"), Start: m.began})
	}
	r.Answered = m.stop == "stop"
	hasFailed := m.stop == "error" || m.stop == "aborted"
	if isUnbilled && !hasFailed { // Some providers are not asked for their counts.
		r.Out().UnknownUsage(emit.Unknown{ID: emit.ID(e.id, emit.TimeID(r.Clock)), At: r.Clock, Unrecorded: true})
	}
	return true
}

// isDeliveryNote reports whether OpenClaw, and no model, wrote a response.
func isDeliveryNote(value rawjson.Value, m *message) bool {
	return m.provider == openClaw || m.model == "delivery-mirror" || m.model == "gateway-injected" ||
		value.Get("openclawDeliveryMirror").Exists()
}

// isMirrored reports whether a message is marked as a copy from another CLI's session.
func isMirrored(value rawjson.Value) bool {
	marks := value.Get("__openclaw")
	return marks.Get("mirrorOrigin").Text() != "" || marks.Get("mirrorIdentity").Text() != "" || codexThread(value) != ""
}

// codexThread is the session of Codex that a message was copied from, if it says.
func codexThread(value rawjson.Value) string {
	rest, isCodexs := strings.CutPrefix(value.Get("idempotencyKey").Text(), "codex-app-server:")
	if !isCodexs {
		return ""
	}
	thread, _, _ := strings.Cut(rest, ":")
	return thread
}

// otherCLIs are the CLIs whose own files hmz reads, by OpenClaw's names for them.
// Of any other CLI, OpenClaw's account is the only one, and so it counts.
var otherCLIs = map[string]string{
	"claude-cli": "claude", "codex-cli": "codex", "codex": "codex", "google-gemini-cli": "gemini",
}

func isFromOtherCLI(value rawjson.Value, m *message) bool {
	// Gemini CLI's name also stands for its API, which OpenClaw may call by itself.
	isDirect := otherCLIs[m.provider] == "gemini" && !value.Get("api").Is("cli")
	return otherCLIs[m.provider] != "" && !isDirect
}

const (
	askTool      = "ask_user"
	dispatchTool = "tool_call" // It calls any tool that the model was not told of at first.
)

// unwrapCall returns the call that a call of dispatchTool stands for, and any other as it is.
func unwrapCall(name string, arguments rawjson.Value) (string, rawjson.Value) {
	id := arguments.Get("id").Text()
	if name != dispatchTool || id == "" {
		return name, arguments
	}
	return id[strings.LastIndexByte(id, ':')+1:], arguments.Get("args")
}

// clawResult reads what the results of OpenClaw's own tools mean.
func (r *parser) clawResult(c call, m *message) {
	details := m.details
	if details.Get("tool").IsObject() {
		details = details.Get("result.details")
	}
	m.failed = m.failed || details.Get("status").Is("error") || c.Name == "exec" && details.Get("exitCode").Int() != 0

	switch c.Name {
	case askTool:
		r.Out().Wait(emit.Wait{Cause: c.Key, End: cmp.Or(m.began, r.Clock)})
	case "sessions_spawn":
		if child := r.sessionOf(details.Get("childSessionKey").Text(), r.Clock); child != "" {
			r.Out().Session(emit.Session{ID: child, Parent: r.Session, Call: c.Key, Background: true})
		}
	}
}
