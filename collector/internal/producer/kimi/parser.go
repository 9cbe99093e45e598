package kimi

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A parser reads one agent's wire. Its IDs leave out the session, so that the
// copies in a fork are known even if they were read before the fork was marked.
type parser struct {
	producer.Thread
	path      string
	Root      string `json:"Root"`
	Agent     string `json:"Agent"`
	Markers   int    `json:"Markers"`   // The marks of a fork that lie ahead. All before the last is a copy.
	EndsTurns bool   `json:"EndsTurns"` // Its protocol writes down the end of each turn.

	// When an ID was last made, and how many were made then.
	Keyed model.Time `json:"Keyed"`
	Keys  int64      `json:"Keys"`

	Busy    bool       `json:"Busy"`
	TurnID  string     `json:"TurnID"`
	Steer   string     `json:"Steer"` // The ID of the latest prompt that seemed to join the turn.
	Steered model.Time `json:"Steered"`

	Provider   string            `json:"Provider"`
	Model      string            `json:"Model"`
	Effort     string            `json:"Effort"`
	Step       step              `json:"Step"`
	Compaction compaction        `json:"Compaction"`
	Calls      []call            `json:"Calls,omitempty"` // Those without a result.
	Waits      map[string]string `json:"Waits,omitempty"` // The IDs of the open ones, by their interactions' ids.
}

// A line is the fields of a record, read in one pass since records are large.
type line struct {
	rawjson.Value
	kind         string
	event, input rawjson.Value
}

func (r *parser) Parse(record rawjson.Value, w emit.Writer) {
	l := line{Value: record}
	var at model.Time
	for key, value := range record.Fields() {
		switch key {
		case "type":
			l.kind = value.Text()
		case "time", "created_at":
			at = producer.Time(value)
		case "event":
			l.event = value
		case "input":
			l.input = value
		}
	}
	r.Advance(at, w)
	if r.Session == "" {
		r.open()
	}
	if l.kind == "metadata" {
		protocol := record.Get("protocol_version")
		w.CLIVersion("protocol " + protocol.String()) // No file has the program's own.
		r.EndsTurns = protocol.Float() >= 1.5
	}
	if l.kind == "config.update" || l.kind == "profile.bind" {
		r.configure(record)
	} else if r.Markers > 0 {
		r.Mute()
	}
	r.read(&l)
}

// Redact implements producer.Redacter.
func (r *parser) Redact() {
	r.Step.Action = ""
	for i := range r.Calls {
		r.Calls[i].Title = ""
	}
}

// open finds whose wire this is. One that was taken out of its folder is a session of its own.
func (r *parser) open() {
	path := producer.Resolve(r.path)
	folder := producer.Ancestor(path, 3)
	mayBeFork := true
	r.Root = filepath.Base(folder)
	r.Agent = filepath.Base(filepath.Dir(path))
	if !isWire(filepath.Base(path)) || filepath.Base(producer.Ancestor(path, 2)) != "agents" {
		r.Root = producer.Stem(path) + "-" + strconv.FormatInt(producer.UnixMilli(r.Clock), 10)
		r.Agent = mainAgent
	} else {
		for state := range producer.Scan(filepath.Join(folder, "state.json")) {
			mayBeFork = state.Get("forkedFrom").Text() != ""
		}
	}
	r.Session = sessionOf(r.Root, r.Agent)
	session := emit.Session{Start: r.Clock, Labels: model.Labels{CLI: "kimi"}}
	if r.Agent != mainAgent {
		session.Parent = r.Root
	}
	r.Out().SessionHint(session)
	if mayBeFork {
		for later := range producer.Scan(path) {
			if later.Get("type").Is("forked") {
				r.Markers++
			}
		}
	}
}

func (r *parser) configure(record rawjson.Value) {
	if alias := record.Get("modelAlias").Text(); alias != "" {
		r.Provider = ""
		r.Model = alias
	}
	r.setEffort(record)

	workspace := cmp.Or(record.Get("cwd").Text(), record.Get("environmentDisclosure.cwd").Text())
	session := emit.Session{Updated: r.Clock, Labels: model.Labels{Workspace: workspace}}
	if r.Agent != mainAgent {
		session.Type = record.Get("profileName").Text()
	}
	if session.Type != "" || workspace != "" {
		r.Out().SessionHint(session)
	}
}

func (r *parser) setEffort(record rawjson.Value) {
	r.Effort = cmp.Or(record.Get("thinkingEffort").Text(), r.Effort)
	if r.Effort == "on" || r.Effort == "off" {
		r.Effort = "" // The model has no levels.
	}
}

// newID names a thing by its time, which a rewrite of the wire leaves alone.
func (r *parser) newID(what string) string {
	r.Keys++
	if r.Clock > r.Keyed {
		r.Keyed = r.Clock
		r.Keys = 0
	}
	return emit.ID(r.Agent, what, emit.TimeID(r.Clock), strconv.FormatInt(r.Keys, 36))
}

var turnStatus = map[string]string{
	"cancelled": model.StatusInterrupted,
	"failed":    model.StatusFailed,
	"blocked":   model.StatusFailed,
}

func (r *parser) read(l *line) {
	switch l.kind {
	case "agent.message.appended", "subagent.completed": // They repeat the usage of steps.
		r.Out().KnownUsage()
	case "subagent.spawned":
		r.spawned(l.Value)
	case "interaction.request":
		r.ask(l.Value)
	case "interaction.resolved":
		r.resolve(l.Get("id").Text())
	case "turn.step.retrying":
		r.Out().Request(emit.Request{ID: r.attempt().ID, Failed: true, Error: l.Get("errorMessage").Text()})
	case "forked":
		r.Markers--
		r.Turn = ""
		r.Busy = false
		r.Step = step{}
		r.Calls = nil
		r.Waits = nil
	case "turn.prompt", "turn.steer":
		text := producer.Text(l.input)
		origin := l.Get("origin")
		if l.kind == "turn.prompt" || !r.Busy {
			r.beginTurn(emit.Turn{Prompt: text, Start: r.Clock})
		} else {
			r.steer(text)
		}
		r.promptOrigin(origin)
	case "turn.cancel":
		if r.Busy && l.Get("target").Text() != "queued" {
			r.endTurn(model.StatusInterrupted, "")
		}
	case "turn.ended":
		r.endTurn(turnStatus[l.Get("reason").Text()], cmp.Or(l.Get("error.message").Text(), l.Get("error").Text()))
	case "llm.request":
		r.send(l.Value)
	case "context.append_loop_event":
		r.loopEvent(l.event)
	case "usage.record":
		r.usageRecord(l.Value)
	case "permission.record_approval_result":
		r.Step.Asked = l.Get("toolName").Text()
		r.Step.Action = emit.Excerpt(l.Get("action").Text())
		r.Step.Decided = r.Clock
	case "context.apply_compaction":
		r.Compacted(r.newID("event"), l.Get("summary").Text())
	case "tools.update_store":
		if l.Get("key").Is("todo") {
			r.SetTodos(r.newID("todos"), emit.ReadTodoList(l.Get("value").List(), "title"))
		}
	case "task.terminated":
		r.endTask(l.Get("info"))
	default:
		if stage, ok := strings.CutPrefix(l.kind, "full_compaction."); ok {
			r.compact(stage)
		}
	}
}

// steer reads a prompt that comes while the agent is busy. Its ID is not from newID, since that
// would change the IDs of what follows in the same millisecond.
func (r *parser) steer(text string) {
	r.Steer = emit.ID(r.Agent, "steer", emit.TimeID(r.Clock), strconv.FormatUint(xxhash.Sum64String(text), 36))
	r.Steered = r.Clock
	r.Out().LaterPrompt(r.Steer, r.Clock, text)
}

func (r *parser) beginTurn(turn emit.Turn) {
	r.abandon(r.Step.Sent, "")
	turn.ID = r.newID("turn")
	turn.Model = r.Model
	turn.Effort = r.Effort
	r.StartTurn(turn)
	r.Busy = true
	r.TurnID = ""
	r.Steer = ""
	r.Steered = 0
}

func (r *parser) endTurn(status, failure string) {
	if status == model.StatusFailed {
		failure = cmp.Or(failure, "the turn failed")
	}
	r.abandon(r.Clock, failure)
	r.EndTurn(status)
	r.Busy = false
}
