package collector

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/hmz/hmz/collector/internal/records"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
)

// headRecords is how far into a file its format must show.
const headRecords = 64

// recognise finds the format of a JSON file, and else says why there is none.
func (r *fileRead) recognise(f *records.File) (reason string, _ error) {
	reason = "empty"
	for i := range headRecords {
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
			value := element.Copy().Parse()
			for _, format := range formats {
				if value.IsObject() && format.Recognises != nil && format.Recognises(r.path, value) {
					r.format = format
					r.reader = format.NewReader(r.path)
					return "", nil
				}
			}
		}
	}
	return reason, nil
}

func (r *fileRead) readBinary(ctx context.Context, f *records.File) error {
	raw, err := f.Bytes()
	if err != nil {
		return err
	}
	head := make([]byte, 16)
	n, _ := io.ReadFull(raw, head) // A short file is simply not recognised.
	if string(head) == "SQLite format 3\x00" {
		return r.readDatabase(ctx)
	}
	return r.readProtobuf(io.MultiReader(bytes.NewReader(head[:n]), raw))
}

func (r *fileRead) readDatabase(ctx context.Context) error {
	for _, format := range formats {
		if format.ReadDatabase == nil {
			continue
		}
		r.out.Source = fact.FromTranscript
		r.out.Version = format.Version
		mark, err := format.ReadDatabase(ctx, r.path, r.Offset, r.out, func() error {
			r.count()
			return r.flushIfFull()
		})
		if !errors.Is(err, transcript.ErrForeign) {
			r.format = format
			if err == nil {
				r.Offset = mark
			}
			return err
		}
	}
	return nil
}
