package kimi

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/thread"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A reader reads one agent's wire. Its keys leave out the session, so that the
// copies in a fork are known even if they were read before the fork was marked.
type reader struct {
	thread.Thread
	path    string
	Root    string `json:"Root"`
	Agent   string `json:"Agent"`
	Markers int    `json:"Markers"` // The marks of a fork that lie ahead. All before the last is a copy.
	// When a key was last made, and how many were made then.
	Keyed int64 `json:"Keyed"`
	Keys  int64 `json:"Keys"`

	Busy    bool   `json:"Busy"`
	TurnID  string `json:"TurnID"`
	Steer   string `json:"Steer"` // The latest text that seemed to join the turn.
	Steered int64  `json:"Steered"`

	Provider   string          `json:"Provider"`
	Model      string          `json:"Model"`
	Effort     string          `json:"Effort"`
	Step       step            `json:"Step"`
	Compaction compaction      `json:"Compaction"`
	Calls      map[string]call `json:"Calls,omitempty"` // Those without a result.
}

// A line is the fields of a record, read in one pass since records are large.
type line struct {
	gjson.Result
	kind         string
	event, input gjson.Result
}

func (r *reader) Read(record gjson.Result, out *emit.Out) {
	l := line{Result: record}
	var at int64
	record.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			l.kind = value.Str
		case "time", "created_at":
			at = transcript.Time(value)
		case "event":
			l.event = value
		case "input":
			l.input = value
		}
		return true
	})
	r.Advance(at, out)
	if r.Session == "" {
		r.open()
	}
	if l.kind == "config.update" || l.kind == "profile.bind" {
		r.configure(record)
	} else if r.Markers > 0 {
		r.Advance(at, nil)
	}
	r.read(&l)
}

// Forget implements transcript.Forgetter.
func (r *reader) Forget() {
	r.Steer = ""
	r.Step.Action = ""
	for id, c := range r.Calls {
		c.Title = ""
		r.Calls[id] = c
	}
}

// open finds whose wire this is. One that was taken out of its folder is a session of its own.
func (r *reader) open() {
	path := resolved(r.path)
	folder := transcript.Up(path, 3)
	mayBeFork := true
	r.Root = filepath.Base(folder)
	r.Agent = filepath.Base(filepath.Dir(path))
	if transcript.Stem(path) != "wire" || filepath.Base(transcript.Up(path, 2)) != "agents" {
		r.Root = transcript.Stem(path) + "-" + strconv.FormatInt(r.Clock/1e6, 10)
		r.Agent = mainAgent
	} else {
		for state := range thread.Scan(filepath.Join(folder, "state.json")) {
			mayBeFork = state.Get("forkedFrom").Str != ""
		}
	}
	r.Session = sessionOf(r.Root, r.Agent)
	f := fact.Fact{Start: r.Clock, Labels: model.Labels{CLI: "kimi"}}
	if r.Agent != mainAgent {
		f.ParentSession = r.Root
	}
	r.Describe(f)
	if mayBeFork {
		for later := range thread.Scan(path) {
			if later.Get("type").Str == "forked" {
				r.Markers++
			}
		}
	}
}

func (r *reader) configure(record gjson.Result) {
	if alias := record.Get("modelAlias").Str; alias != "" {
		r.Provider = ""
		r.Model = alias
	}
	r.setEffort(record)
	f := fact.Fact{Seen: r.Clock, Labels: model.Labels{Workspace: cmp.Or(record.Get("cwd").Str, record.Get("environmentDisclosure.cwd").Str)}}
	if r.Agent != mainAgent {
		f.Name = record.Get("profileName").Str
	}
	if f.Name != "" || f.Workspace != "" {
		r.Describe(f)
	}
}

func (r *reader) setEffort(record gjson.Result) {
	r.Effort = cmp.Or(record.Get("thinkingEffort").Str, r.Effort)
	if r.Effort == "on" || r.Effort == "off" {
		r.Effort = "" // The model has no levels.
	}
}

// newKey names a thing by its time, which a rewrite of the wire leaves alone.
func (r *reader) newKey(what string) string {
	r.Keys++
	if r.Clock > r.Keyed {
		r.Keyed = r.Clock
		r.Keys = 0
	}
	return r.Agent + " " + what + " " + strconv.FormatInt(r.Clock, 36) + " " + strconv.FormatInt(r.Keys, 36)
}

var turnStatus = map[string]string{"cancelled": model.StatusInterrupted, "failed": model.StatusFailed, "blocked": model.StatusFailed}

func (r *reader) read(l *line) {
	switch l.kind {
	case "forked":
		r.Markers -= 1
		r.Turn = ""
		r.Busy = false
		r.Step = step{}
		r.Calls = nil
	case "turn.prompt", "turn.steer":
		text := emit.Text(l.input)
		origin := l.Get("origin")
		if l.kind == "turn.prompt" || !r.Busy {
			r.beginTurn(text, r.Clock)
		} else {
			r.Steer = mask.Title(text)
			r.Steered = r.Clock
		}
		r.woken(origin)
	case "turn.cancel":
		if r.Busy && l.Get("target").Str != "queued" {
			r.endTurn(model.StatusInterrupted, "")
		}
	case "turn.ended":
		r.endTurn(turnStatus[l.Get("reason").Str], cmp.Or(l.Get("error.message").Str, l.Get("error").Str))
	case "llm.request":
		r.send(l.Result)
	case "context.append_loop_event":
		r.loop(l.event)
	case "usage.record":
		r.record(l.Result)
	case "permission.record_approval_result":
		r.Step.Asked = l.Get("toolName").Str
		r.Step.Action = mask.Title(l.Get("action").Str)
		r.Step.Decided = r.Clock
	case "context.apply_compaction":
		r.Compacted(r.newKey("event"), l.Get("summary").Str)
	case "tools.update_store":
		if l.Get("key").Str == "todo" {
			f := r.Fact(fact.Todos, r.newKey("todos"))
			emit.TodoList(&f, l.Get("value").Array(), "title")
			r.Add(&f)
		}
	case "task.terminated":
		r.endTask(l.Get("info"))
	default:
		if stage, ok := strings.CutPrefix(l.kind, "full_compaction."); ok {
			r.compact(stage)
		}
	}
}

func (r *reader) beginTurn(prompt string, at int64) {
	r.abandon(r.Step.Sent, "")
	f := r.Begin(r.newKey("turn"), prompt)
	f.Start = at
	f.Model = r.Model
	f.Effort = r.Effort
	r.Add(&f)
	r.Busy = true
	r.TurnID = ""
	r.Steer = ""
	r.Steered = 0
}

func (r *reader) endTurn(status, failure string) {
	if status == model.StatusFailed {
		failure = cmp.Or(failure, "the turn failed")
	}
	r.abandon(r.Clock, failure)
	r.End(r.Clock, status)
	r.Busy = false
}
