package claude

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

// hookPayloads are the payloads that Claude Code gives its hooks. They have no time of
// their own: whoever saves them adds a timestamp to each, or keeps a file
// <name>.arrivals.tsv beside them, of line numbers and Unix milliseconds.
//
// hmz's own hook also adds an object "hmz", with the labels of hmz run and the
// actions that the hook delivered.
var hookPayloads = &producer.Source{
	Name:    "Claude Code hooks",
	Version: 1,
	Recognises: func(_ string, record rawjson.Value) bool {
		return record.Get("hook_event_name").Text() != "" && record.Get("session_id").Text() != ""
	},
	NewParser: func(path string) producer.Parser { return &hookParser{path: path} },
}

type hookParser struct {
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
	session := root
	if agent := record.Get("agent_id").Text(); agent != "" {
		session = subagent(root, agent)
	}
	tool := record.Get("tool_name").Text()
	title := emit.CallTitle(record.Get("tool_input").Raw())
	q := question{Session: session, Call: xxhash.Sum64String(tool + " " + title), At: at}

	switch record.Get("hook_event_name").Text() {
	case "SessionStart", "UserPromptSubmit":
		w.SessionHint(emit.Session{Updated: at, Labels: labelsOf(record)})
	case "PermissionRequest":
		h.Asked = append(h.Asked[max(len(h.Asked)-maxAsked, 0):], q)
		if session != root {
			w.SessionHint(emit.Session{ID: session, Parent: root})
		}
		w.In(session).Wait(emit.Wait{ID: q.id(), Tool: tool, Question: title, Start: at})
	case "PostToolUse", "PostToolUseFailure":
		// The person answered when the tool began, which may be long before it ended.
		h.answer(q, at.Add(-producer.Milliseconds(record.Get("duration_ms"))), w)
	case "Stop":
		h.Asked = slices.DeleteFunc(h.Asked, func(q question) bool { return q.Session == root })
	}

	for _, message := range record.Get("hmz.delivered").List() {
		w.Action(emit.Action{
			ID:     emit.ID("delivered", message.Get("ID").Text()),
			At:     at,
			Name:   message.Get("Verb").Text(),
			Result: "succeeded",
			Text:   message.Get("Text").Text(),
		})
	}
}

func labelsOf(payload rawjson.Value) (labels model.Labels) {
	_ = json.Unmarshal([]byte(payload.Get("hmz.labels").Raw()), &labels) // Only hmz's own hook adds them.
	labels.CLI = cli
	if payload.Get("source").Is("startup") { // Later, cwd follows the agent's cd.
		labels.Workspace = cmp.Or(labels.Workspace, payload.Get("cwd").Text())
	}
	return labels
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
