package pi

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/model"
)

// OpenClaw keeps these for each agent, in agents/NAME:
//
//	agent/openclaw-agent.sqlite     its sessions
//	agent/codex-home/sessions/      those of the Codex that it runs, which Codex's parser reads
//	sessions/ID.jsonl               a session, before there was a database
//	sessions/sessions.json          the index of those
//	sessions/ID.jsonl.reset.TIME    a session that was reset, or with .deleted, deleted
//	sessions/cold/HASH.jsonl.zst    a session that was moved out of the database
//
// An entry has the same id and time in all of them, so it counts once.
const (
	clawDatabase = "openclaw-agent.sqlite"
	clawIndex    = "sessions.json"
)

var clawFiles = &producer.Source{
	Name:       "OpenClaw",
	Version:    2,
	Roots:      clawRoots,
	Recognises: func(path string, record rawjson.Value) bool { return isHeader(record) && isOpenClaws(path) },
	NewParser: func(path string) producer.Parser {
		return newClawParser(func(key string, _ model.Time) string { return indexedSession(path, key).Get("sessionId").Text() })
	},
	Superseded: repeatsSession,
}

var clawArchives = &producer.Source{
	Name:    "OpenClaw archive",
	Version: 2,
	Recognises: func(_ string, record rawjson.Value) bool {
		return record.Get("kind").Is("header") && record.Get("sessionId").Exists() && record.Get("generation").Exists()
	},
	NewParser: func(string) producer.Parser { return &archiveParser{newClawParser(noSession)} },
}

var clawIndexes = &producer.Source{
	Name:       "OpenClaw index",
	Version:    1,
	Recognises: func(path string, _ rawjson.Value) bool { return filepath.Base(path) == clawIndex && isOpenClaws(path) },
	NewParser:  func(path string) producer.Parser { return &indexParser{path: path} },
}

// clawPath matches a home of OpenClaw under any of its names, and the layout of one that is elsewhere.
var clawPath = lazy.Regexp(`(^|/)(\.(openclaw(-[^/]+)?|clawdbot|moltbot)/|agents/[^/]+/sessions/[^/]+$)`)

func isOpenClaws(path string) bool {
	return clawPath().MatchString(filepath.ToSlash(path)) && !isVeyyons(path)
}

// repeatsSession reports whether a file is a snapshot of a session, or its trace for debugging.
func repeatsSession(path string) bool {
	name := filepath.Base(path)
	return strings.Contains(name, ".checkpoint.") || strings.Contains(name, ".trajectory")
}

func clawRoots(home producer.Home) (roots []producer.Root) {
	base := expand(home, home.Or("OPENCLAW_HOME"))
	folders := []string{filepath.Join(base, ".openclaw")}
	if state := home.Getenv("OPENCLAW_STATE_DIR"); state != "" {
		folders[0] = expand(home, state)
	}
	others, _ := os.ReadDir(base) // It need not exist.
	for _, other := range others {
		if name := other.Name(); name == ".clawdbot" || name == ".moltbot" || strings.HasPrefix(name, ".openclaw-") {
			folders = append(folders, filepath.Join(base, name))
		}
	}

	var seen []string // An earlier name is often a link to the present one.
	for _, folder := range folders {
		if target := producer.Resolve(folder); !slices.Contains(seen, target) {
			seen = append(seen, target)
			roots = append(roots, producer.Root{Folder: filepath.Join(folder, "agents"), Wants: clawWants, CLIOf: clawCLIOf})
		}
	}
	return roots
}

// clawWants picks from an agent's folder, which also holds credentials.
func clawWants(path string, isFolder bool) bool {
	_, within, _ := strings.Cut(path, "/")
	if producer.HasAnyPrefix(within+"/", "agent/codex-home/sessions/", "agent/codex-home/archived_sessions/") {
		return isFolder || strings.Contains(within, ".jsonl")
	}
	if isFolder {
		return slices.Contains([]string{"", "agent", "agent/codex-home", "sessions", "sessions/cold"}, within)
	}
	isSession := strings.HasSuffix(within, ".jsonl") || strings.HasSuffix(within, ".jsonl.zst") ||
		strings.Contains(within, ".jsonl.reset.") || strings.Contains(within, ".jsonl.deleted.")
	return within == "agent/"+clawDatabase || within == "sessions/"+clawIndex ||
		strings.HasPrefix(within, "sessions/") && isSession && !repeatsSession(within)
}

func clawCLIOf(path string) string {
	if strings.Contains(path, "/codex-home/") {
		return "codex"
	}
	return openClaw
}

func noSession(string, model.Time) string { return "" }

// folderOfKey is the folder of the agent that a key such as agent:main:subagent:1 names, given a file
// in another agent's folder. It is empty if the key names none.
func folderOfKey(path, key string) string {
	parts := strings.SplitN(key, ":", 3)
	if len(parts) < 3 || parts[0] != "agent" || !filepath.IsLocal(parts[1]) {
		return ""
	}
	return filepath.Join(producer.Ancestor(path, 3), parts[1])
}

// indexedSession is what the index says of a key, given a file in any agent's folder of sessions.
func indexedSession(path, key string) rawjson.Value {
	if folder := folderOfKey(path, key); folder != "" {
		for index := range producer.Scan(filepath.Join(folder, "sessions", clawIndex)) {
			return rawjson.Parse(index.Field(key).Raw())
		}
	}
	return rawjson.Value{}
}

// An indexParser reads which sessions are subagents, and of which.
type indexParser struct{ path string }

func (r *indexParser) Parse(index rawjson.Value, w emit.Writer) {
	w.KnownUsage() // It repeats that of each session's latest turn.
	for _, s := range index.Members() {
		id := s.Get("sessionId").Text()
		spawner := s.Get("spawnedBy").Text()
		if id == "" || spawner == "" {
			continue
		}
		parent := index.Field(spawner)
		if !parent.Exists() {
			parent = indexedSession(r.path, spawner)
		}
		// The parent's key stands for a new session after each reset.
		wasReset := parent.Get("sessionStartedAt").Int() > s.Get("updatedAt").Int()
		if parentID := parent.Get("sessionId").Text(); parentID != "" && !wasReset {
			title := cmp.Or(s.Get("label").Text(), s.Get("displayName").Text())
			w.SessionHint(emit.Session{
				ID: id, Parent: parentID, Title: title, Background: true, Labels: model.Labels{CLI: openClaw},
			})
		}
	}
}

// An archiveParser reads rows of the database, of which those of transcript_events hold entries.
type archiveParser struct{ *clawParser }

func (r *archiveParser) Parse(record rawjson.Value, w emit.Writer) {
	if !record.Get("kind").Is("event") {
		return
	}
	if err := parseText(r.clawParser, record.Get("row.event_json").Text(), w); err != nil {
		w.Reject(err)
	}
}

// parseText gives a parser a record that has not been checked.
func parseText(r producer.Parser, text string, w emit.Writer) error {
	_, err := rawjson.Check(text)
	if err == nil {
		r.Parse(rawjson.Parse(text), w)
	}
	return err
}
