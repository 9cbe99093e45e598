// Package pi reads pi, and Veyyon and OpenClaw, which descend from it: the sessions of all three,
// Veyyon's swarms and spans, and OpenClaw's database and archives.
package pi

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

const (
	pi     = "pi"
	veyyon = "veyyon"
)

// Producer is pi, Veyyon and OpenClaw, which share a format.
var Producer = producer.Producer{
	Name:    "pi",
	Resume:  "pi --session ",
	Sources: []*producer.Source{veyyonSessions, piSessions, swarms, clawFiles, clawArchives, clawIndexes, clawDatabases},
	Dialect: otlp.Dialect{Span: translateSpan},
}

var veyyonSessions = &producer.Source{
	Name:    "Veyyon",
	Version: 4,
	Roots:   veyyonRoots,
	Recognises: func(path string, record rawjson.Value) bool {
		isTitleSlot := record.Get("type").Is("title") && record.Get("pad").Exists()
		return isTitleSlot || isHeader(record) && isVeyyons(path)
	},
	NewParser: func(path string) producer.Parser { return &parser{path: path, cli: veyyon} },
}

var piSessions = &producer.Source{
	Name:    "pi",
	Version: 4,
	Roots:   piRoots,
	Recognises: func(path string, record rawjson.Value) bool {
		return isHeader(record) && !isVeyyons(path) && !isOpenClaws(path)
	},
	NewParser: func(path string) producer.Parser { return &parser{path: path, cli: pi} },
}

// isVeyyons reports whether a path is in Veyyon's home or in a swarm.
func isVeyyons(path string) bool {
	return strings.Contains(filepath.ToSlash(path), "/.veyyon/") || strings.Contains(path, swarmPrefix)
}

func isHeader(record rawjson.Value) bool {
	return record.Get("type").Is("session") && record.Get("id").Text() != "" && record.Get("timestamp").Exists()
}

func isLog(path string, isFolder bool) bool { return isFolder || strings.HasSuffix(path, ".jsonl") }

func piRoots(home producer.Home) []producer.Root {
	agent := expand(home, home.Or("PI_CODING_AGENT_DIR", ".pi", "agent"))
	roots := []producer.Root{{
		Folder: filepath.Join(agent, "sessions"),
		Wants:  isLog,
		FolderOf: func(workspace string) string {
			dashes := strings.NewReplacer("/", "-", `\`, "-", ":", "-")
			return "--" + dashes.Replace(strings.TrimLeft(workspace, `/\`)) + "--"
		},
	}}

	// Each of these outranks the next, but may not have been set when older sessions were written.
	chosen := []string{home.Getenv("PI_CODING_AGENT_SESSION_DIR")}
	if home.Workspace != "" {
		chosen = append(chosen, sessionDirIn(filepath.Join(home.Workspace, ".pi")))
	}
	for _, folder := range append(chosen, sessionDirIn(agent)) {
		folder = expand(home, folder)
		if folder != "" && !filepath.IsAbs(folder) && home.Workspace != "" {
			folder = filepath.Join(home.Workspace, folder)
		}
		if filepath.IsAbs(folder) {
			roots = append(roots, producer.Root{Folder: filepath.Clean(folder), Wants: isLogInChosenFolder})
		}
	}
	return roots
}

// sessionDirIn is the setting sessionDir in a folder's settings, if it has any.
func sessionDirIn(folder string) string {
	for settings := range producer.Scan(filepath.Join(folder, "settings.json")) {
		return settings.Get("sessionDir").Text()
	}
	return ""
}

// expand replaces the ~ with which a path may begin.
func expand(home producer.Home, path string) string {
	if path == "~" || producer.HasAnyPrefix(path, "~/", `~\`) {
		return filepath.Join(home.Folder, path[1:])
	}
	return path
}

// isLogInChosenFolder enters only the folders that pi makes, since the user's may hold anything else.
func isLogInChosenFolder(path string, isFolder bool) bool {
	return isLog(path, false) || isFolder && (strings.HasPrefix(path, "--") || mainSession().MatchString(path))
}

func veyyonRoots(home producer.Home) []producer.Root {
	config := cmp.Or(home.Getenv("VEYYON_CONFIG_DIR"), ".veyyon")
	if !filepath.IsAbs(config) {
		config = filepath.Join(home.Folder, config)
	}
	data := filepath.Join(home.Or("XDG_DATA_HOME", ".local", "share"), veyyon)
	roots := []producer.Root{
		{Folder: filepath.Join(config, "profiles"), Wants: logsOfProfiles("agent", "sessions")},
		{Folder: filepath.Join(data, "profiles"), Wants: logsOfProfiles("sessions")},
		{Folder: filepath.Join(data, "sessions"), Wants: isLog},
	}
	if agent := home.Getenv("VEYYON_CODING_AGENT_DIR"); agent != "" {
		roots = append(roots, producer.Root{Folder: filepath.Join(agent, "sessions"), Wants: isLog})
	}
	for i := range roots {
		roots[i].CLIOf = func(string) string { return veyyon }
	}
	return roots
}

// logsOfProfiles picks the logs below one folder of every profile.
func logsOfProfiles(folder ...string) func(string, bool) bool {
	return func(path string, isFolder bool) bool {
		within := strings.Split(path, "/")[1:]
		depth := min(len(within), len(folder))
		return slices.Equal(within[:depth], folder[:depth]) && (isFolder || len(within) > depth && isLog(path, false))
	}
}
