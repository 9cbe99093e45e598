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
	"unicode/utf8"
	"unsafe"

	"github.com/cespare/xxhash/v2"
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

	// In a compressed file, the frame in which that text begins: where it starts in the file,
	// and in the decoded text. Zero is the first.
	FrameStart  int64 `json:"FrameStart,omitempty"`
	FrameOffset int64 `json:"FrameOffset,omitempty"`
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

	file       *os.File
	compressed *decompressor // Nil unless the file is.
	hasBOM     bool          // The text is not the decompressed bytes, so frames are of no use.
	line       []byte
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
	f := &File{file: file, buffers: spare.Get().(*buffers)}
	f.Resumed = from.Offset > 0 && f.resume(from)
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

// resume goes to a position, and reports whether that still holds.
func (f *File) resume(p Position) bool {
	if f.isPlain() {
		before := p.Offset - int64(p.Length)
		_, err := f.file.Seek(before, io.SeekStart)
		f.text.Reset(f.file)
		return err == nil && f.continuesFrom(p, before)
	}
	if p.FrameStart > 0 {
		raw, err := f.bytesFrom(frame{start: p.FrameStart, offset: p.FrameOffset})
		if err == nil && f.compressed != nil {
			f.text.Reset(raw)
			if f.continuesFrom(p, p.FrameOffset) {
				return true
			}
		}
	}
	// Anything else is decoded up to there again, as is a file that has been compressed anew.
	return f.rewind() == nil && f.continuesFrom(p, 0)
}

// isPlain reports whether the file begins as JSON does, and so with no byte order mark and no compression.
func (f *File) isPlain() bool {
	var first [1]byte
	_, _ = f.file.ReadAt(first[:], 0) // An empty file is not.
	return bytes.ContainsAny(first[:], "{[ \t\r\n")
}

// continuesFrom reads on from an offset to a position, and reports whether the text just before that is as it was.
func (f *File) continuesFrom(p Position, offset int64) bool {
	if _, err := io.CopyN(io.Discard, f.text, p.Offset-int64(p.Length)-offset); err != nil {
		return false
	}
	tail := make([]byte, p.Length)
	_, err := io.ReadFull(f.text, tail)
	return err == nil && xxhash.Sum64(tail) == p.Hash
}

// Bytes reads the file from its start, decompressed but not decoded as text.
func (f *File) Bytes() (io.Reader, error) { return f.bytesFrom(frame{}) }

func (f *File) bytesFrom(start frame) (_ io.Reader, err error) {
	f.release()
	f.compressed, err = newDecompressor(f.file, start)
	if err != nil {
		return nil, err
	}
	if f.compressed != nil {
		return f.compressed, nil
	}
	_, err = f.file.Seek(0, io.SeekStart)
	return f.file, err
}

func (f *File) release() {
	if f.compressed != nil {
		f.compressed.release()
	}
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
	if err != nil {
		return err
	}
	if f.compressed == nil && f.isPlain() {
		f.text.Reset(raw) // Decoding would only copy it.
		return nil
	}
	f.raw.Reset(raw)
	if f.compressed != nil {
		first, _ := f.raw.Peek(1) // The next read has the same error.
		f.hasBOM = len(first) > 0 && first[0] >= utf8.RuneSelf
	}
	f.text.Reset(transform.NewReader(f.raw, unicode.BOMOverride(transform.Nop)))
	return nil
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
	if f.compressed != nil && !f.hasBOM {
		at := f.compressed.frameAt(f.Offset - int64(f.Length))
		f.FrameStart = at.start
		f.FrameOffset = at.offset
	}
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
