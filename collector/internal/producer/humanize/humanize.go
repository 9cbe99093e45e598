// Package humanize reads humanize's run records, which say whose the sessions of
// other CLIs are, and its profiles of the programs that a run started.
package humanize

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/lazy"
)

// Producer is humanize.
var Producer = producer.Producer{
	Name:    "humanize",
	Sources: []*producer.Source{runRecords, profiles},
}

// runRecords are the logs of its flows, and of its chats, which have no flow.
var runRecords = &producer.Source{
	Name:    "humanize",
	Version: 3,
	Roots:   roots,
	Recognises: func(_ string, record rawjson.Value) bool {
		isRun := record.Get("flow").Exists() || record.Get("agents").IsList()
		return record.Get("event").Is("began") && isRun && record.Get("at").Exists()
	},
	NewParser: func(path string) producer.Parser { return &recordParser{path: path} },
}

// profiles are samples of the processes that a run started.
var profiles = &producer.Source{
	Name:    "humanize profile",
	Version: 1,
	Recognises: func(_ string, record rawjson.Value) bool {
		event := record.Get("event").Text()
		return (event == "ran" || event == "left") && record.Get("pid").Exists() && record.Get("began").Exists()
	},
	NewParser: func(path string) producer.Parser { return &profileParser{path: path} },
}

var notAlphanumeric = lazy.Regexp(`[^A-Za-z0-9]`)

// roots are those of every layout. None may ever be created: humanize
// migrates its old home only while the new one does not exist.
func roots(home producer.Home) (all []producer.Root) {
	homes := []string{home.Or("HUMANIZE_HOME", ".humanize"), home.Or("HUMANIZE_HOME", ".hmz")}
	for _, folder := range slices.Compact(homes) {
		for _, runs := range []string{"cycles", "epics", "chats"} {
			all = append(all, producer.Root{
				Folder:     filepath.Join(folder, runs),
				Wants:      wants,
				FolderOf:   folderOf,
				CLIOf:      cliOf,
				AnySession: true,
			})
		}
	}
	return all
}

func folderOf(workspace string) string {
	return notAlphanumeric().ReplaceAllString(producer.Resolve(workspace), "-")
}

// logFolders are where CLIs keep logs within their homes, which also hold credentials.
var logFolders = []string{"sessions/", "archived_sessions/", "session-state/", "projects/", "tmp/", "agent/sessions/"}

// cliOf names the CLI that a path in <workspace>/<run>/sessions/<cli> is of.
func cliOf(within string) string {
	if parts := strings.SplitN(within, "/", 5); len(parts) == 5 {
		return parts[3]
	}
	return ""
}

// wants picks from <workspace>/<run>: records, the profile, and the logs in sessions/<cli>.
func wants(within string, isFolder bool) bool {
	parts := strings.SplitN(within, "/", 5)
	name := path.Base(within)
	switch {
	case len(parts) == 3 && !isFolder:
		return name == "profile.jsonl" || mainRecord(name) != ""
	case len(parts) < 3:
		return isFolder
	case parts[2] != "sessions":
		return false
	case len(parts) > 3 && strings.Contains(parts[3], "@"): // Older layouts' links, which cannot be trusted.
		return false
	case len(parts) < 5:
		return isFolder
	case producer.HasAnyPrefix(name, parts[3], "opencode") && path.Ext(name) == ".db":
		return true
	}

	inHome := parts[4] // The path within a CLI's home.
	if isFolder && (inHome == "agent" || inHome == parts[3]) {
		return true
	}
	isLog := strings.Contains(name, ".jsonl") || name == "state.json" ||
		strings.HasSuffix(name, ".meta.json") || strings.HasPrefix(name, "session-")
	return (isFolder || isLog) && producer.HasAnyPrefix(inHome+"/", logFolders...)
}

// mainRecord names the main record of the layout that a record belongs to.
func mainRecord(name string) string {
	kind, _, _ := strings.Cut(name, ".")
	if (kind == "cycle" || kind == "epic" || kind == "chat") && path.Ext(name) == ".jsonl" {
		return kind + ".jsonl"
	}
	return ""
}

// runOf is the id of the run that a file lies in. It is also the ID of its flow.
func runOf(path string) string { return filepath.Base(filepath.Dir(path)) }
