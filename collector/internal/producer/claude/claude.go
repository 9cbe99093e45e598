// Package claude reads Claude Code: its transcripts, its telemetry and its hooks.
package claude

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

const cli = "claude"

// Producer is Claude Code.
var Producer = producer.Producer{
	Name:    cli,
	Sources: []*producer.Source{transcripts, subagentDetails},
	// Its records say in their own names that they are Claude Code's. Other dialects go by the
	// service's name, which Claude Code may have inherited from the agent that launched it.
	Dialect: otlp.Dialect{Span: span, Log: event, Point: point, Priority: 1},
	Hooks:   hookPayloads,
}

// transcripts are the logs of sessions and subagents.
var transcripts = &producer.Source{
	Name:    "Claude Code",
	Version: 2,
	Roots:   roots,
	Recognises: func(_ string, record rawjson.Value) bool {
		switch record.Get("type").Text() {
		case "user", "assistant":
			return record.Get("message").IsObject()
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

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

func roots(home producer.Home) (all []producer.Root) {
	homes := []string{
		home.Or("CLAUDE_CONFIG_DIR", ".claude"),
		filepath.Join(home.Or("XDG_CONFIG_HOME", ".config"), "claude"),
	}
	for _, folder := range homes {
		all = append(all, producer.Root{
			Folder:    filepath.Join(folder, "projects"),
			Wants:     wants,
			SessionOf: sessionOf,
			FolderOf:  func(workspace string) string { return notAlphanumeric.ReplaceAllString(workspace, "-") },
		})
	}
	return all
}

// sessionOf goes by the name below the project's folder. A file there that is not named by
// a UUID, such as a subagent's in early releases, may be about any session.
func sessionOf(path string) string {
	_, below, _ := strings.Cut(path, "/")
	name, _, _ := strings.Cut(below, "/")
	name = strings.TrimSuffix(name, ".jsonl")
	if len(name) != len("01234567-0123-0123-0123-0123456789ab") || strings.Count(name, "-") != 4 {
		return ""
	}
	return name
}

func wants(path string, isFolder bool) bool {
	if isFolder {
		isProjectOrSession := strings.Count(path, "/") < 2 && !strings.HasSuffix(path, "/memory")
		return isProjectOrSession || strings.Contains(path, "/subagents")
	}
	isLog := strings.HasSuffix(path, ".jsonl") && !strings.HasSuffix(path, "/journal.jsonl")
	return isLog || strings.HasSuffix(path, ".meta.json")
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
