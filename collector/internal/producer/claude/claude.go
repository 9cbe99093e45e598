// Package claude reads Claude Code: its transcripts, its telemetry and its hooks.
package claude

import (
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/producer/hooks"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

const cli = "claude"

// Producer is Claude Code.
var Producer = producer.Producer{
	Name:    cli,
	Resume:  "claude --resume ",
	Sources: []*producer.Source{transcripts, subagentDetails},
	// Its records say in their own names that they are Claude Code's. Other dialects go by the
	// service's name, which Claude Code may have inherited from the agent that launched it.
	Dialect: otlp.Dialect{Span: span, Log: event, Point: point, Priority: 1},
	Hooks:   hooks.Source(hooks.Dialect{Name: "Claude Code hooks", CLI: cli, Saved: true, Subagent: subagent, Other: statusLine}),
}

// transcripts are the logs of sessions and subagents.
var transcripts = &producer.Source{
	Name:    "Claude Code",
	Version: 5,
	Roots:   roots,
	Recognises: func(_ string, record rawjson.Value) bool {
		switch record.Get("type").Text() {
		case "user", "assistant":
			message := record.Get("message")
			return message.IsObject() && !message.Field("parts").Exists() // Qwen Code has parts, in the same envelope.
		case "queue-operation", "file-history-snapshot", "summary", "permission-mode", "last-prompt", "attachment":
			return record.Get("sessionId").Exists() || record.Get("leafUuid").Exists() || record.Get("snapshot").Exists()
		}
		return false
	},
	NewParser: func(path string) producer.Parser {
		return &parser{path: path, name: producer.Stem(path), folder: sessionFolder(path), Threads: map[string]*thread{}}
	},
}

// subagentDetails are the files that describe a subagent beside its transcript.
var subagentDetails = &producer.Source{
	Name:    "Claude Code subagent details",
	Version: 1,
	Recognises: func(path string, record rawjson.Value) bool {
		return strings.HasSuffix(path, ".meta.json") && record.Get("agentType").Exists() && sessionFolder(path) != ""
	},
	NewParser: func(path string) producer.Parser { return &detailsParser{path} },
}

// subagent names a subagent's session. Agent ids alone can be as short as 7 digits.
func subagent(session, agent string) string { return session + "/" + agent }

// sessionFolder is the session that a file below <session>/subagents belongs to.
func sessionFolder(path string) string {
	path = filepath.ToSlash(path)
	i := strings.LastIndex(path, "/subagents/")
	if i < 0 {
		return ""
	}
	return filepath.Base(path[:i])
}

type detailsParser struct{ path string }

func (d *detailsParser) Parse(record rawjson.Value, w emit.Writer) {
	root := sessionFolder(d.path)
	agent := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(d.path), "agent-"), ".meta.json")
	parent := root
	if parentAgent := record.Get("parentAgentId").Text(); parentAgent != "" {
		parent = subagent(root, parentAgent)
	}

	w.SessionDetails(emit.Session{
		ID:         subagent(root, agent),
		Parent:     parent,
		Call:       record.Get("toolUseId").Text(),
		Type:       record.Get("agentType").Text(),
		Title:      record.Get("description").Text(),
		Background: record.Get("requestShape").Is("background"),
	})
}

// turnOf describes a turn by its prompt. Its title is what lies within Claude Code's own framing.
func turnOf(prompt string) emit.Turn {
	turn := emit.Turn{Prompt: unlessRedacted(prompt)}
	switch {
	case strings.HasPrefix(prompt, "<command-"):
		turn.Title = new(tag(prompt, "command-name") + " " + tag(prompt, "command-args"))
	case strings.HasPrefix(prompt, "<task-notification>"):
		turn.Title = new(tag(prompt, "summary"))
	case strings.HasPrefix(prompt, "<teammate-message"):
		_, message, _ := strings.Cut(prompt, ">")
		message, _, _ = strings.Cut(message, "</teammate-message>")
		turn.Title = &message
	case producer.HasAnyPrefix(prompt, "[Workflow harness", "The coordinator sent a message"):
		if _, task, framed := strings.Cut(prompt, ":\n"); framed {
			task, _, _ = strings.Cut(task, "\n\nAddress this before")
			turn.Title = new(task)
		}
	}
	return turn
}

// purposeOf names the side request that a query source stands for, if it is one.
func purposeOf(source string) string {
	switch {
	case source == "" || source == "sdk" || source == "main" || source == "subagent",
		producer.HasAnyPrefix(source, "repl_main_thread", "agent:", "agent."):
		return ""
	case source == "compact":
		return emit.PurposeCompaction
	case source == "prompt_suggestion":
		return "suggestion"
	case source == "agent_summary":
		return "summary"
	case source == "rename_generate_name", strings.HasSuffix(source, "_title"):
		return "title"
	}
	return source
}

func tierOf(speed, serviceTier string) string {
	if speed == "fast" {
		return speed
	}
	if serviceTier == "standard" {
		return ""
	}
	return serviceTier
}
