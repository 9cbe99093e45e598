package query

import (
	"context"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// A Recent is the whole digest of one family. It is read-only.
type Recent struct {
	*model.Summary
	Family storage.ID
	// Edition changes whenever the family's facts or the prices do.
	Edition [2]int64
}

// Recent folds what is new in the store, and lists the families that have been
// active since a moment. It serves those who keep results of their own per family.
func (r *Reader) Recent(ctx context.Context, since model.Time) (families []Recent, err error) {
	p, err := r.begin(ctx)
	if err != nil {
		return nil, err
	}
	for d, err := range p.summaries(nil, since) {
		if err != nil {
			return nil, err
		}
		families = append(families, Recent{d.Summary, d.family, [2]int64{int64(p.recipe), d.stamp}})
	}
	return families, nil
}

// Reassemble folds some families afresh, and hands over each with its streams. Those
// that have joined meanwhile come as one.
func (r *Reader) Reassemble(ctx context.Context, families []storage.ID, take func([]storage.ID, *model.SessionTree)) error {
	book := r.prices()
	for stored, err := range r.store.Trees(ctx, families, storage.MetadataOnly) {
		if err != nil {
			return err
		}
		family, err := assembleBlocks(stored.Blocks, book)
		if err != nil {
			return err
		}
		take(stored.Streams, family)
	}
	return nil
}
