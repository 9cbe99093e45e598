package collector

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/hmz/hmz/collector/internal/producer"
)

const (
	debounce       = 50 * time.Millisecond  // Changes are gathered for this long.
	rootsInterval  = 500 * time.Millisecond // A folder that does not exist cannot be watched.
	rescanInterval = time.Minute            // In case the system lost an event.
	pollInterval   = 2 * time.Second        // If it cannot watch every folder.
)

// A tailer is the state of one call of Tail.
type tailer struct {
	*Collector
	log     *slog.Logger
	watcher *fsnotify.Watcher // Nil if the system has none to give.
	watched map[string]producer.Root
	polling bool // Some folder cannot be watched.
	changed map[string]bool
	scanned time.Time
}

// Tail reads the agents' homes, calls caughtUp, and then follows them until the
// context ends. It logs what goes wrong and carries on.
func (c *Collector) Tail(ctx context.Context, log *slog.Logger, caughtUp func()) {
	t := &tailer{Collector: c, log: log, watched: map[string]producer.Root{}, changed: map[string]bool{}}
	var events <-chan fsnotify.Event
	var losses <-chan error
	if watcher, err := fsnotify.NewBufferedWatcher(1024); err != nil {
		t.startPolling(err)
	} else {
		defer watcher.Close()
		t.watcher = watcher
		events = watcher.Events
		losses = watcher.Errors
	}
	t.sync(ctx)
	caughtUp()
	timer := time.NewTimer(rootsInterval)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			if len(t.changed) == 0 {
				timer.Reset(debounce)
			}
			t.changed[strings.TrimSuffix(event.Name, "-wal")] = true
			if event.Has(fsnotify.Remove | fsnotify.Rename) {
				delete(t.watched, event.Name)
			}
		case <-losses:
			t.scanned = time.Time{}
		case <-timer.C:
			t.sync(ctx)
			timer.Reset(rootsInterval)
		}
	}
}

func (t *tailer) startPolling(err error) {
	if !t.polling {
		t.log.Warn("cannot watch every folder, so transcripts are checked every two seconds", "error", err)
	}
	t.polling = true
}

func (t *tailer) watch(root producer.Root, folder string) {
	if _, known := t.watched[folder]; known || t.watcher == nil {
		return
	}
	err := t.watcher.Add(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	t.watched[folder] = root
	if err != nil {
		t.startPolling(err)
	}
}

// sync reads the files that have changed, or all of them if a full scan is due.
func (t *tailer) sync(ctx context.Context) {
	s := search{unreadable: &t.unreadable, entered: t.watch}
	age := time.Since(t.scanned)
	everything := age > rescanInterval || t.polling && age > pollInterval
	s.isComplete = everything
	if everything {
		t.scanned = time.Now()
	}
	for _, root := range rootsOf(t.home) {
		if _, known := t.watched[root.Folder]; everything || !known && t.watcher != nil {
			s.walk(root, "")
		}
	}
	for path := range t.changed {
		root, known := t.watched[filepath.Dir(path)]
		within, _ := filepath.Rel(root.Folder, path) // It is within its root.
		info, err := os.Stat(path)
		within = filepath.ToSlash(within)
		switch {
		case !known || err != nil || !wants(root, within, info.IsDir()):
		case info.IsDir():
			s.walk(root, within)
		case info.Mode().IsRegular():
			s.files = append(s.files, fileOf(path, info))
		}
	}
	clear(t.changed)
	result, err := t.readFiles(ctx, &s, nil)
	if len(s.files) > 0 {
		t.behind.Store(&err)
	}
	if err != nil && ctx.Err() == nil {
		t.log.Error("cannot store transcripts; trying again", "error", err)
		t.scanned = time.Now().Add(pollInterval - rescanInterval)
	}
	for _, f := range result.Files {
		if f.Skipped > 0 {
			t.log.Warn("skipped lines", "file", f.Path, "count", f.Skipped, "first", f.Reason)
		}
		if f.Failure != nil && !errors.Is(f.Failure, fs.ErrNotExist) {
			t.log.Warn("cannot read a transcript", "file", f.Path, "error", f.Failure)
		}
	}
}

// Behind says why Tail could not store the latest transcripts, or is nil.
func (c *Collector) Behind() error {
	if err := c.behind.Load(); err != nil {
		return *err
	}
	return nil
}
