package collector

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/records"
	"github.com/hmz/hmz/internal/fact"
)

// maxLeadingRecords is how far into a file its source must show.
const maxLeadingRecords = 64

// recognise finds the source of a JSON file, and else says why there is none.
func (r *fileRead) recognise(f *records.File) (reason string, _ error) {
	reason = "empty"
	for i := range maxLeadingRecords {
		record, err := f.Next()
		switch {
		case errors.Is(err, io.EOF) && i == 0 && f.Torn:
			return "not valid JSON", nil
		case errors.Is(err, io.EOF):
			return reason, nil
		case err != nil:
			return "", err
		case i == 0 && record.Fault != nil:
			reason = "line 1 is " + record.Fault.Error()
		case i == 0:
			reason = ""
		}
		for _, element := range elements(record.Value) {
			if source := sourceOf(r.path, element); source != nil {
				r.source = source
				r.parser = source.NewParser(r.path)
				return "", nil
			}
		}
	}
	return reason, nil
}

// sourceOf is the source that recognises a record of a file, or nil.
func sourceOf(path string, record rawjson.Value) *producer.Source {
	for _, source := range sources {
		if record.IsObject() && source.Recognises != nil && source.Recognises(path, record) {
			return source
		}
	}
	return nil
}

// readBinary reads a file that is not JSON: a database, or OTLP as protobuf.
func (r *fileRead) readBinary(ctx context.Context, f *records.File) error {
	raw, err := f.Bytes()
	if err != nil {
		return err
	}
	magic := make([]byte, 16)
	n, _ := io.ReadFull(raw, magic) // A short file is simply not recognised.
	if string(magic) == "SQLite format 3\x00" {
		return r.readDatabase(ctx)
	}
	return r.readProtobuf(ctx, io.MultiReader(bytes.NewReader(magic[:n]), raw))
}

// readDatabase offers the file to each source of databases. Its checkpoint is kept in Offset.
func (r *fileRead) readDatabase(ctx context.Context) error {
	for _, source := range sources {
		if source.ReadDatabase == nil {
			continue
		}
		r.batch.Reader = source.Name
		r.batch.Version = source.Version
		r.source = source
		w := r.batch.Writer(fact.FromTranscript)
		checkpoint, err := source.ReadDatabase(ctx, r.path, r.Offset, w, func() error {
			r.count()
			return r.flushIfFull(ctx)
		})
		if !errors.Is(err, producer.ErrForeign) {
			if err != nil {
				return err
			}
			r.Offset = checkpoint
			return r.checkTables(ctx)
		}
		r.source = nil
	}
	return r.checkTables(ctx)
}
