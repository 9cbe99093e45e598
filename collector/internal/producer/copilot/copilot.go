// Package copilot reads GitHub Copilot: the events and the usage table of its CLI, and the
// telemetry of both the CLI and Copilot Chat in VS Code.
//
// These sources share no ID that can be relied on, since a provider of the user's own may reuse its
// IDs. Their reports are paired instead, which happens within a session. Telemetry does not say which
// subagent made a call, so every source states requests and tool calls in the top-level session.
// Their parent, a subagent's turn, then makes them that subagent's.
package copilot

import (
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/producer/hooks"

	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

const (
	cli = "copilot"
	// seller is the provider of the requests that GitHub bills.
	seller = "github-copilot"
)

// Producer is GitHub Copilot.
var Producer = producer.Producer{
	Name:    cli,
	Hooks:   hooks.Source(hooks.Dialect{Name: "Copilot CLI hooks", CLI: "copilot"}),
	Resume:  "copilot --resume=",
	Sources: []*producer.Source{events, usageTable},
	Dialect: otlp.Dialect{Span: span, Log: isOurs, Point: isOurs},
}

// events are the logs of the CLI's sessions.
var events = &producer.Source{
	Name:    "Copilot CLI",
	Version: 2,
	Roots: func(home producer.Home) []producer.Root {
		return []producer.Root{{Folder: filepath.Join(homeOf(home), "session-state"), Wants: isEventsPath}}
	},
	Recognises: func(_ string, record rawjson.Value) bool {
		switch record.Get("type").Text() {
		case "session.start", "session.resume", "user.message", "assistant.turn_start":
			return record.Get("data").IsObject() && record.Get("timestamp").Exists()
		}
		return false
	},
	NewParser: func(path string) producer.Parser { return &parser{path: path} },
}

func homeOf(home producer.Home) string { return home.Or("COPILOT_HOME", ".copilot") }

// isEventsPath picks ID/events.jsonl, and the ID.jsonl of early versions.
func isEventsPath(within string, isFolder bool) bool {
	session, name, isNested := strings.Cut(within, "/")
	switch {
	case isFolder:
		return !isNested && !strings.HasPrefix(session, ".")
	case isNested:
		return name == "events.jsonl"
	}
	return strings.HasSuffix(within, ".jsonl")
}

// locate returns the session that a file of events is named for, and the home that it is in.
func locate(path string) (session, home string) {
	if producer.Stem(path) == "events" {
		return filepath.Base(filepath.Dir(path)), producer.Ancestor(path, 3)
	}
	return producer.Stem(path), producer.Ancestor(path, 2)
}

// costOf converts billionths of an AI credit, which is a cent.
func costOf(nanoCredits float64) model.Money { return model.Dollars(nanoCredits / 1e11) }

// sellerIf is GitHub if something shows that it served a request, and else unknown.
func sellerIf(shown bool) string {
	if shown {
		return seller
	}
	return ""
}
