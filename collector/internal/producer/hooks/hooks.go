// Package hooks reads the payloads of the CLIs' hooks, which hmz's own hook puts in Claude Code's shape.
//
// They have no time of their own: whoever saves them adds a timestamp to each, or keeps a file
// <name>.arrivals.tsv beside them, of line numbers and Unix milliseconds.
//
// hmz's own hook also adds an object "hmz", with the labels of hmz run, what it knows of the
// session's process, and the actions that it delivered.
package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A Dialect is what is particular to one CLI's hooks.
type Dialect struct {
	Name, CLI string
	// Saved says that a file of payloads is taken for this CLI's. They do not tell whose they are.
	Saved bool
	// Subagent names a subagent's session. By default that is its own id.
	Subagent func(session, agent string) string
	// Other, if set, reads the events that only this CLI has.
	Other func(payload rawjson.Value, at model.Time, w emit.Writer)
}

// Source reads a CLI's payloads.
func Source(d Dialect) *producer.Source {
	source := &producer.Source{
		Name:      d.Name,
		Version:   2,
		NewParser: func(path string) producer.Parser { return &hookParser{dialect: d, path: path} },
	}
	if d.Saved {
		source.Recognises = func(_ string, record rawjson.Value) bool {
			return record.Get("hook_event_name").Text() != "" && record.Get("session_id").Text() != ""
		}
	}
	return source
}

type hookParser struct {
	dialect  Dialect
	path     string
	arrivals map[int64]model.Time // By line number.
	Lines    int64                `json:"Lines"`
	Asked    []question           `json:"Asked,omitempty"`
}

// A question is a request for permission that has not been seen answered.
type question struct {
	Session string     `json:"Session"`
	Call    uint64     `json:"Call"` // A hash of the tool and its title, so that no text is saved.
	At      model.Time `json:"At"`
}

func (q question) id() string { return emit.ID(q.Session, "asked", emit.TimeID(q.At)) }

// maxAsked bounds the questions remembered, since a refusal fires no hook.
const maxAsked = 64

var errNoSessionOrTime = errors.New(`a hook's payload needs its session_id, and a "timestamp" added when it is saved`)

func (h *hookParser) Parse(record rawjson.Value, w emit.Writer) {
	h.Lines++
	root := record.Get("session_id").Text()
	at := producer.Time(record.Get("timestamp"))
	if at == 0 {
		at = h.arrival()
	}
	if root == "" || at == 0 {
		w.Reject(errNoSessionOrTime)
		return
	}

	w = w.FromHook().In(root)
	session := cmp.Or(record.Get("agent_id").Text(), root)
	if session != root && h.dialect.Subagent != nil {
		session = h.dialect.Subagent(root, session)
	}
	tool := record.Get("tool_name").Text()
	input := record.Get("tool_input").Raw()
	q := question{Session: session, Call: xxhash.Sum64String(tool + " " + emit.CallTitle(input)), At: at}

	switch record.Get("hook_event_name").Text() {
	case "SessionStart", "UserPromptSubmit":
		w.SessionHint(h.sessionOf(record, at))
	case "SessionEnd":
		w.SessionHint(emit.Session{Exited: at})
	case "PermissionRequest":
		h.Asked = append(h.Asked[max(len(h.Asked)-maxAsked, 0):], q)
		if session != root && h.dialect.Subagent != nil {
			w.SessionHint(emit.Session{ID: session, Parent: root})
		}
		w.In(session).Wait(emit.Wait{ID: q.id(), Tool: tool, Input: input, Start: at})
	case "PermissionAnswered":
		q.At = producer.Time(record.Get("hmz.asked"))
		w.In(session).Wait(emit.Wait{ID: q.id(), End: max(at, q.At)})
	case "PostToolUse", "PostToolUseFailure":
		// The person answered when the tool began, which may be long before it ended.
		h.answer(q, at.Add(-producer.Milliseconds(record.Get("duration_ms"))), w)
	case "Stop":
		h.Asked = slices.DeleteFunc(h.Asked, func(q question) bool { return q.Session == root })
	default:
		if h.dialect.Other != nil {
			h.dialect.Other(record, at, w)
		}
	}

	for _, message := range record.Get("hmz.delivered").List() {
		w.In(session).Action(emit.Action{
			ID:     emit.ID("delivered", message.Get("ID").Text()),
			At:     at,
			Name:   message.Get("Verb").Text(),
			Result: "succeeded",
			Text:   message.Get("Text").Text(),
			By:     message.Get("By").Text(),
		})
	}
}

func (h *hookParser) sessionOf(payload rawjson.Value, at model.Time) emit.Session {
	s := emit.Session{Updated: at, Watched: payload.Get("hmz.watched").Bool(), Parent: payload.Get("hmz.parent").Text()}
	_ = json.Unmarshal([]byte(payload.Get("hmz.labels").Raw()), &s.Labels) // Only hmz's own hook adds them.
	s.Labels.CLI = h.dialect.CLI
	if payload.Get("source").Is("startup") { // Later, cwd follows the agent's cd.
		s.Labels.Workspace = cmp.Or(s.Labels.Workspace, payload.Get("cwd").Text())
	}
	if s.Parent != "" {
		s.Type = h.dialect.CLI
		s.Background = true // A shell may leave it running.
	}
	return s
}

// answer ends the wait for the latest question about the same call.
func (h *hookParser) answer(same question, at model.Time, w emit.Writer) {
	for i, q := range slices.Backward(h.Asked) {
		if q.Session == same.Session && q.Call == same.Call {
			w.In(q.Session).Wait(emit.Wait{ID: q.id(), End: max(at, q.At)})
			h.Asked = slices.Delete(h.Asked, i, i+1)
			return
		}
	}
}

// arrival is the time of the current line in the table beside the file, or zero.
func (h *hookParser) arrival() model.Time {
	if h.arrivals == nil && h.path != "" {
		h.arrivals = map[int64]model.Time{}
		path := filepath.Join(filepath.Dir(h.path), producer.Stem(h.path)+".arrivals.tsv")
		table, _ := os.ReadFile(path) // Without it, lines are rejected.
		for row := range strings.Lines(string(table)) {
			if cells := strings.Fields(row); len(cells) == 2 {
				h.arrivals[rawjson.Parse(cells[0]).Int()] = producer.Time(rawjson.Parse(cells[1]))
			}
		}
	}
	return h.arrivals[h.Lines]
}
