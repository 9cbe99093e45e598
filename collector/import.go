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

	"github.com/hmz/hmz/collector/internal/transcript"
)

// Import stores what is new in the files that a request names, and says what it
// read. It fails only if a path is missing or the store fails.
func (c *Collector) Import(ctx context.Context, request ImportRequest) (ImportResult, error) {
	s := search{unreadable: &c.unreadable}
	for _, path := range request.Paths {
		path, err := filepath.Abs(path)
		if err != nil {
			return ImportResult{}, err
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return ImportResult{}, err
		case info.IsDir():
			s.walk(transcript.Root{Folder: path}, "")
		case info.Mode().IsRegular():
			f := fileOf(path, info)
			f.named = true
			s.files = append(s.files, f)
		default:
			return ImportResult{}, fmt.Errorf("%s is not a regular file: save it to one first", path)
		}
	}
	if len(request.Paths) == 0 {
		home := c.home
		home.Workspace = cmp.Or(request.Workspace, home.Workspace)
		for _, root := range rootsOf(home) {
			if request.Workspace != "" && root.FolderOf != nil {
				s.walk(root, root.FolderOf(request.Workspace))
			} else {
				s.walk(root, "")
			}
		}
	}
	report, err := c.readFiles(ctx, s.files, request.Progress)
	report.Files = append(report.Files, s.failures...)
	if len(request.Paths) > 0 {
		report.Ignored = s.ignored
	} else if len(s.files) == 0 {
		report.Searched = c.Homes()
	}
	return report, err
}

// fewFiles is up to how many cursors are fetched by name.
const fewFiles = 100

func (c *Collector) readFiles(ctx context.Context, files []file, progress func(done, total int64)) (report ImportResult, err error) {
	if len(files) == 0 {
		return report, nil
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.path, b.path)) })
	files = slices.CompactFunc(files, func(a, b file) bool { return a.path == b.path })
	var names []string
	if len(files) <= fewFiles {
		for _, f := range files {
			names = append(names, f.cursorName(c.host))
		}
	}
	cursors, err := c.store.Cursors(ctx, names...)
	if err != nil {
		return report, err
	}
	var done, total int64
	files = slices.DeleteFunc(files, func(f file) bool {
		cursor := cursors[f.cursorName(c.host)]
		if !f.isReadTo(cursor) || f.named && cursor.State == nil {
			total += f.size
			return false
		}
		c.unreadable.note(f.path, nil)
		if cursor.State == nil && f.size > 0 {
			report.Files = append(report.Files, FileResult{Path: f.path}) // Still not recognised.
		} else {
			report.Unchanged++
		}
		return true
	})
	var mutex sync.Mutex
	unstored := &backlog{commits: c.commits}
	group, reading := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8) + 1) // One is often waiting for a commit.
	for _, f := range files {
		group.Go(func() error {
			if err := reading.Err(); err != nil {
				return err
			}
			var counted int64
			reached := func(offset int64) {
				mutex.Lock()
				defer mutex.Unlock()
				offset = min(offset, f.size) // A compressed file holds more than its size.
				done = done + offset - counted
				counted = offset
				if progress != nil {
					progress(done, total)
				}
			}
			read, err := c.readFile(reading, f, cursors[f.cursorName(c.host)], unstored, reached)
			reached(f.size)
			mutex.Lock()
			defer mutex.Unlock()
			if f.size > 0 || f.named {
				report.Files = append(report.Files, read)
			}
			return err
		})
	}
	err = cmp.Or(group.Wait(), unstored.flush(ctx))
	if err == nil {
		err = c.retain(ctx, unstored)
	}
	slices.SortFunc(report.Files, func(a, b FileResult) int { return cmp.Compare(a.Path, b.Path) })
	return report, err
}
