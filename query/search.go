package query

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/indexer"
	"github.com/hmz/hmz/internal/search"
	"github.com/hmz/hmz/internal/storage"
)

// SessionTree loads, with its content, the tree of one of a Result's sessions.
func (r *Reader) SessionTree(ctx context.Context, work *Result, user, session string) (*SessionTree, error) {
	stored, err := r.store.Tree(ctx, storage.IDOf(session).Of(user), storage.WithContent)
	if err != nil {
		return nil, err
	}
	tree, lost := indexer.Assemble(stored.Blocks, r.prices())
	if lost > 0 {
		work.NoteDamage(int64(stored.Streams[0]))
	}
	return tree, nil
}

// maxScanners bounds the trees that a search has in memory at once.
const maxScanners = 8

// maxScanBatch is how many trees a scanner asks the store for at once.
const maxScanBatch = 32

// TreesMatching passes to use, with their content, those trees of a Result that store text which
// matches. It assembles no other. It takes the most recently active first, though not strictly.
//
// Use is called for one tree at a time, and returns the moment before which work is of no more
// interest, or zero. Trees that were idle by then are not read.
func (r *Reader) TreesMatching(
	ctx context.Context, work *Result, pattern *search.Pattern, use func(*SessionTree) Time,
) error {
	s := &scan{
		Reader:  r,
		pattern: pattern,
		last:    map[TreeID]Time{},
		titled:  map[TreeID]bool{},
		work:    work,
		use:     use,
		seen:    map[TreeID]bool{},
	}
	for _, session := range work.Sessions {
		if !access.Of(ctx).ReadsTextOf(session.User) {
			continue // It would be read for nothing.
		}
		if _, isInTitle := pattern.Find(session.Title); isInTitle {
			s.titled[storage.IDOf(session.Session).Of(session.User)] = true
		}
		if root := session.Root(); root != "" {
			id := storage.IDOf(root).Of(session.User)
			s.last[id] = max(s.last[id], session.Last)
		}
	}
	s.queue = slices.SortedFunc(maps.Keys(s.last), func(a, b TreeID) int { return cmp.Compare(s.last[b], s.last[a]) })

	scanners, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), maxScanners) {
		scanners.Go(func() error { return s.run(ctx) })
	}
	return scanners.Wait()
}

// A scan is the state that the scanners of one search share.
type scan struct {
	*Reader
	pattern *search.Pattern
	last    map[TreeID]Time // When each top-level session was last active, with its subagents.
	titled  map[TreeID]bool // Whether each session's title matches, which is not among its content.

	mu    sync.Mutex
	work  *Result
	use   func(*SessionTree) Time
	queue []TreeID // The latest first.
	seen  map[TreeID]bool
	floor Time
}

// run scans batches that grow, since the first few trees often fill a page.
func (s *scan) run(ctx context.Context) error {
	var buffers scanBuffers
	for size := 1; ; size = min(2*size, maxScanBatch) {
		batch := s.take(size)
		if len(batch) == 0 {
			return nil
		}
		for stored, err := range s.store.Sift(ctx, batch, s.pattern.Passes) {
			if err != nil {
				return err
			}
			isTitled := slices.ContainsFunc(stored.Streams, func(stream TreeID) bool { return s.titled[stream] })
			matches := func(b storage.Block) bool { return buffers.mayHold(b, s.pattern) }
			if s.isFirstSight(stored.Streams[0]) && (isTitled || slices.ContainsFunc(stored.Blocks, matches)) {
				if err := s.assemble(ctx, stored); err != nil {
					return err
				}
			}
			if s.isTooOld(batch[0]) {
				return nil
			}
		}
	}
}

func (s *scan) take(size int) (batch []TreeID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) > 0 && len(batch) < size && s.last[s.queue[0]] >= s.floor {
		batch = append(batch, s.queue[0])
		s.queue = s.queue[1:]
	}
	return batch
}

func (s *scan) isTooOld(session TreeID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last[session] < s.floor
}

// isFirstSight keeps a tree with several top-level sessions, such as forks, from being searched twice.
func (s *scan) isFirstSight(tree TreeID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	wasSeen := s.seen[tree]
	s.seen[tree] = true
	return !wasSeen
}

func (s *scan) assemble(ctx context.Context, stored storage.Tree) (err error) {
	id := stored.Streams[0]
	if stored.IsSifted {
		stored, err = s.store.Tree(ctx, id, storage.WithContent)
		if err != nil {
			return err
		}
	}
	tree, lost := indexer.Assemble(stored.Blocks, s.prices())
	s.mu.Lock()
	defer s.mu.Unlock()
	if lost > 0 {
		s.work.NoteDamage(int64(id))
	}
	s.floor = s.use(tree)
	return nil
}

// scanBuffers are reused from one block to the next.
type scanBuffers struct {
	metadata, content []byte
	facts             []fact.Fact
}

// mayHold reports whether a block has text that matches. One that is damaged may, and assembling it says so.
func (buffers *scanBuffers) mayHold(b storage.Block, pattern *search.Pattern) bool {
	content, err := inflate(&buffers.content, b.Content, b.Plain)
	if err != nil || content == "" || !pattern.MayMatch(content) {
		return err != nil
	}
	metadata, err := inflate(&buffers.metadata, b.Metadata, b.Plain)
	if err == nil {
		buffers.facts, err = fact.Decode(buffers.facts[:0], metadata, content)
	}
	if err != nil {
		return true
	}
	for i := range buffers.facts {
		for text := range buffers.facts[i].Content.Texts {
			_, found := pattern.Find(text)
			if found {
				return true
			}
		}
	}
	return false
}

// inflate unpacks half of a block. The result is not a copy, so it is valid only until the buffer is used again.
func inflate(buffer *[]byte, stored []byte, isPlain bool) (_ string, err error) {
	if !isPlain {
		*buffer, err = storage.Inflate((*buffer)[:0], stored)
		stored = *buffer
	}
	return unsafe.String(unsafe.SliceData(stored), len(stored)), err
}
