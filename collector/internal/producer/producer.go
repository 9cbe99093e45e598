// Package producer says what the collector needs to know of a program whose work it records, and
// holds what their parsers have in common. Each package below it exports one Producer.
package producer

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// A Producer is a program, or a convention, whose output hmz reads. Any of its parts may be missing.
type Producer struct {
	Name    string
	Sources []*Source
	Dialect otlp.Dialect
	// Hooks reads the payloads of its hooks, whether saved in a file or sent to /v1/hooks/NAME.
	Hooks *Source
	// Resume, if set, is the command that goes on with a session, up to where the session's id follows.
	Resume string
}

// AllSources lists the producer's hooks, if files may hold them, and its other sources.
func (p Producer) AllSources() []*Source {
	if p.Hooks == nil || p.Hooks.Recognises == nil {
		return p.Sources
	}
	return append([]*Source{p.Hooks}, p.Sources...)
}

// A Source is one kind of file or database.
type Source struct {
	// Name is shown to the user, and stored in the cursor of each such file.
	Name string
	// Version is raised when the parser is corrected. Files are then read again, and
	// what it says replaces what it said.
	Version uint8
	// Roots, if set, lists where the producer keeps such files.
	Roots func(Home) []Root

	// Recognises is asked about each of a file's first records. No two sources recognise the same one.
	Recognises func(path string, record rawjson.Value) bool
	NewParser  func(path string) Parser
	// Superseded, if set, reports that another file holds all that this one does.
	Superseded func(path string) bool

	// ReadDatabase takes the place of Recognises and NewParser for an SQLite file.
	ReadDatabase DatabaseReader
	// Tables, if set, are those of such a database that the reader knows, whether it reads them or
	// passes them over. Any other table that holds token counts makes the totals floors.
	// List the tables of credentials too: the collector does not look into a listed table.
	Tables []string
}

// A DatabaseReader reads what has changed since a checkpoint, which is zero at first, and returns
// the next one or ErrForeign. It calls rowDone after each row.
type DatabaseReader func(
	ctx context.Context, path string, checkpoint int64, w emit.Writer, rowDone func() error,
) (int64, error)

// ErrForeign means that a database is not the producer's.
var ErrForeign = errors.New("not a database that hmz knows")

// A Parser reads one file's records in order. Its exported fields are saved, as JSON, between one
// read of the file and the next, so their tags are a stored format.
type Parser interface {
	// Parse reads a JSON object, which is valid only during the call.
	Parse(record rawjson.Value, w emit.Writer)
}

// A Redacter is a Parser whose saved fields hold what a person, a model or a
// tool wrote. Redact clears that text, when the user wants none stored.
type Redacter interface{ Redact() }

// Home is the user's environment.
type Home struct {
	Folder    string
	Workspace string // Where hmz was asked to look.
	Getenv    func(string) string
}

// Or is the folder that a variable names, or else a path within the home.
func (h Home) Or(variable string, path ...string) string {
	if folder := h.Getenv(variable); folder != "" {
		return folder
	}
	return filepath.Join(h.Folder, filepath.Join(path...))
}

// A Root is a folder of transcripts. Nothing else in a producer's home is opened.
type Root struct {
	Folder string
	// Wants, if set, picks files and folders by their slash-separated path within it.
	Wants func(path string, isFolder bool) bool
	// FolderOf, if set, names the folder within it that holds a workspace's files. It spells each slash
	// as a dash, so the name for a subfolder begins with this one, less any dashes at its end, and a dash.
	FolderOf func(workspace string) string
	// SessionOf is set if a workspace's folder has the file ID.jsonl for each top-level session, and
	// the folder ID for its subagents. It names the session that a path is only about, if that is plain.
	SessionOf func(path string) string
	// CLIOf is set if it holds the files of other CLIs. It names the one that wrote a path, if that is plain.
	CLIOf func(path string) string
	// AnySession is set if its files may be about the sessions of other producers.
	AnySession bool
}
