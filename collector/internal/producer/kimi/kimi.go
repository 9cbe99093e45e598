// Package kimi reads the sessions of Kimi Code, wire protocols 1.4 and 1.5.
package kimi

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

const mainAgent = "main"

// Producer is Kimi Code.
var Producer = producer.Producer{
	Name:    "kimi",
	Resume:  "kimi --session ",
	Sources: []*producer.Source{wires, states},
}

// wires are the logs of a session's agents, one each.
var wires = &producer.Source{
	Name:    "Kimi Code",
	Version: 3,
	Roots:   roots,
	Recognises: func(_ string, record rawjson.Value) bool {
		switch record.Get("type").Text() {
		case "metadata":
			return record.Get("protocol_version").Exists() && record.Get("created_at").Exists()
		case "turn.prompt", "usage.record", "context.append_loop_event":
			return record.Get("time").Exists()
		}
		return false
	},
	NewParser: func(path string) producer.Parser { return &parser{path: path} },
}

// states are the files that describe a session.
var states = &producer.Source{
	Name:    "Kimi Code session details",
	Version: 2,
	Recognises: func(path string, record rawjson.Value) bool {
		return strings.HasSuffix(path, "state.json") && record.Get("agents").IsObject() && record.Get("createdAt").Exists()
	},
	NewParser: func(path string) producer.Parser { return &stateParser{path} },
}

func roots(home producer.Home) []producer.Root {
	return []producer.Root{{
		Folder: filepath.Join(home.Or("KIMI_CODE_HOME", ".kimi-code"), "sessions"),
		Wants: func(within string, isFolder bool) bool {
			if isFolder {
				isOfAgents := path.Base(within) == "agents" || path.Base(path.Dir(within)) == "agents"
				return strings.Count(within, "/") < 2 || isOfAgents
			}
			return isWire(path.Base(within)) || path.Base(within) == "state.json"
		},
	}}
}

// isWire reports whether a file is named like a wire, of this protocol or a later one.
func isWire(name string) bool {
	return strings.HasPrefix(name, "wire.") && strings.Contains(name, ".jsonl")
}

// sessionOf names an agent's conversation. Agent ids repeat in every session.
func sessionOf(root, agent string) string {
	if agent == mainAgent || root == "" {
		return root
	}
	return root + "/" + agent
}

type stateParser struct{ path string }

func (s *stateParser) Parse(record rawjson.Value, w emit.Writer) {
	folder := filepath.Dir(producer.Resolve(s.path)) // A file's real place says whose it is.
	root := filepath.Base(folder)
	origin := record.Get("forkedFrom").Text()
	workspace := cmp.Or(record.Get("cwd").Text(), record.Get("workDir").Text())
	if workspace == "" {
		index := filepath.Join(producer.Ancestor(folder, 3), "session_index.jsonl")
		workspace = producer.First(index, "sessionId", root).Get("workDir").Text()
	}
	w.Session(emit.Session{
		ID:         root,
		ForkedFrom: origin,
		Title:      record.Get("title").Text(),
		Start:      producer.Time(record.Get("createdAt")),
		Updated:    producer.Time(record.Get("updatedAt")),
		Labels:     model.Labels{Workspace: workspace},
	})

	for id, agent := range record.Get("agents").Members() {
		if id == mainAgent {
			continue
		}
		parent := cmp.Or(agent.Get("labels.parentAgentId").Text(), agent.Get("parentAgentId").Text(), mainAgent)
		w.Session(emit.Session{
			ID:         sessionOf(root, id),
			Parent:     sessionOf(root, parent),
			ForkedFrom: sessionOf(origin, id),
			Title:      agent.Get("swarmItem").Text(),
		})
	}
}
