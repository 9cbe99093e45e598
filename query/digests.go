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

// A digest is that of one family, as of one stamp.
type digest struct {
	*model.Summary
	family storage.ID
	stamp  int64
	size   int
}

type digestKey struct {
	recipe storage.IndexVersion
	family storage.ID
	cut    model.TimeRange
}

// cacheSize bounds each of the cache's two generations, in bytes of JSON.
const cacheSize = 12 << 20

// A digestCache keeps the digests that were used of late.
type digestCache struct {
	mutex      sync.Mutex
	young, old map[digestKey]*digest
	size       int
}

func (c *digestCache) get(key digestKey, stamp int64) *digest {
	c.mutex.Lock()
	d := c.young[key]
	promote := false
	if d == nil {
		d = c.old[key]
		promote = true
	}
	c.mutex.Unlock()
	if d == nil || d.stamp < stamp {
		return nil
	}
	if promote {
		c.put(key, d)
	}
	return d
}

func (c *digestCache) put(key digestKey, d *digest) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.young == nil || c.size > cacheSize {
		c.young, c.old, c.size = map[digestKey]*digest{}, c.young, 0
	}
	if replaced := c.young[key]; replaced != nil {
		c.size -= replaced.size
	}
	c.young[key] = d
	c.size += d.size
}

func (p *pass) digestOf(summary storage.Summary) (*digest, error) {
	key := digestKey{recipe: p.recipe, family: summary.Streams[0]}
	d := p.digests.get(key, summary.Revision)
	if d != nil && d.stamp == summary.Revision {
		return d, nil
	}
	encoded, err := storage.Decompress(summary.Data)
	if err == nil {
		d, err = p.keep(key, summary.Revision, encoded)
	}
	if err != nil {
		return nil, fmt.Errorf("a cached summary is damaged: %w", err)
	}
	return d, nil
}

// scan is summaries, with each narrowed to a cut.
func (p *pass) scan(tags []string, cut model.TimeRange) iter.Seq2[*digest, error] {
	return func(yield func(*digest, error) bool) {
		for d, err := range p.summaries(tags, cut.From) {
			if err == nil {
				d, err = p.narrow(d, cut)
			}
			if !yield(d, err) || err != nil {
				return
			}
		}
	}
}

// narrow folds a family again if the cut splits it, or if its digest does not
// list all the requests that the rates need.
func (p *pass) narrow(whole *digest, cut model.TimeRange) (*digest, error) {
	if !cut.Meets(whole.First, whole.Last) {
		return &digest{Summary: new(model.Summary)}, nil
	}
	if cut.From <= whole.First {
		cut.From = 0
	}
	if cut.Until() >= whole.Last {
		cut.To = 0
		cut.AsOf = 0
	}
	recent := p.now.Add(-p.window)
	serves := func(d *digest) bool { return d != nil && (d.RecentFrom <= recent || d.Last < recent) }
	if cut == (model.TimeRange{}) && serves(whole) {
		return whole, nil
	}
	key := digestKey{p.recipe, whole.family, cut}
	if cut == (model.TimeRange{}) {
		key.cut.From = -1 // Apart from the summary's own digest.
	}
	if d := p.digests.get(key, whole.stamp); serves(d) {
		return d, nil
	}
	stored, err := p.store.Tree(p.ctx, whole.family, storage.MetadataOnly)
	if err != nil {
		return nil, err
	}
	var narrowed *model.Summary
	err = withFacts(stored.Blocks, func(facts []fact.Fact) { narrowed = summarize(facts, p.book, cut, recent) })
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(narrowed)
	if err != nil {
		return nil, err
	}
	return p.keep(key, whole.stamp, encoded)
}

// keep caches a digest. It takes the encoded form, since a fresh digest's texts
// would hold all its family's facts in memory.
func (p *pass) keep(key digestKey, stamp int64, encoded []byte) (*digest, error) {
	d := &digest{new(model.Summary), key.family, stamp, len(encoded)}
	if err := json.Unmarshal(encoded, d.Summary); err != nil {
		return nil, err
	}
	d.Shrink()
	p.digests.put(key, d)
	return d, nil
}
