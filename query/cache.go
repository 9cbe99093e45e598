package query

import (
	"fmt"
	"iter"
	"sync"

	"github.com/goccy/go-json"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// A treeSummary is the summary of one tree, as of one revision.
type treeSummary struct {
	*model.Summary
	tree     storage.ID
	revision int64
	size     int
}

type summaryKey struct {
	version storage.IndexVersion
	tree    storage.ID
	within  model.TimeRange
}

// cacheSize bounds each of the cache's two generations, in bytes of JSON.
const cacheSize = 12 << 20

// A summaryCache keeps the summaries that were used recently.
type summaryCache struct {
	mutex      sync.Mutex
	young, old map[summaryKey]*treeSummary
	size       int
}

func (c *summaryCache) get(key summaryKey, revision int64) *treeSummary {
	c.mutex.Lock()
	d := c.young[key]
	promote := false
	if d == nil {
		d = c.old[key]
		promote = true
	}
	c.mutex.Unlock()
	if d == nil || d.revision < revision {
		return nil
	}
	if promote {
		c.put(key, d)
	}
	return d
}

func (c *summaryCache) put(key summaryKey, d *treeSummary) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.young == nil || c.size > cacheSize {
		c.old = c.young
		c.young = map[summaryKey]*treeSummary{}
		c.size = 0
	}
	if replaced := c.young[key]; replaced != nil {
		c.size -= replaced.size
	}
	c.young[key] = d
	c.size += d.size
}

func (e *execution) decodeSummary(summary storage.Summary) (*treeSummary, error) {
	key := summaryKey{version: e.version, tree: summary.Streams[0]}
	d := e.cache.get(key, summary.Revision)
	if d != nil && d.revision == summary.Revision {
		return d, nil
	}
	encoded, err := storage.Decompress(summary.Data)
	if err == nil {
		d, err = e.cacheSummary(key, summary.Revision, encoded)
	}
	if err != nil {
		return nil, fmt.Errorf("a cached summary is damaged: %w", err)
	}
	return d, nil
}

// scan is summaries, with each narrowed to a range.
func (e *execution) scan(tags []string, within model.TimeRange) iter.Seq2[*treeSummary, error] {
	return func(yield func(*treeSummary, error) bool) {
		for d, err := range e.summaries(tags, within.From) {
			if err == nil {
				d, err = e.narrow(d, within)
			}
			if !yield(d, err) || err != nil {
				return
			}
		}
	}
}

// narrow assembles a tree again if the range splits it, or if its summary does not
// list all the requests that the rates need.
func (e *execution) narrow(whole *treeSummary, within model.TimeRange) (*treeSummary, error) {
	if !within.Meets(whole.First, whole.Last) {
		return &treeSummary{Summary: new(model.Summary)}, nil
	}
	if within.From <= whole.First {
		within.From = 0
	}
	if within.Until() >= whole.Last {
		within.To = 0
		within.AsOf = 0
	}
	recent := e.now.Add(-e.window)
	serves := func(d *treeSummary) bool { return d != nil && (d.RecentFrom <= recent || d.Last < recent) }
	if within == (model.TimeRange{}) && serves(whole) {
		return whole, nil
	}
	key := summaryKey{e.version, whole.tree, within}
	if within == (model.TimeRange{}) {
		key.within.From = -1 // Apart from the stored summary.
	}
	if d := e.cache.get(key, whole.revision); serves(d) {
		return d, nil
	}
	stored, err := e.store.Tree(e.ctx, whole.tree, storage.MetadataOnly)
	if err != nil {
		return nil, err
	}
	var narrowed *model.Summary
	err = withFacts(stored.Blocks, func(facts []fact.Fact) { narrowed = summarize(facts, e.catalog, within, recent) })
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(narrowed)
	if err != nil {
		return nil, err
	}
	return e.cacheSummary(key, whole.revision, encoded)
}

// cacheSummary caches a summary. It takes the encoded form, since a fresh summary's texts
// would hold all its tree's facts in memory.
func (e *execution) cacheSummary(key summaryKey, revision int64, encoded []byte) (*treeSummary, error) {
	d := &treeSummary{Summary: new(model.Summary), tree: key.tree, revision: revision, size: len(encoded)}
	if err := json.Unmarshal(encoded, d.Summary); err != nil {
		return nil, err
	}
	d.Shrink()
	e.cache.put(key, d)
	return d, nil
}
