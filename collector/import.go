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

	"github.com/hmz/hmz/collector/internal/producer"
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
	if len(request.Paths) == 0 {
		s.addHomes(c.home, request.Workspace)
	}

	result, err := c.readFiles(ctx, s.files, request.Progress)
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
		if workspace != "" && root.FolderOf != nil {
			s.walk(root, root.FolderOf(workspace))
		} else {
			s.walk(root, "")
		}
	}
}

// maxNamedCursors is up to how many cursors are fetched by name, rather than all at once.
const maxNamedCursors = 100

func (c *Collector) cursorsOf(ctx context.Context, files []file) (map[string]storage.Cursor, error) {
	var names []string
	if len(files) <= maxNamedCursors {
		for _, f := range files {
			names = append(names, f.cursorName(c.host))
		}
	}
	return c.store.Cursors(ctx, names...)
}

// readFiles stores what is new in some files, several at a time and the largest first.
func (c *Collector) readFiles(
	ctx context.Context, files []file, progress func(done, total int64),
) (result ImportResult, err error) {
	if len(files) == 0 {
		return result, nil
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.path, b.path)) })
	files = slices.CompactFunc(files, func(a, b file) bool { return a.path == b.path })
	cursors, err := c.cursorsOf(ctx, files)
	if err != nil {
		return result, err
	}

	// Leave out the files that have nothing new.
	var done, total int64
	files = slices.DeleteFunc(files, func(f file) bool {
		cursor := cursors[f.cursorName(c.host)]
		if !f.isReadTo(cursor) || f.named && cursor.State == nil {
			total += f.size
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

	var mutex sync.Mutex // Guards done and result.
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
				if progress != nil {
					progress(done, total)
				}
			}
			read, err := c.readFile(groupCtx, f, cursors[f.cursorName(c.host)], buffer, reached)
			reached(f.size)
			mutex.Lock()
			defer mutex.Unlock()
			if f.size > 0 || f.named {
				result.Files = append(result.Files, read)
			}
			return err
		})
	}

	err = cmp.Or(group.Wait(), buffer.flush(ctx))
	if err == nil {
		err = c.retain(ctx, buffer)
	}
	slices.SortFunc(result.Files, func(a, b FileResult) int { return cmp.Compare(a.Path, b.Path) })
	return result, err
}
