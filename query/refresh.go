package query

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-json"
	"golang.org/x/sync/errgroup"

	"github.com/hmz/hmz/internal/fact"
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
	var mutex sync.Mutex // Guards unsaved.
	var unsaved []store.Summary
	add := func(summary store.Summary) (full []store.Summary) {
		mutex.Lock()
		defer mutex.Unlock()
		if unsaved = append(unsaved, summary); len(unsaved) >= saveEvery {
			full, unsaved = unsaved, nil
		}
		return full
	}
	workers, shared := errgroup.WithContext(ctx)
	families := make(chan store.Family)
	for range min(runtime.GOMAXPROCS(0), 8, len(streams)) {
		workers.Go(func() error {
			for stored := range families {
				summary, err := r.summarise(stored, book)
				if err != nil {
					return err
				}
				if full := add(summary); full != nil {
					if err := r.store.Save(shared, recipe, full, 0); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	workers.Go(func() error {
		defer close(families)
		for stored, err := range r.store.Families(shared, streams, store.HeadsOnly) {
			if err != nil {
				return err
			}
			select {
			case families <- stored:
			case <-shared.Done():
				return shared.Err()
			}
		}
		return nil
	})
	if err := workers.Wait(); err != nil {
		return err
	}
	return r.store.Save(ctx, recipe, unsaved, mark)
}

// rooms hold the facts of a family while it is summed up.
var rooms = sync.Pool{New: func() any { return new([]fact.Fact) }}

func (r *Reader) summarise(stored store.Family, book *price.Book) (store.Summary, error) {
	room := rooms.Get().(*[]fact.Fact)
	defer rooms.Put(room)
	facts, err := store.Unpack((*room)[:0], stored.Blocks)
	if err != nil {
		return store.Summary{}, unreadable(err)
	}
	*room = facts
	return r.summaryOf(wholeDigest(facts, book), stored.Streams, stored.Stamp)
}

func wholeDigest(facts []fact.Fact, book *price.Book) *fold.Digest {
	// Only the requests that the usual rates may need are listed. A reading that needs more folds again.
	const listed = int64(view.Window) + clockSkew
	d := fold.Fold(facts, book).Digest(fold.Cut{}, time.Now().UnixNano()-listed)
	d.Forget(d.Last - listed)
	return d
}

func (r *Reader) summaryOf(d *fold.Digest, streams []store.ID, stamp int64) (store.Summary, error) {
	summary := store.Summary{Streams: streams, Stamp: stamp, Last: d.Last, Tags: tagsOf(d)}
	if _, sums := r.store.(store.Summer); sums {
		summary.First, summary.Rollups = d.First, rollupsOf(d)
	}
	if len(d.Shares) > 0 {
		encoded, err := json.Marshal(d)
		if err != nil {
			return summary, err
		}
		summary.Data = store.Compress(encoded)
	}
	return summary, nil
}

func foldBlocks(blocks []store.Block, book *price.Book) (*fold.Family, error) {
	facts, err := store.Unpack(nil, blocks)
	if err != nil {
		return nil, unreadable(err)
	}
	return fold.Fold(facts, book), nil
}

func unreadable(err error) error { return fmt.Errorf("cannot read the store: %w", err) }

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
