package collector

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/goccy/go-json"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/records"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/storage"
)

const (
	// flushSize is how much of a file is read before its facts are packed.
	flushSize = 4 << 20
	// maxUnread is how many skipped lines of one read the warnings count.
	maxUnread = 1000
)

// A bookmark is the state in a file's cursor.
type bookmark struct {
	records.Position
	Format  string          `json:"Format"`
	Version uint8           `json:"Version"`
	Session string          `json:"Session"` // Of the latest fact.
	Clock   int64           `json:"Clock"`   // Its time.
	Unread  []int64         `json:"Unread"`  // Lines skipped before any session was known.
	Reader  json.RawMessage `json:"Reader,omitempty"`
}

// A fileRead stores what is new in one file.
type fileRead struct {
	file
	bookmark
	host    string
	commit  func(blocks []storage.Block, cursor storage.Cursor) error
	format  *transcript.Format
	reader  transcript.Reader
	out     *emit.Out
	pending int // Bytes read since the last flush.
	report  FileResult
}

func (c *Collector) readFile(ctx context.Context, f file, cursor storage.Cursor, unstored *backlog, reached func(offset int64)) (FileResult, error) {
	r := &fileRead{file: f, host: c.host, out: c.newOut(), report: FileResult{Path: f.path, Named: f.named}}
	defer release(r.out)
	r.commit = func(blocks []storage.Block, cursor storage.Cursor) error {
		reached(r.Offset)
		return unstored.add(ctx, blocks, cursor)
	}
	r.restore(cursor)
	err := r.read(ctx)
	if !errors.Is(err, ErrStore) {
		r.report.Failure = err
		if flushErr := r.flush(err == nil); flushErr != nil {
			return r.report, flushErr
		}
		err = nil
	}
	c.health.change(func(h *Health) {
		h.Lines += r.report.Records
		h.Skipped += r.report.Skipped
	})
	c.unreadable.note(f.path, r.report.Failure)
	if r.format != nil {
		r.report.Format = r.format.Name
	}
	return r.report, err
}

// restore picks up where the last read stopped, unless its reader has been mended.
func (r *fileRead) restore(cursor storage.Cursor) {
	var saved bookmark
	// A file that changed without growing was rewritten.
	rewritten := r.size <= cursor.Size && r.modified != cursor.Modified && cursor.Modified != 0
	if json.Unmarshal(cursor.State, &saved) != nil {
		return
	}
	i := slices.IndexFunc(formats, func(f *transcript.Format) bool { return f.Name == saved.Format && f.Version == saved.Version })
	if i < 0 {
		return
	}
	if formats[i].NewReader != nil {
		r.reader = formats[i].NewReader(r.path)
		if rewritten && r.size < flushSize || json.Unmarshal(saved.Reader, r.reader) != nil {
			r.reader = nil
			return
		}
	}
	r.bookmark = saved
	r.format = formats[i]
}

func (r *fileRead) read(ctx context.Context) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			r.bookmark = bookmark{}
			r.format = nil
			r.reader = nil // Its state cannot be trusted.
			err = fmt.Errorf("%w: %v", errPanic, panicked)
		}
	}()
	if r.format != nil && r.format.ReadDatabase != nil {
		return r.readDatabase(ctx)
	}
	f, err := records.Open(r.path, r.Position)
	if err != nil {
		return err
	}
	defer f.Close()
	if !f.Resumed {
		r.bookmark = bookmark{}
		r.format = nil
		r.reader = nil
		reason, err := r.recognise(f)
		if err != nil {
			return err
		}
		if r.format == nil {
			err = r.readBinary(ctx, f)
			if r.format == nil {
				r.report.Reason = reason
			}
			return err
		}
		if r.format.Superseded != nil && r.format.Superseded(r.path) {
			r.report.Superseded = true
			return nil
		}
		if err := f.Rewind(); err != nil {
			return err
		}
	}
	for {
		record, err := f.Next()
		r.Position = f.Position
		if errors.Is(err, io.EOF) {
			r.report.Torn = f.Torn
			return nil
		} else if err != nil {
			return err
		}
		r.take(record)
		if err := r.flushIfFull(); err != nil {
			return err
		}
	}
}

// elements are the records in a line: itself, or those of a list.
func elements(line rawjson.Node) []rawjson.Node {
	if line.IsList() {
		return slices.Collect(line.Items())
	}
	return []rawjson.Node{line}
}

func (r *fileRead) take(record records.Record) {
	if record.Fault != nil {
		r.skip(record.Fault)
		r.noteUnread()
		return
	}
	r.pending += record.Value.Size()
	if record.Clipped {
		r.report.Clipped++
	}
	for _, value := range elements(record.Value) {
		r.out.Source = fact.FromTranscript
		r.out.Version = r.format.Version
		switch quick, isQuick := r.reader.(transcript.NodeReader); {
		case !value.IsObject():
			r.out.Refusal = errors.New("not a JSON object")
		case isQuick:
			quick.ReadNode(value, r.out)
		default:
			r.reader.Read(value.Copy().Parse(), r.out)
		}
		r.count()
	}
}

// count settles the record that a reader has just been given.
func (r *fileRead) count() {
	if r.out.Refusal != nil {
		r.skip(r.out.Refusal)
	} else {
		r.report.Records++
	}
	r.noteUnread()
}

// skip counts a record that cannot be read, here and in its session's warnings.
func (r *fileRead) skip(reason error) {
	r.report.Skipped++
	if r.report.Skipped == 1 {
		r.report.Reason = fmt.Sprintf("line %d: %v", max(r.Line, 1), reason)
	}
	r.out.Refusal = nil
	if r.report.Skipped <= maxUnread {
		r.Unread = append(r.Unread, r.Line)
	}
}

// noteUnread states the lines skipped so far, once there is a session to tell.
func (r *fileRead) noteUnread() {
	if last := len(r.out.Facts) - 1; last >= 0 {
		if f := &r.out.Facts[last]; f.Session != "" && f.Kind != fact.Session && max(f.Start, f.End) != 0 {
			r.Session = f.Session
			r.Clock = max(f.Start, f.End)
		}
	}
	for ; len(r.Unread) > 0 && r.Session != ""; r.Unread = r.Unread[1:] {
		r.out.Source = fact.FromTranscript
		r.out.Add(&fact.Fact{Kind: fact.UnreadLine, Key: fmt.Sprint(r.Session, " line ", r.Unread[0]), Session: r.Session, Start: r.Clock})
	}
}

func (r *fileRead) flushIfFull() error {
	if r.pending < flushSize && len(r.out.Facts) < 4096 {
		return nil
	}
	return r.flush(false)
}

// flush commits the facts read so far together with the cursor after them.
func (r *fileRead) flush(finished bool) error {
	for i := range r.out.Facts {
		if f := &r.out.Facts[i]; f.Kind == fact.Session && f.Source == fact.FromTranscript {
			f.Host = r.host
		} else if f.Kind == fact.Step {
			continue
		}
		r.report.Facts++
	}
	cursor := storage.Cursor{Path: r.cursorName(r.host), Version: readersVersion()}
	cursor.Stream = storage.IDOf(r.Session)
	cursor.Last = silentSince(r.Clock, r.modified)
	if finished {
		cursor.Size = r.size
		cursor.Modified = r.modified
	}
	if r.format != nil {
		var err, readerErr error
		r.Format = r.format.Name
		r.Version = r.format.Version
		if reader, ok := r.reader.(transcript.Forgetter); ok && r.out.NoContent {
			reader.Forget()
		}
		r.Reader, readerErr = json.Marshal(r.reader)
		r.Reader = []byte(mask.Text(string(r.Reader)))
		cursor.State, err = json.Marshal(r.bookmark)
		if err != nil || readerErr != nil {
			return errors.Join(err, readerErr)
		}
	}
	blocks := storage.Pack(r.out.Facts)
	storage.Date(blocks, r.modified)
	clear(r.out.Facts)
	r.out.Facts = r.out.Facts[:0]
	r.pending = 0
	return r.commit(blocks, cursor)
}

// readersVersion changes when any reader is added or mended.
func readersVersion() (sum int64) {
	for _, format := range formats {
		sum += int64(format.Version)
	}
	return sum
}
