// Package pi reads pi, and Veyyon, which descends from it: sessions, and
// Veyyon's swarms and spans.
package pi

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/transcript"
)

const veyyon = "veyyon"

// Formats are the files that they write.
var Formats = []*transcript.Format{{
	Name: "Veyyon", Version: 1, Roots: veyyonRoots,
	Recognises: func(path string, record gjson.Result) bool {
		isTitleSlot := record.Get("type").Str == "title" && record.Get("pad").Exists()
		return isTitleSlot || isHeader(record) && (strings.Contains(filepath.ToSlash(path), "/.veyyon/") || strings.Contains(path, swarmPrefix))
	},
	NewReader: func(path string) transcript.Reader { return &reader{path: path, cli: veyyon} },
}, {
	Name: "pi", Version: 1, Roots: piRoots,
	Recognises: func(_ string, record gjson.Result) bool { return isHeader(record) },
	NewReader:  func(path string) transcript.Reader { return &reader{path: path, cli: "pi"} },
}, &swarms}

func isHeader(record gjson.Result) bool {
	return record.Get("type").Str == "session" && record.Get("id").Str != "" && record.Get("timestamp").Exists()
}

func isLog(path string, isFolder bool) bool { return isFolder || strings.HasSuffix(path, ".jsonl") }

func piRoots(home transcript.Home) []transcript.Root {
	return []transcript.Root{{
		Folder: filepath.Join(home.Or("PI_CODING_AGENT_DIR", ".pi", "agent"), "sessions"),
		Wants:  isLog,
		FolderOf: func(workspace string) string {
			return "--" + strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimLeft(workspace, `/\`)) + "--"
		},
	}}
}

func veyyonRoots(home transcript.Home) []transcript.Root {
	config := cmp.Or(home.Getenv("VEYYON_CONFIG_DIR"), ".veyyon")
	if !filepath.IsAbs(config) {
		config = filepath.Join(home.Folder, config)
	}
	data := filepath.Join(home.Or("XDG_DATA_HOME", ".local", "share"), veyyon)
	roots := []transcript.Root{
		{Folder: filepath.Join(config, "profiles"), Wants: logsOfProfiles("agent", "sessions")},
		{Folder: filepath.Join(data, "profiles"), Wants: logsOfProfiles("sessions")},
		{Folder: filepath.Join(data, "sessions"), Wants: isLog},
	}
	if agent := home.Getenv("VEYYON_CODING_AGENT_DIR"); agent != "" {
		roots = append(roots, transcript.Root{Folder: filepath.Join(agent, "sessions"), Wants: isLog})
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
