package collector

import (
	"context"
	"encoding/json"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/storage"
)

func (r *fileRead) flushIfFull(ctx context.Context) error {
	if r.pending < flushSize && len(r.batch.Facts) < flushFacts {
		return nil
	}
	blocks, err := r.pack(ctx)
	if err != nil {
		return err
	}
	r.reached(r.Offset)
	// The new facts and the removal of those that they replace are committed together.
	if r.reading != nil && r.reading.Replaces() {
		r.held = append(r.held, blocks...)
		return storeFailure(ctx.Err())
	}
	cursor, err := r.cursor()
	if err != nil {
		return err
	}
	return r.buffer.add(ctx, blocks, cursor)
}

// finish commits the rest of what was read. The file is tried again unless it was read to its end.
func (r *fileRead) finish(ctx context.Context) error {
	blocks, err := r.pack(ctx)
	if err != nil {
		return err
	}
	blocks = append(blocks, r.unknownBlocks()...)
	isComplete := r.result.Failure == nil
	r.FromStart = r.FromStart && !isComplete
	r.Recent = nil
	if isComplete && len(r.recent) <= maxRecent {
		r.Recent = r.recent
	}
	cursor, err := r.cursor()
	if err != nil {
		return err
	}
	if isComplete {
		cursor.Size = r.size
		cursor.Modified = r.modified
	}
	if r.reading == nil || !r.reading.Replaces() {
		return r.buffer.add(ctx, blocks, cursor)
	}
	r.reading.Incomplete = !isComplete
	return r.buffer.add(ctx, append(r.held, blocks...), cursor, r.reading)
}

// pack empties the batch, and returns the blocks of its facts that are not stored yet.
func (r *fileRead) pack(ctx context.Context) (_ []storage.Block, err error) {
	r.begin()
	r.takeNotes()
	r.batch.SetHost(r.host)
	if err := r.complete(ctx, r.batch, &r.Places, unknownSender); err != nil {
		return nil, err
	}
	r.result.Facts += r.batch.Meaningful()
	facts := r.withoutRecent(r.batch.Facts)
	if r.reading != nil {
		facts, err = r.reading.Add(ctx, facts)
		if err != nil {
			return nil, storeFailure(err)
		}
	}
	blocks := storage.From(r.origin, storage.Pack(facts))
	storage.Date(blocks, r.modified)
	r.noteStored(blocks)
	r.batch.Clear()
	r.pending = 0
	r.counted = 0
	return blocks, nil
}

// cursor is the one after the facts that have been packed.
func (r *fileRead) cursor() (storage.Cursor, error) {
	state, err := r.savedState()
	return storage.Cursor{
		Path:    r.cursorName,
		Version: parsersVersion(),
		State:   state,
		Stream:  storage.IDOf(r.Session),
		Last:    silentSince(r.Clock, r.modified),
	}, err
}

// savedState encodes the state for the cursor, with its secrets masked. It is nil for a file that
// was not recognised.
func (r *fileRead) savedState() ([]byte, error) {
	if r.source == nil {
		return nil, nil
	}
	metPruned := r.reading != nil && r.reading.MetPruned()
	if parser, ok := r.parser.(producer.Redacter); ok && (r.batch.NoContent || metPruned) {
		parser.Redact()
	}
	parserState, err := json.Marshal(r.parser)
	if err != nil {
		return nil, err
	}

	r.Source = r.source.Name
	r.Version = r.source.Version
	r.Parser = []byte(mask.Text(string(parserState)))
	return json.Marshal(r.fileState)
}
