package collector

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/records"
	"github.com/hmz/hmz/collector/internal/sniff"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
)

// Usage that no parser understands is stored as facts, which make totals floors. A record is noted in its
// session. A file or a table has no known session, and is noted in a stream of the file's own. Both go
// when a reader that understands them begins a new generation.

// unknownFiles stands in for the source of a file with usage that none recognises. It is in no list,
// so such a file is offered to every source whenever it changes, or they do.
var unknownFiles = &producer.Source{Name: storage.UnknownReader, Version: 1}

// How much of a file that is not recognised is searched for usage.
const (
	maxSearchedRecords = 2000
	maxSearchedBytes   = 16 << 20
)

// unknownUsage is what a read has found in a file, and cannot give to any session.
type unknownUsage struct {
	id        uint64 // Tells the file from others. It is the same after a move, unless the file is a database.
	workspace string
	parts     []sniff.Table // One with no name stands for the file.
}

// unknownState is what a cursor keeps of that. Its tags are a stored format.
type unknownState struct {
	Session string `json:"Session"` // The one that stands for the file.
	Stated  uint64 `json:"Stated"`  // A hash of what was last stored, so that it is not stored again.
}

// checkRecord notes a record of a known file if it holds usage that its parser has not accounted for.
func (r *fileRead) checkRecord(record rawjson.Value, index int) {
	if r.source == otlpFiles || !sniff.HasUsage(record) {
		return
	}
	r.CLIVersion = cmp.Or(r.CLIVersion, sniff.Version(record))
	r.followSession()
	isRejected := r.batch.Rejection != nil // Then it counts as a line that cannot be read.
	if r.Session == "" {
		r.noteUnknownFile(record) // Unless a session turns up.
		if !isRejected && len(r.Unread) < maxUnread {
			r.Unread = append(r.Unread, r.Line)
		}
	}
	if isRejected {
		return
	}

	r.result.Unknown++
	if r.Session == "" {
		return
	}
	at := cmp.Or(sniff.Time(record), r.Clock)
	r.batch.Writer(fact.FromTranscript).In(r.Session).UnknownUsage(emit.Unknown{
		ID:   emit.ID(strconv.FormatInt(r.Line, 10), strconv.Itoa(index), emit.TimeID(at)),
		At:   at,
		What: sniff.Kind(record),
	})
}

// noteUnknownFile takes a record as the sign that the file has usage from then until it was last written.
func (r *fileRead) noteUnknownFile(record rawjson.Value) {
	if len(r.unknown.parts) > 0 {
		return
	}
	r.unknown.id = xxhash.Sum64String(record.Raw())
	r.unknown.workspace = cmp.Or(r.unknown.workspace, sniff.Workspace(record))
	r.unknown.parts = []sniff.Table{{First: sniff.Time(record)}}
}

// checkFile searches a file in an agent's home that no source recognises.
func (r *fileRead) checkFile(f *records.File) error {
	if r.cliOf(r.path) == "" {
		return nil
	}
	if err := f.Rewind(); err != nil {
		return err
	}
	for range maxSearchedRecords {
		record, err := f.Next()
		if err != nil || f.Offset-int64(record.Value.Size()) > maxSearchedBytes {
			break // What is not JSON cannot be judged.
		}
		for _, element := range elements(record.Value) {
			r.CLIVersion = cmp.Or(r.CLIVersion, sniff.Version(element))
			r.unknown.workspace = cmp.Or(r.unknown.workspace, sniff.Workspace(element))
			if sniff.HasUsage(element) {
				r.noteUnknownFile(element)
				r.source = unknownFiles
				r.result.Unknown++
				return nil
			}
		}
	}
	return nil
}

// checkTables searches the tables of a database that its source does not know, or all if it has no source.
func (r *fileRead) checkTables(ctx context.Context) error {
	var known []string
	if r.source != nil {
		known = r.source.Tables
	}
	if r.source != nil && known == nil || r.source == nil && r.cliOf(r.path) == "" {
		return nil
	}

	tables, err := sniff.Tables(ctx, r.path, known)
	r.unknown = unknownUsage{id: xxhash.Sum64String(r.cursorName), parts: tables}
	r.result.Unknown += int64(len(tables))
	if len(tables) > 0 && r.source == nil {
		r.source = unknownFiles
	}
	return err
}

// unknownBlocks states the usage that belongs to no session, unless that has been done.
func (r *fileRead) unknownBlocks() []storage.Block {
	hasFoundSession := r.parser != nil && r.Session != ""
	if len(r.unknown.parts) == 0 || r.source == nil || hasFoundSession {
		return nil
	}
	r.Unknown.Session = cmp.Or(r.Unknown.Session, model.UnknownPrefix+strconv.FormatUint(r.unknown.id, 36))
	cli := cmp.Or(producerOf(r.source), r.cliOf(r.path))

	batch := emit.Batch{Reader: unknownFiles.Name, Version: unknownFiles.Version}
	for _, part := range r.unknown.parts {
		skipped := model.Skipped{Kind: model.SkippedFile, CLI: cli, Version: r.CLIVersion, Name: r.path}
		if part.Name != "" {
			skipped.Kind = model.SkippedTable
			skipped.Name = part.Name + " in " + r.path
		}
		// A file that keeps growing adds a fact a minute.
		last := cmp.Or(part.Last, r.modified.Truncate(time.Minute).Add(time.Minute))
		first := max(part.First, 1)
		w := batch.Writer(fact.FromTranscript).In(r.Unknown.Session)
		w.UnknownPart(part.Name, skipped, r.unknown.workspace, first, max(first, last))
	}

	stated := uint64(r.Generation)
	var fingerprinter storage.Fingerprinter
	for i := range batch.Facts {
		stated ^= fingerprinter.Of(&batch.Facts[i])
	}
	if stated == r.Unknown.Stated {
		return nil
	}
	r.Unknown.Stated = stated

	origin := r.origin
	origin.Reader = batch.Reader
	origin.Version = batch.Version
	return storage.From(origin, storage.Pack(batch.Facts))
}

// checkLog notes a log record of telemetry that has counts of tokens, of which no dialect has stated any.
// Many such records repeat another, and none can be read again. So it holds only while no usage of its work is known.
func checkLog(r *otlp.Record, w emit.Writer) {
	session := r.Text("gen_ai.conversation.id", "conversation.id", "session.id")
	if session == "" || strings.HasPrefix(r.Name, "gen_ai.") || !r.HasCount(sniff.IsCount) {
		return
	}
	skipped := model.Skipped{
		Kind:    model.SkippedRecord,
		CLI:     r.Service,
		Version: cmp.Or(r.Text("app.version"), r.Resource.Text("service.version")),
		Name:    sniff.Identifier(r.Name),
	}
	if strings.HasPrefix(skipped.Version, "v") { // Some CLIs give the version of Node.
		skipped.Version = ""
	}
	w.From(r.Origin()).In(session).ExpectUsage(r.Identity(), skipped, r.Start)
}
