package collector

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/progress"
	"github.com/hmz/hmz/internal/storage"
)

// Import stores what is new in the files that a request names, and says what it
// read. It fails only if a path is missing or the store fails.
func (c *Collector) Import(ctx context.Context, request ImportRequest) (ImportResult, error) {
	if len(request.Sessions) > 0 {
		return c.importSessions(ctx, request)
	}
	s := search{unreadable: &c.unreadable}
	for _, path := range request.Paths {
		if err := s.addNamed(path); err != nil {
			return ImportResult{}, err
		}
	}
	s.isComplete = len(request.Paths) == 0 && request.Workspace == ""
	if s.isComplete {
		s.outlines = sync.OnceValues(func() (fileCursors, error) { return c.cursorOutlines(ctx) })
		go func() { _, _ = s.outlines() }() // The store is read while the homes are searched.
	}
	if len(request.Paths) == 0 {
		s.addHomes(c.home, request.Workspace)
	}
	result, err := c.readFiles(ctx, &s)
	result.Files = append(result.Files, s.failures...)
	if len(request.Paths) > 0 {
		result.Ignored = s.ignored
	} else if len(s.files) == 0 {
		result.Searched = c.Homes()
	}
	return result, err
}

// addNamed adds a file or a folder that was asked for by name.
func (s *search) addNamed(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		s.walk(producer.Root{Folder: path}, "")
	case info.Mode().IsRegular():
		f := fileOf(path, info)
		f.named = true
		s.files = append(s.files, f)
	default:
		return fmt.Errorf("%s is not a regular file: save it to one first", path)
	}
	return nil
}

// addHomes adds the agents' homes. Given a workspace, it passes over what is plainly another's.
func (s *search) addHomes(home producer.Home, workspace string) {
	home.Workspace = cmp.Or(workspace, home.Workspace)
	for _, root := range rootsOf(home) {
		if workspace != "" {
			root = narrowed(root, workspace)
		}
		s.walk(root, "")
	}
}

// readFiles stores what is new in the files that a search has found.
func (c *Collector) readFiles(ctx context.Context, s *search) (result ImportResult, err error) {
	if len(s.files) == 0 && !s.isComplete {
		return result, nil
	}
	slices.SortFunc(s.files, func(a, b file) int {
		return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.path, b.path))
	})
	files := slices.CompactFunc(slices.Clone(s.files), func(a, b file) bool { return a.path == b.path })
	var cursors fileCursors
	switch {
	case s.outlines != nil:
		cursors, err = s.outlines()
	case s.isComplete || len(files) > maxNamedCursors:
		cursors, err = c.cursorOutlines(ctx)
	default:
		cursors, err = c.cursorsOf(ctx, files)
	}
	if err != nil {
		return result, err
	}
	if s.isComplete {
		_ = c.deleteUnusedCursors(ctx, cursors, files) // No answer depends on it, and the next search tries again.
	}
	files = c.withoutUnchanged(files, cursors, &result)
	if len(files) > 0 {
		err = c.readChanged(ctx, files, cursors, &result)
	}
	slices.SortFunc(result.Files, func(a, b FileResult) int { return cmp.Compare(a.Path, b.Path) })
	return result, err
}

// withoutUnchanged leaves out the files that have nothing new, and adds them to the result.
func (c *Collector) withoutUnchanged(files []file, cursors fileCursors, result *ImportResult) []file {
	return slices.DeleteFunc(files, func(f file) bool {
		cursor := cursors.of(f.path)
		if !f.isReadTo(cursor) || f.named && cursor.State == nil {
			return false
		}
		c.unreadable.note(f.path, nil)
		if cursor.State == nil && f.size > 0 {
			result.Files = append(result.Files, FileResult{Path: f.path}) // Still not recognised.
		} else {
			result.Unchanged++
		}
		return true
	})
}

// readChanged reads files in their order, several at a time, once no other process is reading any.
func (c *Collector) readChanged(
	ctx context.Context, files []file, cursors fileCursors, result *ImportResult,
) error {
	lock, err := lockImport(ctx, c.folder)
	if err != nil {
		return err
	}
	defer lock.release()
	cursors, err = c.cursorsOf(ctx, files, cursors) // Another process may have read them meanwhile.
	if err != nil {
		return err
	}
	files = c.withoutUnchanged(files, cursors, result)
	index, err := c.indexUnlessEmpty(ctx, len(files))
	if err != nil {
		return err
	}
	var done, total int64
	for _, f := range files {
		total += f.size
	}
	step := progress.Begin(ctx, "Reading "+humanize.Bytes(uint64(total))+" of transcripts", total)
	defer step.End()

	var mutex sync.Mutex // Guards done, result and lock.
	buffer := &writeBuffer{commits: c.commits}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8) + 1) // One is often waiting for a commit.
	for _, f := range files {
		group.Go(func() error {
			if err := groupCtx.Err(); err != nil {
				return err
			}
			var counted int64
			reached := func(offset int64) {
				mutex.Lock()
				defer mutex.Unlock()
				offset = min(offset, f.size) // A compressed file holds more than its size.
				done += offset - counted
				counted = offset
				lock.showProgress()
				step.Reach(done)
			}
			read, err := c.readFile(groupCtx, f, cursors.of(f.path), destination{index, buffer, reached})
			reached(f.size)
			mutex.Lock()
			defer mutex.Unlock()
			if f.size > 0 || f.named {
				result.Files = append(result.Files, read)
			}
			return err
		})
	}

	if err := cmp.Or(group.Wait(), buffer.flush(ctx)); err != nil {
		return err
	}
	return c.retain(ctx, buffer)
}

// indexUnlessEmpty returns nil for an empty store, which spares a first import of many files a query for each.
func (c *Collector) indexUnlessEmpty(ctx context.Context, files int) (storage.Index, error) {
	if files <= maxNamedCursors {
		return c.store.Index(), nil
	}
	head, err := c.store.Head(ctx)
	if err != nil || head == 0 {
		return nil, err
	}
	return c.store.Index(), nil
}
