// Package transcript is the seam between the collector and the files that each
// producer writes.
package transcript

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// A Format is one kind of file.
type Format struct {
	Name string
	// Version is raised when the reader is mended. Files are then read again, and
	// what it says replaces what it said.
	Version uint8
	// Roots lists where the producer keeps such files.
	Roots func(Home) []Root
	// Recognises is asked about each of a file's first records.
	Recognises func(path string, record gjson.Result) bool
	NewReader  func(path string) Reader
	// Superseded, if set, reports that another file holds all that this one does.
	Superseded func(path string) bool
	// ReadDatabase takes the place of Recognises and NewReader for an SQLite file.
	// It reads what has changed since a mark and returns the next, or ErrForeign.
	ReadDatabase func(ctx context.Context, path string, since int64, out *emit.Out, flush func() error) (int64, error)
}

// ErrForeign means that a database is not the producer's.
var ErrForeign = errors.New("not a database that hmz knows")

// A Reader turns one file's records into facts. Its exported fields are saved,
// as JSON, between one read of the file and the next.
type Reader interface {
	Read(record gjson.Result, out *emit.Out)
}

// A NodeReader is a Reader that can take a record in place, which spares it a copy and a scan.
type NodeReader interface {
	ReadNode(record rawjson.Node, out *emit.Out)
}

// A Forgetter is a Reader whose saved fields hold what a person, a model or a
// tool wrote. Forget clears that text, when the user wants none stored.
type Forgetter interface{ Forget() }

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
	// FolderOf, if set, names the folder within it that holds a workspace's files.
	FolderOf func(workspace string) string
}

// Time reads ISO 8601 with a zone, or Unix seconds or milliseconds. It is zero if unreadable.
func Time(value gjson.Result) int64 {
	if value.Type == gjson.Number {
		milliseconds := value.Num
		if milliseconds < 1e11 {
			milliseconds *= 1000
		}
		return int64(math.Round(min(max(milliseconds, -1), 9e12)*1000)) * 1000
	}
	t, err := time.Parse(time.RFC3339Nano, value.Str)
	for _, zone := range [...]string{"Z07:00", "Z0700", "Z07"} { // As other tools write it again.
		if err != nil && value.Str != "" {
			t, err = time.Parse("2006-01-02T15:04:05"+zone, strings.Replace(value.Str, " ", "T", 1))
		}
	}
	if err != nil {
		return 0
	}
	if t.Year() < 1970 || t.Year() > 2200 {
		return -1 // Refused as absurd.
	}
	return t.UnixNano()
}

// Milliseconds reads a duration as nanoseconds.
func Milliseconds(value gjson.Result) int64 { return int64(min(max(value.Float(), 0), 1e10) * 1e6) }

// Stem is a file's name without its extensions.
func Stem(path string) string {
	name := filepath.Base(path)
	for _, extension := range []string{".gz", ".zst", ".zstd", ".jsonl", ".json"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}

// Up is the folder some levels above a path.
func Up(path string, levels int) string {
	for range levels {
		path = filepath.Dir(path)
	}
	return path
}
