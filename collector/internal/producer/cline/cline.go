// Package cline reads the sessions of Cline's CLI.
//
// A session's folder has a manifest, ID.json, a conversation for each of its agents, *.messages.json, and
// perhaps its latest compaction. Each is one document that is written anew, so no parser keeps any state.
package cline

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

const (
	cli              = "cline"
	messagesSuffix   = ".messages.json"
	compactionSuffix = ".compaction.json"
)

// Producer is Cline's CLI.
var Producer = producer.Producer{Name: cli, Sources: []*producer.Source{conversations, manifests, compactions}}

var conversations = &producer.Source{
	Name:    "Cline",
	Version: 2,
	Roots:   roots,
	Recognises: func(path string, record rawjson.Value) bool {
		return strings.HasSuffix(path, messagesSuffix) && record.Get("messages").IsList()
	},
	NewParser: func(path string) producer.Parser { return &document{path, readConversation} },
}

var manifests = &producer.Source{
	Name:    "Cline session details",
	Version: 2,
	Recognises: func(_ string, record rawjson.Value) bool {
		return record.Get("session_id").Text() != "" && record.Get("started_at").Exists() &&
			(record.Get("workspace_root").Exists() || record.Get("messages_path").Exists())
	},
	NewParser: func(path string) producer.Parser { return &document{path, readManifest} },
}

var compactions = &producer.Source{
	Name:    "Cline compaction",
	Version: 2,
	Recognises: func(path string, record rawjson.Value) bool {
		return strings.HasSuffix(path, compactionSuffix) && record.Get("source_message_count").Exists()
	},
	NewParser: func(path string) producer.Parser { return &document{path, readCompaction} },
}

// A document is a parser of a file with one record.
type document struct {
	path string
	read func(path string, record rawjson.Value, w emit.Writer)
}

func (d *document) Parse(record rawjson.Value, w emit.Writer) { d.read(d.path, record, w) }

func roots(home producer.Home) []producer.Root {
	data := cmp.Or(home.Getenv("CLINE_DATA_DIR"), filepath.Join(home.Or("CLINE_DIR", ".cline"), "data"))
	return []producer.Root{{
		Folder: cmp.Or(home.Getenv("CLINE_SESSION_DATA_DIR"), filepath.Join(data, "sessions")),
		Wants: func(within string, isFolder bool) bool {
			session, name, isNested := strings.Cut(within, "/")
			if isFolder {
				return !isNested
			}
			return name == session+".json" || name == session+compactionSuffix || strings.HasSuffix(name, messagesSuffix)
		},
	}}
}

// sessionAt is the top-level session whose folder has a file.
func sessionAt(path string) string { return filepath.Base(filepath.Dir(path)) }

// neighbour is the document in a file's folder that has the session's name and a suffix, if there is one.
func neighbour(path, suffix string) rawjson.Value {
	for record := range producer.Scan(filepath.Join(filepath.Dir(path), sessionAt(path)+suffix)) {
		return rawjson.Parse(record.Raw())
	}
	return rawjson.Value{}
}
