package collector

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// formerGroups finds where format 1 left off in the trees that took all of a service's metrics
// with no session. Nothing is written in that format any more, so each tree is read only once.
type formerGroups struct {
	mu   sync.Mutex // Guards ends.
	ends map[string]model.Time
}

// maxFormerGroups bounds ends, since senders choose the names of their services.
const maxFormerGroups = 1024

// endOf is the time of the last point that format 1 stored in a group, or zero.
func (g *formerGroups) endOf(ctx context.Context, store Store, group string) (model.Time, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	end, known := g.ends[group]
	if known {
		return end, nil
	}

	tree, err := store.Tree(ctx, storage.IDOf(group), storage.MetadataOnly)
	if err != nil {
		return 0, err
	}
	var facts []fact.Fact
	for i := range tree.Blocks {
		facts, err = storage.Unpack(facts[:0], tree.Blocks[i:i+1])
		if err != nil && !errors.Is(err, fact.ErrCorrupt) { // What is damaged is not counted, and so not twice.
			return 0, err
		}
		for j := range facts {
			if f := &facts[j]; f.Reader == "" && f.LinkKey == group {
				end = max(end, model.Time(f.End))
			}
		}
	}

	if g.ends == nil || len(g.ends) == maxFormerGroups {
		g.ends = map[string]model.Time{}
	}
	g.ends[strings.Clone(group)] = end
	return end, nil
}
