package collector

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// A file is a candidate for reading, as it was when it was found.
type file struct {
	path     string
	size     int64
	modified model.Time
	named    bool // It was asked for by name.
	repairs  bool // It is to be read from its start, to replace damaged blocks.
}

func fileOf(path string, info fs.FileInfo) file {
	f := file{path: path, size: info.Size(), modified: model.Time(info.ModTime().UnixNano())}
	// A database in WAL mode changes in its log.
	if slices.Contains(databaseExtensions, filepath.Ext(path)) {
		if log, err := os.Stat(path + "-wal"); err == nil {
			f.size += log.Size()
			f.modified = max(f.modified, model.Time(log.ModTime().UnixNano()))
		}
	}
	return f
}

// isReadTo reports whether a cursor covers all of the file, as read by the current parsers.
func (f file) isReadTo(cursor storage.Cursor) bool {
	return !f.repairs && f.size == cursor.Size && f.modified == cursor.Modified && cursor.Version == parsersVersion()
}

// rootsOf lists the folders in which agents keep their files.
func rootsOf(home producer.Home) (roots []producer.Root) {
	for _, source := range sources {
		if source.Roots != nil && home.Folder != "" {
			roots = append(roots, source.Roots(home)...)
		}
	}
	return roots
}

// Homes lists the folders in which the collector looks for transcripts.
func (c *Collector) Homes() (folders []string) {
	for _, root := range rootsOf(c.home) {
		folders = append(folders, root.Folder)
	}
	return folders
}

// dataExtensions are those of the files that are opened when a folder is searched.
var dataExtensions = append(
	[]string{".jsonl", ".ndjson", ".json", ".gz", ".zst", ".zstd", ".pb", ".binpb", ".bin", ".protobuf", ".otlp"},
	databaseExtensions...)

var databaseExtensions = []string{".db", ".sqlite", ".sqlite3"}

func wants(root producer.Root, within string, isFolder bool) bool {
	name := path.Base(within)
	if isFolder && (name == ".git" || name == "node_modules") {
		return false
	}
	isRetired := strings.Contains(name, ".jsonl.reset.") || strings.Contains(name, ".jsonl.deleted.") // A time follows.
	if !isFolder && !isRetired && !slices.Contains(dataExtensions, strings.ToLower(path.Ext(name))) {
		return false
	}
	return root.Wants == nil || root.Wants(within, isFolder)
}

// A search gathers the files below roots.
type search struct {
	unreadable *unreadable
	files      []file
	failures   []FileResult
	ignored    int
	isComplete bool                                    // It has been through all of the agents' homes.
	entered    func(root producer.Root, folder string) // If set, called before a folder is listed.
	outlines   func() (fileCursors, error)             // If set, gives what cursorOutlines does.
	linked     []fs.FileInfo                           // Folders reached through links, each searched once.
}

// note records how a look at a path went. One that was deleted meanwhile, or a dangling link, is no failure.
func (s *search) note(path string, err error) {
	s.unreadable.note(path, err)
	if err != nil && !isAbsent(err) {
		s.failures = append(s.failures, FileResult{Path: path, Failure: err})
	}
}

func (s *search) walk(root producer.Root, within string) {
	folder := filepath.Join(root.Folder, filepath.FromSlash(within))
	if s.entered != nil {
		s.entered(root, folder)
	}
	entries, err := os.ReadDir(folder)
	s.note(folder, err)
	for _, entry := range entries {
		name := path.Join(within, entry.Name())
		isLink := entry.Type()&fs.ModeSymlink != 0
		if !isLink && !wants(root, name, entry.IsDir()) {
			if !entry.IsDir() {
				s.ignored++
			}
			continue
		}
		info, err := os.Stat(filepath.Join(folder, entry.Name()))
		switch {
		case err != nil:
			if wants(root, name, true) || wants(root, name, false) {
				s.note(filepath.Join(folder, entry.Name()), err)
			}
		case isLink && !wants(root, name, info.IsDir()):
		case info.Mode().IsRegular():
			s.files = append(s.files, fileOf(filepath.Join(folder, entry.Name()), info))
		case !info.IsDir():
		case !isLink:
			s.walk(root, name)
		case !slices.ContainsFunc(s.linked, func(seen fs.FileInfo) bool { return os.SameFile(seen, info) }):
			s.linked = append(s.linked, info)
			s.walk(root, name)
		}
	}
}
