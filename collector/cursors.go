package collector

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/internal/storage"
)

// A file's cursor is named @MACHINE:PATH, which keeps apart the files of machines that share a
// store. Format 1 named it HOST:PATH. Such a cursor serves until the file has one of its own.

func cursorName(owner, path string) string { return strings.ToValidUTF8(owner+":"+path, "?") }

func (c *Collector) cursorName(path string) string { return cursorName("@"+c.machineID(), path) }

// fileOfCursor returns the path of a cursor's file, if it is one of this machine's.
func (c *Collector) fileOfCursor(name string) (path string, ok bool) {
	owner, path, _ := strings.Cut(name, ":")
	isOwn := owner == "@"+c.machineID() || owner == c.host || c.embedded && !strings.Contains(owner, " ")
	return path, isOwn && filepath.IsAbs(path)
}

// fileCursors are the cursors of this machine's files.
type fileCursors struct {
	byPath map[string]storage.Cursor
	unused map[string][]string // By path, the names of the cursors that a later one has taken over from.
}

func (f fileCursors) of(path string) storage.Cursor { return f.byPath[strings.ToValidUTF8(path, "?")] }

// maxNamedCursors is up to how many cursors are fetched by name, rather than all at once.
const maxNamedCursors = 100

// cursorsOf fetches the cursors of some files, and maybe more. With no files it fetches all.
// It also looks under the names of any known cursors of those files.
func (c *Collector) cursorsOf(ctx context.Context, files []file, known ...fileCursors) (fileCursors, error) {
	var names []string
	if len(files) <= maxNamedCursors {
		for _, f := range files {
			names = append(names, c.cursorName(f.path), cursorName(c.host, f.path))
			for _, cursors := range known {
				names = append(names, cursors.of(f.path).Path)
			}
		}
	}
	stored, err := c.store.Cursors(ctx, names...)
	cursors := newFileCursors()
	for _, cursor := range stored {
		c.addCursor(cursors, cursor)
	}
	return cursors, err
}

// cursorOutlines is all of the cursors, without their states.
func (c *Collector) cursorOutlines(ctx context.Context) (fileCursors, error) {
	cursors := newFileCursors()
	return cursors, c.store.CursorOutlines(ctx, func(cursor storage.Cursor) { c.addCursor(cursors, cursor) })
}

func newFileCursors() fileCursors {
	return fileCursors{byPath: map[string]storage.Cursor{}, unused: map[string][]string{}}
}

func (c *Collector) addCursor(cursors fileCursors, cursor storage.Cursor) {
	path, ok := c.fileOfCursor(cursor.Path)
	if !ok {
		return
	}
	if other, found := cursors.byPath[path]; found {
		if c.isLater(other, cursor, path) {
			cursor, other = other, cursor
		}
		cursors.unused[path] = append(cursors.unused[path], other.Path)
	}
	cursors.byPath[path] = cursor
}

// isLater reports whether one cursor of a file has taken over from another.
func (c *Collector) isLater(a, b storage.Cursor, path string) bool {
	own := c.cursorName(path)
	return a.Path == own || b.Path != own && a.Modified > b.Modified
}

// deleteUnusedCursors deletes the cursors of files that are gone, given all cursors and files that are
// known to be there. A file that comes back is read again, which adds nothing that is stored or was pruned.
func (c *Collector) deleteUnusedCursors(ctx context.Context, cursors fileCursors, present []file) error {
	isPresent := map[string]bool{}
	for _, f := range present {
		isPresent[strings.ToValidUTF8(f.path, "?")] = true
	}
	var names []string
	for path, cursor := range cursors.byPath {
		isGone := !isPresent[path] && !mayExist(path)
		if isGone {
			names = append(names, cursor.Path)
		}
		// An older hmz that shares ClickHouse would store its files again if it lost its cursors.
		if isGone || c.embedded {
			names = append(names, cursors.unused[path]...)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return c.store.DeleteCursors(ctx, names)
}
