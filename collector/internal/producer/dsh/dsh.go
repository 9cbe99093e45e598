// Package dsh reads the session logs of DeepSeek Harness, formats 0 to 4.
package dsh

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// Producer is DeepSeek Harness.
var Producer = producer.Producer{
	Name:    "dsh",
	Sources: []*producer.Source{logs},
}

// logs are the events of its sessions.
var logs = &producer.Source{
	Name:    "DeepSeek Harness",
	Version: 4,
	Roots: func(home producer.Home) []producer.Root {
		return []producer.Root{{
			Folder: filepath.Join(home.Or("DSH_HOME", ".dsh"), "sessions"),
			Wants: func(path string, isFolder bool) bool {
				return isFolder && strings.Count(path, "/") < 2 || !isFolder && isLog(path)
			},
		}}
	},
	Recognises: func(_ string, record rawjson.Value) bool {
		return record.Get("type").Is("session") && record.Get("id").Text() != "" && record.Get("createdAt").Exists()
	},
	NewParser:  func(path string) producer.Parser { return &parser{path: path} },
	Superseded: superseded,
}

// isLog reports whether a file is named like a log, of a known format or a later one.
func isLog(path string) bool {
	name := filepath.Base(path)
	return formatOf(name) >= 0 || strings.HasPrefix(name, "session.v") && strings.Contains(name, ".jsonl")
}

// formatOf is the format that a log's name states, or -1 for any other file.
func formatOf(path string) int {
	name, isLog := strings.CutSuffix(strings.TrimSuffix(filepath.Base(path), ".zstd"), ".jsonl")
	if isLog && name == "session" {
		return 0
	}
	digits, numbered := strings.CutPrefix(name, "session.v")
	if n, err := strconv.Atoi(digits); isLog && numbered && err == nil {
		return n
	}
	return -1
}

// superseded reports whether an upgrade has written the whole history again.
func superseded(path string) bool {
	format := formatOf(path)
	neighbours, _ := os.ReadDir(filepath.Dir(path)) // Reading both files counts nothing twice.
	return format >= 0 && slices.ContainsFunc(neighbours, func(e os.DirEntry) bool { return formatOf(e.Name()) > format })
}
