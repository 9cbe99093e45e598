package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
)

// Hooks are the payloads that Claude Code gives its hooks. They have no time of
// their own: whoever saves them adds a timestamp to each, or keeps a file
// <name>.arrivals.tsv beside them, of line numbers and Unix milliseconds.
//
// hmz's own hook also adds an object "hmz", with the labels of hmz run and the
// actions that the hook delivered.
var Hooks = transcript.Format{
	Name: "Claude Code hooks", Version: 1,
	Recognises: func(_ string, record gjson.Result) bool {
		return record.Get("hook_event_name").Str != "" && record.Get("session_id").Str != ""
	},
	NewReader: func(path string) transcript.Reader { return &hooks{path: path} },
}

type hooks struct {
	path     string
	arrivals map[int64]int64
	Lines    int64      `json:"Lines"`
	Asked    []question `json:"Asked,omitempty"`
}

// A question is a request for permission that has not been seen answered.
type question struct {
	Session string `json:"Session"`
	Call    uint64 `json:"Call"` // A hash of the tool and its title, so that no text is saved.
	At      int64  `json:"At"`
}

func (q question) key() string { return q.Session + " asked " + strconv.FormatInt(q.At, 36) }

// maxAsked bounds the questions remembered, since a refusal fires no hook.
const maxAsked = 64

func (h *hooks) Read(record gjson.Result, out *emit.Out) {
	h.Lines++
	out.Source = fact.FromHook
	root := record.Get("session_id").Str
	at := transcript.Time(record.Get("timestamp"))
	if at == 0 {
		at = h.arrival()
	}
	if root == "" || at == 0 {
		out.Refusal = errors.New(`a hook's payload needs its session_id, and a "timestamp" added when it is saved`)
		return
	}
	session := root
	if agent := record.Get("agent_id").Str; agent != "" {
		session = subagent(root, agent)
	}
	var call fact.Fact
	emit.Call(&call, record.Get("tool_name").Str, record.Get("tool_input").Raw)
	callHash := xxhash.Sum64String(call.Name + " " + call.Title)
	switch record.Get("hook_event_name").Str {
	case "SessionStart", "UserPromptSubmit":
		f := fact.Fact{Kind: fact.Session, Session: root, Seen: at}
		_ = json.Unmarshal([]byte(record.Get("hmz.labels").Raw), &f.Labels) // Only hmz's own hook adds them.
		f.CLI = cli
		if record.Get("source").Str == "startup" { // Later, cwd follows the agent's cd.
			f.Workspace = cmp.Or(f.Workspace, record.Get("cwd").Str)
		}
		out.Add(&f)
	case "PermissionRequest":
		q := question{session, callHash, at}
		h.Asked = append(h.Asked[max(len(h.Asked)-maxAsked, 0):], q)
		if session != root {
			out.Add(&fact.Fact{Kind: fact.Session, Session: session, ParentSession: root})
		}
		out.Add(&fact.Fact{Kind: fact.Wait, Confidence: fact.Stated, Key: q.key(), Session: session, Name: call.Name, Title: call.Title, Start: at})
	case "PostToolUse", "PostToolUseFailure":
		// The person answered when the tool began, which may be long before it ended.
		for i, q := range slices.Backward(h.Asked) {
			if q.Session == session && q.Call == callHash {
				answered := max(at-transcript.Milliseconds(record.Get("duration_ms")), q.At)
				out.Add(&fact.Fact{Kind: fact.Wait, Confidence: fact.Stated, Key: q.key(), Session: session, End: answered})
				h.Asked = slices.Delete(h.Asked, i, i+1)
				break
			}
		}
	case "Stop":
		h.Asked = slices.DeleteFunc(h.Asked, func(q question) bool { return q.Session == root })
	}
	for _, letter := range record.Get("hmz.delivered").Array() {
		f := fact.Action(letter.Get("Verb").Str, "succeeded", letter.Get("Text").Str, "")
		f.Key = "delivered " + letter.Get("ID").Str
		f.Session = root
		f.Start = at
		f.End = at
		out.Add(&f)
	}
}

func (h *hooks) arrival() int64 {
	if h.arrivals == nil && h.path != "" {
		h.arrivals = map[int64]int64{}
		table, _ := os.ReadFile(filepath.Join(filepath.Dir(h.path), transcript.Stem(h.path)+".arrivals.tsv")) // Without it, lines are refused.
		for row := range strings.Lines(string(table)) {
			if cells := strings.Fields(row); len(cells) == 2 {
				h.arrivals[gjson.Parse(cells[0]).Int()] = transcript.Time(gjson.Parse(cells[1]))
			}
		}
	}
	return h.arrivals[h.Lines]
}
