package query

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/goccy/go-json"
	"golang.org/x/sync/errgroup"

	"github.com/hmz/hmz/internal/fold"
	"github.com/hmz/hmz/internal/price"
	"github.com/hmz/hmz/internal/store"
	"github.com/hmz/hmz/internal/view"
)

// saveEvery is how many summaries are written at once.
const saveEvery = 512

// refresh sums up anew every family that has facts which its summary lacks.
func (r *Reader) refresh(ctx context.Context, book *price.Book) error {
	recipe := recipeOf(book)
	streams, mark, err := r.store.Changed(ctx, recipe)
	if err != nil || len(streams) == 0 {
		return err
	}
	var next atomic.Int64
	var mutex sync.Mutex // Guards the two below.
	var unsaved []store.Summary
	covered := map[store.ID]bool{}
	claim := func(streams ...store.ID) (first bool) {
		mutex.Lock()
		defer mutex.Unlock()
		first = !covered[streams[0]]
		for _, stream := range streams {
			covered[stream] = true
		}
		return first
	}
	work := func(ctx context.Context) error {
		for i := next.Add(1) - 1; i < int64(len(streams)); i = next.Add(1) - 1 {
			if !claim(streams[i]) {
				continue
			}
			summary, err := r.summarise(ctx, book, streams[i], claim)
			if err != nil {
				return err
			}
			var full []store.Summary
			mutex.Lock()
			if len(summary.Streams) > 0 {
				unsaved = append(unsaved, summary)
			}
			if len(unsaved) >= saveEvery {
				full, unsaved = unsaved, nil
			}
			if mutex.Unlock(); full != nil {
				if err := r.store.Save(ctx, recipe, full, 0); err != nil {
					return err
				}
			}
		}
		return nil
	}
	workers, shared := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), 8, len(streams)) {
		workers.Go(func() error { return work(shared) })
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	return r.store.Save(ctx, recipe, unsaved, mark)
}

func (r *Reader) summarise(ctx context.Context, book *price.Book, stream store.ID, claim func(...store.ID) bool) (store.Summary, error) {
	stored, err := r.store.Family(ctx, stream, store.HeadsOnly)
	if err != nil || len(stored.Streams) == 0 {
		return store.Summary{}, err
	}
	claim(stored.Streams...)
	family, err := foldBlocks(stored.Blocks, book)
	if err != nil {
		return store.Summary{}, err
	}
	d := family.Digest(fold.Cut{}, 0)
	d.Forget(d.Last - int64(view.Window) - clockSkew)
	summary := store.Summary{Streams: stored.Streams, Stamp: stored.Stamp, Last: d.Last, Tags: tagsOf(d)}
	if len(d.Shares) > 0 {
		encoded, err := json.MarshalNoEscape(d)
		if err != nil {
			return summary, err
		}
		summary.Data = store.Compress(encoded)
	}
	return summary, nil
}

func (r *Reader) fold(ctx context.Context, book *price.Book, stream store.ID, depth store.Depth) (store.Family, *fold.Family, error) {
	stored, err := r.store.Family(ctx, stream, depth)
	if err != nil {
		return stored, nil, err
	}
	family, err := foldBlocks(stored.Blocks, book)
	return stored, family, err
}

func foldBlocks(blocks []store.Block, book *price.Book) (*fold.Family, error) {
	facts, err := store.Unpack(nil, blocks)
	if err != nil {
		return nil, fmt.Errorf("cannot read the store: %w", err)
	}
	return fold.Fold(facts, book), nil
}

// A summary is found by the tags of its groups, workspaces and sessions. Those
// that are only ever matched whole end in a line break.
func groupTag(g view.Group) string { return g.Kind[:1] + ":" + g.Name + "\n" }

func workspaceTag(folder string) string {
	return groupTag(view.Group{Kind: view.Workspace, Name: folder})
}

func runTag(prefix string) string { return "r:" + prefix }

func sessionTag(prefix string) string { return "i:" + prefix }

// namesOf lists what a session can be called: its id, and a subagent's own part of that.
func namesOf(session string) []string {
	if cut := strings.LastIndexByte(session, '/'); cut >= 0 {
		return []string{session, session[cut+1:]}
	}
	return []string{session}
}

func tagsOf(d *fold.Digest) (tags []string) {
	for _, s := range d.Shares {
		if tags = append(tags, groupTag(view.GroupOf(&s.Labels))); s.Workspace != "" {
			tags = append(tags, workspaceTag(s.Workspace))
		}
		for _, session := range append([]string{s.Session}, s.Lineage...) {
			for _, name := range namesOf(session) {
				tags = append(tags, sessionTag(name))
			}
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}
