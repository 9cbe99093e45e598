// Package pi reads pi, and Veyyon, which descends from it: sessions, and
// Veyyon's swarms and spans.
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

const veyyon = "veyyon"

// Producer is pi and Veyyon, which share a format.
var Producer = producer.Producer{
	Name:    "pi",
	Sources: []*producer.Source{veyyonSessions, piSessions, swarms},
	Dialect: otlp.Dialect{Span: translateSpan},
}

var veyyonSessions = &producer.Source{
	Name:    "Veyyon",
	Version: 2,
	Roots:   veyyonRoots,
	Recognises: func(path string, record rawjson.Value) bool {
		isTitleSlot := record.Get("type").Is("title") && record.Get("pad").Exists()
		return isTitleSlot || isHeader(record) && isVeyyons(path)
	},
	NewParser: func(path string) producer.Parser { return &parser{path: path, cli: veyyon} },
}

var piSessions = &producer.Source{
	Name:       "pi",
	Version:    2,
	Roots:      piRoots,
	Recognises: func(path string, record rawjson.Value) bool { return isHeader(record) && !isVeyyons(path) },
	NewParser:  func(path string) producer.Parser { return &parser{path: path, cli: "pi"} },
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
	return []producer.Root{{
		Folder: filepath.Join(home.Or("PI_CODING_AGENT_DIR", ".pi", "agent"), "sessions"),
		Wants:  isLog,
		FolderOf: func(workspace string) string {
			dashes := strings.NewReplacer("/", "-", `\`, "-", ":", "-")
			return "--" + dashes.Replace(strings.TrimLeft(workspace, `/\`)) + "--"
		},
	}}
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
