// Package records splits a file into JSON records, and resumes where it stopped.
package records

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Position is a place between records in a file's decoded text.
type Position struct {
	Offset, Line int64
	Length       int    // Of the text just before it, up to markSize.
	Mark         uint64 // A hash of that text, by which a replaced file is noticed.
}

const markSize = 512

// A Record is a line, or all of a file that is a single JSON document.
type Record struct {
	JSON    string // Empty if Fault is set.
	Fault   error
	Clipped bool // Long strings in it were shortened.
}

// The faults of a record.
var (
	ErrMalformed = errors.New("not valid JSON")
	ErrTooLong   = errors.New("longer than 64 MiB")
)

// A File yields records.
type File struct {
	Position
	Resumed bool // The position given still held.
	Torn    bool // The file ends in part of a line, which was left for later.

	file    *os.File
	release func()
	text    *bufio.Reader
	line    []byte
}

// Open opens a file at a position, or at its start if it has since been replaced.
func Open(path string, from Position) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file, release: func() {}, text: bufio.NewReaderSize(nil, 64<<10)}
	if before := from.Offset - int64(from.Length); from.Offset > 0 {
		// Plain UTF-8 resumes by seeking. Anything else is decoded up to there again.
		if _, err = file.Seek(before, io.SeekStart); err == nil {
			f.text.Reset(file)
			f.Resumed = f.passes(from)
		}
		if !f.Resumed && f.rewind() == nil {
			_, _ = f.text.Discard(int(before)) // A short file fails the check that follows.
			f.Resumed = f.passes(from)
		}
	}
	if f.Resumed {
		f.Position = from
	} else if err = f.rewind(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) passes(p Position) bool {
	mark := make([]byte, p.Length)
	_, err := io.ReadFull(f.text, mark)
	return err == nil && xxhash.Sum64(mark) == p.Mark
}

// Bytes reads the file from its start, decompressed but not decoded as text.
func (f *File) Bytes() (io.Reader, error) {
	f.release()
	if _, err := f.file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	switch filepath.Ext(f.file.Name()) {
	case ".gz":
		return gzip.NewReader(f.file)
	case ".zst", ".zstd":
		z, err := zstd.NewReader(f.file, zstd.WithDecoderConcurrency(1))
		if err == nil {
			f.release = z.Close
		}
		return z, err
	}
	return f.file, nil
}

// Rewind goes back to the first record.
func (f *File) Rewind() error {
	f.Position, f.Torn = Position{}, false
	return f.rewind()
}

func (f *File) rewind() error {
	raw, err := f.Bytes()
	if err == nil {
		f.text.Reset(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)))
	}
	return err
}

// Close releases the file.
func (f *File) Close() {
	f.release()
	_ = f.file.Close() // It was only read.
}

// Next returns the next record, or io.EOF if there is none yet.
func (f *File) Next() (Record, error) {
	for {
		line, err := f.readLine()
		// A compressed file that is still being written ends within a frame.
		atEnd := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !atEnd {
			return Record{}, err
		}
		text := bytes.Trim(line.text, " \t\r\n\x00\x1a")
		record := Record{Clipped: line.clipped, Fault: line.fault}
		if record.Fault == nil && len(text) > 0 {
			if record.JSON = string(text); !Valid(record.JSON) {
				record = Record{Fault: ErrMalformed}
			}
		}
		if errors.Is(record.Fault, ErrMalformed) && f.Offset < 8 && (text[0] == '{' || text[0] == '[') && len(text) < 80 {
			if document, ok := f.document(line.size); ok {
				return Record{JSON: document}, nil
			}
			line.tail = nil
		}
		if atEnd && record.JSON == "" {
			f.Torn = record.Fault != nil
			return Record{}, io.EOF
		}
		f.advance(line)
		if record.JSON != "" || record.Fault != nil {
			return record, nil
		}
	}
}

func (f *File) advance(l line) {
	f.Position = Position{Offset: f.Offset + l.size, Line: f.Line + 1, Length: len(l.tail), Mark: xxhash.Sum64(l.tail)}
}

// document reads the file as one indented JSON value. Such a file is rewritten,
// not appended to, so the position stays at its start. If it is not one, reading
// goes on after the line of the given size.
func (f *File) document(size int64) (string, bool) {
	if f.rewind() != nil {
		return "", false
	}
	var first json.RawMessage
	decoder := json.NewDecoder(io.LimitReader(f.text, maxRecord))
	if decoder.Decode(&first) == nil {
		f.text.Reset(bytes.NewReader(nil))
		f.Position = Position{}
		return string(first), true
	}
	if f.rewind() == nil {
		_, _ = f.text.Discard(int(f.Offset + size)) // These bytes have been read once already.
	}
	return "", false
}

// Valid reports whether text is JSON that is safe to parse by recursion.
func Valid(text string) bool {
	if len(text) > 256<<10 {
		return json.Valid([]byte(text)) // Slower, but it bounds the depth.
	}
	return gjson.Valid(text)
}
