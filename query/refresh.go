package query

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-json"
	"golang.org/x/sync/errgroup"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/storage"
)

// saveEvery is how many summaries are written at once.
const saveEvery = 512

// errUnsaved marks a failure to cache summaries, as on a full disk.
var errUnsaved = errors.New("cannot save the summaries")

// refresh sums up anew every family that has facts which its summary lacks. If it
// cannot save them, it returns them in an overlay.
func (r *Reader) refresh(ctx context.Context, book *pricing.Catalog) (*overlay, error) {
	streams, mark, err := r.store.Changed(ctx, recipeOf(book))
	if len(streams) == 0 {
		return nil, err
	}
	if err == nil {
		err = r.saveAnew(ctx, book, streams, mark)
		if !errors.Is(err, errUnsaved) {
			return nil, err
		}
	}
	return r.inMemory(ctx, book, streams)
}

func (r *Reader) inMemory(ctx context.Context, book *pricing.Catalog, streams []storage.ID) (*overlay, error) {
	byStream := map[storage.ID]*activeFamily{}
	for stored, err := range r.store.Trees(ctx, streams, storage.MetadataOnly) {
		if err != nil {
			return nil, err
		}
		f, err := activation{book: book}.fold(stored.Streams, stored.Revision, nil, stored.Blocks)
		if err != nil {
			return nil, err
		}
		for _, stream := range f.streams {
			byStream[stream] = f
		}
	}
	return newOverlay(recipeOf(book), storage.Position{Revision: math.MaxInt64}, byStream), nil
}

func (r *Reader) saveAnew(ctx context.Context, book *pricing.Catalog, streams []storage.ID, mark int64) error {
	save := func(ctx context.Context, summaries []storage.Summary, mark int64) error {
		if err := r.store.Save(ctx, recipeOf(book), summaries, mark); err != nil {
			return fmt.Errorf("%w: %w", errUnsaved, err)
		}
		return nil
	}
	var mutex sync.Mutex // Guards unsaved.
	var unsaved []storage.Summary
	add := func(summary storage.Summary) (full []storage.Summary) {
		mutex.Lock()
		defer mutex.Unlock()
		unsaved = append(unsaved, summary)
		if len(unsaved) >= saveEvery {
			full = unsaved
			unsaved = nil
		}
		return full
	}
	workers, shared := errgroup.WithContext(ctx)
	families := make(chan storage.Tree)
	for range min(runtime.GOMAXPROCS(0), 8, len(streams)) {
		workers.Go(func() error {
			for stored := range families {
				summary, err := r.summarise(stored, book)
				if err != nil {
					return err
				}
				if full := add(summary); full != nil {
					if err := save(shared, full, 0); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	workers.Go(func() error {
		defer close(families)
		for stored, err := range r.store.Trees(shared, streams, storage.MetadataOnly) {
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
	return save(ctx, unsaved, mark)
}

// rooms hold the facts of a family while it is summed up.
var rooms = sync.Pool{New: func() any { return new([]fact.Fact) }}

func (r *Reader) summarise(stored storage.Tree, book *pricing.Catalog) (storage.Summary, error) {
	tree, err := assembleBlocks(stored.Blocks, book)
	if err != nil {
		return storage.Summary{}, err
	}
	return r.summaryOf(wholeDigest(tree), stored.Streams, stored.Revision)
}

func wholeDigest(tree *model.SessionTree) *model.Summary {
	// Only the requests that the usual rates may need are listed. A query that needs more assembles again.
	const listed = model.DefaultWindow + model.ClockTolerance
	now := model.TimeOf(time.Now())
	d := summarize(tree, model.TimeRange{}, now.Add(-listed))
	d.DropRecent(min(d.Last, now).Add(-listed))
	return d
}

// summarize makes the summary of a tree, with its findings.
func summarize(tree *model.SessionTree, within model.TimeRange, recentFrom model.Time) *model.Summary {
	summary := assemble.Summarize(tree, within, recentFrom)
	analysis.AddFindings(summary, tree, within)
	return summary
}

func (r *Reader) summaryOf(d *model.Summary, streams []storage.ID, stamp int64) (storage.Summary, error) {
	summary := storage.Summary{Streams: streams, Revision: stamp, Last: int64(d.Last), Tags: tagsOf(d)}
	if _, sums := r.store.(storage.Aggregator); sums {
		summary.First = int64(d.First)
		summary.Rollups = rollupsOf(d)
	}
	if len(d.Sessions) > 0 {
		encoded, err := json.Marshal(d)
		if err != nil {
			return summary, err
		}
		summary.Data = storage.Compress(encoded)
	}
	return summary, nil
}

func assembleBlocks(blocks []storage.Block, book *pricing.Catalog) (*model.SessionTree, error) {
	room := rooms.Get().(*[]fact.Fact)
	defer rooms.Put(room)
	facts, err := storage.Unpack((*room)[:0], blocks)
	if err != nil {
		return nil, unreadable(err)
	}
	*room = facts
	return assemble.Assemble(facts, book), nil
}

func unreadable(err error) error { return fmt.Errorf("cannot read the store: %w", err) }

// A summary is found by the tags of its groups, workspaces and sessions. Those
// that are only ever matched whole end in a line break.
func groupTag(g model.Group) string { return g.Kind[:1] + ":" + g.Name + "\n" }

func workspaceTag(folder string) string {
	return groupTag(model.Group{Kind: model.GroupWorkspace, Name: folder})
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

func tagsOf(d *model.Summary) (tags []string) {
	for _, s := range d.Sessions {
		tags = append(tags, groupTag(model.GroupOf(&s.Labels)))
		if s.Workspace != "" {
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
