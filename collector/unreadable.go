package collector

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// unreadable holds the folders and files that could not be read when they were last tried.
type unreadable struct {
	mutex   sync.Mutex
	reasons map[string]error
}

// isAbsent reports whether an error says that there is nothing at a path to read.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// note records how an attempt to read a path went.
func (u *unreadable) note(path string, err error) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	switch {
	case err == nil || isAbsent(err):
		delete(u.reasons, path)
	case errors.Is(err, context.Canceled):
	case u.reasons == nil:
		u.reasons = map[string]error{path: err}
	default:
		u.reasons[path] = err
	}
}

func (u *unreadable) list() (files []FileResult) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	for _, path := range slices.Sorted(maps.Keys(u.reasons)) {
		if _, err := os.Lstat(path); isAbsent(err) {
			delete(u.reasons, path)
		} else {
			files = append(files, FileResult{Path: path, Failure: u.reasons[path]})
		}
	}
	return files
}

// Unreadable lists the folders and files of transcripts that could not be read when they
// were last tried. Given workspaces, it leaves out those that plainly hold other work.
func (c *Collector) Unreadable(workspaces ...string) []FileResult {
	files := c.unreadable.list()
	if len(files) == 0 || len(workspaces) == 0 {
		return files
	}
	for _, root := range rootsOf(c.home) {
		mayHold := workspaceFilter(root, workspaces...)
		if mayHold == nil {
			continue
		}
		files = slices.DeleteFunc(files, func(f FileResult) bool {
			within, below := strings.CutPrefix(f.Path, root.Folder+string(filepath.Separator))
			folder, _, _ := strings.Cut(filepath.ToSlash(within), "/")
			return below && !mayHold(folder)
		})
	}
	return files
}
