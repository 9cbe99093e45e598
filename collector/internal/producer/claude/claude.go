// Package claude reads Claude Code: its transcripts, its telemetry and its hooks.
package claude

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
)

const cli = "claude"

// Transcripts are the logs of sessions and subagents.
var Transcripts = transcript.Format{
	Name: "Claude Code", Version: 1, Roots: roots,
	Recognises: func(_ string, record gjson.Result) bool {
		switch record.Get("type").Str {
		case "user", "assistant":
			return record.Get("message").IsObject()
		case "queue-operation", "file-history-snapshot", "summary", "permission-mode", "last-prompt", "attachment":
			return record.Get("sessionId").Exists() || record.Get("leafUuid").Exists() || record.Get("snapshot").Exists()
		}
		return false
	},
	NewReader: func(path string) transcript.Reader {
		return &reader{path: path, name: transcript.Stem(path), folder: sessionFolder(path), Threads: map[string]*thread{}}
	},
}

// Subagents are the files that describe a subagent beside its transcript.
var Subagents = transcript.Format{
	Name: "Claude Code subagent details", Version: 1,
	Recognises: func(path string, record gjson.Result) bool {
		return strings.HasSuffix(path, ".meta.json") && record.Get("agentType").Exists() && sessionFolder(path) != ""
	},
	NewReader: func(path string) transcript.Reader { return &details{path} },
}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

func roots(home transcript.Home) (all []transcript.Root) {
	homes := []string{home.Or("CLAUDE_CONFIG_DIR", ".claude"), filepath.Join(home.Or("XDG_CONFIG_HOME", ".config"), "claude")}
	for _, folder := range homes {
		all = append(all, transcript.Root{
			Folder: filepath.Join(folder, "projects"),
			Wants: func(path string, isFolder bool) bool {
				if isFolder {
					return strings.Count(path, "/") < 2 && !strings.HasSuffix(path, "/memory") || strings.Contains(path, "/subagents")
				}
				return strings.HasSuffix(path, ".meta.json") || strings.HasSuffix(path, ".jsonl") && !strings.HasSuffix(path, "/journal.jsonl")
			},
			FolderOf: func(workspace string) string { return notAlphanumeric.ReplaceAllString(workspace, "-") },
		})
	}
	return all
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

type details struct{ path string }

func (d *details) Read(record gjson.Result, out *emit.Out) {
	root := sessionFolder(d.path)
	agent := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(d.path), "agent-"), ".meta.json")
	f := fact.Fact{
		Kind: fact.Session, Confidence: fact.Measured, Session: subagent(root, agent), ParentSession: root, ParentKey: record.Get("toolUseId").Str,
		Name: record.Get("agentType").Str, Title: mask.Title(record.Get("description").Str),
	}
	if parent := record.Get("parentAgentId").Str; parent != "" {
		f.ParentSession = subagent(root, parent)
	}
	f.Set(fact.Background, record.Get("requestShape").Str == "background")
	out.Add(&f)
}

// prompt describes a turn, which is titled by what lies within Claude Code's own framing.
func prompt(f *fact.Fact, text string) {
	emit.Prompt(f, content(text))
	switch {
	case strings.HasPrefix(text, "<command-"):
		f.Title = mask.Title(tag(text, "command-name") + " " + tag(text, "command-args"))
	case strings.HasPrefix(text, "<task-notification>"):
		f.Title = mask.Title(tag(text, "summary"))
	case strings.HasPrefix(text, "[Workflow harness"), strings.HasPrefix(text, "The coordinator sent a message"):
		if _, task, framed := strings.Cut(text, ":\n"); framed {
			task, _, _ = strings.Cut(task, "\n\nAddress this before")
			f.Title = mask.Title(task)
		}
	}
}

// purposeOf names the side request that a query source stands for, if it is one.
func purposeOf(source string) string {
	switch {
	case source == "" || source == "sdk" || source == "main" || source == "subagent",
		strings.HasPrefix(source, "repl_main_thread"), strings.HasPrefix(source, "agent:"), strings.HasPrefix(source, "agent."):
		return ""
	case source == "compact":
		return "compaction"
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
