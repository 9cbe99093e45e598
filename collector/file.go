package collector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/goccy/go-json"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/records"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

const (
	// flushSize is how much of a file is read before its facts are packed.
	flushSize = 4 << 20
	// flushFacts is how many facts are gathered before they are.
	flushFacts = 4096
	// maxUnread is how many skipped lines of one read the warnings count.
	maxUnread = 1000
)

// A fileState is the state in a file's cursor. Its tags are a stored format.
type fileState struct {
	records.Position
	lineage
	Source  string          `json:"Format"`
	Version uint8           `json:"Version"`
	Session string          `json:"Session"` // Of the latest fact.
	Clock   model.Time      `json:"Clock"`   // Its time.
	Unread  []int64         `json:"Unread"`  // Lines skipped before any session was known.
	Parser  json.RawMessage `json:"Reader,omitempty"`

	// The program that wrote the latest records, if the file says.
	CLI        string `json:"CLI,omitempty"`
	CLIVersion string `json:"CLIVersion,omitempty"`
	// Places outlives the rest when the file is read again, since its folders may be gone by then.
	Places emit.Places `json:"Places,omitzero"`
}

// A fileRead stores what is new in one file.
type fileRead struct {
	file
	fileState
	destination
	cursorName string
	machineID  string
	previous   previousRead
	resumed    bool             // It goes on from where the previous read stopped.
	origin     storage.Source   // Of its blocks. Set with the first facts.
	reading    *storage.Reading // Set while facts are being set against those that are stored.
	held       []storage.Block  // Of a reading that replaces stored facts, until it ends.
	recent     []uint64         // The fingerprints of a database's facts in this read, unless they are too many.
	host       string
	complete   func(context.Context, *emit.Batch, *emit.Places, sender) error // Collector.complete.
	cliOf      func(path string) string                                       // Collector.cliOf.
	unknown    unknownUsage
	source     *producer.Source
	parser     producer.Parser
	batch      *emit.Batch
	pending    int // Bytes read since the last flush.
	counted    int // How many of the batch's facts are of records that have been counted.
	result     FileResult
}

// A destination is where a file's facts go.
type destination struct {
	index   storage.Index // Nil if the store was empty.
	buffer  *writeBuffer
	reached func(offset int64) // Is told how far the read has come.
}

// readFile adds what is new in a file to the buffer. It fails only if the store does.
func (c *Collector) readFile(ctx context.Context, f file, cursor storage.Cursor, to destination) (FileResult, error) {
	r := &fileRead{
		file:        f,
		destination: to,
		cursorName:  c.cursorName(f.path),
		machineID:   c.machineID(),
		host:        c.host,
		complete:    c.complete,
		cliOf:       c.cliOf,
		batch:       c.newBatch(),
		result:      FileResult{Path: f.path, Named: f.named},
	}
	defer release(r.batch)
	r.restore(cursor)
	err := r.read(ctx)
	if !errors.Is(err, ErrStore) {
		r.result.Failure = err
		if flushErr := r.finish(ctx); flushErr != nil {
			return r.result, flushErr
		}
		err = nil
	}

	c.health.change(func(h *Health) {
		h.Lines += r.result.Records
		h.Skipped += r.result.Skipped
	})
	c.unreadable.note(f.path, r.result.Failure)
	if r.source != nil && r.source != unknownFiles {
		r.result.Format = r.source.Name
	}
	return r.result, err
}

// restore picks up where the last read stopped, unless the parser has been corrected since.
func (r *fileRead) restore(cursor storage.Cursor) {
	var saved fileState
	r.previous.cursor = cursor
	if json.Unmarshal(cursor.State, &saved) != nil {
		return
	}
	r.previous.state = saved
	r.Places = saved.Places
	r.host = cmp.Or(saved.Host, r.host)
	i := slices.IndexFunc(sources, func(s *producer.Source) bool {
		return s.Name == saved.Source && s.Version == saved.Version
	})
	if i < 0 || r.repairs {
		return
	}

	if newParser := sources[i].NewParser; newParser != nil {
		// A file that changed without growing was rewritten.
		rewritten := r.size <= cursor.Size && r.modified != cursor.Modified && cursor.Modified != 0
		if rewritten && r.size < flushSize {
			return
		}
		parser := newParser(r.path)
		if json.Unmarshal(saved.Parser, parser) != nil {
			return
		}
		r.parser = parser
	}
	r.fileState = saved
	r.source = sources[i]
	r.resumed = true
}

// reset drops all that is known of the file, but its places.
func (r *fileRead) reset() {
	r.fileState = fileState{Places: r.Places}
	r.resumed = false
	r.source = nil
	r.parser = nil
}

func (r *fileRead) read(ctx context.Context) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			r.begin()
			r.reset() // The parser's state cannot be trusted.
			err = fmt.Errorf("%w: %v", errPanic, panicked)
		}
	}()
	if r.source != nil && r.source.ReadDatabase != nil {
		return r.readDatabase(ctx)
	}

	f, err := records.Open(r.path, r.Position)
	if err != nil {
		return err
	}
	defer f.Close()
	if f.Resumed {
		return r.readRecords(ctx, f)
	}
	return r.readFromStart(ctx, f)
}

// readFromStart finds out what kind of file f is, and reads it.
func (r *fileRead) readFromStart(ctx context.Context, f *records.File) error {
	r.reset()
	reason, err := r.recognise(f)
	if err != nil {
		return err
	}
	if r.source == nil {
		return r.readUnrecognised(ctx, f, reason)
	}
	if r.source.Superseded != nil && r.source.Superseded(r.path) {
		r.result.Superseded = true
		return nil
	}
	if err := f.Rewind(); err != nil {
		return err
	}
	return r.readRecords(ctx, f)
}

// readUnrecognised reads a file that no source of JSON recognises, for the given reason.
func (r *fileRead) readUnrecognised(ctx context.Context, f *records.File, reason string) error {
	err := r.readBinary(ctx, f)
	if r.source == nil && err == nil {
		err = r.checkFile(f)
	}
	switch r.source {
	case nil:
		r.result.Reason = reason
	case unknownFiles:
		r.result.Reason = "it holds usage in a format that hmz does not know"
	}
	return err
}

func (r *fileRead) readRecords(ctx context.Context, f *records.File) error {
	for {
		record, err := f.Next()
		r.Position = f.Position
		if errors.Is(err, io.EOF) {
			r.result.Torn = f.Torn
			return nil
		} else if err != nil {
			return err
		}
		r.parse(record)
		if err := r.flushIfFull(ctx); err != nil {
			return err
		}
	}
}

// elements are the records in a line: itself, or those of a list.
func elements(line rawjson.Value) []rawjson.Value {
	if line.IsList() {
		return slices.Collect(line.Items())
	}
	return []rawjson.Value{line}
}

func (r *fileRead) parse(record records.Record) {
	if record.Fault != nil {
		r.skip(record.Fault)
		r.noteUnread()
		return
	}
	r.pending += record.Value.Size()
	if record.Truncated {
		r.result.Clipped++
	}

	r.batch.Reader = r.source.Name
	r.batch.Version = r.source.Version
	for i, value := range elements(record.Value) {
		if value.IsObject() {
			r.parser.Parse(value, r.batch.Writer(fact.FromTranscript))
		} else {
			r.batch.Rejection = errors.New("not a JSON object")
		}
		if !r.takeNotes().Accounted {
			r.checkRecord(value, i)
		}
		r.count()
	}
}

// count counts the record that a parser has just been given, as read or as skipped.
func (r *fileRead) count() {
	r.takeNotes()
	if r.batch.Rejection != nil {
		r.skip(r.batch.Rejection)
	} else {
		r.result.Records++
	}
	r.noteUnread()
}

// skip counts a record that cannot be read, here and in its session's warnings.
func (r *fileRead) skip(reason error) {
	r.result.Skipped++
	if r.result.Skipped == 1 {
		r.result.Reason = fmt.Sprintf("line %d: %v", max(r.Line, 1), reason)
	}
	r.batch.Rejection = nil
	if r.result.Skipped <= maxUnread {
		r.Unread = append(r.Unread, r.Line)
	}
}

// followSession notes the session and the time of the latest fact.
func (r *fileRead) followSession() {
	if session, at, ok := r.batch.Latest(); ok {
		r.Session = session
		r.Clock = at
	}
}

// noteUnread states the lines skipped so far, once there is a session to tell. It ends a record.
func (r *fileRead) noteUnread() {
	r.followSession()
	for len(r.Unread) > 0 && r.Session != "" {
		r.batch.Writer(fact.FromTranscript).In(r.Session).UnreadLine(r.Unread[0], r.Clock)
		r.Unread = r.Unread[1:]
	}
	r.batch.Attribute(r.counted, r.CLI, r.CLIVersion)
	r.counted = len(r.batch.Facts)
}

// takeNotes takes what the parser has said of its latest record.
func (r *fileRead) takeNotes() emit.Notes {
	notes := r.batch.TakeNotes(r.counted)
	r.CLIVersion = cmp.Or(notes.CLIVersion, r.CLIVersion)
	r.CLI = cmp.Or(notes.CLI, r.CLI)
	if r.CLI == "" {
		r.CLI = producerOf(r.source)
	}
	return notes
}
