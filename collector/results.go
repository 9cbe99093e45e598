package collector

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/dustin/go-humanize/english"
)

// An ImportRequest says what to import.
type ImportRequest struct {
	// Paths are files and folders. With none, the agents' homes are read.
	Paths []string
	// Workspace, if set, lets the import pass over files that are plainly another's.
	Workspace string
	// Sessions, if set, lets it pass over the files that cannot hold the work of these top-level
	// sessions. It does so only if each has a file of its name that has been read before.
	Sessions []string
}

// An ImportResult says what an import did.
type ImportResult struct {
	Files        []FileResult
	Searched     []string // Where the agents keep their files, if none were found.
	OnlySessions bool     // Only the files of the request's Sessions were looked at.
	Unchanged    int      // Files with nothing new, which are not in Files.
	Ignored      int      // Files in the named folders that were not opened, for their extension.
}

// A FileResult says what was new in one file.
type FileResult struct {
	Path       string
	Named      bool   // It was asked for by name, not found in a folder.
	Format     string // Empty if it was not recognised.
	Failure    error  // Why it could not be read to its end.
	Superseded bool   // A newer file holds all of it.
	Torn       bool   // It ends in part of a line, which is left for later.

	Records, Facts int64  // Spans with no meaning of their own are not among the facts.
	Clipped        int64  // Records whose long strings were shortened.
	Skipped        int64  // Records that could not be read.
	Unknown        int64  // Records and tables with usage that is not understood.
	Reason         string // For the first record skipped, or for not being recognised.
}

// Unreadable says that the file, or folder, cannot be read and why.
func (f *FileResult) Unreadable() string {
	reason := f.Failure
	if failure, ok := errors.AsType[*fs.PathError](reason); ok {
		reason = failure.Err
	}
	return fmt.Sprintf("%s cannot be read (%v)", f.Path, reason)
}

// Err is not nil if a file could not be finished, or a named one was not recognised.
func (r ImportResult) Err() error {
	failed := 0
	for _, f := range r.Files {
		if f.Failure != nil || f.Named && f.Format == "" {
			failed++
		}
	}
	if failed == 0 {
		return nil
	}
	return fmt.Errorf("%s could not be imported", english.Plural(failed, "file", ""))
}
