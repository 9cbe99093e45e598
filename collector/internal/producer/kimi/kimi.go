// Package kimi reads the sessions of Kimi Code, wire protocols 1.4 and 1.5.
package kimi

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/thread"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

const mainAgent = "main"

// Formats are the files that it writes: each agent's wire, and each session's state.
var Formats = []*transcript.Format{{
	Name: "Kimi Code", Version: 1, Roots: roots,
	Recognises: func(_ string, record gjson.Result) bool {
		switch record.Get("type").Str {
		case "metadata":
			return record.Get("protocol_version").Exists() && record.Get("created_at").Exists()
		case "turn.prompt", "usage.record", "context.append_loop_event":
			return record.Get("time").Exists()
		}
		return false
	},
	NewReader: func(path string) transcript.Reader { return &reader{path: path} },
}, {
	Name: "Kimi Code session details", Version: 1,
	Recognises: func(path string, record gjson.Result) bool {
		return strings.HasSuffix(path, "state.json") && record.Get("agents").IsObject() && record.Get("createdAt").Exists()
	},
	NewReader: func(path string) transcript.Reader { return &state{path} },
}}

func roots(home transcript.Home) []transcript.Root {
	return []transcript.Root{{
		Folder: filepath.Join(home.Or("KIMI_CODE_HOME", ".kimi-code"), "sessions"),
		Wants: func(within string, isFolder bool) bool {
			if isFolder {
				return strings.Count(within, "/") < 2 || path.Base(within) == "agents" || path.Base(path.Dir(within)) == "agents"
			}
			return path.Base(within) == "wire.jsonl" || path.Base(within) == "state.json"
		},
	}}
}

// sessionOf names an agent's conversation. Agent ids repeat in every session.
func sessionOf(root, agent string) string {
	if agent == mainAgent || root == "" {
		return root
	}
	return root + "/" + agent
}

// resolved follows links, since a file's place says whose it is.
func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path) // Empty if the file has gone since.
	return cmp.Or(target, path)
}

type state struct{ path string }

func (s *state) Read(record gjson.Result, out *emit.Out) {
	folder := filepath.Dir(resolved(s.path))
	root := filepath.Base(folder)
	origin := record.Get("forkedFrom").Str
	workspace := cmp.Or(record.Get("cwd").Str, record.Get("workDir").Str)
	if workspace == "" {
		workspace = thread.First(filepath.Join(transcript.Up(folder, 3), "session_index.jsonl"), "sessionId", root).Get("workDir").Str
	}
	out.Add(&fact.Fact{
		Kind: fact.Session, Confidence: fact.Stated, Session: root, ForkedFrom: origin, Title: mask.Title(record.Get("title").Str),
		Start: transcript.Time(record.Get("createdAt")), Seen: transcript.Time(record.Get("updatedAt")), Labels: model.Labels{Workspace: workspace},
	})
	record.Get("agents").ForEach(func(id, agent gjson.Result) bool {
		if id.Str != mainAgent {
			above := cmp.Or(agent.Get("labels.parentAgentId").Str, agent.Get("parentAgentId").Str, mainAgent)
			out.Add(&fact.Fact{
				Kind: fact.Session, Confidence: fact.Stated, Session: sessionOf(root, id.Str), ParentSession: sessionOf(root, above),
				ForkedFrom: sessionOf(origin, id.Str), Title: mask.Title(agent.Get("swarmItem").Str),
			})
		}
		return true
	})
}
