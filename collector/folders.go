package collector

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/model"
)

// A watcher asks the system to tell of the changes in a folder.
type watcher interface {
	Add(folder string) error
	Remove(folder string) error
}

// watchCostsDescriptors says that the system's watcher, kqueue, keeps every entry of a watched folder open.
const watchCostsDescriptors = runtime.GOOS != "linux" && runtime.GOOS != "windows"

// Where it does, only these folders are watched.
const (
	maxWatchedAge     = 48 * time.Hour // Since the last change.
	maxWatchedEntries = 64             // A folder with more is mostly old transcripts.
	maxDescriptors    = 512            // For all of them.
)

// What is not watched is polled. These bound the work of one poll, however many files there are.
const (
	pollLatest = 64  // The paths that changed last, which are looked at each time.
	pollOthers = 256 // The rest take turns.
)

// clockGrain is how long a folder may keep its time of change though it changes again.
const clockGrain = 2 * time.Second

// A folder is one that a search has entered.
type folder struct {
	root      producer.Root
	isWatched bool
}

// A polled path is a file or a folder, as it was last seen.
type polled struct {
	file
	isFolder bool
	isUnsure bool // A folder was listed so soon after a change that its time may not show the next.
}

// folders finds the changes in the agents' homes: by watching where it can, and else by polling.
type folders struct {
	watcher watcher // Nil if the system has none to give.
	frugal  bool    // See watchCostsDescriptors.
	failed  func(error)

	known  map[string]*folder
	polled map[string]*polled
	latest []*polled // The latest first.
	queue  []*polled // Those whose turn is still to come.
}

func newFolders(w watcher, frugal bool, failed func(error)) *folders {
	return &folders{watcher: w, frugal: frugal, failed: failed, known: map[string]*folder{}, polled: map[string]*polled{}}
}

// enter notes a folder that is about to be listed.
func (f *folders) enter(root producer.Root, path string) {
	known := f.known[path]
	if known != nil && known.isWatched && !f.frugal {
		return
	}
	info, err := os.Stat(path)
	if err != nil {
		return
	}

	if known == nil {
		known = &folder{root: root}
		f.known[path] = known
		known.isWatched = !f.frugal && f.watch(path)
	}
	if !known.isWatched || f.frugal {
		f.remember(polledOf(path, info))
	}
}

func polledOf(path string, info fs.FileInfo) polled {
	if !info.IsDir() {
		return polled{file: fileOf(path, info)}
	}
	seen := file{path: path, modified: model.TimeOf(info.ModTime())}
	return polled{file: seen, isFolder: true, isUnsure: time.Since(info.ModTime()).Abs() < clockGrain}
}

func (f *folders) watch(path string) bool {
	if f.watcher == nil {
		return false
	}
	err := f.watcher.Add(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.failed(err)
	}
	return err == nil
}

// found notes the files that a search has come upon.
func (f *folders) found(files []file) {
	for _, each := range files {
		if known := f.known[filepath.Dir(each.path)]; known != nil && (!known.isWatched || f.frugal) {
			f.remember(polled{file: each})
		}
	}
}

// remember keeps a path's state, and puts it among the latest if it is one of them.
func (f *folders) remember(now polled) {
	p := f.polled[now.path]
	if p == nil {
		p = new(polled)
		f.polled[now.path] = p
	} else if *p == now {
		return
	}
	*p = now

	f.latest = slices.DeleteFunc(f.latest, func(other *polled) bool { return other == p })
	i, _ := slices.BinarySearchFunc(f.latest, p, func(a, b *polled) int { return cmp.Compare(b.modified, a.modified) })
	f.latest = slices.Insert(f.latest, i, p)
	f.latest = f.latest[:min(len(f.latest), pollLatest)]
}

// forget drops a path that is gone.
func (f *folders) forget(path string) {
	delete(f.known, path)
	if p := f.polled[path]; p != nil {
		delete(f.polled, path)
		f.latest = slices.DeleteFunc(f.latest, func(other *polled) bool { return other == p })
	}
}

// watchRecent moves a frugal watcher to the small folders that have changed lately.
func (f *folders) watchRecent(now time.Time) {
	if !f.frugal || f.watcher == nil {
		return
	}
	changed := map[string]model.Time{}
	for path, p := range f.polled {
		if !p.isFolder {
			path = filepath.Dir(path)
		}
		if now.Sub(p.modified.UTC()) < maxWatchedAge {
			changed[path] = max(changed[path], p.modified)
		}
	}
	latestFirst := slices.SortedFunc(maps.Keys(changed), func(a, b string) int { return cmp.Compare(changed[b], changed[a]) })

	chosen := map[string]bool{}
	descriptors := 0
	for _, path := range latestFirst[:min(len(latestFirst), maxDescriptors)] {
		entries, err := os.ReadDir(path)
		if err == nil && len(entries) <= maxWatchedEntries && descriptors+len(entries) < maxDescriptors {
			chosen[path] = true
			descriptors += len(entries) + 1
		}
	}

	for path, known := range f.known {
		if known.isWatched && !chosen[path] {
			_ = f.watcher.Remove(path) // It fails only for a folder that is gone.
			known.isWatched = false
		}
	}
	for path := range chosen {
		if known := f.known[path]; known != nil && !known.isWatched {
			known.isWatched = f.watch(path)
		}
	}
}

// poll looks at the latest paths and at the next of the others, and reports those that have changed.
func (f *folders) poll(changed func(path string)) {
	if len(f.queue) == 0 {
		f.queue = slices.Collect(maps.Values(f.polled))
	}
	next := min(len(f.queue), pollOthers)
	for _, p := range slices.Concat(f.latest, f.queue[:next]) {
		f.look(p, changed)
	}
	f.queue = f.queue[next:]
}

// pollAll looks at every path that is polled.
func (f *folders) pollAll(changed func(path string)) {
	for _, p := range f.polled {
		f.look(p, changed)
	}
}

// look reports a file that has changed, or the new entries of a folder that has.
func (f *folders) look(p *polled, changed func(path string)) {
	if f.polled[p.path] != p {
		return
	}
	info, err := os.Stat(p.path)
	if isAbsent(err) {
		f.forget(p.path)
	}
	if err != nil {
		return
	}

	now := polledOf(p.path, info)
	switch {
	case now.file == p.file && !p.isUnsure:
	case !now.isFolder:
		changed(p.path)
	default:
		f.remember(now)
		entries, _ := os.ReadDir(p.path) // The next full search reports a folder that cannot be listed.
		for _, entry := range entries {
			if path := filepath.Join(p.path, entry.Name()); f.polled[path] == nil && f.known[path] == nil {
				changed(path)
			}
		}
	}
}
