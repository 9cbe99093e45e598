package collector

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	debounce       = 50 * time.Millisecond  // Changes are gathered for this long.
	pollInterval   = 500 * time.Millisecond // For what is not watched, such as a folder that does not exist yet.
	retryInterval  = 2 * time.Second        // After the store has failed.
	rescanInterval = time.Minute            // In case the system lost an event.

	// A large home is searched less often, so that listing it takes no more than one part in so many of the time.
	rescanShare       = 1200
	maxRescanInterval = 15 * time.Minute
)

// A tailer is the state of one call of Tail.
type tailer struct {
	*Collector
	log   *slog.Logger
	polls atomic.Bool // Some folder is not watched.

	mutex    sync.Mutex // Guards the rest.
	folders  *folders
	changed  map[string]bool
	nextScan time.Time
	caughtUp time.Time // When the latest look at everything began.
}

// Tail reads the agents' homes, calls caughtUp, and then follows them until the
// context ends. It logs what goes wrong and carries on.
func (c *Collector) Tail(ctx context.Context, log *slog.Logger, caughtUp func()) {
	system, err := fsnotify.NewBufferedWatcher(1024)
	if err != nil {
		t := c.newTailer(log, nil, false)
		t.folders.failed(err)
		t.run(ctx, nil, nil, caughtUp)
		return
	}
	defer system.Close()
	c.newTailer(log, system, watchCostsDescriptors).run(ctx, system.Events, system.Errors, caughtUp)
}

func (c *Collector) newTailer(log *slog.Logger, w watcher, frugal bool) *tailer {
	var once sync.Once
	failed := func(err error) {
		once.Do(func() { log.Warn("cannot watch every folder, so the rest are polled", "error", err) })
	}
	return &tailer{Collector: c, log: log, folders: newFolders(w, frugal, failed), changed: map[string]bool{}}
}

func (t *tailer) run(ctx context.Context, events <-chan fsnotify.Event, losses <-chan error, caughtUp func()) {
	t.sync(ctx)
	t.tailer.Store(t)
	defer t.tailer.CompareAndSwap(t, nil)
	caughtUp()

	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	var gathered <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			t.locked(func() { t.note(event) })
			if gathered == nil {
				gathered = time.After(debounce)
			}
		case <-losses:
			t.locked(func() { t.nextScan = time.Time{} })
		case <-gathered:
			gathered = nil
			t.locked(func() { t.sync(ctx) })
		case <-poll.C:
			t.locked(func() {
				t.folders.poll(t.markChanged)
				t.sync(ctx)
			})
		}
	}
}

func (t *tailer) locked(do func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	do()
}

func (t *tailer) note(event fsnotify.Event) {
	t.markChanged(event.Name)
	if event.Has(fsnotify.Remove | fsnotify.Rename) {
		t.folders.forget(event.Name)
	}
}

func (t *tailer) markChanged(path string) { t.changed[strings.TrimSuffix(path, "-wal")] = true }

// IsPolling reports whether Tail is running and cannot watch every folder, so that it may see a change late.
func (c *Collector) IsPolling() bool {
	t := c.tailer.Load()
	return t != nil && t.polls.Load()
}

// CatchUp stores the changes that Tail has yet to come to while it polls. Calls that arrive together share one look.
func (c *Collector) CatchUp(ctx context.Context) {
	t := c.tailer.Load()
	if t == nil || !t.polls.Load() {
		return
	}
	asked := time.Now()
	t.locked(func() {
		if t.caughtUp.After(asked) {
			return
		}
		t.caughtUp = time.Now()
		t.folders.pollAll(t.markChanged)
		t.sync(context.WithoutCancel(ctx)) // Others may rely on it.
	})
}

// sync reads the files that have changed, or all of them if a full scan is due.
func (t *tailer) sync(ctx context.Context) {
	began := time.Now()
	s := search{unreadable: &t.unreadable, entered: t.folders.enter, isComplete: !began.Before(t.nextScan)}
	for _, root := range rootsOf(t.home) {
		if s.isComplete || t.folders.known[root.Folder] == nil {
			s.walk(root, "")
		}
	}
	for path := range t.changed {
		t.addChanged(&s, path)
	}
	clear(t.changed)

	t.folders.found(s.files)
	t.polls.Store(len(t.folders.polled) > 0)
	if s.isComplete {
		t.folders.watchRecent(began)
		t.nextScan = began.Add(min(max(rescanInterval, rescanShare*time.Since(began)), maxRescanInterval))
	}
	t.read(ctx, &s)
}

func (t *tailer) addChanged(s *search, path string) {
	parent := t.folders.known[filepath.Dir(path)]
	info, err := os.Stat(path)
	if parent == nil || err != nil {
		return
	}
	within, _ := filepath.Rel(parent.root.Folder, path) // It is within its root.
	within = filepath.ToSlash(within)
	switch {
	case !wants(parent.root, within, info.IsDir()):
	case info.IsDir():
		s.walk(parent.root, within)
	case info.Mode().IsRegular():
		s.files = append(s.files, fileOf(path, info))
	}
}

// read stores what is new in the files of a search, and logs what goes wrong.
func (t *tailer) read(ctx context.Context, s *search) {
	result, err := t.readFiles(ctx, s)
	if len(s.files) > 0 {
		t.behind.Store(&err)
	}
	if err != nil && ctx.Err() == nil {
		t.log.Error("cannot store transcripts; trying again", "error", err)
		t.nextScan = time.Now().Add(retryInterval)
	}

	for _, f := range result.Files {
		if f.Skipped > 0 {
			t.log.Warn("skipped lines", "file", f.Path, "count", f.Skipped, "first", f.Reason)
		}
		if f.Unknown > 0 {
			t.log.Warn("found usage that hmz does not understand", "file", f.Path)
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
