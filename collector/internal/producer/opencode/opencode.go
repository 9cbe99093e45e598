// Package opencode reads opencode, and Kilo, which descends from it: their databases, the JSON files
// that old versions kept instead, and their telemetry.
//
// An upgrade copies the history from the files to the tables of version 1, and from those to the
// tables of version 2. A message keeps its id throughout, and its request is known by that id.
package opencode

import (
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/producer/hooks"

	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
)

const (
	cli  = "opencode"
	kilo = "kilo"
)

// Producer is opencode and Kilo. Of their telemetry hmz reads the model and tool spans, and the logs
// of the loop. They send hundreds of other spans for each of those.
var Producer = producer.Producer{
	Name:    cli,
	Hooks:   hooks.Source(hooks.Dialect{Name: "opencode hooks", CLI: "opencode"}),
	Resume:  "opencode --session ",
	Sources: []*producer.Source{databases, jsonFiles},
	Dialect: otlp.Dialect{Span: span, Log: event},
}

// dataFolder is where one of the two programs keeps its data.
func dataFolder(home producer.Home, program string) string {
	return filepath.Join(home.Or("XDG_DATA_HOME", ".local", "share"), program)
}

// rootOf is a root whose files are all one program's.
func rootOf(program, folder string, wants func(path string, isFolder bool) bool) producer.Root {
	return producer.Root{Folder: folder, Wants: wants, CLIOf: func(string) string { return program }}
}

func databaseRoots(home producer.Home) []producer.Root {
	return append(databasesOf(home, cli, "OPENCODE_DB"), databasesOf(home, kilo, "KILO_DB")...)
}

// databasesOf finds the database of each release channel, and the one that a variable names.
func databasesOf(home producer.Home, program, variable string) []producer.Root {
	data := dataFolder(home, program)
	chosen := home.Getenv(variable)
	if chosen == ":memory:" {
		chosen = ""
	}
	if chosen != "" && !filepath.IsAbs(chosen) {
		chosen = filepath.Join(data, chosen)
	}

	roots := []producer.Root{rootOf(program, data, func(path string, isFolder bool) bool {
		isChannel := producer.HasAnyPrefix(path, cli, program) && strings.HasSuffix(path, ".db")
		return !isFolder && (isChannel || filepath.Join(data, path) == chosen)
	})}
	if folder := filepath.Dir(chosen); chosen != "" && folder != data {
		roots = append(roots, rootOf(program, folder, func(path string, isFolder bool) bool {
			return !isFolder && path == filepath.Base(chosen)
		}))
	}
	return roots
}

// programIn names the program whose data folder this is.
func programIn(folder string) string {
	if filepath.Base(folder) == kilo {
		return kilo
	}
	return cli
}
