// Package records splits a file into JSON records, and resumes where it stopped.
package records

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"
	"unsafe"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hmz/hmz/collector/internal/rawjson"
)

// A Position is a place between records in a file's decoded text.
type Position struct {
	Offset int64  `json:"Offset"`
	Line   int64  `json:"Line"`
	Length int    `json:"Length"` // Of the text just before it, up to tailSize.
	Hash   uint64 `json:"Mark"`   // A hash of that text, by which a replaced file is noticed.
}

const (
	tailSize = 512
	readSize = 64 << 10
)

// A Record is a line, or a JSON value that is indented over several.
type Record struct {
	Value     rawjson.Value // Valid until the next record is read. Empty if Fault is set.
	Fault     error
	Truncated bool // Long strings in it were shortened.
}

var errTooLong = errors.New("longer than 64 MiB")

// A File yields records.
type File struct {
	Position
	Resumed bool // The position given still held.
	Torn    bool // The file ends in part of a line, which was left for later.

	file    *os.File
	release func()
	line    []byte
	*buffers

	values *json.Decoder // Set if the records are indented over several lines.
	limit  *io.LimitedReader
}

// buffers pass from file to file, since most files are small.
type buffers struct {
	raw, text *bufio.Reader
	index     rawjson.Index
}

var spare = sync.Pool{New: func() any {
	return &buffers{raw: bufio.NewReaderSize(nil, readSize), text: bufio.NewReaderSize(nil, readSize)}
}}

// Open opens a file at a position, or at its start if it has since been replaced.
func Open(path string, from Position) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file, release: func() {}, buffers: spare.Get().(*buffers)}
	if before := from.Offset - int64(from.Length); from.Offset > 0 {
		// Plain UTF-8 resumes by seeking. Anything else is decoded up to there again.
		if f.isPlain() {
			_, err = file.Seek(before, io.SeekStart)
			f.text.Reset(file)
			f.Resumed = err == nil && f.continuesFrom(from)
		} else if f.rewind() == nil {
			_, _ = f.text.Discard(int(before)) // A short file fails the check that follows.
			f.Resumed = f.continuesFrom(from)
		}
	}
	if f.Resumed {
		f.Position = from
		return f, nil
	}
	if err := f.rewind(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// isPlain reports whether the file begins as JSON does, and so with no byte order mark and no compression.
func (f *File) isPlain() bool {
	var first [1]byte
	_, _ = f.file.ReadAt(first[:], 0) // An empty file is not.
	return bytes.ContainsAny(first[:], "{[ \t\r\n")
}

// continuesFrom reads the text just before a position, and reports whether that is as it was.
func (f *File) continuesFrom(p Position) bool {
	tail := make([]byte, p.Length)
	_, err := io.ReadFull(f.text, tail)
	return err == nil && xxhash.Sum64(tail) == p.Hash
}

// Bytes reads the file from its start, decompressed but not decoded as text.
func (f *File) Bytes() (io.Reader, error) {
	f.release()
	if _, err := f.file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	var magic [4]byte
	_, _ = f.file.ReadAt(magic[:], 0) // A shorter file is not compressed.
	switch {
	case string(magic[:3]) == "\x1f\x8b\x08":
		return gzip.NewReader(f.file)
	case string(magic[:]) == "\x28\xb5\x2f\xfd":
		z, err := zstd.NewReader(f.file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(2*maxRecord))
		if err == nil {
			f.release = z.Close
		}
		return z, err
	}
	return f.file, nil
}

// Rewind goes back to the first record.
func (f *File) Rewind() error {
	f.Position = Position{}
	f.Torn = false
	f.values = nil
	return f.rewind()
}

func (f *File) rewind() error {
	raw, err := f.Bytes()
	if err == nil {
		f.raw.Reset(raw)
		f.text.Reset(transform.NewReader(f.raw, unicode.BOMOverride(transform.Nop)))
	}
	return err
}

// Close releases the file, and its latest record. It is called once.
func (f *File) Close() {
	f.release()
	spare.Put(f.buffers)
	f.buffers = nil
	_ = f.file.Close() // It was only read.
}

// Next returns the next record, or io.EOF if there is none yet.
func (f *File) Next() (Record, error) {
	for f.values == nil {
		line, err := f.readLine()
		// A compressed file that is still being written ends within a frame.
		atEnd := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !atEnd {
			return Record{}, err
		}
		text := bytes.Trim(line.text, " \t\r\n\x00\x1a")
		record := Record{Truncated: line.truncated, Fault: line.fault}
		if record.Fault == nil && len(text) > 0 {
			record = f.checked(text, line.truncated)
		}

		malformed := errors.Is(record.Fault, rawjson.ErrMalformed)
		if malformed && f.Offset < maxBlankStart && (text[0] == '{' || text[0] == '[') {
			line.tail = bytes.Clone(line.tail) // The attempt reads on.
			if record, ok := f.firstValue(line.size); ok {
				return record, nil
			}
		}
		if atEnd && record.Value.Size() == 0 {
			f.Torn = record.Fault != nil
			return Record{}, io.EOF
		}
		f.advance(line)
		if record.Value.Size() > 0 || record.Fault != nil {
			return record, nil
		}
	}
	return f.nextValue()
}

func (f *File) checked(text []byte, truncated bool) Record {
	// The buffer is not copied: a value from an index gives out only copies.
	value, err := f.index.Check(unsafe.String(unsafe.SliceData(text), len(text)))
	return Record{Value: value, Fault: err, Truncated: truncated && err == nil}
}

func (f *File) advance(l line) {
	f.Position = Position{Offset: f.Offset + l.size, Line: f.Line + 1, Length: len(l.tail), Hash: xxhash.Sum64(l.tail)}
}

// maxBlankStart is how far into a file an indented value may begin.
const maxBlankStart = 16

// firstValue tries to read the file as indented JSON. Such a file is rewritten,
// not appended to, so the position stays at its start. If it is not one, reading
// goes on after the line of the given size.
func (f *File) firstValue(size int64) (Record, bool) {
	if f.rewind() != nil {
		return Record{}, false
	}
	f.limit = &io.LimitedReader{R: f.text}
	f.values = json.NewDecoder(f.limit)
	// A whole first line means that only the one after it is damaged.
	if first, err := f.nextValue(); err == nil && f.values.InputOffset() >= f.Offset+size-2 {
		f.Position = Position{}
		return first, true
	}
	f.values = nil
	f.Torn = false
	if f.rewind() == nil {
		_, _ = f.text.Discard(int(f.Offset + size)) // These bytes have been read once already.
	}
	return Record{}, false
}

// nextValue fails at a damaged value, since nothing marks where the next begins.
func (f *File) nextValue() (Record, error) {
	var value json.RawMessage
	f.limit.N = maxRecord
	switch err := f.values.Decode(&value); {
	case err == nil:
		return f.checked(value, false), nil
	case f.limit.N == 0:
		return Record{}, errTooLong
	case errors.Is(err, io.ErrUnexpectedEOF):
		f.Torn = true
		return Record{}, io.EOF
	default:
		return Record{}, err
	}
}
