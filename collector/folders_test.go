package collector

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// A fakeWatcher tells of nothing, and has room for only so many folders.
type fakeWatcher struct {
	room    int
	watched map[string]bool
}

func (w *fakeWatcher) Add(folder string) error {
	if len(w.watched) == w.room {
		return syscall.ENOSPC
	}
	w.watched[filepath.Base(folder)] = true
	return nil
}

func (w *fakeWatcher) Remove(folder string) error {
	delete(w.watched, filepath.Base(folder))
	return nil
}

// A tailTest steps a tailer by hand, over a home of Claude Code's.
type tailTest struct {
	*tailer
	t       *testing.T
	watcher *fakeWatcher
}

func newTailTest(t *testing.T, room int, frugal bool) tailTest {
	store, err := OpenStore(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	c := New(store, Machine{Home: t.TempDir()})
	w := &fakeWatcher{room: room, watched: map[string]bool{}}
	c.tailer.Store(c.newTailer(slog.New(slog.DiscardHandler), w, frugal))
	return tailTest{c.tailer.Load(), t, w}
}

// add appends a line to a session, and dates the file and its folders.
func (tt tailTest) add(project string, session int, age time.Duration) {
	root := filepath.Join(tt.home.Folder, ".claude", "projects")
	path := filepath.Join(root, project, fmt.Sprint(session, ".jsonl"))
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // The write fails too.
	text, _ := os.ReadFile(path)
	text = fmt.Appendf(text, `{"type":"user","sessionId":"%s%d","uuid":"u%d","timestamp":"2026-01-01T00:00:00Z",`+
		`"message":{"content":"Go."}}`+"\n", project, session, len(text))
	if err := os.WriteFile(path, text, 0o600); err != nil {
		tt.t.Fatal(err)
	}
	for _, dated := range []string{path, filepath.Dir(path), root} {
		if age > 0 {
			_ = os.Chtimes(dated, time.Time{}, time.Now().Add(-age)) // They have just been written.
		}
	}
}

func (tt tailTest) pollOnce() {
	tt.folders.poll(tt.markChanged)
	tt.sync(tt.t.Context())
}

func (tt tailTest) expectLines(when string, want int) {
	tt.t.Helper()
	if got := tt.Health().Lines; got != int64(want) {
		tt.t.Errorf("%s: %d lines were read, want %d", when, got, want)
	}
}

const month = 30 * 24 * time.Hour

func TestWhatCannotBeWatchedIsPolledInTurns(t *testing.T) {
	const old = 2 * pollOthers
	tt := newTailTest(t, 1, false)
	for i := range old {
		tt.add("old", i, month+time.Duration(i)*time.Minute)
	}
	tt.add("busy", 0, time.Minute)
	tt.sync(t.Context())
	tt.expectLines("at first", old+1)

	tt.add("busy", 0, 0)
	tt.add("busy", 1, 0)
	tt.pollOnce()
	tt.expectLines("after a recent session grew and another began", old+3)
	if waiting := len(tt.folders.queue); waiting < old-pollOthers {
		t.Errorf("one poll left only %d paths for later", waiting)
	}

	tt.add("old", old-1, 0)
	for range 2 * (old/pollOthers + 1) { // The rest of this round, and all of the next.
		tt.pollOnce()
	}
	tt.expectLines("after an old session was resumed", old+4)

	tt.add("old", old-1, 0)
	tt.pollOnce()
	tt.expectLines("after it went on", old+5)

	tt.add("old", old-2, 0)
	tt.add("old/5/subagents", 0, 0)
	tt.CatchUp(t.Context())
	tt.expectLines("after a query caught up", old+7)
}

func TestNothingIsPolledWhileAllIsWatched(t *testing.T) {
	tt := newTailTest(t, 10, false)
	tt.add("old", 0, month)
	tt.sync(t.Context())
	if tt.IsPolling() || !tt.watcher.watched["old"] {
		t.Errorf("polling %v, watching %v", tt.IsPolling(), tt.watcher.watched)
	}
}

func TestAFrugalWatcherTakesOnlySmallRecentFolders(t *testing.T) {
	tt := newTailTest(t, 10, true)
	expectWatched := func(want ...string) {
		t.Helper()
		if got := slices.Sorted(maps.Keys(tt.watcher.watched)); !slices.Equal(got, want) {
			t.Errorf("watching %q, want %q", got, want)
		}
	}

	tt.add("recent", 0, time.Hour)
	tt.add("crowded", 0, time.Hour)
	for i := range maxWatchedEntries {
		tt.add("crowded", i+1, month)
	}
	tt.add("old", 0, month)
	tt.sync(t.Context())
	expectWatched("recent")

	tt.add("old", 0, 0)
	tt.add("crowded", 0, 0)
	tt.pollOnce()
	tt.expectLines("after unwatched sessions grew", maxWatchedEntries+5)

	tt.folders.watchRecent(time.Now().Add(maxWatchedAge - time.Minute))
	expectWatched("old")
}
