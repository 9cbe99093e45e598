package collector

import (
	"context"
	"strings"
	"sync"

	"github.com/hmz/hmz/collector/internal/emit"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/storage"
)

// formerGroups reads the trees in which format 1 put all of a service's metrics with no session.
// What is taken from one never grows, so each is read only once.
type formerGroups struct {
	mu     sync.Mutex // Guards byName.
	byName map[string]emit.FormerGroup
}

// maxFormerGroups bounds byName, since senders choose the names of their services.
const maxFormerGroups = 1024

func (g *formerGroups) find(ctx context.Context, store Store, name string) (emit.FormerGroup, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	group, known := g.byName[name]
	if known {
		return group, nil
	}

	tree, err := store.Tree(ctx, storage.IDOf(name), storage.MetadataOnly)
	if err != nil {
		return group, err
	}
	var facts []fact.Fact
	for i := range tree.Blocks {
		facts, err = storage.Unpack(facts[:0], tree.Blocks[i:i+1])
		if err == nil { // What is damaged is not counted, and so not twice.
			group.Add(name, facts)
		}
	}

	if g.byName == nil || len(g.byName) == maxFormerGroups {
		g.byName = map[string]emit.FormerGroup{}
	}
	g.byName[strings.Clone(name)] = group
	return group, nil
}
