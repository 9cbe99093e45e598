// Package humanize reads humanize's run records, which say whose the sessions of
// other CLIs are, and its profiles of the programs that a run started.
package humanize

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/transcript"
)

// Formats are the files that it writes.
var Formats = []*transcript.Format{{
	Name: "humanize", Version: 1, Roots: roots,
	Recognises: func(_ string, record gjson.Result) bool {
		return record.Get("event").Str == "began" && record.Get("flow").Exists() && record.Get("at").Exists()
	},
	NewReader: func(path string) transcript.Reader { return &record{path: path} },
}, {
	Name: "humanize profile", Version: 1,
	Recognises: func(_ string, record gjson.Result) bool {
		event := record.Get("event").Str
		return (event == "ran" || event == "left") && record.Get("pid").Exists() && record.Get("began").Exists()
	},
	NewReader: func(path string) transcript.Reader { return &profile{path: path} },
}}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

// roots are those of all three layouts. None may ever be created: humanize
// migrates its old home only while the new one does not exist.
func roots(home transcript.Home) (all []transcript.Root) {
	for _, folder := range slices.Compact([]string{home.Or("HUMANIZE_HOME", ".humanize"), home.Or("HUMANIZE_HOME", ".hmz")}) {
		for _, runs := range []string{"cycles", "epics"} {
			all = append(all, transcript.Root{Folder: filepath.Join(folder, runs), Wants: wants, FolderOf: func(workspace string) string {
				target, _ := filepath.EvalSymlinks(workspace) // Empty if it no longer exists.
				return notAlphanumeric.ReplaceAllString(cmp.Or(target, workspace), "-")
			}})
		}
	}
	return all
}

// logFolders are where CLIs keep logs within their homes, which also hold credentials.
var logFolders = []string{"sessions", "archived_sessions", "projects", "tmp", "agent/sessions"}

// wants picks from <workspace>/<run>: records, the profile, and the logs in sessions/<cli>.
func wants(within string, isFolder bool) bool {
	parts := strings.SplitN(within, "/", 5)
	name := path.Base(within)
	switch {
	case len(parts) == 3 && !isFolder:
		return name == "profile.jsonl" || mainRecord(name) != ""
	case len(parts) < 3:
		return isFolder
	case parts[2] != "sessions" || len(parts) > 3 && strings.Contains(parts[3], "@"): // Older layouts' links, which cannot be trusted.
		return false
	case len(parts) < 5:
		return isFolder
	case strings.HasPrefix(name, "opencode") && path.Ext(name) == ".db":
		return true
	}
	isLog := strings.Contains(name, ".jsonl") || name == "state.json" || strings.HasSuffix(name, ".meta.json") || strings.HasPrefix(name, "session-")
	return isFolder && (parts[4] == "agent" || parts[4] == "opencode") ||
		(isFolder || isLog) && slices.ContainsFunc(logFolders, func(folder string) bool { return strings.HasPrefix(parts[4]+"/", folder+"/") })
}

// mainRecord names the main record of the layout that a record belongs to.
func mainRecord(name string) string {
	if kind, _, _ := strings.Cut(name, "."); (kind == "cycle" || kind == "epic") && path.Ext(name) == ".jsonl" {
		return kind + ".jsonl"
	}
	return ""
}

// runOf is the id of the run that a file lies in. It is also the key of its flow.
func runOf(path string) string { return filepath.Base(filepath.Dir(path)) }
